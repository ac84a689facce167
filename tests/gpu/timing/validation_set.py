"""A launch with its place in the validation set, and the launches file that lists such cases."""

import hashlib
import json
import os
import random
import re
import struct
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE.parent / "accesses"), str(HERE.parents[1])]

import source_page as source_page  # noqa: E402
from source_page import Argument, Buffer, Launch, TensorMap  # noqa: E402

from support.fixtures import CACHE, compile_cuda  # noqa: E402

# These families were measured after the model was fixed, and their errors are reported apart.
SET_ASIDE = {
    *("activated_gemm", "adaptive_norm", "added_rms_norm", "alternating_directions", "assembly", "attention_merge"),
    *("batch_norm", "binary_gemm", "binary_search", "bit_reversal", "block_dequantization", "bounding_box"),
    *("box_transpose", "cardiac_tissue", "cast_transpose", "chained_gemm", "cholesky", "coarsened_sum", "compaction"),
    *("complex_gemm", "complex_gemv", "cross_attention", "deinterleaving", "double_column_sum", "expert_folding"),
    *("four_bit_gemm", "gate_sums", "gated_gemv", "gated_recurrence", "grouped_gemv", "grouped_norm", "guidance"),
    *("hailstones", "in_place_transpose", "lecture_gemm", "line_votes", "log_partition", "logistic_gate", "materials"),
    *("mean_blur", "multigrid", "neighborhood_attention", "odd_even_sort", "page_hashes", "partial_sums"),
    *("particle_filter", "persistent_gemm", "radial_basis", "rejection", "remedies", "segmented_scan"),
    *("sigmoid_attention", "sinkhorn", "split_precision", "swizzled_attention", "swizzled_mma", "three_bit_gemv"),
    *("three_products", "time_tiling", "token_counts", "transmittance", "unit_gradient", "video_colors"),
    *("weight_average", "weight_standardization"),
}
FIXTURE = HERE / "measured.json"
COUNTS = ["executed", "executed_threads", "sectors", "ideal_sectors", "wavefronts", "ideal_wavefronts"]
M = 1 << 20
BUFFER_BYTES = 258 * M  # No launch uses more than 256 MiB of one buffer, and a halo.
Size = int | tuple[int, ...]


def filled(code: str, values: Sequence[float]) -> Buffer:
    contents = struct.pack(f"{len(values)}{code}", *values)
    return Buffer(contents, BUFFER_BYTES // len(contents))


def indices(below: int) -> Buffer:
    rng = random.Random(below)
    return filled("i", [rng.randrange(below) for _ in range(1 << 16)])


# Values near 1 keep divisions off their slow paths. Zeros keep the clock up under dense arithmetic.
_rng = random.Random(1)
_near_one = [_rng.uniform(0.5, 1.5) for _ in range(1 << 14)]
FLOATS, DOUBLES, HALVES = (filled(code, _near_one) for code in "fde")
ZEROS = filled("i", [0] * (1 << 14))
# Like a network's weights and activations.
_around_zero = [_rng.gauss(0, 0.5) for _ in range(1 << 14)]
SIGNED_FLOATS, SIGNED_HALVES = (filled(code, _around_zero) for code in "fe")
BFLOATS = filled("H", struct.unpack(f"{1 << 15}H", SIGNED_FLOATS.contents)[1::2])
NOISE = filled("I", [_rng.getrandbits(32) for _ in range(1 << 14)])


def half_matrix(rows: int, columns: int, box_rows: int, by_pointer: bool = False) -> TensorMap:
    """A row-major matrix of 16-bit zeros, read in boxes of 64 columns with the 128-byte swizzle."""
    float16, swizzle = 6, 3
    return TensorMap(ZEROS, float16, (columns, rows), (2 * columns,), (64, box_rows), swizzle, by_pointer=by_pointer)


def blocks(count: int, each: int) -> int:
    return -(-count // each)


@dataclass(frozen=True)
class Case:
    name: str
    family: str
    group: str  # The cases of one group do the same work.
    origin: str
    launch: Launch
    space: str | None = None  # The cases of one space are the settings of one kernel's tuning parameters.
    tensor: bool = False
    data_dependent: bool = False
    fix_of: str | None = None  # The slow twin, which has `finding`.
    finding: str | None = None

    def describe(self) -> dict[str, Any]:
        launch = self.launch
        return {key: value for key, value in vars(self).items() if key != "launch"} | {
            "cubin": launch.cubin.name,
            "symbol": launch.symbol,
            "grid": launch.grid,
            "block": launch.block,
            "dynamic_shared": launch.dynamic_shared,
            "args": {str(index): value for index, value in enumerate(launch.args) if isinstance(value, int | float)},
        }


@dataclass
class Group:
    """Variants that do the same work. Calling it adds one."""

    cases: list[Case]
    origin: str
    cubin: str
    family: str
    name: str
    marks: dict[str, Any] = field(default_factory=dict)

    def __call__(
        self, kernel: str, grid: Size, block: Size, *args: Argument, shared: int = 0, label: str = "", **marks: Any
    ) -> str:
        """`kernel` is spelled as in a launch, with its template arguments. Returns the case's name."""
        name = f"{self.family}/{self.name}/{kernel}{label and '/'}{label}".replace(" ", "")
        marks = self.marks | marks
        marks["space"] = f"{self.family}/{self.name}" if marks.get("space") else None
        sizes = [(*(size if isinstance(size, tuple) else [size]), 1, 1)[:3] for size in (grid, block)]
        launch = Launch(Path(f"{self.cubin}.cubin"), kernel, sizes[0], sizes[1], shared, args)
        self.cases.append(Case(name, self.family, f"{self.family}/{self.name}", self.origin, launch, **marks))
        return name


def instantiate(source: Path, kernels: Iterable[str], *flags: str) -> Path:
    """The cubin of `source`, with the templates among `kernels` instantiated."""
    instances = "".join(f"(void*){kernel}, " for kernel in sorted(set(kernels)) if "<" in kernel)
    # The digest keeps the cache of fixtures in step with what the unit includes.
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in [source, *sorted(source.parent.glob("*.cuh"))]))
    unit = CACHE / "timing" / source.name
    unit.parent.mkdir(parents=True, exist_ok=True)
    partial = unit.with_suffix(f".{os.getpid()}")
    partial.write_text(f'// {digest.hexdigest()}\n#include "{source}"\nvoid* instances[] = {{{instances}nullptr}};\n')
    partial.replace(unit)
    return compile_cuda(
        unit, "-cubin", "-arch=sm_90a" if "wgmma" in source.name else "-arch=sm_90", "-lineinfo", *flags
    )


def with_symbols(cases: Sequence[Case], cubin: Path) -> list[Case]:
    """The cases of one cubin, with each kernel's spelling replaced by its mangled name."""
    symbols = sorted({name.decode() for name in re.findall(rb"\0\.text\.(\w+)(?=\0)", cubin.read_bytes())})
    spellings = subprocess.check_output(["c++filt", *symbols], text=True).splitlines()
    plain = [re.sub(r"^void |\(.*| |(?<=\d)ul?\b", "", spelling) for spelling in spellings]
    found = dict(zip(plain, symbols, strict=True))
    return [
        replace(case, launch=replace(case.launch, cubin=cubin, symbol=found[case.launch.symbol.replace(" ", "")]))
        for case in cases
    ]


def write_launches(launches: Iterable[dict[str, Any]], path: Path) -> None:
    """One launch a line."""
    path.write_text("[\n" + ",\n".join(json.dumps(launch, separators=(",", ":")) for launch in launches) + "\n]\n")

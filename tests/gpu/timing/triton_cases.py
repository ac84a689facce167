"""The launches of the Triton kernels, which are compiled ahead of time and so need no GPU to build."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from validation_set import (
    FLOATS,
    HALVES,
    SIGNED_FLOATS,
    SIGNED_HALVES,
    ZEROS,
    Argument,
    Buffer,
    Case,
    Group,
    M,
    Size,
    TensorMap,
    blocks,
)

from kernels import triton_kernels as kernels

POINTER_TYPES = {FLOATS: "*fp32", HALVES: "*fp16", SIGNED_FLOATS: "*fp32", SIGNED_HALVES: "*fp16"}
PROMOTE_128_BYTES = 2


@dataclass(frozen=True)
class Zeros:
    element: str = "fp16"


@dataclass(frozen=True)
class Descriptor:
    """A matrix of 16-bit numbers with `size` columns, and its block shape. Without `rows` it is square."""

    size: int
    block: tuple[int, int]
    rows: int | None = None
    values: Buffer = ZEROS


def type_of(arg: Buffer | Zeros | Descriptor | float) -> str:
    if isinstance(arg, Descriptor):
        return f"tensordesc<fp16{list(arg.block)}>"
    if isinstance(arg, Zeros):
        return f"*{arg.element}"
    if isinstance(arg, Buffer):
        return POINTER_TYPES[arg]
    return "i32" if isinstance(arg, int) else "fp32"


class TritonGroup:
    def __init__(self, cases: list[Case], folder: Path, family: str, name: str, **marks: Any) -> None:
        self.folder = folder
        self.group = Group(cases, "triton", "", family, name, marks)

    def __call__(
        self, kernel: Any, grid: Size, *args: Any, warps: int = 4, stages: int = 3, label: str = "", **constants: Any
    ) -> None:
        signature = dict(zip(kernel.arg_names, map(type_of, args), strict=False)) | dict.fromkeys(
            constants, "constexpr"
        )
        # As in Triton's JIT, pointers and multiples of 16 are marked as divisible.
        aligned = [isinstance(arg, Buffer | Zeros) or (isinstance(arg, int) and arg % 16 == 0) for arg in args]
        attributes = {(index,): [["tt.divisibility", 16]] for index, mark in enumerate(aligned) if mark}
        source = triton.compiler.ASTSource(kernel, signature, constants, attributes)
        compiled = triton.compile(source, GPUTarget("cuda", 90, 32), {"num_warps": warps, "num_stages": stages})
        facts = compiled.metadata
        layouts = iter(facts.tensordesc_meta or [])
        flat: list[Argument] = []
        for arg in args:
            if isinstance(arg, Descriptor):
                layout, size, rows = next(layouts), arg.size, arg.rows or arg.size
                box, swizzle = tuple(reversed(layout["block_size"])), layout["swizzle"]
                tensor = TensorMap(
                    arg.values, layout["elem_type"], (size, rows), (2 * size,), box, swizzle, PROMOTE_128_BYTES
                )
                flat += [tensor, rows, size, size, 1]
            else:
                flat.append(ZEROS if isinstance(arg, Zeros) else arg)
        flat += [None, None]  # Triton's two scratch pointers.
        label = "_".join(map(str, [*constants.values(), f"w{warps}", f"s{stages}", *label.split()]))
        self.group(facts.name, grid, 32 * facts.num_warps, *flat, shared=facts.shared, label=label)
        cubin = self.folder / f"triton_{facts.name}_{facts.hash[:8]}.cubin"
        cubin.write_bytes(compiled.asm["cubin"])
        case = self.group.cases.pop()
        self.group.cases.append(replace(case, launch=replace(case.launch, cubin=cubin)))


def add_memory_bound(cases: list[Case], folder: Path) -> None:
    f, h = FLOATS, HALVES
    add = TritonGroup(cases, folder, "streaming", "triton_add", space=True)
    for size, warps in (128, 4), (256, 4), (256, 1), (1024, 4), (4096, 8), (16384, 4):
        add(kernels.add, 32 * M // size, f, f, f, 32 * M, warps=warps, B=size)
    TritonGroup(cases, folder, "streaming", "triton_add_ragged")(kernels.add, 9766, f, f, f, 9_999_999, B=1024)
    add = TritonGroup(cases, folder, "streaming", "triton_swiglu")
    for size in 256, 2048:
        add(kernels.swiglu, 32 * M // size, h, h, h, 32 * M, B=size)
    TritonGroup(cases, folder, "arithmetic", "triton_dropout")(kernels.dropout, 32768, h, h, 32 * M, 7, B=1024)
    add = TritonGroup(cases, folder, "transpose", "triton", space=True)
    for rows, columns, warps in (16, 16, 4), (32, 32, 4), (64, 64, 4), (128, 128, 8), (4, 256, 4), (128, 4, 2):
        add(kernels.transpose, (4096 // columns, 4096 // rows), f, f, 4096, warps=warps, R=rows, C=columns)
    add = TritonGroup(cases, folder, "stencil", "triton_jacobi")
    for rows, columns in (1, 512), (16, 64), (64, 16):
        add(kernels.jacobi, (4096 // columns, 4096 // rows), f, f, 4096, R=rows, C=columns)
    add = TritonGroup(cases, folder, "reduction", "triton_row_sum")
    for size, warps in (128, 1), (512, 4), (4096, 8):
        add(kernels.row_sum, 1024, f, f, 32768, warps=warps, B=size)
    add = TritonGroup(cases, folder, "atomics", "triton_column_sum")
    for rows, columns in (2, 256), (16, 128), (128, 32):
        add(kernels.column_sum, (4096 // columns, 8192 // rows), f, f, 4096, R=rows, C=columns)
    add = TritonGroup(cases, folder, "scan", "triton_cumsum")
    for size, warps in (128, 4), (512, 1), (1024, 4), (4096, 8):
        add(kernels.cumsum, 2048, f, f, 8192, warps=warps, B=size)
    add = TritonGroup(cases, folder, "gemv", "triton", space=True)
    for rows, columns, warps in (1, 512, 4), (1, 2048, 4), (4, 512, 4), (16, 128, 4), (32, 256, 8), (64, 64, 4):
        add(kernels.gemv, 8192 // rows, h, h, h, 8192, warps=warps, R=rows, C=columns)
    add = TritonGroup(cases, folder, "softmax", "triton", space=True)
    for grid, warps, stages in (8192, 2, 1), (8192, 8, 1), (8192, 32, 1), (132, 8, 1), (132, 8, 4), (528, 8, 2):
        add(kernels.softmax, grid, f, f, 8192, 4096, warps=warps, label=f"g{grid}", B=4096, STAGES=stages)
    TritonGroup(cases, folder, "softmax", "triton_ragged")(kernels.softmax, 30000, f, f, 30000, 781, B=1024, STAGES=1)
    add = TritonGroup(cases, folder, "normalization", "triton_layer_norm", space=True)
    for size, warps in (128, 4), (256, 1), (512, 4), (1024, 4), (4096, 8), (4096, 32):
        add(kernels.layer_norm, 8192, h, h, h, h, 4096, warps=warps, B=size)
    add = TritonGroup(cases, folder, "normalization", "triton_rms_norm")
    for warps in 2, 8, 32:
        add(kernels.rms_norm, 8192, h, h, h, 5120, warps=warps, B=8192)
    add = TritonGroup(cases, folder, "normalization", "triton_short_rows")
    for warps in 1, 4:
        add(kernels.rms_norm, 65536, h, h, h, 384, warps=warps, B=512)
    add = TritonGroup(cases, folder, "gemv", "triton_float")
    for rows, columns in (2, 1024), (8, 256), (32, 32):
        add(kernels.gemv, 4096 // rows, f, f, f, 4096, R=rows, C=columns)
    add = TritonGroup(cases, folder, "scan", "triton_few_rows")
    for size, warps in (1024, 4), (8192, 16):
        add(kernels.cumsum, 64, f, f, 131072, warps=warps, B=size)
    add = TritonGroup(cases, folder, "reduction", "triton_short_rows")
    for warps in 1, 4:
        add(kernels.row_sum, 100_000, f, f, 250, warps=warps, B=256)
    add = TritonGroup(cases, folder, "transpose", "triton_half")
    for size in 32, 64:
        add(kernels.transpose, (8192 // size, 8192 // size), h, h, 8192, R=size, C=size)
    add = TritonGroup(cases, folder, "softmax", "triton_long_rows")
    for warps in 8, 32:
        add(kernels.softmax, 1024, f, f, 1024, 32000, warps=warps, B=32768, STAGES=1)


def add_matmuls(cases: list[Case], folder: Path) -> None:
    def matmuls(add: TritonGroup, shape: tuple[int, int, int], element: str, precision: str, *configs: Any) -> None:
        for bm, bn, bk, warps, stages in configs:
            grid, args = blocks(shape[0], bm) * blocks(shape[1], bn), [Zeros(element)] * 3
            add(
                kernels.matmul,
                grid,
                *args,
                *shape,
                warps=warps,
                stages=stages,
                BM=bm,
                BN=bn,
                BK=bk,
                PRECISION=precision,
            )

    def group(name: str, **marks: Any) -> TritonGroup:
        return TritonGroup(cases, folder, "triton_matmul", name, tensor=True, **marks)

    large, square, small = (128, 256, 64, 8, 3), (128, 128, 64, 4, 4), (64, 64, 32, 4, 3)
    narrow, tiny, single = (64, 128, 64, 4, 4), (32, 64, 32, 2, 4), (128, 128, 64, 8, 1)
    configs = [large, square, small, narrow, tiny, single]
    matmuls(group("4096", space=True), (4096, 4096, 4096), "fp16", "tf32", *configs, (128, 128, 32, 8, 2))
    matmuls(group("1536", space=True), (1536, 1536, 2048), "fp16", "tf32", *configs)
    matmuls(group("skinny"), (64, 8192, 8192), "fp16", "tf32", small, narrow, tiny)
    matmuls(group("ragged"), (3008, 2000, 1040), "fp16", "tf32", large, small)
    matmuls(group("shallow"), (8192, 8192, 256), "fp16", "tf32", large, square, small)
    matmuls(group("deep"), (512, 512, 16384), "fp16", "tf32", square, small, tiny)
    matmuls(group("fp8"), (4096, 4096, 4096), "fp8e4nv", "tf32", square)
    matmuls(group("tf32"), (2048, 2048, 2048), "fp32", "tf32", small)
    add = TritonGroup(cases, folder, "simt_gemm", "triton")
    matmuls(add, (2048, 2048, 1024), "fp32", "ieee", (32, 32, 16, 4, 3), (64, 64, 16, 4, 3))
    add = group("descriptors", space=True)
    for (bm, bn, bk, warps, stages), persistent in [(config, False) for config in configs if config != tiny] + [
        (large, True),
        (square, True),
    ]:
        grid = 132 if persistent else 4096 // bm * 4096 // bn
        args = [Descriptor(4096, block) for block in ((bm, bk), (bn, bk), (bm, bn))] + [4096] * 3
        add(kernels.descriptor_matmul, grid, *args, warps=warps, stages=stages, label=f"g{grid}", BM=bm, BN=bn, BK=bk)


def add_attention(cases: list[Case], folder: Path) -> None:
    configs = [(128, 64, 8, 3), (64, 64, 4, 3), (128, 128, 8, 2), (128, 64, 4, 3), (64, 32, 4, 2), (64, 64, 4, 1)]
    for name, n, depth, causal, count in (
        ("d64", 2048, 64, False, 6),
        ("causal_d128", 4096, 128, True, 6),
        ("d128", 1024, 128, False, 3),
        ("causal_d64", 1024, 64, True, 3),
    ):
        add = TritonGroup(cases, folder, "attention", f"triton_{name}", tensor=True, space=count == len(configs))
        for bm, bn, warps, stages in configs[:count]:
            args = [*[Zeros()] * 4, n]
            add(
                kernels.attention,
                (n // bm, 32),
                *args,
                warps=warps,
                stages=stages,
                BM=bm,
                BN=bn,
                D=depth,
                CAUSAL=causal,
            )


def build(folder: Path) -> list[Case]:
    cases: list[Case] = []
    for add in add_memory_bound, add_matmuls, add_attention:
        add(cases, folder)
    return cases

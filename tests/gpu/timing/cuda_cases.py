"""The launches of the CUDA kernels in kernels/."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from algebra_cases import algebra
from application_cases import applications
from network_cases import networks
from operator_cases import control, movement, products, sums
from science_cases import science
from sequence_cases import sequences
from signal_cases import signals
from validation_set import (
    DOUBLES,
    FLOATS,
    HALVES,
    HERE,
    NOISE,
    SIGNED_FLOATS,
    SIGNED_HALVES,
    ZEROS,
    Case,
    Group,
    M,
    blocks,
    half_matrix,
    indices,
    instantiate,
    with_symbols,
)

NewGroup = Callable[..., Group]
F = FLOATS


def twins(add: Group, finding: str, slow: str, fixed: str, *launch: Any, **options: Any) -> None:
    add(fixed, *launch, fix_of=add(slow, *launch, **options), finding=finding, **options)


def streaming(group: NewGroup) -> None:
    add = group("streaming", "copy")
    for element, size in ("short", 2), ("float", 4), ("float2", 8), ("float4", 16):
        add(f"copy<{element}>", M // 2 // size, 256, F, F, 128 * M // size)
    add("copy<float>", M, 32, F, F, 32 * M, label="tiny_blocks")
    add("copy<float>", 32768, 1024, F, F, 32 * M, label="large_blocks")
    add("copy<float>", M // 8, 256, F, F, 32 * M, shared=100_000, label="two_blocks_an_sm")
    for size in 16, 20, 24, 32, 48:
        group("streaming", f"copy_{size}MB")("copy<float4>", size * 256, 256, F, F, size * M // 16)
    add = group("streaming", "fill")
    add("fill<float>", M // 4, 256, F, 1.0, 64 * M)
    add("fill<double>", M // 16, 512, F, 1.0, 32 * M)
    group("streaming", "fill_32MB")("fill<double>", 8192, 512, F, 1.0, 4 * M)
    add = group("streaming", "saxpy", space=True)
    for items, block in (1, 64), (1, 256), (1, 1024), (2, 256), (4, 128), (16, 256):
        add(f"saxpy<{items}>", blocks(30_000_000, items * block), block, F, F, 0.5, 30_000_000, label=str(block))
    add = group("streaming", "triad")
    for grid in 132, 528, 1056, 1200:
        add("triad", grid, 256, F, F, F, 0.5, 16 * M, label=str(grid))
    for size, repeats in (16, 8), (28, 8), (40, 4), (56, 2), (256, 1):
        group("streaming", f"read_{size}MB")("read_only", 1056, 256, F, F, size * M // 16, repeats)
    for kernel, stride, n in (
        ("read", 2, 16 * M),
        ("read", 8, 8 * M),
        ("read", 32, 2 * M),
        ("write", 2, 16 * M),
        ("write", 16, 4 * M),
    ):
        group("streaming", f"{kernel}_stride_{stride}")(f"strided_{kernel}", n // 256, 256, F, F, stride)
    add = group("streaming", "particles")
    add("move_structs", 32768, 256, F, 0.01)
    add("move_arrays", 32768, 256, F, F, 0.01, 8 * M)
    twins(group("streaming", "scale"), "narrow-loads", "scale_scalars", "scale_vectors", 32768, 256, F, F, 2.0)
    twins(group("streaming", "bytes"), "narrow-loads", "sum_bytes", "sum_byte_vectors", 32768, 256, F, F)
    add = group("streaming", "add_matrices")
    twins(add, "uncoalesced-access", "add_matrices<true>", "add_matrices<false>", (128, 512), (32, 8), F, F, F, 4096)
    group("streaming", "gather", data_dependent=True)("gather", 65536, 256, F, indices(M), F)
    add = group("transpose", "naive")
    for x, y in (32, 8), (8, 32):
        add("transpose_naive", (4096 // x, 4096 // y), (x, y), F, F, 4096, label=f"{x}x{y}")
    add = group("transpose", "tiled", space=True)
    twins(
        add, "bank-conflict", "transpose_tiled<32, 8, 0>", "transpose_tiled<32, 8, 1>", (256, 256), (32, 8), F, F, 8192
    )
    for tile, rows in (16, 16), (32, 32), (32, 2), (64, 8):
        add(f"transpose_tiled<{tile}, {rows}, 1>", (8192 // tile, 8192 // tile), (tile, rows), F, F, 8192)
    group("transpose", "ragged")("transpose_tiled<32, 8, 1>", (157, 157), (32, 8), F, F, 5001)


def stencils(group: NewGroup) -> None:
    for radius in 2, 16:
        for kernel in "average_direct", "average_shared":
            group("stencil", f"radius_{radius}")(f"{kernel}<{radius}>", M // 8, 256, F, F)
    add = group("stencil", "jacobi", space=True)
    for x, y in (8, 8), (16, 16), (32, 8), (32, 32), (256, 1), (4, 64):
        add("jacobi", (6144 // x, 6144 // y), (x, y), F, F, 6144, label=f"{x}x{y}")
    add = group("stencil", "laplace")
    add("laplace_points", (12, 96, 192), (32, 4, 2), F, F, 384, label="32x4x2")
    add("laplace_points", (48, 48, 48), (8, 8, 8), F, F, 384, label="8x8x8")
    add("laplace_columns", (12, 48), (32, 8), F, F, 384)
    for radius in 1, 3:
        group("convolution", f"clamped_{radius}")("convolve_clamped", (128, 512), (32, 8), F, F, F, 4096, radius)
    add = group("convolution", "tiled", space=True)
    for height, rows in (4, 1), (8, 1), (32, 1), (8, 2), (8, 4), (4, 8):
        add(f"convolve_tiled<{height}, {rows}>", (128, 4096 // height // rows), (32, height), F, F, 4096)
    group("convolution", "channels")("convolve_channels", (4, 16, 64), (32, 8), F, F, F, 128, 64)


def reductions(group: NewGroup) -> None:
    add = group("reduction", "sum", space=True)
    for items, block in (1, 256), (1, 1024), (2, 256), (4, 128), (8, 512), (32, 256):
        add(f"sum_items<{items}>", 32 * M // items // block, block, F, F, label=str(block))
    twins(group("reduction", "tree"), "divergent-branch", "sum_tree<true>", "sum_tree<false>", 65536, 256, F, F)
    add = group("scan", "blocks")
    add("scan_doubling", 16384, 1024, F, F, shared=4096)
    add("scan_shuffles", 16384, 1024, F, F)
    twins(add, "bank-conflict", "scan_tree<false>", "scan_tree<true>", 16384, 512, F, F)
    add = group("scan", "small_blocks")
    add("scan_doubling", M // 8, 128, F, F, shared=512)
    add("scan_shuffles", M // 8, 128, F, F)
    add = group("scan", "lines")
    add("scan_lines", 256, 128, F, F, 512, 512, 1, label="rows")
    add("scan_lines", 256, 128, F, F, 512, 1, 32768, label="columns")
    for n in 8192, 3072:
        add = group("gemv", str(n))
        add("gemv_threads", n // 64, 64, F, F, F, n)
        add("gemv_warps", n // 8, 256, F, F, F, n)
        add("gemv_blocks", n, 256, F, F, F, n // 4)
        add("gemv_transposed", (n // 256, 16), 256, F, F, F, n)
    for n in 256, 4096:
        group("softmax", f"rows_of_{n}")("softmax_rereading", 4 * M // n, 128, F, F, n)
    add = group("normalization", "rms")
    for block in 128, 1024:
        add("rms_rereading", 8192, block, F, F, F, 4096, label=str(block))
        add(f"rms_in_registers<{4096 // block}>", 8192, block, F, F, F, 4096)


def gemm(group: NewGroup) -> None:
    def registers(
        add: Group,
        shape: tuple[int, ...],
        rows: int,
        columns: int,
        depth: int,
        least: int = 1,
        element: str = "float",
        **marks: Any,
    ) -> str:
        grid = blocks(shape[1], 16 * columns), blocks(shape[0], 16 * rows)
        kernel = f"gemm_registers<{element}, {rows}, {columns}, {depth}, {least}>"
        return add(kernel, grid, 256, ZEROS, ZEROS, ZEROS, *shape, **marks)

    z = ZEROS, ZEROS, ZEROS
    add = group("simt_gemm", "1024")
    add("gemm_naive", (32, 128), (32, 8), *z, 1024, 1024, 1024)
    twins(add, "bank-conflict", "gemm_tiled<32, 0>", "gemm_tiled<32, 1>", (32, 32), (32, 32), *z, 1024, 1024, 1024)
    add, shape = group("simt_gemm", "ragged"), (1000, 1111, 777)
    add("gemm_naive", (70, 63), (16, 16), *z, *shape)
    add("gemm_tiled<16, 1>", (70, 63), (16, 16), *z, *shape)
    registers(add, shape, 4, 4, 16)
    registers(add, shape, 8, 8, 8)
    add, shape = group("simt_gemm", "registers", space=True), (2048, 2048, 1024)
    for tile in (2, 2, 16), (4, 4, 16), (8, 4, 16), (8, 8, 8):
        registers(add, shape, *tile)
    registers(add, shape, 8, 8, 8, 2, fix_of=registers(add, shape, 8, 8, 8, 3), finding="spill-in-loop")
    registers(group("simt_gemm", "double"), shape, 4, 4, 16, element="double")
    for tiles in 1, 4:
        size = 2048 // 32 // tiles
        group("mma_gemm", "wmma", tensor=True)(f"gemm_wmma<{tiles}>", (size, size), 128, *z, 2048, 2048)
    add, slow = group("mma_gemm", "pipeline", tensor=True, space=True), None
    for m, n, stages, pad in (
        (128, 128, 3, 0),
        (128, 128, 3, 8),
        (128, 128, 3, -1),  # Swizzled.
        (128, 128, 2, 8),
        (128, 64, 4, 8),
        (64, 64, 2, 8),
        (64, 64, 4, 8),
    ):
        marks = {"fix_of": slow, "finding": "bank-conflict"} if slow else {}
        shared = stages * (m + n) * (32 + max(pad, 0)) * 2
        name = add(
            f"gemm_mma<{m}, {n}, {stages}, {pad}>", (4096 // n, 4096 // m), 128, *z, 4096, 2048, shared=shared, **marks
        )
        slow = name if pad == 0 else slow if (stages, pad) == (3, 8) else None


def wgmma(group: NewGroup) -> None:
    configs = [(2, 2, 4), (1, 1, 4), (2, 1, 3), (1, 1, 1), (2, 1, 6), (2, 2, 2), (2, 2, 1)]
    for n, k, count in (4096, 4096, 7), (8192, 256, 3), (1024, 8192, 2):
        add = group("wgmma_gemm", f"{n}x{k}", tensor=True, space=count == len(configs))
        for groups, wide, stages in configs[:count]:
            rows, columns = 64 * groups, 128 * wide
            args = half_matrix(n, k, rows), half_matrix(n, k, columns), ZEROS, n, k
            shared = stages * ((rows + columns) * 128 + 16)
            add(
                f"gemm_wgmma<{groups}, {wide}, {stages}>",
                (n // columns, n // rows),
                128 * groups + 32,
                *args,
                shared=shared,
            )
    for (m, n, k), shapes in (
        ((6144, 4608, 1536), [(1, 4, 264), (2, 3, 132), (2, 3, 264), (2, 6, 132), (3, 4, 132)]),
        ((1536, 2048, 1024), [(1, 4, 264), (2, 4, 132)]),
        ((24576, 1536, 384), [(1, 4, 264), (2, 3, 264)]),
    ):
        add = group("persistent_gemm", str(m), tensor=True, space=m == 6144)
        for groups, stages, grid in shapes:
            maps = [
                replace(half_matrix(rows, k, box), buffer=SIGNED_HALVES) for rows, box in ((m, 64 * groups), (n, 128))
            ]
            kernel, shared = f"rectify_persistently<{groups}, {stages}>", stages * (8192 * groups + 16384 + 16)
            add(kernel, grid, 128 * groups + 32, *maps, ZEROS, m, n, k, shared=shared, label=str(grid))


def compute(group: NewGroup) -> None:
    add = group("atomics", "sum")
    add("add_atomically<float>", 4096, 256, F, ZEROS, 0, 1)
    add("add_warp_sums", 4096, 256, F, ZEROS)
    group("atomics", "block_sums")("add_block_sums", 65536, 256, F, ZEROS)
    for element, count, stride, grid in (
        ("float", 32, 1, 16384),
        ("float", 32, 32, 8192),
        ("int", 4096, 1, 65536),
        ("float", 16 * M, 1, 65536),
        ("int", 65536, 8, 32768),
    ):
        add = group("atomics", f"{count}_addresses_{stride}_apart")
        add(f"add_atomically<{element}>", grid, 256, F, ZEROS, count - 1, stride)
    for mask in 0, 63:
        group("atomics", "tickets")("take_tickets", 16384, 256, ZEROS, ZEROS, mask, label=str(mask + 1))
    for mask in 3, 255:
        group("atomics", "shared")("add_in_shared", 1056, 256, F, ZEROS, mask, 16 * M, label=str(mask + 1))
    group("atomics", "histogram", data_dependent=True)("histogram", 16384, 256, indices(4096), ZEROS)
    twins(group("divergent", "two"), "divergent-branch", "two_paths<1>", "two_paths<32>", 8192, 256, F, F, 400)
    twins(group("divergent", "four"), "divergent-branch", "four_paths<1>", "four_paths<32>", 8192, 256, F, F, 32)
    group("divergent", "lane_loops")("lane_loops", 8192, 256, F, F, 40)
    group("divergent", "triangular_pairs")("triangular_pairs", 256, 128, F, F)
    group("divergent", "triangular_product")("triangular_product", (48, 192), (32, 8), F, F, F, 1536)
    add = group("latency", "chains")
    for count in 1, 2, 8:
        add(f"chains<float, {count}>", 132, 128, ZEROS, 0.5, 0.0, 80000 // count)
    group("latency", "double_chain")("chains<double, 1>", 132, 32, ZEROS, 0.5, 0.0, 20000)
    for grid, steps in (8, 512), (132, 1024):
        group("latency", f"recurrence_{grid}")("recurrence", grid, 128, F, F, F, steps)
    for block in 64, 1024:
        group("latency", f"barriers_{block}")("relax_in_shared", 132, block, F, 2000)
    group("latency", "shuffles")("normalize_repeatedly", 132, 64, F, 1000)
    group("arithmetic", "fp32")("chains<float, 8>", 4224, 256, ZEROS, 0.5, 0.0, 1000)
    group("arithmetic", "fp64")("chains<double, 4>", 4224, 256, ZEROS, 0.5, 0.0, 1000)
    group("arithmetic", "fp16")("half_polynomial", 8192, 256, ZEROS, HALVES, 2000)
    group("arithmetic", "sfu")("sum_waves", 8192, 256, F, F, 200)
    group("arithmetic", "popc")("count_differences", 1024, 256, F, F, 4096)
    group("arithmetic", "double_roots")("double_roots", 4096, 256, DOUBLES, DOUBLES, 100)
    for element in "unsigned int", "unsigned long":
        group("arithmetic", f"hash_{element.split()[1]}")(f"mix_bits<{element}>", 8192, 256, F, 300)
    add = group("arithmetic", "literals")
    twins(add, "double-in-float-kernel", "logistic<double>", "logistic<float>", 8192, 256, F, F, 200)
    twins(group("arithmetic", "division"), "slow-division", "harmonic<true>", "harmonic<false>", 8192, 256, F, F, 200)
    twins(group("arithmetic", "digits"), "integer-division", "sum_digits<0>", "sum_digits<10>", 8192, 256, F, 10, 32)
    twins(group("local", "window"), "local-array", "moving_window<1>", "moving_window<16>", 8192, 256, F, F, 16)
    add = group("local", "calls")
    twins(add, "call-not-inlined", "smooth_repeatedly<true>", "smooth_repeatedly<false>", 8192, 256, F, F, 200)
    group("nbody", "direct")("nbody_direct", 128, 128, F, F, 16384)
    add = group("nbody", "tiled", space=True)
    for block, bodies in (64, 1), (256, 1), (512, 1), (128, 2), (64, 4), (256, 4):
        add(f"nbody_tiled<{block}, {bodies}>", 32768 // block // bodies, block, F, F, 32768)


def fixes(group: NewGroup) -> None:
    h = HALVES
    for finding, kernel, slow, fixed, *launch in (
        ("uncoalesced-access", "blend_images", "false", "true", (96, 384), (32, 8), F, F, F, F, 3072),
        ("bank-conflict", "standardize_rows", 0, 1, 6144, 128, F, F),
        ("narrow-loads", "pool_distances", 2, 16, 20480, 256, h, h, F),
        ("narrow-stores", "unpack_nibbles", 2, 16, 22016, 256, F, F, h),
        ("double-in-float-kernel", "step_neurons", "double", "float", 4096, 256, F, F, 100),
        ("slow-division", "interpolate_stations", "true", "false", 2048, 512, F, F, 200),
        ("integer-division", "pad_images", 0, 56, 8192 * 58 * 58 // 256, 256, h, h, 56),
        ("local-array", "evaluate_curves", 0, 12, 32768, 256, F, F, 12),
    ):
        twins(group("fixes", kernel), finding, f"{kernel}<{slow}>", f"{kernel}<{fixed}>", *launch)


def remedies(group: NewGroup) -> None:
    s = SIGNED_FLOATS
    for finding, kernel, slow, fixed, *launch in (
        ("uncoalesced-access", "score_samples", "false", "true", 3072, 256, s, s, s, 3072 * 256, 50),
        ("uncoalesced-access", "fade_tracks", "false", "true", 7000, 256, s, s, 3e-8),
        ("bank-conflict", "correlate_rows", 0, 1, 20000, (32, 8), s, s),
        ("bank-conflict", "echo_voices", "false", "true", 1536, 128, s, s, 1536 * 128, 160),
        ("narrow-loads", "compare_frames", 1, 16, 16200, 256, NOISE, NOISE, ZEROS),
        ("narrow-stores", "make_rotations", 4, 16, 40000, 256, s, s, 0.6, 0.0, 0.8),
        ("slow-division", "react_enzymes", "true", "false", 6000, 256, F, F, 120),
        ("integer-division", "hash_keys", 0, 2**31 - 1, 8192, 256, ZEROS, 2**31 - 1, 32),
        ("spill-in-loop", "sum_chebyshev", 8, 3, 1056, 256, F, F, 128),
        ("spill-in-loop", "vibrate_strings", 6, 3, 2112, 256, s, s, 200),
    ):
        twins(group("remedies", kernel), finding, f"{kernel}<{slow}>", f"{kernel}<{fixed}>", *launch)


SOURCES = {
    add.__name__: add
    for add in (
        *(streaming, stencils, reductions, gemm, wgmma, compute, applications, networks, science),
        *(signals, algebra, sequences, fixes, movement, sums, products, control, remedies),
    )
}


def build(source: str) -> list[Case]:
    """Compiles one file of kernels/, and gives its cases."""
    cases: list[Case] = []
    SOURCES[source](lambda family, name, **marks: Group(cases, "own", source, family, name, marks))
    return with_symbols(cases, instantiate(HERE / "kernels" / f"{source}.cu", [case.launch.symbol for case in cases]))

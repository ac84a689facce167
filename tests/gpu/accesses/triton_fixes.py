"""Times the fixes that the findings on accesses suggest for Triton kernels, and prints a Markdown table."""

import statistics
from collections.abc import Callable
from functools import partial

import torch
import triton
import triton.language as tl

SIDE = 8192
LAUNCHES = 10


@triton.jit
def scale_tile(x, out, n, R: tl.constexpr, C: tl.constexpr, FLIP: tl.constexpr):
    r = tl.program_id(1) * R + tl.arange(0, R)
    c = tl.program_id(0) * C + tl.arange(0, C)
    i = r[None, :] * n + c[:, None] if FLIP else r[:, None] * n + c[None, :]
    tl.store(out + i, 2 * tl.load(x + i))


@triton.jit
def scale_masked(x, out, n, B: tl.constexpr, HOW: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    if HOW == 1:
        n = tl.multiple_of(n, 8)
    if HOW == 2:
        n = n // 8 * 8
    if HOW == 3 and tl.program_id(0) * B + B <= n:
        tl.store(out + i, 2 * tl.load(x + i))
    else:
        tl.store(out + i, 2 * tl.load(x + i, i < n), i < n)


@triton.jit
def column_sum(x, out, n, R: tl.constexpr, C: tl.constexpr):
    r = tl.program_id(1) * R + tl.arange(0, R)
    c = tl.program_id(0) * C + tl.arange(0, C)
    tl.store(out + tl.program_id(1) * n + c, tl.sum(tl.load(x + r[:, None] * n + c[None, :]), 0))


def report(title: str, launch: Callable[[], object]) -> None:
    """The median of five rounds, each of ten launches in a graph."""
    launch()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(LAUNCHES):
            launch()
    times = []
    for _ in range(5):
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        graph.replay()
        start.record()
        graph.replay()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) * 1000 / LAUNCHES)
    print(f"| {title} | {statistics.median(times):.1f} |")


def main() -> None:
    count = SIDE * SIDE
    floats = torch.randint(0, 16, (count,), device="cuda").float()
    out = torch.zeros_like(floats)
    halves, half_out = floats.half(), out.half()
    print("| Kernel | µs |\n| --- | --- |")
    for how, title in enumerate(("A mask", "tl.multiple_of(n, 8)", "n // 8 * 8", "A mask for the last block only")):
        report(title, partial(scale_masked[(count // 1024,)], halves, half_out, count - 8, B=1024, HOW=how))
    for rows, columns in (512, 2), (8, 128):
        for flip in 0, 1:
            launch = partial(scale_tile[SIDE // columns, SIDE // rows], floats, out, SIDE, R=rows, C=columns, FLIP=flip)
            report(f"Blocks of {rows} x {columns}{', dimensions exchanged' if flip else ''}", launch)
    for columns, warps in (128, 4), (128, 1), (512, 4):
        launch = partial(column_sum[SIDE // columns, SIDE // 16], floats, out, SIDE, R=16, C=columns, num_warps=warps)
        report(f"Column sums of 16 x {columns}, num_warps={warps}", launch)


if __name__ == "__main__":
    main()

"""The launches of kernels/triton_operators.py and kernels/triton_transformers.py."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from triton_cases import Descriptor, TritonGroup, Zeros
from validation_set import FLOATS, SIGNED_FLOATS, SIGNED_HALVES, Case, M, blocks

from kernels import triton_operators as operators
from kernels import triton_transformers as transformers

NewGroup = Callable[..., TritonGroup]
F, S, H = FLOATS, SIGNED_FLOATS, SIGNED_HALVES


def matrix(rows: int, columns: int, *block: int) -> Descriptor:
    return Descriptor(columns, (block[0], block[1]), rows, H)


def add_movement(group: NewGroup) -> None:
    for n, shapes in (38_707_200, [(256, 4), (1024, 4), (8192, 8)]), (3_225_600, [(128, 4), (2048, 4)]):
        add = group("guidance", str(n))
        for size, warps in shapes:
            add(operators.guide_noise, blocks(n, size), S, H, H, S, n, 7.5, warps=warps, B=size)
    add, bytes_ = group("cast_transpose", "fp8", space=True), Zeros("fp8e4nv")
    for rows, columns, warps in (16, 64, 2), (32, 32, 4), (64, 64, 4), (128, 128, 8), (256, 32, 8):
        grid = 5120 // columns, 12288 // rows
        add(operators.cast_both_ways, grid, H, bytes_, bytes_, 12288, 5120, 16.0, warps=warps, R=rows, C=columns)
    for m, n, boxes in (12288, 6144, [(32, 32), (64, 64), (128, 128)]), (4096, 2048, [(16, 64), (64, 128)]):
        add = group("box_transpose", str(m))
        for rows, columns in boxes:
            maps = matrix(m, n, rows, columns), matrix(n, m, columns, rows)
            add(operators.turn_boxes, (n // columns, m // rows), *maps, R=rows, C=columns)
    for n, tiles in (3584, [(1, 256), (8, 64), (32, 32)]), (1280, [(2, 128), (16, 16)]):
        add = group("multigrid", str(n))
        for rows, columns in tiles:
            add(operators.restrict_grid, (n // columns, n // rows), F, F, n, R=rows, C=columns)


def add_sums(group: NewGroup) -> None:
    for n, parts, tiles in (6 * M, 8, [(1, 512), (8, 256)]), (16384, 384, [(1, 128), (16, 64), (64, 32)]):
        add = group("partial_sums", str(parts))
        for together, size in tiles:
            add(operators.add_partials, n // size, S, H, n, parts, P=together, B=size)
    for rays, samples, shapes in (160_000, 256, [(1, 1), (1, 4), (8, 4)]), (65536, 64, [(2, 1), (32, 4)]):
        add = group("transmittance", str(samples))
        for rows, warps in shapes:
            add(operators.weigh_samples, rays // rows, F, F, warps=warps, R=rows, S=samples)
    for n, k, tiles in (
        (14336, 4096, [(1, 1024, 4), (4, 256, 4), (16, 256, 8), (64, 64, 4)]),
        (4864, 896, [(2, 128, 1), (32, 128, 4)]),
    ):
        add = group("gated_gemv", str(k), space=k == 4096)
        for rows, columns, warps in tiles:
            add(operators.gate_token, n // rows, H, H, H, H, k, warps=warps, R=rows, C=columns)
    add = group("radial_basis", "4096", space=True)
    for bm, bn, warps in (16, 32, 2), (32, 64, 4), (64, 64, 4), (64, 128, 4), (128, 128, 8):
        add(operators.compare_radially, (4096 // bn, 4096 // bm), S, S, S, 4096, 192, warps=warps, BM=bm, BN=bn)
    for filters, n, shapes in (2048, 18432, [(256, 4), (1024, 4), (4096, 16)]), (1024, 4608, [(128, 1), (1024, 8)]):
        add = group("weight_standardization", str(n))
        for size, warps in shapes:
            add(operators.standardize_filters, filters, S, H, n, warps=warps, B=size)
    for tokens, experts, tiles in (8192, 2, [(1, 256), (4, 512), (32, 32)]), (512, 8, [(1, 1024), (16, 128)]):
        add = group("expert_folding", str(experts))
        for rows, columns in tiles:
            grid = 4096 // columns, tokens * experts // rows
            add(operators.fold_experts, grid, H, F, Zeros("fp32"), tokens, 4096, R=rows, C=columns)
    for side, plans, counts in (64, 96, (1, 4, 8)), (16, 2048, (1, 4)):
        add = group("sinkhorn", str(side))
        for warps in counts:
            add(operators.balance_plans, plans, F, F, 100, warps=warps, N=side)


def add_transformers(group: NewGroup) -> None:
    tiles = [(64, 64, 64, 4, 4), (128, 128, 64, 4, 3), (128, 256, 64, 8, 3), (128, 128, 32, 8, 5), (64, 256, 64, 4, 2)]
    for m, n, k, count in (8192, 5120, 1280, 5), (1536, 3072, 768, 3), (256, 14336, 4096, 3):
        add = group("activated_gemm", str(m), space=count == len(tiles))
        for bm, bn, bk, warps, stages in tiles[:count]:
            args = matrix(m, k, bm, bk), matrix(n, k, bn, bk), matrix(m, n, bm, bn), H, k
            add(
                transformers.expand_features, (n // bn, m // bm), *args, warps=warps, stages=stages, BM=bm, BN=bn, BK=bk
            )
    for rows, depth, hidden, shapes in (
        (200_704, 128, 512, [(32, 32, 2), (64, 64, 4), (128, 64, 8)]),
        (65536, 64, 256, [(64, 32, 4), (128, 128, 4)]),
    ):
        add = group("chained_gemm", str(depth))
        for bm, bh, warps in shapes:
            add(transformers.apply_two_layers, rows // bm, H, H, H, H, hidden, warps=warps, BM=bm, BH=bh, D=depth)
    for n, heads, length, depth, shapes in (
        (16384, 24, 500, 128, [(64, 32, 4, 3), (64, 64, 4, 2), (128, 64, 8, 3), (128, 128, 8, 2)]),
        (4096, 40, 77, 64, [(64, 32, 4, 2), (128, 128, 8, 1)]),
    ):
        add = group("cross_attention", str(length), space=depth == 128)
        for bm, bn, warps, stages in shapes:
            queries, prompt = matrix(heads * n, depth, bm, depth), matrix(heads * length, depth, bn, depth)
            args = queries, prompt, prompt, queries, length
            add(
                transformers.attend_to_prompt,
                (n // bm, heads),
                *args,
                warps=warps,
                stages=stages,
                BM=bm,
                BN=bn,
                D=depth,
            )
    shapes = [(64, 64, 4, 3), (128, 128, 8, 2), (32, 32, 2, 2), (128, 32, 4, 4)]
    for n, heads, count in (3072, 24, 4), (512, 96, 2):
        add, args = group("sigmoid_attention", str(n), space=count == len(shapes)), (H, H, H, H, n)
        for bm, bn, warps, stages in shapes[:count]:
            add(transformers.attend_by_sigmoid, (n // bm, heads), *args, warps=warps, stages=stages, BM=bm, BN=bn, D=64)


def build(folder: Path) -> list[Case]:
    cases: list[Case] = []
    add_movement(partial(TritonGroup, cases, folder))
    add_sums(partial(TritonGroup, cases, folder))
    add_transformers(partial(TritonGroup, cases, folder, tensor=True))
    return cases

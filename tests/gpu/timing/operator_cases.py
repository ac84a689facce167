"""The launches of movement.cu, sums.cu, products.cu and control.cu in kernels/."""

import random
import struct
from collections.abc import Callable

from validation_set import (
    BFLOATS,
    DOUBLES,
    FLOATS,
    NOISE,
    SIGNED_FLOATS,
    SIGNED_HALVES,
    ZEROS,
    Buffer,
    Group,
    M,
    blocks,
    filled,
    indices,
)

NewGroup = Callable[..., Group]
F, S, H = FLOATS, SIGNED_FLOATS, SIGNED_HALVES


def movement(group: NewGroup) -> None:
    add = group("weight_average", "50M", space=True)
    for width, grid, block in (1, 50 * M // 256, 256), (1, 1056, 256), (4, 50 * M // 2048, 512), (8, 528, 256):
        add(f"average_weights<{width}>", grid, block, BFLOATS, S, 0.999, 50 * M, label=str(grid))
    add = group("weight_average", "5M")
    for width in 1, 2:
        add(f"average_weights<{width}>", 5 * M // 128 // width, 128, BFLOATS, S, 0.999, 5 * M)
    for width, height, counts in (3840, 2160, (2, 8)), (7680, 4320, (2, 4, 8)):
        add = group("video_colors", str(height))
        for pixels in counts:
            add(f"decode_colors<{pixels}>", (width // pixels // 32, height // 8), (32, 8), NOISE, NOISE, ZEROS, width)
    for n, tiles in (2560, [(8, 1)]), (7168, [(32, 0), (8, 0), (8, 1)]):
        add = group("in_place_transpose", str(n))
        add("mirror_elements", (n // 16, n // 16), (16, 16), S, n)
        for rows, padding in tiles:
            add(f"mirror_tiles<{rows}, {padding}>", (n // 32, n // 32), (32, rows), S, n)
    for channels, frames in (6, 8 * M), (16, M // 2):
        add, args = group("deinterleaving", str(channels)), (NOISE, ZEROS, frames)
        add(f"split_samples<{channels}>", frames * channels // 256, 256, *args)
        add(f"split_frames<{channels}>", frames // 256, 256, *args)
        add(f"split_staged<{channels}>", frames // 512, 256, *args)
    add = group("bit_reversal", "4096")
    for choice in "false", "true":
        add(f"reverse_bits<{choice}>", (16, 3000), 256, S, S, 12)
        add(f"reverse_bits_staged<{choice}>", 3000, 512, S, S, 12, shared=8 * (4096 + 32))
    for steps, n, shapes in (4, 6000, [(32, 8), (32, 32), (64, 4), (64, 16)]), (2, 1800, [(32, 4), (64, 8)]):
        add = group("time_tiling", f"{steps}_steps", space=steps == 4)
        for side, rows in shapes:
            grid = blocks(n, side - 2 * steps)
            add(f"diffuse_steps<{side}, {steps}>", (grid, grid), (32, rows), F, F, n, label=str(rows))


def reductions_and_scans(group: NewGroup) -> None:
    for n, shapes in (20_000_000, [(78125, 256), (264, 1024)]), (2_000_000, [(1056, 128)]):
        add = group("bounding_box", str(n))
        for grid, block in shapes:
            add("bound_points<false>", grid, block, S, S, n, shared=24 * block, label=str(block))
            add("bound_points<true>", grid, block, S, S, n, shared=24 * block // 32, label=str(block))
    rng = random.Random(2)
    heads = filled("B", [rng.random() < 0.02 for _ in range(1 << 16)])
    for rows, length in (16384, 2048), (384, 8192):
        add = group("segmented_scan", str(rows))
        for items in 1, 4, 8:
            add(f"scan_segments<{items}>", rows // 4, 128, S, heads, S, length)
    add = group("compaction", "half_kept", data_dependent=True)
    for ballots in "false", "true":
        for block in 256, 1024:
            add(f"compact_blocks<{ballots}>", 24 * M // block, block, S, S, ZEROS, 0.0, label=str(block))


def sums(group: NewGroup) -> None:
    reductions_and_scans(group)
    for rows, columns, shapes in (
        (16384, 3072, [(1, 3), (1, 12), (2, 6), (8, 1), (8, 3)]),
        (6144, 1152, [(1, 3), (4, 1), (4, 9)]),
    ):
        add = group("adaptive_norm", str(columns), space=columns == 3072)
        for width, packs in shapes:
            add(f"modulate_rows<{width}, {packs}>", rows, columns // width // packs, H, H, H, H)
    for pixels, channels, widths in (64 * 56 * 56, 256, (1, 2, 8)), (128 * 28 * 28, 80, (1, 4)):
        add = group("batch_norm", str(channels))
        for width in widths:
            add(f"apply_statistics<{width}>", pixels * channels // width // 256, 256, H, F, H, channels)
    for element, values, side in ("float", F, 1792), ("float", F, 6144), ("double", DOUBLES, 4096):
        add = group("assembly", f"{element}_{side}")
        for merged in "false", "true":
            add(f"assemble_loads<{element}, {merged}>", (side // 64, side // 4), (64, 4), values, ZEROS, side)
    points = indices(M)
    for n in 65536, M // 2:
        add = group("line_votes", str(n), data_dependent=True)
        add("vote_for_lines", n // 256, 256, points, ZEROS, 180)
        for parts, block in (1, 1024), (8, 256):
            add("vote_by_angle", (parts, 180), block, points, ZEROS, n, label=str(parts))


def products(group: NewGroup) -> None:
    for rows, columns, shapes in (
        (8192, 3072, [(1, 1), (8, 1), (32, 1), (32, 2)]),
        (49152, 64, [(1, 2), (4, 2), (32, 1)]),
    ):
        add = group("complex_gemv", str(columns), space=columns == 3072)
        for lanes, width in shapes:
            add(f"steer_beams<{lanes}, {width}>", rows * lanes // 128, 128, S, S, S, columns)
    for family, element, values, (m, n, k), patches in (
        ("complex_gemm", "float2", S, (2048, 1536, 1024), [(1, 1), (2, 2), (4, 4), (8, 4)]),
        ("complex_gemm", "float2", S, (512, 512, 512), [(2, 2), (4, 4)]),
        ("binary_gemm", "unsigned int", NOISE, (4096, 4096, 128), [(1, 1), (4, 2), (8, 8)]),
    ):
        add, args = group(family, str(m)), (values, values, ZEROS, n, k)
        add(f"product_by_element<{element}>", (n // 32, m // 8), (32, 8), *args)
        for rows, columns in patches:
            grid = n // 16 // columns, m // 16 // rows
            add(f"product_by_patch<{element}, {rows}, {columns}>", grid, (16, 16), *args)
    for (m, n, k), tiles in (
        ((4096, 3072, 1536), [(1, 2, 4), (2, 4, 0), (2, 4, 4), (4, 4, 4)]),
        ((1024, 768, 1024), [(1, 2, 4), (2, 4, 4)]),
    ):
        add = group("split_precision", str(m), tensor=True, space=m == 4096)
        for down, across, padding in tiles:
            add(
                f"product_in_parts<{down}, {across}, {padding}>",
                (n // 16 // across, m // 32 // down),
                128,
                S,
                S,
                S,
                n,
                k,
            )
    for tokens, heads, window in (8192, 48, 49), (4096, 12, 13):
        add = group("neighborhood_attention", str(window))
        for lanes in 1, 8:
            add(f"attend_to_neighbors<{lanes}>", (tokens * lanes // 128, heads), 128, S, S, S, S, tokens, window)


def control(group: NewGroup) -> None:
    add = group("hailstones", "2M")
    for skipping in "false", "true":
        for grid in 8192, 1056:
            add(f"count_hailstones<{skipping}>", grid, 256, ZEROS, 2 * M, label=str(grid))
    for dimensions, count in (2, 128), (3, 64), (5, 16):
        add = group("rejection", str(dimensions))
        for flat in "false", "true":
            add(f"sample_ball<{dimensions}, {flat}>", 4096, 128, ZEROS, count)
    rng = random.Random(3)
    kinds = [rng.randrange(4) for _ in range(1 << 16)]
    for lamps in 4, 32:
        add = group("materials", f"{lamps}_lamps", data_dependent=True)
        for run in 1, 16, 256:
            materials = filled("i", [kinds[index // run] for index in range(1 << 16)])
            add("shade_materials", 3840 * 2160 // 256, 256, materials, F, F, lamps, label=f"runs_of_{run}")
    for size, count in (1 << 14, 4 * M), (M, M // 4):
        add, table = group("binary_search", str(size), data_dependent=True), struct.pack(f"{size}i", *range(size))
        args = Buffer(table), indices(size), ZEROS, size
        for queries in 1, 4:
            add(f"search_sorted<{queries}>", count // 256 // queries, 256, *args)
    for pages, words in (4096, 1024), (8192, 4096):
        add = group("page_hashes", str(pages))
        for width, block in (1, 256), (1, 32), (4, 32):
            add(f"hash_pages<{width}>", pages // block, block, NOISE, ZEROS, words, label=str(block))
    for side, matrices, heights in (32, 4096, (1, 4)), (96, 128, (1, 4, 8)):
        add = group("cholesky", str(side))
        for height in heights:
            add(f"factor_matrices<{side}>", matrices, (side, height), F, F, 2.0 * side, label=str(height))

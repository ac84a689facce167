"""Triton kernels without tensor cores. Their launches are in ../triton_operator_cases.py."""

import triton
import triton.language as tl
from kernels.triton_layers import span


@triton.jit
def guide_noise(latents, plain, prompted, out, n, strength, B: tl.constexpr):
    """One step of a diffusion sampler with classifier-free guidance."""
    places = span(0, B)
    inside = places < n
    base = tl.load(plain + places, inside).to(tl.float32)
    noise = base + strength * (tl.load(prompted + places, inside) - base)
    tl.store(out + places, 1.02 * tl.load(latents + places, inside) - 0.11 * noise, inside)


@triton.jit
def cast_both_ways(x, straight, turned, m, n, scale, R: tl.constexpr, C: tl.constexpr):
    columns, rows = span(0, C), span(1, R)
    values = (tl.load(x + rows[:, None] * n + columns) * scale).to(tl.float8e4nv)
    tl.store(straight + rows[:, None] * n + columns, values)
    tl.store(turned + columns[:, None] * m + rows, tl.trans(values))


@triton.jit
def turn_boxes(x, out, R: tl.constexpr, C: tl.constexpr):
    left, top = tl.program_id(0) * C, tl.program_id(1) * R
    out.store([left, top], tl.trans(x.load([top, left])))


@triton.jit
def restrict_grid(fine, coarse, n, R: tl.constexpr, C: tl.constexpr):
    """Multigrid's full weighting, onto a grid of side n."""
    x, y = span(0, C)[None, :], span(1, R)[:, None]
    total = tl.zeros((R, C), tl.float32)
    for i in tl.static_range(3):
        for j in tl.static_range(3):
            total += (1 + i % 2) * (1 + j % 2) * tl.load(fine + (2 * y + i) * (2 * n + 1) + 2 * x + j)
    tl.store(coarse + y * n + x, total / 16)


@triton.jit
def add_partials(partials, out, n, parts, P: tl.constexpr, B: tl.constexpr):
    places = span(0, B)
    total = tl.zeros((P, B), tl.float32)
    for start in range(0, parts, P):
        total += tl.load(partials + (start + tl.arange(0, P))[:, None] * n + places)
    tl.store(out + places, tl.sum(total, 0))


@triton.jit
def weigh_samples(densities, out, R: tl.constexpr, S: tl.constexpr):
    """Volume rendering: what each sample of a ray adds, after those in front have absorbed their share."""
    places = span(0, R)[:, None] * S + tl.arange(0, S)
    passed = tl.exp(-0.02 * tl.load(densities + places))
    tl.store(out + places, tl.cumprod(passed, 1) * (1 / passed - 1))


@triton.jit
def gate_token(gates, ups, x, out, k, R: tl.constexpr, C: tl.constexpr):
    rows = span(0, R)
    gate, up = tl.zeros((R, C), tl.float32), tl.zeros((R, C), tl.float32)
    for start in range(0, k, C):
        columns = start + tl.arange(0, C)
        values = tl.load(x + columns).to(tl.float32)
        gate += tl.load(gates + rows[:, None] * k + columns) * values
        up += tl.load(ups + rows[:, None] * k + columns) * values
    total = tl.sum(gate, 1)
    tl.store(out + rows, total * tl.sigmoid(total) * tl.sum(up, 1))


@triton.jit
def compare_radially(a, b, out, n, k, BM: tl.constexpr, BN: tl.constexpr):
    """The Gaussian kernel of unit vectors, in full precision."""
    columns, rows = span(0, BN), span(1, BM)
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, k, 16):
        depths = start + tl.arange(0, 16)
        left, right = tl.load(a + rows[:, None] * k + depths), tl.load(b + depths[:, None] * n + columns)
        total = tl.dot(left, right, total, input_precision="ieee")
    tl.store(out + rows[:, None] * n + columns, tl.exp(0.1 * (total - 1)))


@triton.jit
def standardize_filters(weights, out, n, B: tl.constexpr):
    start = tl.program_id(0) * n
    sums, squares = tl.zeros((B,), tl.float32), tl.zeros((B,), tl.float32)
    for offset in range(0, n, B):
        places = offset + tl.arange(0, B)
        values = tl.load(weights + start + places, places < n, 0.0)
        sums += values
        squares += values * values
    mean = tl.sum(sums) / n
    factor = tl.rsqrt(tl.sum(squares) / n - mean * mean + 1e-5)
    for offset in range(0, n, B):
        places = offset + tl.arange(0, B)
        tl.store(out + start + places, (tl.load(weights + start + places, places < n) - mean) * factor, places < n)


@triton.jit
def fold_experts(outputs, gates, tokens, count, n, R: tl.constexpr, C: tl.constexpr):
    """Adds each expert's output for `count` tokens into those tokens' rows."""
    columns, rows = span(0, C), span(1, R)
    values = tl.load(outputs + rows[:, None] * n + columns) * tl.load(gates + rows)[:, None]
    tl.atomic_add(tokens + (rows % count)[:, None] * n + columns, values, sem="relaxed")


@triton.jit
def balance_plans(costs, out, rounds, N: tl.constexpr):
    """Sinkhorn's iteration on one small matrix."""
    places = span(0, N)[:, None] * N + tl.arange(0, N)
    plan = tl.exp(-tl.load(costs + places))
    for _ in range(rounds):
        plan *= (1 / tl.sum(plan, 1))[:, None]
        plan *= (1 / tl.sum(plan, 0))[None, :]
    tl.store(out + places, plan)

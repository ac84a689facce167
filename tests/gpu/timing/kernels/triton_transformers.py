"""Triton kernels on tensor cores. Their launches are in ../triton_operator_cases.py."""

import triton
import triton.language as tl
from kernels.triton_layers import span


@triton.jit
def expand_features(x, weights, out, biases, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """A linear layer with a bias and GELU, through TMA."""
    left, top = tl.program_id(0) * BN, tl.program_id(1) * BM
    total = tl.zeros((BM, BN), tl.float32)
    for depth in range(0, k, BK):
        total = tl.dot(x.load([top, depth]), weights.load([left, depth]).T, total)
    total += tl.load(biases + span(0, BN))
    out.store([top, left], (total * tl.sigmoid(1.702 * total)).to(tl.float16))


@triton.jit
def apply_two_layers(x, first, second, out, hidden, BM: tl.constexpr, BH: tl.constexpr, D: tl.constexpr):
    """A narrow perceptron whose hidden layer never leaves the registers."""
    features = tl.arange(0, D)
    places = span(0, BM)[:, None] * D + features
    inputs = tl.load(x + places)
    total = tl.zeros((BM, D), tl.float32)
    for start in range(0, hidden, BH):
        units = (start + tl.arange(0, BH))[:, None] * D + features
        active = tl.maximum(tl.dot(inputs, tl.load(first + units).T), 0)
        total = tl.dot(active.to(tl.float16), tl.load(second + units), total)
    tl.store(out + places, total)


@triton.jit
def attend_to_prompt(q, k, v, out, length, BM: tl.constexpr, BN: tl.constexpr, D: tl.constexpr):
    """Cross-attention through TMA, from many queries to a prompt whose length is no multiple of the tile."""
    top = (tl.program_id(1) * tl.num_programs(0) + tl.program_id(0)) * BM
    queries = q.load([top, 0])
    highest = tl.full((BM,), -float("inf"), tl.float32)
    weights, total = tl.zeros((BM,), tl.float32), tl.zeros((BM, D), tl.float32)
    for start in range(0, length, BN):
        row = tl.program_id(1) * length + start
        scores = tl.dot(queries, k.load([row, 0]).T) * (1.442695 / D**0.5)
        scores = tl.where(start + tl.arange(0, BN) < length, scores, -float("inf"))
        higher = tl.maximum(highest, tl.max(scores, 1))
        fade, shares = tl.exp2(highest - higher), tl.exp2(scores - higher[:, None])
        weights, highest = weights * fade + tl.sum(shares, 1), higher
        total = tl.dot(shares.to(tl.float16), v.load([row, 0]), total * fade[:, None])
    out.store([top, 0], (total / weights[:, None]).to(tl.float16))


@triton.jit
def attend_by_sigmoid(q, k, v, out, n, BM: tl.constexpr, BN: tl.constexpr, D: tl.constexpr):
    features = tl.program_id(1) * n * D + tl.arange(0, D)
    places = span(0, BM)[:, None] * D + features
    queries = tl.load(q + places)
    total = tl.zeros((BM, D), tl.float32)
    for start in range(0, n, BN):
        others = (start + tl.arange(0, BN))[:, None] * D + features
        shares = tl.sigmoid(tl.dot(queries, tl.load(k + others).T) * (1 / D**0.5) - 7)
        total = tl.dot(shares.to(tl.float16), tl.load(v + others), total)
    tl.store(out + places, total)

"""The paper's Frank-Wolfe solver for the vector-valued Gromov-Wasserstein problem.

With a doubly stochastic plan T, the objective is a constant minus 2 q(T) / N^2, where q(T) = <T, G(T)> and
G(T) = sum_c E_c T F_c + S * T, with S[i,j] the inner product of the node features. G is linear in T, so a
step needs it only at the new vertex, a permutation.
"""

import math

import numpy as np
from numpy import ndarray

from mongeflow.alignment.kernels.assignment import COLUMN, FLOAT_ROWS, INTEGER_ROWS, assign, reset_prices
from mongeflow.alignment.kernels.jit import kernel, routine
from mongeflow.alignment.kernels.layout import MEANS, SCALE, SQUARES, aligned, degrees, inner_products
from mongeflow.alignment.kernels.simd import LANES, at, fma, lanes, load, put, splat, total, where

# A step that gains less than this share of the largest possible q is rounding noise.
TOLERANCE = 1e-7


@routine
def vertex_gradient(
    source: ndarray, target: ndarray, channels: int, n: int, integers: ndarray, gradient: ndarray
) -> None:
    """sum_c E_c P F_c at the permutation in integers[COLUMN], five rows at a time to hide latency."""
    last = n - 1
    for j in range(0, n, LANES):
        for i0 in range(0, n, 5):
            i1, i2, i3, i4 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last), min(i0 + 4, last)
            sum0 = sum1 = sum2 = sum3 = sum4 = splat(0.0)
            for c in range(channels):
                for k in range(n):
                    row = load(target, at(integers, COLUMN, k) * channels + c, j)
                    sum0 = fma(at(source, i0 * channels + c, k), row, sum0)
                    sum1 = fma(at(source, i1 * channels + c, k), row, sum1)
                    sum2 = fma(at(source, i2 * channels + c, k), row, sum2)
                    sum3 = fma(at(source, i3 * channels + c, k), row, sum3)
                    sum4 = fma(at(source, i4 * channels + c, k), row, sum4)
            put(gradient, i0, j, sum0)
            put(gradient, i1, j, sum1)
            put(gradient, i2, j, sum2)
            put(gradient, i3, j, sum3)
            put(gradient, i4, j, sum4)


@routine
def _ascend(
    source: ndarray,
    target: ndarray,
    channels: int,
    n: int,
    iterations: int,
    tolerance: float,
    work: ndarray,
    floats: ndarray,
    integers: ndarray,
) -> float:
    """Maximise q from the uniform plan, leave the rounded plan in integers[COLUMN], and return q."""
    similarity, gradient, plan, vertex = work[0], work[1], work[2], work[3]
    degrees(source, channels, n, plan)
    degrees(target, channels, n, vertex)
    inner_products(plan, vertex, channels, n, gradient)
    sums = splat(0.0)
    for j in range(0, n, LANES):
        for i in range(n):
            row = (load(gradient, i, j) + load(similarity, i, j)) * (1 / n)
            put(gradient, i, j, row)
            put(plan, i, j, splat(1 / n))
            sums = sums + row
    q = total(sums) / n

    reset_prices(n, floats)
    for _ in range(iterations):
        assign(gradient, n, floats, integers)
        vertex_gradient(source, target, channels, n, integers, vertex)
        mixed = pure = 0.0
        for i in range(n):
            j = at(integers, COLUMN, i)
            mixed += at(gradient, i, j)
            pure += at(vertex, i, j) + at(similarity, i, j)
        slope, curvature = mixed - q, pure - 2 * mixed + q
        step = min(max(-slope / curvature, 0.0), 1.0) if curvature < 0 else 1.0
        gain = step * (2 * slope + step * curvature)
        if gain <= tolerance:
            break
        q += gain
        for j in range(0, n, LANES):
            for i in range(n):
                chosen = where(lanes() + j == at(integers, COLUMN, i), 1.0, 0.0)
                row = fma(chosen, load(similarity, i, j), load(vertex, i, j))
                put(gradient, i, j, fma(step, row, load(gradient, i, j) * (1 - step)))
                put(plan, i, j, fma(step, chosen, load(plan, i, j) * (1 - step)))
    reset_prices(n, floats)
    assign(plan, n, floats, integers)
    return q


@kernel
def solve_gw(
    planes: tuple[ndarray, ...],
    iterations: int,
    sizes: ndarray,
    rows: ndarray,
    columns: ndarray,
    permutations: ndarray,
    values: ndarray,
) -> None:
    """The rounded plan and the GW value of each pair."""
    source_edges, source_nodes, source_facts, target_edges, target_nodes, target_facts = planes
    channels, width = source_facts.shape[1] - MEANS, source_edges.shape[2]
    height = max(permutations.shape[1], channels)
    work = aligned(4 * height * width).reshape(4, height, width)
    floats = aligned(FLOAT_ROWS * width).reshape(FLOAT_ROWS, width)
    integers = aligned(INTEGER_ROWS * width).view(np.int32).reshape(INTEGER_ROWS, width)
    for pair in range(len(rows)):
        a, b = rows[pair], columns[pair]
        n, here, there = sizes[a], source_facts[a], target_facts[b]
        if n == 0:
            continue
        inner_products(source_nodes[a], target_nodes[b], source_nodes.shape[1] - channels, n, work[0])
        tolerance = TOLERANCE * math.sqrt(here[SQUARES] * there[SQUARES])
        q = _ascend(source_edges[a], target_edges[b], channels, n, iterations, tolerance, work, floats, integers)
        for i in range(n):
            permutations[pair, i] = integers[COLUMN, i]
        squares = here[SQUARES] * here[SCALE] * here[SCALE] + there[SQUARES] * there[SCALE] * there[SCALE]
        values[pair] = max(squares - 2 * q * here[SCALE] * there[SCALE], 0.0) / (n * n)
        for c in range(MEANS, MEANS + channels):
            values[pair] += (here[c] - there[c]) * (here[c] - there[c])

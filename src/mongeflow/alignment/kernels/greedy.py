"""The start of `gm`: match the best-fitting pair of free nodes, N times.

On centred graphs the cost of a permutation p is a constant minus 2 Q(p), where
Q(p) = sum_ik <E_ik, F_p(i)p(k)> + sum_i S[i,p(i)] and S holds the inner products of node features.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from mongeflow.alignment.kernels.jit import inlined, routine
from mongeflow.alignment.kernels.layout import degrees, inner_products
from mongeflow.alignment.kernels.simd import (
    LANES,
    at,
    fma,
    greatest,
    lanes,
    least,
    load,
    maximum,
    no_overlap,
    put,
    splat,
    where,
)

BARRED = np.float32(-1e30)
NEVER = 2**31 - 1
# The cell (u,v) of a matrix is coded as u << SHIFT | v.
SHIFT = 12
# The weight of the matches still to come, against those already made.
PRIOR = 0.7


@inlined
def winner(tops: Any, cells: Any) -> tuple[float, int, int]:
    """The greatest of the lanes' `tops`, and the row and column of its cell."""
    top = greatest(tops)
    cell = least(where(tops == top, cells, NEVER))
    return top, cell >> SHIFT, cell & ((1 << SHIFT) - 1)


@routine
def _describe(edges: ndarray, nodes: ndarray, channels: int, n: int, rows: ndarray) -> None:
    """Two rows a channel: each node's degree, and its degree towards nodes that stand out.

    The second tells apart nodes that only their neighbours distinguish. One more row serves as scratch.
    """
    degrees(edges, channels, n, rows)
    peaks = splat(1e-30)
    for j in range(0, n, LANES):
        salience = splat(0.0)
        for c in range(channels):
            salience = fma(load(rows, c, j), load(rows, c, j), salience)
        for c in range(len(nodes)):
            salience = fma(load(nodes, c, j) * (n / 2), load(nodes, c, j), salience)
        put(rows, 2 * channels, j, salience)
        peaks = maximum(peaks, salience)
    scale = 1 / greatest(peaks)
    for c in range(channels):
        for j in range(0, n, LANES):
            degree = splat(0.0)
            for k in range(n):
                degree = fma(at(rows, 2 * channels, k) * scale, load(edges, k * channels + c, j), degree)
            put(rows, channels + c, j, degree)


@inlined
def _match(
    source: ndarray,
    target: ndarray,
    channels: int,
    n: int,
    fit: ndarray,
    prior: ndarray,
    closed: ndarray,
    partners: ndarray,
) -> None:
    no_overlap()
    tops, cells = splat(BARRED), splat(0)
    for j in range(0, n, LANES):
        barred = where(lanes() + j < n, 0.0, BARRED)
        put(closed, 0, j, barred)
        for u in range(n):
            put(fit, u, j, load(fit, u, j) * 0.5)
            put(prior, u, j, load(prior, u, j) * (PRIOR / n))
            score = load(fit, u, j) + (load(prior, u, j) + barred)
            cells, tops = where(score > tops, lanes() + (u << SHIFT | j), cells), maximum(score, tops)

    for _ in range(n):
        _, node, partner = winner(tops, cells)
        put(partners, 0, node, partner)
        tops = splat(BARRED)
        for j in range(0, n, LANES):
            barred, codes = where(lanes() + j == partner, BARRED, load(closed, 0, j)), lanes() + j
            put(closed, 0, j, barred)
            put(prior, node, j, splat(BARRED))
            for u in range(n):
                row = load(fit, u, j)
                for c in range(channels):
                    edge = at(source, node * channels + c, u)
                    row = fma(edge, load(target, partner * channels + c, j), row)
                put(fit, u, j, row)
                score = row + (load(prior, u, j) + barred)
                cells, tops = where(score > tops, codes, cells), maximum(score, tops)
                codes = codes + (1 << SHIFT)


@inlined
def greedy(
    source: ndarray,
    source_nodes: ndarray,
    target: ndarray,
    target_nodes: ndarray,
    channels: int,
    n: int,
    work: ndarray,
    partners: ndarray,
) -> None:
    """Leave p in partners[0], and sum_k <E_ik, F_jp(k)> + S[i,j] / 2 in work[0,i,j]. Four planes are used.

    A match scores what it adds to Q through the matches made so far. Those still to come count through the
    degrees, as they would on average under a random labelling.
    """
    _describe(source, source_nodes, channels, n, work[2])
    _describe(target, target_nodes, channels, n, work[3])
    inner_products(source_nodes, target_nodes, len(source_nodes), n, work[0])
    inner_products(work[2], work[3], 2 * channels, n, work[1])
    _match(source, target, channels, n, work[0], work[1], work[2], partners)

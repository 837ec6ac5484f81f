"""`gm`: pair swaps with a tabu list, from the greedy start and with its notation.

    fit[u,v] = sum_k <E_uk, F_p(v)p(k)> + S[u,p(v)] / 2        link[u,v] = 2 <E_uv, F_p(u)p(v)>

Swapping the partners of u and v adds 2 (fit[u,v] + fit[v,u] - fit[u,u] - fit[v,v] + link[u,v]) to Q, and
changes `fit` by a matrix of rank Ce + 1. So one pass both applies a swap and finds the best next one. It
covers only the vectors that reach the lower triangle, of `fit`, of its transpose and of `link`.
"""

import math
from typing import Any

import numpy as np
from numpy import ndarray

from mongeflow.alignment.kernels.greedy import BARRED, NEVER, SHIFT, greedy, winner
from mongeflow.alignment.kernels.jit import inlined, kernel
from mongeflow.alignment.kernels.layout import MEANS, SQUARES, aligned, clear
from mongeflow.alignment.kernels.simd import (
    LANES,
    at,
    fma,
    gather,
    lanes,
    load,
    magnitude,
    maximum,
    no_overlap,
    put,
    splat,
    where,
)

# The planes of a search's float workspace.
LINK, FIT, TRANSPOSED, TERMS, PLANES = range(5)
# The rows of TERMS. From FACTORS on they come in pairs, whose outer products add up to the change of `fit`.
DIAGONAL, LINK_R, LINK_S, FACTORS = range(4)
# The rows of the integer workspace. Row EXPIRY + u holds the step until which each swap (u,v) is barred.
PARTNER, BEST, EXPIRY = range(3)
# A change below this share of the largest possible Q per node is rounding noise.
TOLERANCE = 4e-6


@inlined
def _begin(
    source: ndarray,
    target: ndarray,
    channels: int,
    n: int,
    link: ndarray,
    fit: ndarray,
    transposed: ndarray,
    terms: ndarray,
    integers: ndarray,
) -> None:
    """Turn what `greedy` has left into the state of a search."""
    for u in range(n):
        for v in range(n):
            value = at(link, u, at(integers, PARTNER, v))
            put(fit, u, v, value)
            put(transposed, v, u, value)
        put(terms, DIAGONAL, u, at(fit, u, u))
    for j in range(0, n, LANES):
        partners = load(integers, PARTNER, j)
        put(integers, BEST, j, partners)
        for u in range(j, n):
            row = splat(0.0)
            for c in range(channels):
                moved = gather(target, at(integers, PARTNER, u) * channels + c, partners)
                row = fma(load(source, u * channels + c, j), moved, row)
            put(link, u, j, row + row)
            put(integers, EXPIRY + u, j, where(lanes() + j < u, splat(0), NEVER))


@inlined
def _factor(
    source: ndarray,
    target: ndarray,
    channels: int,
    n: int,
    r: int,
    s: int,
    link: ndarray,
    fit: ndarray,
    transposed: ndarray,
    terms: ndarray,
    integers: ndarray,
) -> None:
    """Work out TERMS for the swap (r,s) that PARTNER has just had."""
    partner_r, partner_s = at(integers, PARTNER, r), at(integers, PARTNER, s)
    if n > LANES:
        for node in (r, s):
            for u in range((node | (LANES - 1)) + 1, n):
                put(transposed, node, u, at(fit, u, node))
    for j in range(0, n, LANES):
        partners = load(integers, PARTNER, j)
        exchange = load(transposed, s, j) - load(transposed, r, j)
        signs = where(lanes() + j == r, 1.0, 0.0) - where(lanes() + j == s, 1.0, 0.0)
        put(terms, FACTORS, j, exchange)
        put(terms, FACTORS + 1, j, signs)
        diagonal = fma(exchange, signs, load(terms, DIAGONAL, j))
        link_r = link_s = splat(0.0)
        for c in range(channels):
            source_r, source_s = load(source, r * channels + c, j), load(source, s * channels + c, j)
            target_r = gather(target, partner_r * channels + c, partners)
            target_s = gather(target, partner_s * channels + c, partners)
            link_r, link_s = fma(source_r, target_r, link_r), fma(source_s, target_s, link_s)
            diagonal = fma(source_r - source_s, target_r - target_s, diagonal)
            put(terms, FACTORS + 2 * c + 2, j, source_r - source_s)
            put(terms, FACTORS + 2 * c + 3, j, target_r - target_s)
        put(terms, DIAGONAL, j, diagonal)
        put(terms, LINK_R, j, link_r + link_r)
        put(terms, LINK_S, j, link_s + link_s)
        put(link, r, j, link_r + link_r)
        put(link, s, j, link_s + link_s)


@inlined
def _advance(
    channels: int,
    n: int,
    r: int,
    s: int,
    step: int,
    record: Any,
    noise: Any,
    link: ndarray,
    fit: ndarray,
    transposed: ndarray,
    terms: ndarray,
    integers: ndarray,
) -> Any:
    """Apply TERMS, and return the next swap with its gain: (0,0) if none is allowed.

    A recent swap is barred unless its gain exceeds `record`, and one that changes nothing always is.
    """
    no_overlap()
    tops, cells = splat(BARRED), splat(0)
    for j in range(0, n, LANES):
        here, there, codes = lanes() + j == r, lanes() + j == s, lanes() + (j << SHIFT | j)
        for u in range(j, n):
            row, column = load(fit, u, j), load(transposed, u, j)
            for c in range(channels + 1):
                left, right = FACTORS + 2 * c, FACTORS + 2 * c + 1
                row = fma(at(terms, left, u), load(terms, right, j), row)
                column = fma(at(terms, right, u), load(terms, left, j), column)
            links = where(here, at(terms, LINK_R, u), where(there, at(terms, LINK_S, u), load(link, u, j)))
            put(fit, u, j, row)
            put(transposed, u, j, column)
            put(link, u, j, links)
            gains = (row + column) + (links - (load(terms, DIAGONAL, j) + at(terms, DIAGONAL, u)))
            allowed = load(integers, EXPIRY + u, j) < where(gains > record, splat(NEVER), step)
            gains = where(allowed & (magnitude(gains) > noise), gains, BARRED)
            cells, tops = where(gains > tops, codes, cells), maximum(gains, tops)
            codes = codes + (1 << SHIFT)
    return winner(tops, cells)


@inlined
def _swap(n: int, r: int, s: int, until: int, is_record: Any, integers: ndarray) -> None:
    """Exchange the partners of r and s, and bar that swap `until` a later step."""
    partner_r, partner_s = at(integers, PARTNER, r), at(integers, PARTNER, s)
    for j in range(0, n, LANES):
        here, there = lanes() + j == r, lanes() + j == s
        partners = where(here, partner_s, where(there, partner_r, load(integers, PARTNER, j)))
        put(integers, PARTNER, j, partners)
        put(integers, BEST, j, where(is_record, partners, load(integers, BEST, j)))
        put(integers, EXPIRY + r, j, where(there, until, load(integers, EXPIRY + r, j)))


@inlined
def _search(
    source: ndarray,
    source_nodes: ndarray,
    target: ndarray,
    target_nodes: ndarray,
    channels: int,
    n: int,
    swaps: int,
    noise: Any,
    work: ndarray,
    integers: ndarray,
) -> None:
    """Take the best swap, even at a loss, `swaps` times. integers[BEST] keeps the best permutation met."""
    greedy(source, source_nodes, target, target_nodes, channels, n, work, integers)
    link, fit, transposed, terms = work[LINK], work[FIT], work[TRANSPOSED], work[TERMS]
    _begin(source, target, channels, n, link, fit, transposed, terms, integers)
    r = s = 0  # Swapping node 0 with itself only looks for the first real swap.
    behind = np.float32(0)  # How far Q / 2 lies below its record.
    for step in range(1, swaps + 1):
        _factor(source, target, channels, n, r, s, link, fit, transposed, terms, integers)
        record = behind + noise
        gain, r, s = _advance(channels, n, r, s, step, record, noise, link, fit, transposed, terms, integers)
        if r != s:
            # A swap stays barred for N to 1.5 N steps. A fixed length would let the search run in circles.
            _swap(n, r, s, step + n + ((step * 40503 & 0xFFFF) * n >> 17), splat(gain) > record, integers)
            behind = np.float32(0) if gain > record else behind - gain


@kernel
def solve_gm(
    planes: tuple[ndarray, ...],
    effort: int,
    sizes: ndarray,
    rows: ndarray,
    columns: ndarray,
    permutations: ndarray,
) -> None:
    """The best permutation found for each pair in `effort` swaps. 0 asks for min(5 N, N + 100) of them."""
    source_edges, source_nodes, source_facts, target_edges, target_nodes, target_facts = planes
    channels, width = source_facts.shape[1] - MEANS, source_edges.shape[2]
    height = max(permutations.shape[1] + EXPIRY, FACTORS + 2 * channels + 2)
    work = aligned(PLANES * height * width).reshape(PLANES, height, width)
    integers = aligned(height * width).view(np.int32).reshape(height, width)
    # The lanes of the padding never count, but subnormal leftovers there would slow the arithmetic.
    clear(work.reshape(PLANES * height, width))
    for pair in range(len(rows)):
        a, b = rows[pair], columns[pair]
        n = sizes[a]
        if n < 2:
            continue
        noise = np.float32(TOLERANCE * math.sqrt(source_facts[a, SQUARES] * target_facts[b, SQUARES]) / n)
        graphs = source_edges[a], source_nodes[a], target_edges[b], target_nodes[b]
        rest = n, effort or min(5 * n, n + 100), noise, work, integers
        # Weighted graphs and molecules get code with the loops over channels unrolled.
        if channels == 1:
            _search(*graphs, 1, *rest)
        elif channels == 4:
            _search(*graphs, 4, *rest)
        else:
            _search(*graphs, channels, *rest)
        for u in range(n):
            permutations[pair, u] = integers[BEST, u]

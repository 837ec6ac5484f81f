"""The exact minimum of the cost, by depth-first branch and bound in float64."""

import numpy as np
from numpy import ndarray

from mongeflow.alignment.kernels.jit import kernel, routine


@routine
def _distance(first: ndarray, second: ndarray) -> float:
    result = 0.0
    for c in range(len(first)):
        gap = np.float64(first[c]) - second[c]
        result += gap * gap
    return result


@routine
def _reduce(n: int, pair: ndarray, single: ndarray) -> None:
    """Move cost from the pair terms to the single terms, where the bound sees it. Totals do not change."""
    for i in range(n):
        for k in range(i + 1, n):
            for j in range(n):
                low = np.inf
                for m in range(n):
                    if m != j:
                        low = min(low, pair[i, j, k, m])
                single[i, j] += low
                for m in range(n):
                    pair[i, j, k, m] -= low
            for m in range(n):
                low = np.inf
                for j in range(n):
                    if m != j:
                        low = min(low, pair[i, j, k, m])
                single[k, m] += low
                for j in range(n):
                    pair[i, j, k, m] -= low


@routine
def _search(n: int, pair: ndarray, single: ndarray, spent: ndarray, state: ndarray, best: ndarray) -> float:
    """Place source nodes in order. single[d,k,m] is the cost of k -> m given the first d placements.

    free[d:] are the unused target nodes at depth d. The bound gives each remaining node its cheapest one.
    """
    free, tried = state[0], state[1]
    for i in range(n):
        free[i] = i
    record, depth = np.inf, 0
    tried[0], spent[0] = 0, 0.0
    while depth >= 0:
        if tried[depth] == n:
            depth -= 1
        else:
            free[depth], free[tried[depth]] = free[tried[depth]], free[depth]
            j = np.uint64(free[depth])
            bound = spent[depth + 1] = spent[depth] + single[depth, depth, j]
            for k in range(depth + 1, n):
                low = np.inf
                for place in range(depth + 1, n):
                    m = np.uint64(free[place])
                    single[depth + 1, k, m] = single[depth, k, m] + pair[depth, j, k, m]
                    low = min(low, single[depth + 1, k, m])
                bound += low
            if bound < record and depth < n - 1:
                depth += 1
                tried[depth] = depth
                continue
            if bound < record:
                record = bound
                for i in range(n):
                    best[i] = free[i]
        if depth >= 0:
            free[depth], free[tried[depth]] = free[tried[depth]], free[depth]
            tried[depth] += 1
    return record


@kernel
def solve_exact(
    source_edges: ndarray,
    source_nodes: ndarray,
    target_edges: ndarray,
    target_nodes: ndarray,
    edge_weight: float,
    node_weight: float,
    sizes: ndarray,
    rows: ndarray,
    columns: ndarray,
    permutations: ndarray,
    values: ndarray,
) -> None:
    """The best permutation of each pair, and its cost."""
    for number in range(len(rows)):
        a, b = rows[number], columns[number]
        n = sizes[a]
        if n == 0:
            continue
        pair, single = np.empty((n, n, n, n)), np.empty((n, n, n))
        for i in range(n):
            for j in range(n):
                single[0, i, j] = node_weight * _distance(source_nodes[a, i], target_nodes[b, j])
                single[0, i, j] += edge_weight * _distance(source_edges[a, i, i], target_edges[b, j, j])
                for k in range(i + 1, n):
                    for m in range(n):
                        distance = _distance(source_edges[a, i, k], target_edges[b, j, m])
                        pair[i, j, k, m] = 2 * edge_weight * distance
        _reduce(n, pair, single[0])
        state = np.empty((2, n), np.int64)
        values[number] = _search(n, pair, single, np.empty(n + 1), state, permutations[number])

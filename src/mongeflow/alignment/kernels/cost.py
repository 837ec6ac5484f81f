"""The cost of a permutation, in float64 from the caller's own values, and the best of several random ones."""

import numpy as np
from numpy import ndarray

from mongeflow.alignment.kernels.jit import kernel, routine


@routine
def _cost(
    source_edges: ndarray,
    source_nodes: ndarray,
    target_edges: ndarray,
    target_nodes: ndarray,
    edge_weight: float,
    node_weight: float,
    n: int,
    permutation: ndarray,
) -> float:
    edge_term = node_term = 0.0
    for i in range(n):
        j = np.uint64(permutation[i])
        for c in range(source_edges.shape[2]):
            row = 0.0
            for k in range(i):
                gap = np.float64(source_edges[i, k, c]) - target_edges[j, np.uint64(permutation[k]), c]
                row += gap * gap
            gap = np.float64(source_edges[i, i, c]) - target_edges[j, j, c]
            edge_term += 2 * row + gap * gap
        for c in range(source_nodes.shape[1]):
            gap = np.float64(source_nodes[i, c]) - target_nodes[j, c]
            node_term += gap * gap
    return edge_weight * edge_term + node_weight * node_term


@kernel
def costs(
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
    """The cost of each pair under its permutation."""
    for pair in range(len(rows)):
        a, b = rows[pair], columns[pair]
        graphs = source_edges[a], source_nodes[a], target_edges[b], target_nodes[b]
        values[pair] = _cost(*graphs, edge_weight, node_weight, sizes[a], permutations[pair])


@routine
def _uniform(key: np.uint64, counter: int, limit: int) -> int:
    """Number `counter` of the SplitMix64 stream `key`, as an integer below `limit`."""
    state = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((state ^ (state >> np.uint64(31))) % np.uint64(limit))  # type: ignore[return-value]


@kernel
def best_of(
    source_edges: ndarray,
    source_nodes: ndarray,
    target_edges: ndarray,
    target_nodes: ndarray,
    edge_weight: float,
    node_weight: float,
    keys: ndarray,
    draws: int,
    sizes: ndarray,
    rows: ndarray,
    columns: ndarray,
    permutations: ndarray,
    values: ndarray,
) -> None:
    """The cheapest of `draws` uniform permutations, which depend only on the target's entry in `keys`."""
    trial = np.empty(permutations.shape[1], np.int64)
    for pair in range(len(rows)):
        a, b = rows[pair], columns[pair]
        n, graphs = sizes[a], (source_edges[a], source_nodes[a], target_edges[b], target_nodes[b])
        for draw in range(draws):
            for i in range(n):
                k = _uniform(keys[b], draw * n + i, i + 1)
                trial[i] = trial[k]
                trial[k] = i
            cost = _cost(*graphs, edge_weight, node_weight, n, trial)
            if draw == 0 or cost < values[pair]:
                values[pair] = cost
                for i in range(n):
                    permutations[pair, i] = trial[i]

"""Degree, clustering and orbit MMD, with the kernels of GDSS (Jo, Lee and Hwang 2022)."""

from collections.abc import Iterable, Sequence

import networkx as nx
import numpy as np
from scipy.spatial.distance import cdist

from mongeflow.metrics.orbits import orbit_totals

CLUSTERING_BINS = 100
# Entries of the adjacency matrices, or of the kernel matrix, that are worked on at once.
BLOCK = 2**21

# Each statistic's distance and the width of its Gaussian kernel. Histograms are compared by the L1 gap of
# their cumulative sums, which is the earth mover's distance in bins.
KERNELS = {"degree": ("cityblock", 1.0), "clustering": ("cityblock", 10.0), "orbit": ("euclidean", 30.0)}


def graph_mmd(reference: Iterable[nx.Graph], generated: Iterable[nx.Graph]) -> dict[str, float]:
    """The biased squared "degree", "clustering" and "orbit" MMD between two lists of undirected graphs.

    Weights, self-loops and isolated nodes are ignored, and a graph without edges counts as one node.
    """
    return adjacency_mmd(list(map(_adjacency, reference)), list(map(_adjacency, generated)))


def adjacency_mmd(reference: Sequence[np.ndarray], generated: Sequence[np.ndarray]) -> dict[str, float]:
    """`graph_mmd` on two lists of boolean batches (B,N,N), symmetric and with an empty diagonal."""
    counts = [sum(map(len, batches)) for batches in (reference, generated)]
    if 0 in counts:
        raise ValueError(f"MMD needs graphs on both sides, not {counts[0]} real and {counts[1]} generated")
    batches = [part for batch in (*reference, *generated) for part in _blocks(batch, batch.shape[1] ** 2)]
    degree_bins = 1 + max(int(batch.sum(2).max(initial=0)) for batch in batches)
    described = [_describe(batch, degree_bins) for batch in batches]
    signed = np.repeat([1 / counts[0], -1 / counts[1]], counts)
    scores = {}
    for name, (distance, sigma) in KERNELS.items():
        points = np.concatenate([part[name] for part in described])
        kernels = (np.exp(-0.5 * (cdist(rows, points, distance) / sigma) ** 2) for rows in _blocks(points, len(points)))
        scores[name] = float(signed @ np.concatenate([kernel @ signed for kernel in kernels]))
    return scores


def _blocks(array: np.ndarray, entries_per_row: int) -> list[np.ndarray]:
    rows = max(1, BLOCK // entries_per_row)
    return [array[start : start + rows] for start in range(0, len(array), rows)]


def _adjacency(graph: nx.Graph) -> np.ndarray:
    if not isinstance(graph, nx.Graph) or graph.is_directed():
        raise TypeError(f"MMD takes lists of undirected networkx graphs, but found a {type(graph).__name__}")
    adjacency = nx.to_numpy_array(graph, weight=None) > 0
    np.fill_diagonal(adjacency, False)
    return adjacency[None] if len(graph) else np.zeros((1, 1, 1), dtype=bool)


def _describe(adjacency: np.ndarray, degree_bins: int) -> dict[str, np.ndarray]:
    """One point for each graph and statistic."""
    linked = adjacency.astype(np.float64)
    degree = adjacency.sum(2)
    kept = degree > 0
    kept[:, 0] |= ~kept.any(1)
    nodes = kept.sum(1, keepdims=True)

    def cumulative(bin_of_node: np.ndarray, bins: int) -> np.ndarray:
        slot = bin_of_node + bins * np.arange(len(kept))[:, None]
        return np.bincount(slot[kept], minlength=bins * len(kept)).reshape(-1, bins).cumsum(1) / nodes

    clustering = (linked @ linked * linked).sum(2) / np.maximum(degree * (degree - 1), 1)
    inner_bounds = np.linspace(0, 1, CLUSTERING_BINS + 1)[1:-1]
    return {
        "degree": cumulative(degree, degree_bins),
        "clustering": cumulative(np.digitize(clustering, inner_bounds), CLUSTERING_BINS),
        "orbit": orbit_totals(adjacency) / nodes,
    }

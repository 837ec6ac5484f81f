"""All scores of a set of generated graphs: FGW-NNA, the three MMDs and the connected share."""

import math

import numpy as np

from mongeflow.alignment import gw_matrix
from mongeflow.datasets.graphset import GraphSet
from mongeflow.graphs import Graphs
from mongeflow.metrics.mmd import KERNELS, adjacency_mmd

EDGE_THRESHOLD = 0.5
SCORES = ("fgw_nna", *(f"{name}_mmd" for name in KERNELS), "connected")
# MMD takes time in the square of the number of graphs.
MOST_GRAPHS = 5_000
# FGW-NNA takes time in the square of the number of graphs and the cube of their size. This bounds the root of that.
NNA_BUDGET = 16_000
FEWEST_FOR_NNA = 10


def graph_scores(reference: GraphSet, generated: GraphSet, *, nna_graphs: int | None = None) -> dict[str, float]:
    """fgw_nna, degree_mmd, clustering_mmd, orbit_mmd and connected.

    Classes are pooled. FGW-NNA sees the weights and the node features of equally many graphs from each set, at
    most `nna_graphs`, and is NaN unless all graphs have one node count. The other scores see the edges whose
    first channel is above 1/2. A non-finite generated entry makes all scores NaN.
    """
    if not len(reference) or not len(generated):
        raise ValueError(f"need two non-empty sets, not {len(reference)} real and {len(generated)} generated")
    layouts = {(s.edge_channels, s.node_blocks, s.categorical) for s in (reference.space, generated.space)}
    if len(layouts) > 1:
        raise ValueError(f"the real graphs are in {reference.space}, but the generated in {generated.space}")
    if not _is_finite(reference):
        raise ValueError("the reference graphs have non-finite entries")
    if not _is_finite(generated):
        return dict.fromkeys(SCORES, math.nan)
    count = min(len(reference), len(generated), len(reference) if nna_graphs is None else nna_graphs)
    adjacencies = _adjacencies(generated)
    mmd = adjacency_mmd(_adjacencies(reference), adjacencies)
    connected = float(np.concatenate([_is_connected(batch) for batch in adjacencies]).mean())
    return dict(zip(SCORES, (_fgw_nna(reference, generated, count), *mmd.values(), connected), strict=True))


def affordable_for_nna(sizes: set[int]) -> int:
    """How many graphs of each side FGW-NNA can take within seconds, or 0 if it is undefined or too slow."""
    count = int(NNA_BUDGET / max(*sizes, 10) ** 1.5)
    return count if len(sizes) == 1 and count >= FEWEST_FOR_NNA else 0


def nearest_neighbour_accuracy(distances: np.ndarray, labels: np.ndarray) -> float:
    """The leave-one-out share of points whose nearest neighbour has their label, from `distances` (B,B).

    Equally near neighbours share the vote, so the order of the points cannot move the result towards 1/2.
    It is NaN if a distance is not finite.
    """
    if not np.isfinite(distances).all():
        return math.nan
    others = np.where(np.eye(len(labels), dtype=bool), np.inf, distances)
    nearest = others == others.min(1, keepdims=True)
    return float(((nearest & (labels[:, None] == labels)).sum(1) / nearest.sum(1)).mean())


def _fgw_nna(reference: GraphSet, generated: GraphSet, count: int) -> float:
    if not count or len({group.size for group in reference.groups + generated.groups}) > 1:
        return math.nan
    rng = np.random.default_rng(0)
    sets = (graphs if len(graphs) == count else graphs.draw(count, rng) for graphs in (reference, generated))
    parts = [group.features(reference.space) for graphs in sets for group in graphs.groups]
    pooled = Graphs(np.concatenate([p.edges for p in parts]), np.concatenate([p.nodes for p in parts]))
    distances = np.asarray(gw_matrix(pooled))
    return nearest_neighbour_accuracy(distances, np.repeat([0, 1], count))


def _is_finite(graphs: GraphSet) -> bool:
    return all(np.isfinite(group.edges).all() and np.isfinite(group.nodes).all() for group in graphs.groups)


def _adjacencies(graphs: GraphSet) -> list[np.ndarray]:
    """A boolean batch (M,N,N) for each group."""
    if graphs.space.categorical:
        present = [group.edges != graphs.space.no_edge_channel for group in graphs.groups]
    else:
        present = [group.edges[..., 0] > EDGE_THRESHOLD for group in graphs.groups]
    return [np.triu(batch, 1) | np.triu(batch, 1).transpose(0, 2, 1) for batch in present]


def _is_connected(adjacency: np.ndarray) -> np.ndarray:
    """(M,): whether node 0 reaches every node."""
    size = adjacency.shape[1]
    reached = np.broadcast_to(np.arange(size) == 0, adjacency.shape[:2])
    for _ in range(size - 1):
        reached = reached | (adjacency & reached[:, None, :]).any(2)
    return reached.sum(1) == size

"""The two synthetic families: rings in the plane, and weighted stochastic block models."""

import numpy as np

from mongeflow.datasets.graphset import GraphSet, Group, Space

RING_SIZE = 12
RING_SCALE = 8.0
RING_SPREAD = 6.0

SBM_SIZE = 10
SBM_CLASSES = 5
SBM_CONCENTRATION = 8.0
SBM_INSIDE = 0.75
SBM_ACROSS = 0.25


def rings(count: int, rng: np.random.Generator, height: float = 8.0) -> GraphSet:
    """Regular 12-gons of radius 1, uniformly rotated and centred at (U[-6,6], `height`), nodes shuffled.

    The edge channel is the cycle's adjacency. The node features are the positions over `RING_SCALE`.
    """
    _require_positive("count", count)
    corner = _shuffled(np.arange(RING_SIZE), count, rng)
    angle = 2 * np.pi * (corner / RING_SIZE + rng.random((count, 1)))
    centre = rng.uniform(-RING_SPREAD, RING_SPREAD, (count, 1))
    positions = np.stack([centre + np.cos(angle), height + np.sin(angle)], axis=-1)
    gap = np.abs(corner[:, :, None] - corner[:, None, :])
    adjacency = (gap == 1) | (gap == RING_SIZE - 1)
    group = Group(adjacency[..., None].astype(np.float32), (positions / RING_SCALE).astype(np.float32))
    return GraphSet(Space(edge_channels=1, node_blocks=(2,)), (group,))


def sbm(per_class: int, rng: np.random.Generator, *, labelled: bool = False) -> GraphSet:
    """`per_class` weighted graphs of 10 shuffled nodes for each block count K = 1..5, in the order of K.

    Edges are Beta(6,2) inside a block and Beta(2,6) across. The node feature in block k is Beta with
    concentration 8 and mean (2k+1)/(2K). `labelled` gives each graph the class K - 1 and changes no draw.
    """
    _require_positive("per_class", per_class)
    space = Space(edge_channels=1, node_blocks=(1,), classes=SBM_CLASSES if labelled else 0)
    groups = (
        Group(*_block_graphs(per_class, label + 1, rng), label if labelled else 0) for label in range(SBM_CLASSES)
    )
    return GraphSet.merge(space, groups)


def _block_graphs(count: int, blocks: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Edges (count,N,N,1) and nodes (count,N,1). Dealing nodes in turn makes the first blocks the larger."""
    block = _shuffled(np.arange(SBM_SIZE) % blocks, count, rng)
    upper = np.triu(_beta(np.where(block[:, :, None] == block[:, None, :], SBM_INSIDE, SBM_ACROSS), rng), 1)
    nodes = _beta((2 * block + 1) / (2 * blocks), rng)
    return (upper + upper.transpose(0, 2, 1))[..., None], nodes[..., None]


def _beta(mean: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.beta(SBM_CONCENTRATION * mean, SBM_CONCENTRATION * (1 - mean)).astype(np.float32)


def _shuffled(values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count,N): `values` in an independent random order in each row."""
    return rng.permuted(np.tile(values, (count, 1)), axis=1)


def _require_positive(name: str, value: int) -> None:
    if value < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")

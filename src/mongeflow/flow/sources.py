"""The distributions that a flow starts from."""

from functools import cache

import numpy as np

from mongeflow.datasets.graphset import Space
from mongeflow.datasets.synthetic import rings
from mongeflow.graphs import Graphs

GAUSSIAN_STD = 0.5
# About the mean and the spread of features that fill [0,1].
CENTRED_MEAN, CENTRED_STD = 0.5, 0.3


@cache
def _pair_numbers(size: int) -> np.ndarray:
    """(N,N): the number of each unordered pair, counted from 1, and 0 on the diagonal."""
    numbers = np.zeros((size, size), dtype=np.intp)
    numbers[np.triu_indices(size, 1)] = np.arange(1, size * (size - 1) // 2 + 1)
    return numbers + numbers.T


def draw_source(kind: str, space: Space, count: int, size: int, rng: np.random.Generator) -> Graphs:
    """`count` graphs of `size` nodes, as float32 arrays with mirrored edges and a zero edge diagonal.

    `kind` is "uniform" (entries in [0,1]), "gaussian" (standard deviation 0.5), "centred" (Gaussian around 0.5,
    with standard deviation 0.3) or "rings" (12-gons at y = 0).
    """
    if kind == "rings":
        return rings(count, rng, height=0.0).groups[0].features(space)
    if kind not in ("uniform", "gaussian", "centred"):
        raise ValueError(f"unknown source {kind!r}: choose uniform, gaussian, centred or rings")

    def draw(*shape: int) -> np.ndarray:
        if kind == "uniform":
            return rng.random(shape, dtype=np.float32)
        normal = rng.standard_normal(shape, dtype=np.float32)
        return GAUSSIAN_STD * normal if kind == "gaussian" else CENTRED_MEAN + CENTRED_STD * normal

    pairs = draw(count, size * (size - 1) // 2 + 1, space.edge_channels)
    pairs[:, 0] = 0
    return Graphs(pairs.take(_pair_numbers(size), axis=1), draw(count, size, space.node_channels))

"""Rings along the learned flow and along the training interpolants (the paper's Figure 1)."""

from collections.abc import Mapping, Sequence

import numpy as np
import seaborn
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from mongeflow.datasets.synthetic import RING_SCALE, RING_SPREAD
from mongeflow.reporting.style import page, shared_legend

ROWS = {"learned": "Learned flow", "straight": "Training interpolants"}
TIMES = ("t = 0", "t = 1/2", "t = 1")
# The rings drawn are those whose sources lie nearest to these horizontal positions.
STARTS = (-4.8, -1.6, 1.6, 4.8)


def radius(positions: np.ndarray) -> float:
    """The mean distance of a node from its graph's centre, from (B,N,2). It is 1 for a ring."""
    return float(np.linalg.norm(positions - positions.mean(1, keepdims=True), axis=-1).mean())


def sharpness(edges: np.ndarray) -> float:
    """The weighted mean of the edge weights, clipped to [0,1]. It is 1 if every edge is present or absent."""
    weights = edges.clip(0, 1)
    return float((weights**2).sum() / max(weights.sum(), np.finfo(np.float32).tiny))


def _panel(axes: Axes, positions: np.ndarray, edges: np.ndarray) -> None:
    """`positions` is (steps+1,B,N,2), and `edges` is (3,B,N,N) at the three times."""
    shown = [np.abs(positions[0, :, :, 0].mean(1) - start).argmin() for start in STARTS]
    tracks = positions[:, shown].reshape(len(positions), -1, 2).swapaxes(0, 1)
    axes.add_collection(LineCollection(list(tracks), colors="0.6", linewidths=0.3, alpha=0.6))
    first, second = np.triu_indices(edges.shape[-1], 1)
    moments = positions[:: len(positions) // 2]
    colours = [seaborn.color_palette("colorblind")[k] for k in (0, 3, 2)]
    for label, colour, nodes, weights in zip(TIMES, colours, moments[:, shown], edges[:, shown], strict=True):
        segments = np.stack([nodes[:, first], nodes[:, second]], axis=2).reshape(-1, 2, 2)
        strengths = weights[:, first, second].ravel().clip(0, 1)
        axes.add_collection(LineCollection(list(segments), colors=[(*colour, s) for s in strengths], linewidths=0.9))
        axes.scatter(nodes[..., 0], nodes[..., 1], s=4, color=colour, linewidths=0, zorder=3, label=label)
    axes.set_xlabel(f"midway: radius {radius(moments[1]):.2f}, sharpness {sharpness(edges[1]):.2f}")
    axes.set(xlim=(-RING_SPREAD - 1.3, RING_SPREAD + 1.3), ylim=(-1.5, RING_SCALE + 1.5), aspect="equal")


def ring_interpolation(traces: Sequence[Mapping[str, np.ndarray]]) -> Figure:
    """A column for each coupling. The numbers are means over all traced rings, not only those drawn."""
    figure = page(4.6)
    grid = figure.subplots(len(ROWS), len(traces), sharex=True, sharey=True, squeeze=False)
    for column, trace in zip(grid.T, traces, strict=True):
        column[0].set_title(str(trace["coupling"]))
        for axes, kind in zip(column, ROWS, strict=True):
            _panel(axes, RING_SCALE * trace[f"{kind}_nodes"], trace[f"{kind}_edges"])
    for axes, label in zip(grid[:, 0], ROWS.values(), strict=True):
        axes.set(ylabel=label, yticks=[0, RING_SCALE / 2, RING_SCALE])
    shared_legend(figure, list(grid.flat), marker_scale=2.5)
    return figure

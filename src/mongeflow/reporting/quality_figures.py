"""Figures of sample quality and of training."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mongeflow.datasets.catalogue import REAL
from mongeflow.reporting.labels import DATASET_LABELS, METRICS
from mongeflow.reporting.style import COLOURS, MARKERS, page, shared_legend

STEP_PANELS = [
    [("sbm", "fgw_nna"), ("sbm", "degree_mmd"), ("sbm", "clustering_mmd"), ("sbm", "orbit_mmd")],
    [("qm9", "validity"), ("qm9", "fcd"), ("zinc", "validity"), ("zinc", "fcd")],
]
FEW_STEP_PANELS = [
    [("qm9", "validity"), ("zinc", "validity"), ("zinc", "connected")],
    [("qm9", "fcd"), ("zinc", "fcd"), ("sbm", "fgw_nna")],
]
CURVE_POINTS = 60


def _against_steps(axes: Axes, cells: pd.DataFrame) -> None:
    models = cells[cells["coupling"] != REAL]
    for name, line in models.groupby("coupling", sort=False):
        style = {"color": COLOURS[str(name)], "marker": MARKERS[str(name)], "markersize": 3.5, "linewidth": 1}
        axes.plot(line["steps"], line["mean"], label=name, **style)
        axes.errorbar(line["steps"], line["mean"], line["std"], fmt="none", ecolor=style["color"], linewidth=0.7)
    axes.set_xscale("log")
    steps = sorted(set(models["steps"]))
    axes.set_xticks(steps, map(str, steps))
    axes.minorticks_off()


def metric_against_steps(cells: pd.DataFrame, panels: list[list[tuple[str, str]]] = STEP_PANELS) -> Figure:
    """Bars are the tables' ±. The real data's floor is drawn where it does not crowd the curves."""
    figure = page(4.0)
    grid = figure.subplots(len(panels), len(panels[0]))
    for axes, (dataset, metric) in zip(grid.flat, [p for row in panels for p in row], strict=True):
        chosen = cells[(cells["dataset"] == dataset) & (cells["metric"] == metric)]
        _against_steps(axes, chosen)
        low, high = axes.get_ylim()
        for floor in chosen.loc[chosen["coupling"] == REAL, "mean"]:
            if 2 * low - high < floor < 2 * high - low:
                axes.axhline(floor, color="black", linestyle=":", linewidth=0.8, label="real data")
        axes.set_title(f"{DATASET_LABELS[dataset]}: {METRICS[metric].label}", fontsize=8)
    for axes in grid[-1]:
        axes.set_xlabel("Euler steps")
    shared_legend(figure, list(grid.flat))
    return figure


def quality_against_evaluations(cells: pd.DataFrame) -> Figure:
    """The few-step recipe, and the paper's best at the step counts that it reports."""
    figure = metric_against_steps(cells, FEW_STEP_PANELS)
    for axes, (dataset, metric) in zip(figure.axes, [p for row in FEW_STEP_PANELS for p in row], strict=True):
        quoted = cells[(cells["dataset"] == dataset) & (cells["metric"] == metric)].dropna(subset="paper")
        axes.plot(quoted["steps"], quoted["paper"], "k*--", linewidth=0.8, label="the paper's best")
        if metric == "fcd":
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
        if axes.get_xlabel():
            axes.set_xlabel("Network evaluations")
    figure.legends.clear()
    shared_legend(figure, figure.axes)
    return figure


def training_curves(losses: Mapping[str, Mapping[str, Sequence[np.ndarray]]]) -> Figure:
    """`losses[dataset][coupling]` has an array for each seed. A point is a mean over steps and seeds."""
    figure = page(2.3)
    panels = figure.subplots(1, len(losses), squeeze=False)[0]
    for axes, (dataset, runs) in zip(panels, losses.items(), strict=True):
        for name, seeds in runs.items():
            mean = np.mean(seeds, axis=0)
            parts = np.array_split(np.arange(len(mean)), min(CURVE_POINTS, len(mean)))
            steps, values = [part[-1] + 1 for part in parts], [mean[part].mean() for part in parts]
            axes.plot(np.divide(steps, 1e3), values, color=COLOURS[name], linewidth=1, label=name)
        axes.set(title=DATASET_LABELS[dataset], xlabel="Thousand steps")
        axes.set_ylim(bottom=0)
    panels[0].set_ylabel("Training loss")
    shared_legend(figure, list(panels))
    return figure

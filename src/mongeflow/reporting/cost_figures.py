"""Figures of what alignment costs."""

import pandas as pd
import seaborn
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from mongeflow.reporting.labels import DATASET_LABELS
from mongeflow.reporting.style import COLOURS, MARKERS, page, shared_legend

PHASES = {
    "forward_ms": "forward",
    "backward_ms": "backward",
    "optimiser_ms": "optimiser",
    "ms_per_batch": "coupling",
}


def _wide(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.pivot(index="coupling", columns="metric", values="mean").loc[cells["coupling"].unique()]


def timing_breakdown(cells: pd.DataFrame) -> Figure:
    figure = page(2.6)
    datasets = cells.groupby("dataset", sort=False)
    panels = figure.subplots(1, len(datasets), sharey=True, squeeze=False)[0]
    colours = [*seaborn.color_palette("Blues", 3), seaborn.color_palette("colorblind")[3]]
    for axes, (dataset, group) in zip(panels, datasets, strict=True):
        wide = _wide(group)
        ends = wide[list(PHASES)].cumsum(axis=1)
        for (metric, label), colour in zip(PHASES.items(), colours, strict=True):
            bars = axes.barh(
                wide.index,
                wide[metric],
                left=ends[metric] - wide[metric],
                color=colour,
                label=label,
                linewidth=0,
            )
        axes.bar_label(bars, [f"{share:.0%}" for share in wide["share_of_step"]], padding=2, fontsize=7)
        first = group.iloc[0]
        axes.set_title(f"{DATASET_LABELS[str(dataset)]}, N = {first['nodes']}, batch {first['batch']}")
        axes.set(xlabel="Milliseconds a step", xlim=(0, 1.17 * ends.max(axis=None)))
    panels[0].invert_yaxis()
    shared_legend(figure, list(panels))
    return figure


def saving_against_time(cells: pd.DataFrame) -> Figure:
    """A point for each aligner, and a line through `gm` at its other efforts."""
    figure = page(2.6)
    datasets = cells.groupby("dataset", sort=False)
    panels = figure.subplots(1, len(datasets), sharey=True, squeeze=False)[0]
    for axes, (dataset, group) in zip(panels, datasets, strict=True):
        wide = _wide(group)
        efforts = wide[wide.index.str.startswith("gm")].sort_values("us_per_pair")
        for name, point in wide[wide.index.isin(COLOURS)].iterrows():
            style = {
                "color": COLOURS[str(name)],
                "marker": MARKERS[str(name)],
                "s": 28,
                "zorder": 3,
                "linewidths": 0,
            }
            axes.scatter(point["us_per_pair"], point["saving"], label=name, **style)
        axes.plot(
            efforts["us_per_pair"],
            efforts["saving"],
            ".-",
            color=COLOURS["gm"],
            linewidth=0.8,
            label="gm, other efforts",
        )
        axes.set_title(f"{DATASET_LABELS[str(dataset)]}, N = {group['nodes'].iloc[0]}")
        axes.set(xscale="log", xlabel="Microseconds a pair")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.grid(axis="y", linewidth=0.3)
    panels[0].set_ylabel("Share of the achievable saving")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    shared_legend(figure, list(panels))
    return figure

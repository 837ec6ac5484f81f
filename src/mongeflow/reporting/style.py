"""The one plot style."""

from pathlib import Path

import seaborn
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mongeflow.coupling import COUPLINGS
from mongeflow.files import atomic

# A page's text width, in inches.
WIDTH = 7.0

_PALETTE = seaborn.color_palette("colorblind")
COLOURS = {name: _PALETTE[k] for name, k in zip(COUPLINGS, (7, 1, 6, 4, 9, 0, 5, 8, 2, 3, 3, 5, 8, 2), strict=True)}
MARKERS = dict(zip(COUPLINGS, "Xv^<so>pDP*hd8", strict=True))


def use_style() -> None:
    sizes = ("axes.labelsize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize")
    # Type 42 embeds TrueType fonts, which publishers ask for.
    settings = {"pdf.fonttype": 42, "axes.titlesize": 9, "axes.spines.top": False, "axes.spines.right": False}
    seaborn.set_theme("paper", "ticks", rc=settings | dict.fromkeys(sizes, 8))


def page(height: float) -> Figure:
    return Figure((WIDTH, height), layout="constrained")


def shared_legend(figure: Figure, axes: list[Axes], marker_scale: float = 1.0) -> None:
    """One legend under the figure, with each label once."""
    entries: dict[str, Artist] = {}
    for panel in axes:
        handles, labels = panel.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    figure.legend(
        entries.values(),
        list(entries),
        loc="outside lower center",
        ncols=len(entries),
        frameon=False,
        markerscale=marker_scale,
        handletextpad=0.4,
        columnspacing=1.2,
    )


def save(figure: Figure, paths: list[Path]) -> None:
    for path in paths:
        with atomic(path) as partial:
            figure.savefig(partial, dpi=200, metadata={"CreationDate": None} if path.suffix == ".pdf" else None)

"""Gromov-Monge flow matching: align graphs, and couple batches of them, before interpolating.

Each name is imported when it is first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mongeflow.alignment import Alignment, Weights, align, flb_value, gw_matrix, gw_value
    from mongeflow.commands.evaluation import evaluate
    from mongeflow.commands.sampling import sample
    from mongeflow.commands.training import train
    from mongeflow.coupling import Pairing, couple
    from mongeflow.formats import ReadOptions
    from mongeflow.graphs import Graphs

__all__ = [
    "Alignment",
    "Graphs",
    "Pairing",
    "ReadOptions",
    "Weights",
    "align",
    "couple",
    "evaluate",
    "flb_value",
    "gw_matrix",
    "gw_value",
    "sample",
    "train",
]

_NAMES = {
    "alignment": ("Alignment", "Weights", "align", "flb_value", "gw_matrix", "gw_value"),
    "commands.evaluation": ("evaluate",),
    "commands.sampling": ("sample",),
    "commands.training": ("train",),
    "coupling": ("Pairing", "couple"),
    "formats": ("ReadOptions",),
    "graphs": ("Graphs",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name == module:
            return import_module(f"{__name__}.{module}")
        if name in names:
            value = globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

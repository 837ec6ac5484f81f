"""Inner alignment: relabel each target graph to lie close to its source graph."""

from mongeflow.alignment.api import Alignment, align, flb_value, gw_matrix, gw_value, warm_up
from mongeflow.alignment.methods import MAX_EXACT_SIZE, METHODS
from mongeflow.alignment.problem import MAX_SIZE, Weights

__all__ = [
    "MAX_EXACT_SIZE",
    "MAX_SIZE",
    "METHODS",
    "Alignment",
    "Weights",
    "align",
    "flb_value",
    "gw_matrix",
    "gw_value",
    "warm_up",
]

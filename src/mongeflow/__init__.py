"""Gromov-Monge flow matching: align graphs, and couple batches of them, before interpolating."""

from mongeflow.alignment import Alignment, Weights, align, flb_value, gw_matrix, gw_value
from mongeflow.coupling import Pairing, couple
from mongeflow.graphs import Graphs

__all__ = [
    "Alignment",
    "Graphs",
    "Pairing",
    "Weights",
    "align",
    "couple",
    "flb_value",
    "gw_matrix",
    "gw_value",
]

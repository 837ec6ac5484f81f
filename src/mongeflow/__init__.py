"""Gromov-Monge flow matching."""

from mongeflow.graphs import Graphs

__all__ = ["Graphs"]

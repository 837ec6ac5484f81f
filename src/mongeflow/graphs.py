"""A batch of graphs with one node count."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Graphs:
    """`edges` is (B,N,N,Ce) and `nodes` is (B,N,Cv) or None, as tensors or as arrays."""

    edges: Any
    nodes: Any = None

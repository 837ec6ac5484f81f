"""Straight paths between batches of graphs."""

import torch
from torch import Tensor

from mongeflow.graphs import Graphs


def to_device(graphs: Graphs, device: torch.device) -> Graphs:
    """The graphs as tensors on `device`. A copy from pinned memory does not wait for the device."""
    edges, nodes = (torch.as_tensor(part).to(device, non_blocking=True) for part in (graphs.edges, graphs.nodes))
    return Graphs(edges, nodes)


def difference(end: Graphs, start: Graphs) -> Graphs:
    return Graphs(end.edges - start.edges, end.nodes - start.nodes)


def scaled(graphs: Graphs, factor: float) -> Graphs:
    return Graphs(factor * graphs.edges, factor * graphs.nodes)


def advance(start: Graphs, velocity: Graphs, duration: Tensor) -> Graphs:
    """start + duration * velocity, with one duration (B,) for each graph."""
    return Graphs(
        start.edges.addcmul(duration[:, None, None, None], velocity.edges),
        start.nodes.addcmul(duration[:, None, None], velocity.nodes),
    )

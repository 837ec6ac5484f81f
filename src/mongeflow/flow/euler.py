"""Euler integration of a learned flow."""

from collections.abc import Iterator

import torch

from mongeflow.flow.heads import head_for
from mongeflow.flow.paths import advance, difference
from mongeflow.graphs import Graphs
from mongeflow.models.network import Network


@torch.no_grad()
def trajectory(network: Network, source: Graphs, steps: int, label: int = 0) -> Iterator[Graphs]:
    """The state after each of `steps` equal Euler steps, at one network call a step.

    The velocity is (predicted endpoint - state) / (1 - t) under either head.
    """
    head = head_for(network.space)
    state, endpoint = source, None
    for step in range(steps):
        time = source.nodes.new_full((len(source),), step / steps)
        endpoint = head.endpoint(network(state, time, label, endpoint), state, time)
        state = advance(state, difference(endpoint, state), torch.full_like(time, 1 / (steps - step)))
        yield state

"""Integration of a learned flow: Euler steps, optionally along an extrapolated prediction."""

from collections.abc import Iterator

import torch

from mongeflow.flow.heads import head_for
from mongeflow.flow.paths import advance, difference, scaled
from mongeflow.graphs import Graphs
from mongeflow.models.network import Network
from mongeflow.settings import Solver

EULER = Solver()


@torch.no_grad()
def trajectory(
    network: Network, source: Graphs, steps: int, label: int = 0, solver: Solver = EULER
) -> Iterator[Graphs]:
    """The state after each of `steps` steps, at one network call a step.

    The velocity is (predicted endpoint - state) / (1 - t) under either head. What is extrapolated is what the
    head predicts: the velocity, or a categorical endpoint. The last such endpoint is taken as it is.
    """
    head, categorical = head_for(network.space), network.space.categorical
    state, endpoint, earlier = source, None, None
    for step in range(steps):
        last, time = step == steps - 1, source.nodes.new_full((len(source),), solver.horizon * step / steps)
        output = network(state, time, label, endpoint)
        endpoint = aim = head.endpoint(output, state, time)
        if solver.extrapolation and not (categorical and last):
            predicted = endpoint if categorical else output
            if earlier is not None:
                reach = torch.full_like(time, solver.extrapolation) * (1 if categorical else 1 - time)
                aim = advance(endpoint, difference(predicted, earlier), reach)
            earlier = predicted
        if categorical and not last and solver.gain != 1:
            aim = scaled(aim, solver.gain)
        share = 1.0 if last else solver.horizon / (steps - solver.horizon * step)
        state = advance(state, difference(aim, state), torch.full_like(time, share))
        yield state

import numpy as np
import pytest
import torch
from tiny import CPU, assert_close, blocks, molecules, noise
from torch.nn.functional import cross_entropy, mse_loss

from mongeflow import Graphs
from mongeflow.flow.euler import trajectory
from mongeflow.flow.heads import head_for
from mongeflow.flow.paths import to_device
from mongeflow.flow.sources import draw_source
from mongeflow.settings import Solver


class Field:
    """Stands in for a network, and records the guesses that it is given."""

    def __init__(self, space, function):
        self.space, self.function, self.guesses = space, function, []

    def __call__(self, state, time, label, guess):
        self.guesses.append(guess)
        return self.function(state, time)


def test_the_velocity_loss_is_a_mean_without_the_edge_diagonal():
    space = blocks().space
    output, source, target = (noise(space, 3, 5, seed) for seed in range(3))

    def entries(graphs):
        return torch.cat([graphs.edges[:, ~torch.eye(5, dtype=bool)].flatten(), graphs.nodes.flatten()])

    expected = mse_loss(entries(output), entries(target) - entries(source))
    torch.testing.assert_close(head_for(space).loss(output, source, target), expected)


def test_the_endpoint_loss_is_weighted_cross_entropy():
    data = molecules()
    group = data.groups[3]
    output, off = noise(data.space, len(group), 4), ~torch.eye(4, dtype=bool)
    bonds, nodes = torch.tensor(group.edges).long(), torch.tensor(group.nodes).long().flatten(0, 1)
    atoms, charges = output.nodes.flatten(0, 1).split([4, 3], -1)
    expected = 5 * cross_entropy(output.edges[:, off].flatten(0, 1), bonds[:, off].flatten())
    expected += (cross_entropy(atoms, nodes[:, 0]) + cross_entropy(charges, nodes[:, 1])) / 2
    loss = head_for(data.space, bond_weight=5).loss(output, output, to_device(group.features(data.space), CPU))
    torch.testing.assert_close(loss, expected)


@pytest.mark.parametrize("steps", [1, 5, 25])
def test_euler_steps_follow_the_textbook_recurrence(steps):
    space = blocks().space
    source = noise(space, 2, 4)
    field = Field(space, lambda z, t: Graphs(z.edges, t[:, None, None].expand_as(z.nodes)))
    *_, end = trajectory(field, source, steps)
    assert_close(end, Graphs(source.edges * (1 + 1 / steps) ** steps, source.nodes + (steps - 1) / (2 * steps)))


def test_extrapolating_by_a_half_is_the_adams_bashforth_method():
    space, values = blocks().space, [1, 1.2]
    source = noise(space, 2, 4)
    while len(values) <= 5:
        values.append(values[-1] + 0.2 * (1.5 * values[-1] - 0.5 * values[-2]))
    *_, end = trajectory(Field(space, lambda z, t: z), source, 5, solver=Solver(extrapolation=0.5))
    assert_close(end, Graphs(values[-1] * source.edges, values[-1] * source.nodes))


def test_steps_below_a_horizon_follow_the_amplified_endpoint_and_the_last_ends_at_the_endpoint():
    data, times = molecules(), []
    target, source = to_device(data.groups[3].features(data.space), CPU), noise(data.space, len(data.groups[3]), 4)
    field = Field(data.space, lambda z, t: times.append(t[0].item()) or Graphs(50 * target.edges, 50 * target.nodes))
    _, second, end = trajectory(field, source, 3, solver=Solver(horizon=0.6, extrapolation=0.8, gain=1.5))
    assert times == pytest.approx([0, 0.2, 0.4])
    assert_close(second, Graphs(0.6 * source.edges + 0.6 * target.edges, 0.6 * source.nodes + 0.6 * target.nodes))
    assert_close(end, target)


def test_a_certain_endpoint_is_reached_on_a_straight_line_and_passed_on_as_the_guess():
    data = molecules()
    group = data.groups[3]
    target, source = to_device(group.features(data.space), CPU), noise(data.space, len(group), 4)
    field = Field(data.space, lambda z, t: Graphs(50 * target.edges, 50 * target.nodes))
    _, midway, _, end = trajectory(field, source, 4)
    assert_close(midway, Graphs((source.edges + target.edges) / 2, (source.nodes + target.nodes) / 2))
    finished = head_for(data.space).finish(end, 0)
    assert np.array_equal(finished.edges, group.edges)
    assert np.array_equal(finished.nodes, group.nodes)
    assert field.guesses[0] is None
    assert_close(field.guesses[1], target)


@pytest.mark.parametrize(
    ("kind", "mean", "std"), [("uniform", 0.5, 12**-0.5), ("gaussian", 0, 0.5), ("centred", 0.5, 0.3)]
)
def test_sources_are_mirrored_and_have_their_moments(kind, mean, std):
    source = draw_source(kind, molecules().space, 500, 6, np.random.default_rng(0))
    assert np.array_equal(source.edges, source.edges.swapaxes(1, 2))
    assert not source.edges[:, range(6), range(6)].any()
    for entries in (source.edges[:, *np.triu_indices(6, 1)], source.nodes):
        assert (entries.mean(), entries.std()) == pytest.approx((mean, std), abs=0.01)

"""The parts of the few-step recipe."""

import itertools
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch
import yaml
from tiny import BELIEF, EAGER, blocks, molecules, noise, random_network, recipe, weights

from mongeflow.datasets.graphset import GraphSet, Group, Space
from mongeflow.experiments.config import checked
from mongeflow.flow.heads import head_for
from mongeflow.models.build import build
from mongeflow.models.structure import paths
from mongeflow.settings import Model, Training
from mongeflow.training import muon
from mongeflow.training.batches import OPEN_POOLS, Batches
from mongeflow.training.checkpoints import Checkpoints
from mongeflow.training.optimiser import Optimiser
from mongeflow.training.recipes import few_step, few_step_for_steps
from mongeflow.training.sampler import Sampler
from mongeflow.training.trainer import Trainer, train


def plain(graphs):
    edges = np.stack([nx.to_numpy_array(graph, dtype=np.uint8) for graph in graphs])
    return GraphSet(Space(2, (1,), True), (Group(edges, np.zeros((*edges.shape[:2], 1), np.uint8)),))


def test_path_counts_are_those_of_listing_every_walk_that_never_turns_back():
    upper = torch.rand(1, 5, 5, generator=torch.Generator().manual_seed(0), dtype=torch.float64).triu(1)
    adjacency, expected = upper + upper.mT, np.zeros((4, 1, 5, 5))
    for length in range(2, 6):
        for walk in itertools.product(range(5), repeat=length + 1):
            if all(here != later for here, later in zip(walk, walk[2:], strict=False)):
                expected[length - 2, 0, walk[0], walk[-1]] += adjacency[0].numpy()[walk[:-1], walk[1:]].prod()
    np.testing.assert_allclose(paths(adjacency, 1 - torch.eye(5)), expected, atol=1e-12)


def test_a_new_belief_network_gives_each_node_the_posterior_of_its_own_state():
    space, t = molecules().space, 0.4
    state, times = noise(space, 2, 4), torch.full((2,), t)
    found = head_for(space).endpoint(build(space, Model(**BELIEF))(state, times), state, times).nodes[..., :4]
    likelihood = torch.distributions.Normal(t * torch.eye(4), 0.5 * (1 - t)).log_prob(state.nodes[..., None, :4])
    torch.testing.assert_close(found, likelihood.sum(-1).softmax(-1))


def test_the_joint_loss_is_the_negative_log_likelihood_for_each_node():
    data = molecules()
    group = data.groups[3]
    target, output = group.features(data.space), noise(data.space, len(group), 4)
    rows, columns = np.triu_indices(4, 1)
    parts = [(output.edges[:, rows, columns], group.edges[:, rows, columns])]
    parts += zip(output.nodes.split([4, 3], -1), np.moveaxis(group.nodes, -1, 0), strict=True)
    total = -sum(torch.distributions.Categorical(logits=a).log_prob(torch.tensor(b).long()).sum() for a, b in parts)
    target = type(target)(torch.tensor(target.edges), torch.tensor(target.nodes))
    torch.testing.assert_close(head_for(data.space, joint=True).loss(output, output, target), total / (4 * len(group)))


@pytest.mark.parametrize("shape", [(3, 16, 48), (2, 48, 16)])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_out_the_values(shape):
    matrices = 1e-4 * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    core = left.mT @ muon.orthogonalise(matrices) @ right.mT
    torch.testing.assert_close(core, core * torch.eye(16), atol=1e-4, rtol=0)
    assert 0.65 < core.diagonal(dim1=1, dim2=2).min() < core.max() < 1.25


def test_muon_steps_along_nesterov_momentum_and_leaves_the_other_weights_to_adamw():
    network, rate = random_network(molecules().space, **BELIEF), 0.01
    twin = {name: value.detach().clone() for name, value in network.named_parameters()}
    matrices = {
        n: 0 for n, value in twin.items() if n.startswith("layers") and value.ndim == 2 and min(value.shape) >= 16
    }
    others = torch.optim.AdamW([twin[n] for n in twin if n not in matrices], rate, (0.9, 0.99), weight_decay=0.1)
    initial = torch.nn.utils.parameters_to_vector(network.parameters()).detach()
    optimiser = Optimiser(network, initial, Training(optimiser="muon", weight_decay=0.1))
    for step in range(3):
        for value in twin.values():
            value.grad = (step + 1) * torch.randn_like(value)
        optimiser.accumulate([value.grad for value in twin.values()])
        optimiser.update(step, rate)
        torch.nn.utils.clip_grad_norm_(twin.values(), 1)
        others.step()
        for name in matrices:
            value, matrices[name] = twin[name], 0.9 * matrices[name] + twin[name].grad
            direction = muon.orthogonalise((value.grad + 0.9 * matrices[name])[None])[0]
            value -= 2.5 * rate * (0.1 * value + max(1, value.shape[0] / value.shape[1]) ** 0.5 * direction)
    assert len(matrices) >= 8
    torch.testing.assert_close(dict(network.named_parameters()), twin, atol=1e-5, rtol=1e-4)


def test_a_large_pool_is_cut_into_batches_that_use_each_pair_once_and_depend_on_their_number_alone():
    data, chosen = blocks(), recipe(training={"batch": 4, "pool": 16, "horizon": 0.5}, coupling="minibatch_ot")
    batches = Batches(data, chosen)
    cuts = [batches(5 + turn * OPEN_POOLS) for turn in range(4)]
    assert len(torch.cat([cut.target.nodes.sum(1) for cut in cuts]).unique()) == 16
    assert 0.3 < torch.cat([cut.time for cut in cuts]).max() < 0.5
    assert torch.equal(Batches(data, chosen)(5 + 2 * OPEN_POOLS).state.edges, cuts[2].state.edges)


def test_a_run_against_the_clock_decays_its_rate_and_resumes_with_the_time_left(monkeypatch, tmp_path):
    ticks, rates, update = itertools.count(), [], Optimiser.update
    monkeypatch.setattr(time, "monotonic", lambda: float(next(ticks)))
    monkeypatch.setattr(Optimiser, "update", lambda self, step, rate: (rates.append(rate), update(self, step, rate)))
    chosen, checkpoints = recipe(BELIEF, {"epochs": 1000, "minutes": 0.5, "rate": 0.01}), Checkpoints(tmp_path, "key")
    trainer = Trainer(molecules(), chosen, EAGER)
    batches = trainer.feed()
    for _ in range(10):
        trainer.step(batches)
    checkpoints.write(trainer.done, trainer.state())
    assert len(train(molecules(), chosen, EAGER, checkpoints).losses) == 30
    np.testing.assert_allclose(rates, 0.005 * (1 + np.cos(np.pi * np.arange(30) / 30)))


def test_the_recipe_resumes_to_the_same_weights(tmp_path):
    data = plain([nx.random_labeled_tree(14, seed=seed) for seed in range(20)])
    chosen = recipe(BELIEF | {"positions": True}, {"optimiser": "muon", "pool": 8}, coupling="dfs+out")
    trainer, checkpoints = Trainer(data, chosen, EAGER), Checkpoints(tmp_path, "key")
    batches = trainer.feed()
    for _ in range(13):
        trainer.step(batches)
    checkpoints.write(trainer.done, trainer.state())
    assert torch.equal(weights(train(data, chosen, EAGER, checkpoints)), weights(train(data, chosen, EAGER)))


def test_the_recipe_learns_to_make_rings_in_five_steps():
    data = plain([nx.cycle_graph(14)] * 8)
    model = train(data, few_step_for_steps(data, steps=100, coupling="dfs+out", seed=0, positions=True), EAGER)
    (group,) = Sampler(model, EAGER).sample(20, 5, np.random.default_rng(0)).groups
    assert sum(nx.is_isomorphic(nx.Graph(edges), nx.cycle_graph(14)) for edges in group.edges) >= 15


def test_a_node_count_and_a_class_can_be_fixed():
    sampler = Sampler(train(blocks(labelled=True), recipe(BELIEF, {"epochs": 0.1}), EAGER), EAGER)
    (group,) = sampler.sample(7, 2, np.random.default_rng(0), size=3, label=2).groups
    assert (len(group), group.size, group.label) == (7, 3, 2)
    with pytest.raises(ValueError, match="no graph of class 9"):
        sampler.sample(7, 2, np.random.default_rng(0), label=9)


@pytest.mark.parametrize(("name", "size", "minutes"), [("qm9", 9, 15), ("zinc", 23, 60), ("sbm", 10, 6)])
def test_users_get_the_recipe_that_the_workflow_reports(name, size, minutes):
    config = checked(yaml.safe_load((Path(__file__).parents[2] / "config.yaml").read_text()))
    experiment = config.experiments[f"{name}_few_step"]
    space = {"qm9": Space(4, (4, 3), True), "zinc": Space(4, (9, 3), True), "sbm": Space(1, (1,))}[name]
    chosen = few_step(GraphSet(space, (Group(np.empty((10_000, size, 0)), np.empty(0)),)), minutes=minutes)
    budget = {"epochs", "minutes"}
    assert chosen.training.model_dump(exclude=budget) == experiment.training.model_dump(exclude=budget)
    assert (chosen.model, chosen.solver, [chosen.coupling]) == (
        experiment.model,
        experiment.solver,
        experiment.couplings,
    )

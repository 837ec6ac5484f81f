import networkx as nx
import numpy as np
import pytest
import torch
from scipy import stats
from tiny import BELIEF, CATFLOW, assert_close, blocks, molecules, noise, random_network, relabelled

from mongeflow import align
from mongeflow.flow.euler import trajectory
from mongeflow.flow.heads import head_for
from mongeflow.flow.paths import advance, difference
from mongeflow.models import structure
from mongeflow.models.xey import Layer, pool

CASES = {
    "velocity": (blocks().space, {}),
    "conditional": (blocks(labelled=True).space, {"self_conditioning": True}),
    "endpoint": (molecules().space, {}),
    "catflow": (molecules().space, CATFLOW),
    "belief": (molecules().space, BELIEF),
    "belief_velocity": (blocks(labelled=True).space, BELIEF),
}
cases = pytest.mark.parametrize(("space", "settings"), CASES.values(), ids=CASES)


@cases
@pytest.mark.parametrize("size", [1, 2, 7])
def test_outputs_are_equivariant_symmetric_and_have_finite_gradients(space, settings, size):
    network, state, time = random_network(space, **settings), noise(space, 3, size), torch.tensor([0, 0.4, 0.999])
    order = torch.randperm(size)
    output = network(state, time)
    assert_close(network(relabelled(state, order), time), relabelled(output, order))
    assert torch.equal(output.edges, output.edges.transpose(1, 2))
    assert not output.edges.diagonal(dim1=1, dim2=2).any()
    head_for(space).loss(output, state, state).backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


@cases
def test_theorem_3_2_relabelling_changes_no_loss_and_relabels_the_trajectory(space, settings):
    network, head, source = random_network(space, **settings), head_for(space), noise(space, 4, 6)
    target = noise(space, 4, 6, seed=1)
    target = target.relabel(align(source, target, "exact").permutation)
    time, order = torch.rand(4), torch.randperm(6)

    def loss(start, end):
        return head.loss(network(advance(start, difference(end, start), time), time), start, end)

    torch.testing.assert_close(loss(relabelled(source, order), relabelled(target, order)), loss(source, target))
    paths = (trajectory(network, start, 4) for start in (source, relabelled(source, order)))
    for plain, moved in zip(*paths, strict=True):
        assert_close(moved, relabelled(plain, order))


def test_graphs_of_a_batch_do_not_meet_and_the_class_matters():
    space = blocks(labelled=True).space
    network, state, time = random_network(space), noise(space, 3, 5), torch.rand(3)
    together = network(state, time, 2)
    assert_close(network(state.take(np.array([1])), time[1:2], 2), together.take(np.array([1])))
    assert not torch.allclose(network(state, time, 3).edges, together.edges, atol=1e-3)


def test_a_layer_follows_the_xey_formulas_pair_by_pair():
    layer = random_network(blocks().space).xey.layers[0]
    x, e, y = torch.randn(1, 3, 16), torch.randn(1, 3, 3, 8), torch.randn(1, 16)
    new_x, new_e, new_y = Layer.forward(layer, x, e, y, 0.0)
    x_scale, x_shift, e_scale, e_shift = layer.global_film(new_y[0]).chunk(4)
    query, key, value = layer.query_key_value(x[0]).chunk(3, -1)
    for i in range(3):
        scores = []
        for k in range(3):
            scale, shift = layer.edge_film(e[0, i, k]).chunk(2)
            scores.append(query[i] * key[k] / (16 / 2) ** 0.5 * (1 + scale) + shift)
            update = layer.edge_out(scores[k] * (1 + e_scale) + e_shift)
            torch.testing.assert_close(new_e[0, i, k], layer.edge_residual(e[0, i, k], update, 0.0))
        attended = sum(s.exp() * v for s, v in zip(scores, value, strict=True)) / sum(s.exp() for s in scores)
        update = layer.node_out(attended * (1 + x_scale) + x_shift)
        torch.testing.assert_close(new_x[0, i], layer.node_residual(x[0, i], update, 0.0))


def test_pooling_matches_numpy():
    items = np.random.default_rng(0).normal(size=(2, 5, 3))
    expected = np.concatenate([items.mean(1), items.min(1), items.max(1), items.std(1)], axis=-1)
    np.testing.assert_allclose(pool(torch.tensor(items)), expected, atol=1e-4)


def test_the_edge_posterior_is_bayes_rule():
    state, time = noise(molecules().space, 1, 5).edges, 0.6
    likelihood = stats.norm.pdf(state[0, 0, 1].numpy(), time * np.eye(4), 0.5 * (1 - time)).prod(1)
    joint = likelihood * [1, *[2 / 5 / 3] * 3]
    posterior = structure.edge_posterior(state, torch.tensor([time]))
    np.testing.assert_allclose(posterior[0, 0, 1], joint[1:] / joint.sum(), rtol=1e-4)


def test_structure_of_a_finished_graph_matches_networkx():
    graph = nx.lollipop_graph(4, 2)
    graph.add_node(6)
    adjacency = nx.to_numpy_array(graph, dtype=np.float32)
    bonds = torch.tensor(adjacency).long()
    bonds[4, 5] = bonds[5, 4] = 3
    posterior = structure.edge_posterior(torch.eye(4)[bonds][None], torch.ones(1))
    nodes = 2 * structure.statistics(posterior)[0][0].numpy()
    np.testing.assert_allclose(nodes[:, 0], [degree for _, degree in graph.degree], atol=1e-5)
    np.testing.assert_allclose(nodes[:, 1], bonds.sum(1), atol=1e-5)
    np.testing.assert_allclose(np.expm1(nodes[:, 2]), [2 * k for k in nx.triangles(graph).values()], atol=1e-4)
    step = adjacency / adjacency.sum(1, keepdims=True).clip(1)
    expected = np.stack([np.linalg.matrix_power(step, k) for k in range(5)], axis=-1)
    np.testing.assert_allclose(structure.random_walks(posterior.sum(-1), 5)[0], expected, atol=1e-5)

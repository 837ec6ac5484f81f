"""The paper's aligners, `gw` and `flb`, and their values."""

import numpy as np
import ot
import pytest
from alignment.oracles import (
    brute_force,
    circulants,
    costs,
    frank_wolfe,
    is_permutation,
    one_hot_graphs,
    packed,
    random_pair,
    shuffled,
)
from scipy.optimize import linear_sum_assignment

import mongeflow as mf
from mongeflow.datasets import synthetic


@pytest.mark.parametrize(
    ("size", "channels", "features", "iterations"),
    [
        (2, 1, 1, 10),
        (5, 3, 0, 10),
        (9, 4, 7, 10),
        (10, 1, 1, 5),
        (16, 2, 2, 1),
        (17, 2, 2, 10),
        (33, 1, 0, 10),
    ],
)
def test_kernel_matches_plain_frank_wolfe(size, channels, features, iterations):
    source, target = random_pair(size, 6, size, channels, features)
    weights = mf.Weights(0.3, 1.7)
    found = mf.align(source, target, "gw", weights=weights, effort=iterations).permutation
    values = mf.gw_value(source, target, weights=weights, effort=iterations)
    for b in range(6):
        plan, value = frank_wolfe(packed(source, b, weights), packed(target, b, weights), iterations)
        assert values[b] == pytest.approx(value, rel=1e-4)
        best = plan[linear_sum_assignment(plan, maximize=True)].sum()
        assert plan[np.arange(size), found[b]].sum() == pytest.approx(best, rel=1e-3)


@pytest.mark.parametrize("size", [3, 16, 31, 64, 65, 200])
def test_linear_step_is_an_optimal_assignment(size):
    """With no edge term, the first vertex is the assignment of node features, and the step to it is full."""
    source, target = random_pair(size, 3, size, 1, 6)
    found = mf.align(source, target, "gw", weights=mf.Weights(0, 1), effort=1).permutation
    for b in range(3):
        gain = source.nodes[b] @ target.nodes[b].T
        best = gain[linear_sum_assignment(gain, maximize=True)].sum()
        assert gain[np.arange(size), found[b]].sum() == pytest.approx(best, rel=1e-6)


def test_value_matches_pot_on_one_channel():
    source, target = random_pair(0, 8, 12, 1, 0)
    values = mf.gw_value(source, target, weights=mf.Weights(1, 0))
    expected = [
        ot.gromov.gromov_wasserstein2(e[..., 0], f[..., 0], max_iter=10)
        for e, f in zip(source.edges, target.edges, strict=True)
    ]
    np.testing.assert_allclose(values, expected, rtol=1e-4)


def test_value_matches_pot_on_vector_edges():
    source, target = random_pair(1, 4, 7)
    first, second = (np.stack([packed(graphs, b) for b in range(4)]) for graphs in (source, target))
    plans = np.stack([frank_wolfe(e, f)[0] for e, f in zip(first, second, strict=True)])
    mass = np.full((4, 7), 1 / 7)
    expected = ot.batch.loss_quadratic_batch(mass, mass, first, second, plans)
    np.testing.assert_allclose(mf.gw_value(source, target), expected, rtol=1e-4)


@pytest.mark.parametrize("family", [synthetic.sbm, synthetic.rings])
def test_planted_permutations_are_recovered(family):
    rng = np.random.default_rng(0)
    data = family(20, rng)
    graphs = data.groups[0].features(data.space)
    copies = shuffled(graphs, rng)
    aligned = copies.relabel(mf.align(graphs, copies, "gw").permutation)
    np.testing.assert_array_equal(aligned.edges, graphs.edges)
    np.testing.assert_array_equal(aligned.nodes, graphs.nodes)


@pytest.mark.parametrize("offsets", [(1,), (1, 3), (1, 2, 3, 4, 5)])
def test_regular_graphs_get_a_permutation_and_a_falling_objective(offsets):
    rng, graphs = np.random.default_rng(0), circulants(20, 11, offsets)
    source, target = shuffled(graphs, rng), shuffled(graphs, rng)
    uniform = frank_wolfe(packed(source, 0), packed(target, 0), iterations=0)[1]
    values = [np.full(20, uniform), *(mf.gw_value(source, target, effort=steps) for steps in range(1, 11))]
    assert (np.diff(values, axis=0) <= 1e-7).all()
    assert values[-1].mean() < uniform
    assert is_permutation(mf.align(source, target, "gw").permutation)


def test_flb_pairs_nodes_by_eccentricity():
    source, target = random_pair(2, 5, 8)
    weights = mf.Weights(0.2, 3)
    found = mf.align(source, target, "flb", weights=weights).permutation
    values = mf.flb_value(source, target, weights=weights)
    for b in range(5):
        x, y = (np.sqrt(np.square(packed(g, b, weights)).sum(axis=2).mean(axis=1)) for g in (source, target))
        np.testing.assert_array_equal(found[b][np.argsort(x)], np.argsort(y))
        assert values[b] == pytest.approx(np.mean(np.square(np.sort(x) - np.sort(y))))


@pytest.mark.parametrize("seed", range(5))
def test_flb_is_a_lower_bound(seed):
    source, target = random_pair(seed, 10, 2 + seed, 1 + seed % 3, seed % 2)
    bound = mf.flb_value(source, target)
    assert (bound <= mf.gw_value(source, target) + 1e-6).all()
    assert all(bound[b] <= brute_force(source, b, target, b) / source.size**2 + 1e-12 for b in range(10))


def test_flb_is_blind_on_one_hot_edges_unless_the_no_edge_channel_is_left_out():
    rng = np.random.default_rng(0)
    source, target = one_hot_graphs(rng, 10, 9), one_hot_graphs(rng, 10, 9)
    np.testing.assert_allclose(mf.flb_value(source, target), 0, atol=1e-20)
    bonds = (mf.Graphs(graphs.edges[..., 1:], graphs.nodes) for graphs in (source, target))
    values = mf.flb_value(source, target, no_edge_channel=0)
    np.testing.assert_allclose(values, mf.flb_value(*bonds))
    assert (values > 0).all()
    found = mf.align(source, target, "flb", no_edge_channel=0)
    np.testing.assert_allclose(found.cost, costs(source, target, found.permutation))


def test_matrix_holds_the_value_of_every_pair():
    first, second = random_pair(3, 5, 6)
    second = second.take(slice(3))
    matrix, own = mf.gw_matrix(first, second), mf.gw_matrix(first)
    assert matrix.shape == (5, 3)
    for a in range(5):
        np.testing.assert_array_equal(matrix[a], mf.gw_value(first.take([a] * 3), second))
        np.testing.assert_array_equal(own[a, a + 1 :], mf.gw_value(first.take([a] * 5), first)[a + 1 :])
    np.testing.assert_array_equal(own, own.T)
    assert not own.diagonal().any()

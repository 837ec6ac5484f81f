"""Couplings: the outer assignment, pools and labels, and Theorem 3.1."""

import itertools
import tracemalloc

import numpy as np
import pytest
from alignment.oracles import brute_force, costs, is_permutation, pair_cost, random_pair, shuffled

import mongeflow as mf
from mongeflow.coupling import COUPLINGS

OUTER = [name for name, coupling in COUPLINGS.items() if coupling.outer]


def least_total(table):
    rows = range(len(table))
    return min(np.asarray(table)[rows, order].sum() for order in itertools.permutations(rows))


def value_table(value, source, target):
    return np.array([value(source.take([a] * len(target)), target) for a in range(len(source))])


@pytest.mark.parametrize("name", COUPLINGS)
@pytest.mark.parametrize(("count", "size"), [(19, 5), (1, 4), (3, 1), (0, 4)])
def test_pairing_is_consistent(name, count, size):
    source, target = random_pair(0, count, size)
    before = target.edges.copy()
    found = mf.couple(source, target, name, seed=0)
    assert is_permutation(found.index)
    assert is_permutation(found.permutation)
    assert name in OUTER or (found.index == np.arange(count)).all()
    for b, (index, order) in enumerate(zip(found.index, found.permutation, strict=True)):
        np.testing.assert_array_equal(found.target.nodes[b], target.nodes[index][order])
        np.testing.assert_array_equal(found.target.edges[b], target.edges[index][order][:, order])
    np.testing.assert_allclose(found.cost, costs(source, found.target))
    np.testing.assert_array_equal(target.edges, before)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("flb+out", mf.flb_value),
        ("gw+out", lambda *pair: mf.gw_value(*pair, effort=5)),
        ("gm+out", lambda *pair: mf.align(*pair).cost),
    ],
)
def test_outer_assignment_is_optimal_and_followed_by_the_inner_one(name, value):
    source, target = random_pair(1, 6, 14)
    found, table = mf.couple(source, target, name), value_table(value, source, target)
    assert table[range(6), found.index].sum() == pytest.approx(least_total(table))
    inner = mf.align(source, target.take(found.index), COUPLINGS[name].inner)
    np.testing.assert_array_equal(found.permutation, inner.permutation)


def test_minibatch_ot_is_optimal_for_its_random_labels():
    source, target = random_pair(2, 6, 5)
    weights = mf.Weights(0.1, 4)
    found = mf.couple(source, target, "minibatch_ot", weights=weights, seed=0)
    table = [[pair_cost(source, a, found.target, b, range(5), weights) for b in range(6)] for a in range(6)]
    assert found.cost.sum() == pytest.approx(least_total(table))
    assert (found.permutation != np.arange(5)).any()


@pytest.mark.parametrize("name", OUTER)
def test_targets_stay_in_their_pool_and_class(name):
    source, target = random_pair(3, 30, 5)
    places, labels = np.arange(30), np.random.default_rng(0).integers(3, size=30)
    index = mf.couple(source, target, name, seed=0, pool=4).index
    assert (index // 4 == places // 4).all()
    assert (index != places).any()
    by_default = mf.couple(source, target, name, seed=0).index
    assert (by_default // 8 == places // 8).all() == (name not in ("minibatch_ot", "dfs+out"))
    index = mf.couple(source, target, name, seed=0, labels=labels).index
    assert (labels[index] == labels).all()
    assert (index != places).any()


def test_a_whole_batch_pool_undoes_a_shuffle_of_graphs_and_nodes():
    rng, graphs = np.random.default_rng(0), random_pair(4, 40, 8)[0]
    found = mf.couple(graphs, shuffled(graphs.take(rng.permutation(40)), rng), pool=1000)
    np.testing.assert_array_equal(found.target.edges, graphs.edges)


def test_memory_does_not_grow_with_the_pool_squared_times_the_nodes_squared():
    pair = random_pair(5, 128, 32, 1, 0, dtype=np.float32)
    mf.couple(*pair, pool=2, effort=1)
    tracemalloc.start()
    mf.couple(*pair, pool=128, effort=1, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 128**2 * 32**2 * 4 / 8


def quotient_distance(first, second):
    """The Wasserstein distance between two batches of unlabelled graphs, by brute force."""
    graphs = range(len(first))
    table = [[brute_force(first, a, second, b) for b in graphs] for a in graphs]
    return np.sqrt(least_total(table) / len(first))


@pytest.mark.parametrize("seed", range(3))
def test_theorem_3_1_the_exact_lift_keeps_the_cost_and_is_a_geodesic(seed):
    source, target = random_pair(seed, 4, 5)
    whole, lift = quotient_distance(source, target), mf.couple(source, target, "exact+out").target
    assert np.sqrt(costs(source, lift).mean()) == pytest.approx(whole)

    def between(end, t):
        return mf.Graphs((1 - t) * source.edges + t * end.edges, (1 - t) * source.nodes + t * end.nodes)

    for s, t in itertools.combinations((0, 0.2, 0.5, 0.9, 1), 2):
        assert quotient_distance(between(lift, s), between(lift, t)) == pytest.approx((t - s) * whole)
    random = mf.couple(source, target, "random", seed=seed).target
    assert quotient_distance(source, between(random, 0.2)) > 1.05 * 0.2 * whole

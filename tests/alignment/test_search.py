"""`gm`, `exact` and the baselines."""

import numpy as np
import pytest
from alignment.oracles import (
    brute_force,
    circulants,
    costs,
    is_permutation,
    one_hot_graphs,
    pair_cost,
    random_graphs,
    random_pair,
    shuffled,
)
from scipy.stats import chisquare

import mongeflow as mf
from mongeflow.alignment import MAX_EXACT_SIZE, METHODS


@pytest.mark.parametrize("seed", range(40))
def test_every_method_returns_a_permutation_and_its_cost(seed):
    rng = np.random.default_rng(seed)
    size = [1, 2, 3, 7, 15, 16, 17, 32, 33, 50][seed % 10]
    if seed % 4 == 0:
        source, target = one_hot_graphs(rng, 3, size), one_hot_graphs(rng, 3, size)
    else:
        source, target = random_pair(seed, 3, size, rng.integers(1, 7), rng.integers(0, 4))
    weights = mf.Weights(*rng.random(2))
    for method in METHODS:
        if method != "exact" or size <= MAX_EXACT_SIZE:
            found = mf.align(source, target, method, weights=weights, seed=seed)
            assert is_permutation(found.permutation)
            np.testing.assert_allclose(found.cost, costs(source, target, found.permutation, weights), atol=1e-12)


@pytest.mark.parametrize("size", range(1, 8))
def test_exact_matches_brute_force(size):
    rng, weights = np.random.default_rng(size), mf.Weights(0.4, 2)
    for draw in (random_graphs, one_hot_graphs):
        source, target = draw(rng, 4, size), draw(rng, 4, size)
        expected = [brute_force(source, b, target, b, weights) for b in range(4)]
        np.testing.assert_allclose(mf.align(source, target, "exact", weights=weights).cost, expected, atol=1e-12)


@pytest.mark.parametrize("channels", [1, 2, 4])
def test_gm_finds_most_of_the_exact_saving_and_more_than_gw(channels):
    source, target = random_pair(0, 100, 9, channels)
    exact, gm, gw = (mf.align(source, target, method).cost for method in ("exact", "gm", "gw"))
    random = costs(source, target).mean()
    assert (gm >= exact - 1e-9).all()
    assert (random - gm.mean()) / (random - exact.mean()) > 0.96
    assert gm.mean() < gw.mean()
    assert np.isclose(mf.align(source, target, effort=2000).cost, exact).mean() > 0.95


@pytest.mark.parametrize(("size", "channels"), [(12, 1), (16, 4), (23, 4), (35, 3), (50, 1)])
def test_gm_ends_where_no_swap_helps(size, channels):
    """A record is followed by the best swap from it, so one more swap can only improve the very last step."""
    source, target = random_pair(size, 4, size, channels)
    found, longer = (mf.align(source, target, effort=effort) for effort in (300, 301))
    swaps = np.tile(np.arange(size), (size * (size - 1) // 2, 1))
    for row, u, v in zip(swaps, *np.triu_indices(size, 1), strict=True):
        row[u], row[v] = v, u
    for b in range(4):
        assert longer.cost[b] <= pair_cost(source, b, target, b, found.permutation[b][swaps]).min() * (1 + 1e-6)


def test_more_effort_never_costs_more():
    source, target = random_pair(0, 20, 20)
    found = np.array([mf.align(source, target, effort=effort).cost for effort in (1, 5, 30, 200, 2000)])
    assert (np.diff(found, axis=0) <= 0).all()
    assert (np.diff(found.mean(axis=1)) < 0).all()


@pytest.mark.parametrize("size", [5, 12, 23, 40])
def test_gm_recovers_featureless_rings(size):
    rng, rings = np.random.default_rng(size), circulants(30, size)
    assert not mf.align(shuffled(rings, rng), shuffled(rings, rng)).cost.any()


def test_gm_recovers_one_hot_graphs():
    rng = np.random.default_rng(0)
    graphs = one_hot_graphs(rng, 200, 9)
    assert (mf.align(graphs, shuffled(graphs, rng)).cost == 0).mean() >= 0.95


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e7), (-3, -100)])
@pytest.mark.parametrize("shift_diagonal", [False, True])
def test_gm_is_unmoved_by_scale_and_shift(scale, shift, shift_diagonal):
    pair = random_pair(0, 50, 12)
    offset = shift * (1 if shift_diagonal else 1 - np.eye(12)[:, :, None])
    moved = (mf.Graphs(scale * graphs.edges + offset, scale * graphs.nodes + shift) for graphs in pair)
    assert mf.align(*moved).cost.mean() / scale**2 == pytest.approx(mf.align(*pair).cost.mean(), rel=2e-3)


def test_degree_pairs_nodes_by_weighted_degree():
    source, target = random_pair(0, 5, 9, 3)
    for left_out, kept in ((None, slice(None)), (0, slice(1, None))):
        found = mf.align(source, target, "degree", no_edge_channel=left_out).permutation
        here, there = (g.edges[..., kept].sum(axis=(2, 3)) for g in (source, target.relabel(found)))
        np.testing.assert_array_equal(here.argsort(), there.argsort())


def test_random_is_uniform_and_seeded():
    pair = random_pair(0, 6000, 4, 1, 0)
    first, again, other = (mf.align(*pair, "random", seed=seed).permutation for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()
    counts = np.unique(first, axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert chisquare(counts).pvalue > 1e-3
    rng = np.random.default_rng(0)
    assert (mf.align(*pair, "random", seed=rng).permutation != mf.align(*pair, "random", seed=rng).permutation).any()


def test_best_of_goes_from_random_to_exact():
    pair = random_pair(0, 30, 4)
    one, few, many = (mf.align(*pair, "best_of", seed=0, effort=draws).cost for draws in (1, 4, 500))
    np.testing.assert_array_equal(one, mf.align(*pair, "random", seed=0).cost)
    assert (few <= one).all()
    assert many.mean() < few.mean() < one.mean()
    np.testing.assert_allclose(many, [brute_force(pair[0], b, pair[1], b) for b in range(30)])

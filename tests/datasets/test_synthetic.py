import networkx as nx
import numpy as np
import pytest
from scipy import stats

from mongeflow.datasets.synthetic import RING_SCALE, rings, sbm

BLOCKS = {1: [10], 2: [5, 5], 3: [4, 3, 3], 4: [3, 3, 2, 2], 5: [2, 2, 2, 2, 2]}


@pytest.mark.parametrize("height", [0.0, 8.0])
def test_rings_are_regular_polygons_joined_along_their_sides(height):
    (group,) = rings(50, np.random.default_rng(0), height).groups
    for edges, positions in zip(group.edges[..., 0], group.nodes * RING_SCALE, strict=True):
        assert nx.is_isomorphic(nx.from_numpy_array(edges), nx.cycle_graph(12))
        assert positions[:, 1].mean() == pytest.approx(height, abs=1e-5)
        np.testing.assert_allclose(np.linalg.norm(positions - positions.mean(0), axis=1), 1, atol=1e-5)
        lengths = np.linalg.norm(positions[:, None] - positions, axis=-1)
        np.testing.assert_allclose(lengths[edges == 1], 2 * np.sin(np.pi / 12), atol=1e-5)


def test_rings_are_uniformly_placed_turned_and_shuffled():
    (group,) = rings(3000, np.random.default_rng(1)).groups
    positions = group.nodes * RING_SCALE
    centre = positions.mean(1)
    x, y = (positions[:, 0] - centre).T
    assert stats.kstest(centre[:, 0], stats.uniform(-6, 12).cdf).pvalue > 1e-3
    assert stats.kstest(np.arctan2(y, x) % (np.pi / 6), stats.uniform(0, np.pi / 6).cdf).pvalue > 1e-3
    np.testing.assert_allclose(group.edges.mean(0)[~np.eye(12, dtype=bool)], 2 / 11, atol=0.03)


@pytest.mark.parametrize("count", BLOCKS)
def test_sbm_entries_follow_their_beta_mixtures(count):
    group = sbm(4000, np.random.default_rng(2), labelled=True).groups[count - 1]
    sizes = np.array(BLOCKS[count])
    inside = (sizes * (sizes - 1)).sum() / 90
    means = (2 * np.arange(count) + 1) / (2 * count)

    def edge_cdf(x):
        return inside * stats.beta.cdf(x, 6, 2) + (1 - inside) * stats.beta.cdf(x, 2, 6)

    def node_cdf(x):
        return stats.beta.cdf(x[:, None], 8 * means, 8 * (1 - means)) @ sizes / 10

    # One fixed place in each graph is an independent draw, and has the mixture only if nodes are shuffled.
    assert stats.kstest(group.edges[:, 0, 1, 0], edge_cdf).pvalue > 1e-3
    assert stats.kstest(group.nodes[:, 0, 0], node_cdf).pvalue > 1e-3
    np.testing.assert_array_equal(group.edges, group.edges.swapaxes(1, 2))
    assert not np.diagonal(group.edges, axis1=1, axis2=2).any()


def test_sbm_edges_and_node_features_share_their_blocks():
    group = sbm(4000, np.random.default_rng(3), labelled=True).groups[1]
    product = (group.nodes[:, 0] - 0.5) * (group.nodes[:, 1] - 0.5) * (group.edges[:, 0, 1] - 0.5)
    # Each of the three factors has the mean +-1/4, and the signs multiply to +1 inside a block and across.
    assert product.mean() == pytest.approx(1 / 64, rel=0.1)


def test_labels_change_no_draw():
    plain, labelled = (sbm(4, np.random.default_rng(4), labelled=flag) for flag in (False, True))
    assert (plain.space.classes, labelled.space.classes) == (0, 5)
    assert [group.label for group in labelled.groups] == [0, 1, 2, 3, 4]
    (pooled,) = plain.groups
    np.testing.assert_array_equal(pooled.edges, np.concatenate([g.edges for g in labelled.groups]))
    np.testing.assert_array_equal(pooled.nodes, np.concatenate([g.nodes for g in labelled.groups]))


@pytest.mark.parametrize(("family", "name"), [(rings, "count"), (sbm, "per_class")])
def test_an_empty_set_is_refused(family, name):
    with pytest.raises(ValueError, match=name):
        family(0, np.random.default_rng(0))

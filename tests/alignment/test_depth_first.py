import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import mongeflow as mf


def one_hot(*graphs):
    adjacency = np.stack([nx.to_numpy_array(graph, weight=None) for graph in graphs])
    return mf.Graphs(np.stack([1 - np.eye(adjacency.shape[1]) - adjacency, adjacency], axis=-1))


def order_of(graph, seed):
    """The graph's nodes in the order of "dfs", starting from shuffled labels."""
    shuffle = np.random.default_rng(seed).permutation(len(graph))
    target = one_hot(graph).relabel(shuffle[None])
    found = mf.align(target, target, "dfs", seed=seed, no_edge_channel=0)
    return [list(graph)[node] for node in shuffle[found.permutation[0]]]


@pytest.mark.parametrize("seed", range(30))
def test_the_order_is_one_that_networkx_walks_depth_first(seed):
    graph = nx.gnp_random_graph(1 + seed, [0.05, 0.15, 0.6][seed % 3], seed)
    order = order_of(graph, seed)
    renamed = nx.Graph()
    renamed.add_nodes_from(range(len(graph)))
    renamed.add_edges_from(sorted(sorted(map(order.index, edge)) for edge in graph.edges))
    assert list(nx.dfs_preorder_nodes(renamed)) == list(range(len(graph)))


@pytest.mark.parametrize("seed", range(10))
def test_a_tree_is_walked_from_one_end_of_a_diameter_to_the_other(seed):
    tree = nx.random_labeled_tree(20, seed=seed)
    order = order_of(tree, seed)
    assert nx.shortest_path_length(tree, order[0], order[-1]) == nx.diameter(tree)


def test_the_outer_assignment_is_optimal_for_the_depth_first_labels():
    target = one_hot(*(nx.random_labeled_tree(9, seed=seed) for seed in range(40)))
    noise = np.random.default_rng(0).normal(size=target.edges.shape) * (1 - np.eye(9))[..., None]
    source = mf.Graphs(noise + noise.swapaxes(1, 2))
    inner, both = (mf.couple(source, target, name, seed=0, no_edge_channel=0) for name in ("dfs", "dfs+out"))
    table = np.square(source.edges[:, None] - inner.target.edges).sum((2, 3, 4)) / 2
    assert both.cost.sum() == pytest.approx(table[linear_sum_assignment(table)].sum())
    assert both.cost.sum() < inner.cost.sum()

import networkx as nx
import numpy as np
import pytest

from mongeflow.formats import read
from mongeflow.metrics.isomorphism import diversity


def scores(generated, known):
    for graph in known:
        graph.graph["split"] = "train"
    for graph in generated:
        graph.graph["split"] = "test"
    graphs = read(generated + known).graphs
    return diversity(graphs["test"], graphs["train"])


def test_random_coloured_graphs_are_counted_as_networkx_counts_them():
    rng = np.random.default_rng(0)
    graphs = [nx.gnp_random_graph(4, 0.4, seed=seed) for seed in range(90)]
    for graph in graphs:
        nx.set_node_attributes(graph, {node: "ab"[int(rng.random() < 0.15)] for node in graph}, "kind")
        nx.set_edge_attributes(graph, {edge: "xy"[int(rng.random() < 0.15)] for edge in graph.edges}, "kind")

    def among(graph, others):
        return any(nx.is_isomorphic(graph, other, dict.__eq__, dict.__eq__) for other in others)

    generated, known = graphs[:60], graphs[60:]
    distinct = [graph for row, graph in enumerate(generated) if not among(graph, generated[:row])]
    expected = {"uniqueness": len(distinct) / 60, "novelty": np.mean([not among(g, known) for g in distinct])}
    assert all(0 < value < 1 for value in expected.values())
    assert scores(generated, known) == pytest.approx(expected)


def test_regular_graphs_that_colours_cannot_tell_apart():
    triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    shuffled = nx.empty_graph(6)
    nx.add_cycle(shuffled, [0, 3, 1, 5, 2, 4])
    assert scores([nx.cycle_graph(6), triangles], [shuffled]) == {"uniqueness": 1, "novelty": 0.5}

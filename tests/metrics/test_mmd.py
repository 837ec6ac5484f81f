from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy.stats import wasserstein_distance

from mongeflow.metrics import graph_mmd
from mongeflow.metrics.orbits import orbit_totals

# A connected graph on up to 4 nodes is known by its sorted degrees, and a node's orbit by its degree.
ORBITS = {
    (1, 1): {1: 0},
    (1, 1, 2): {1: 1, 2: 2},
    (2, 2, 2): {2: 3},
    (1, 1, 2, 2): {1: 4, 2: 5},
    (1, 1, 1, 3): {1: 6, 3: 7},
    (2, 2, 2, 2): {2: 8},
    (1, 2, 2, 3): {1: 9, 2: 10, 3: 11},
    (2, 2, 3, 3): {2: 12, 3: 13},
    (3, 3, 3, 3): {3: 14},
}


def enumerated_orbits(adjacency):
    totals = np.zeros(15)
    for size in (2, 3, 4):
        for nodes in combinations(range(len(adjacency)), size):
            degrees = tuple(sorted(adjacency[np.ix_(nodes, nodes)].sum(1)))
            for degree in degrees if degrees in ORBITS else ():
                totals[ORBITS[degrees][degree]] += 1
    return totals


def plain_mmd(first, second):
    def trimmed(graph):
        return graph.edge_subgraph(graph.edges) if graph.size() else nx.empty_graph(1)

    def degrees(graph):
        return [degree for _, degree in graph.degree]

    def clustering_bins(graph):
        return np.repeat(np.arange(100), np.histogram(list(nx.clustering(graph).values()), 100, (0, 1))[0])

    def orbits(graph):
        return enumerated_orbits(nx.to_numpy_array(graph)) / len(graph)

    def mmd(describe, distance, sigma):
        xs, ys = ([describe(trimmed(graph)) for graph in graphs] for graphs in (first, second))
        means = [
            np.mean([np.exp(-(distance(a, b) ** 2) / (2 * sigma**2)) for a in left for b in right])
            for left, right in [(xs, xs), (ys, ys), (xs, ys)]
        ]
        return means[0] + means[1] - 2 * means[2]

    return {
        "degree": mmd(degrees, wasserstein_distance, 1),
        "clustering": mmd(clustering_bins, wasserstein_distance, 10),
        "orbit": mmd(orbits, lambda a, b: np.linalg.norm(a - b), 30),
    }


@pytest.mark.parametrize("size", [1, 2, 3, 4, 6, 9])
def test_orbits_agree_with_enumeration(size):
    density = np.linspace(0, 1, 20)[:, None, None]
    upper = np.triu(np.random.default_rng(size).random((20, size, size)) < density, 1)
    batch = upper | upper.swapaxes(1, 2)
    np.testing.assert_array_equal(orbit_totals(batch), [enumerated_orbits(graph) for graph in batch])


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (nx.wheel_graph, lambda n: nx.lollipop_graph(4, n - 3), (0.704284871, 1.270410049, 0.129225958)),
        (nx.ladder_graph, nx.cycle_graph, (0.461904457, 0, 0.052118938)),
        (
            lambda n: nx.barbell_graph(4, n - 4),
            lambda n: nx.circulant_graph(n + 2, [1, 2]),
            (0.925454768, 1.314221294, 0.134230943),
        ),
    ],
)
def test_values_of_the_gdss_evaluation_code(first, second, expected):
    scores = graph_mmd([first(n) for n in range(4, 14)], [second(n) for n in range(4, 14)])
    assert (scores["degree"], scores["clustering"], scores["orbit"]) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_random_graphs_agree_with_the_definition(seed):
    rng = np.random.default_rng(seed)
    graphs = [nx.gnp_random_graph(int(rng.integers(1, 10)), rng.random(), seed=rng) for _ in range(15)]
    first, second = [*graphs[:6], nx.empty_graph(3)], [*graphs[6:], nx.Graph()]
    assert graph_mmd(first, second) == pytest.approx(plain_mmd(first, second), abs=1e-12)


def test_names_weights_loops_and_isolated_nodes_are_ignored():
    dressed = nx.relabel_nodes(nx.bull_graph(), dict(enumerate("edcba")))
    nx.set_edge_attributes(dressed, 0.1, "weight")
    dressed.add_edges_from([("a", "a"), ("z", "z")])
    other = [nx.cycle_graph(5)]
    assert graph_mmd(other, [dressed]) == graph_mmd(other, [nx.bull_graph()])


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="1 real and 0 generated"):
        graph_mmd([nx.path_graph(3)], [])
    with pytest.raises(TypeError, match="DiGraph"):
        graph_mmd([nx.path_graph(3)], [nx.DiGraph([(0, 1)])])

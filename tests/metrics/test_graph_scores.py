import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

from mongeflow.datasets.graphset import GraphSet, Group, Space
from mongeflow.datasets.synthetic import rings, sbm
from mongeflow.metrics import graph_mmd, graph_scores
from mongeflow.metrics.graphs import nearest_neighbour_accuracy


def draw(seed, per_class=8, labelled=False):
    return sbm(per_class, np.random.default_rng(seed), labelled=labelled)


def changed(graphs, edges=lambda e: e, nodes=lambda n: n):
    return GraphSet(graphs.space, tuple(Group(edges(g.edges), nodes(g.nodes)) for g in graphs.groups))


def as_networkx(graphs):
    return [nx.from_numpy_array(edges[..., 0] > 0.5) for group in graphs.groups for edges in group.edges]


def test_thresholded_scores_agree_with_networkx():
    real, generated = draw(0), changed(draw(1), edges=lambda e: np.round(e * 10) / 10)
    scores = graph_scores(real, generated)
    for name, value in graph_mmd(as_networkx(real), as_networkx(generated)).items():
        assert scores[f"{name}_mmd"] == pytest.approx(value)
    assert 0 < scores["connected"] < 1
    assert scores["connected"] == np.mean([nx.is_connected(graph) for graph in as_networkx(generated)])


def test_classes_are_pooled():
    assert graph_scores(draw(0, labelled=True), draw(1, labelled=True)) == graph_scores(draw(0), draw(1))


def test_nna_tells_real_from_distorted_and_copied():
    real, fresh = draw(0, 20), draw(1, 20)
    assert graph_scores(real, fresh)["fgw_nna"] == pytest.approx(0.5, abs=0.12)
    assert graph_scores(real, changed(fresh, edges=lambda e: 3 * e))["fgw_nna"] > 0.7
    assert graph_scores(real, changed(fresh, nodes=lambda n: n + 3))["fgw_nna"] == 1
    assert graph_scores(real, real)["fgw_nna"] < 0.05


def test_nna_on_a_line():
    points, labels = np.array([0.0, 1.0, 2.0, 2.5, 9.0]), np.array([0, 0, 1, 0, 0])
    # Right, half right (a tie), wrong, wrong, right.
    assert nearest_neighbour_accuracy(abs(points[:, None] - points), labels) == 2.5 / 5


def test_ties_do_not_make_a_collapsed_model_look_ideal():
    # The model repeats real point 0. Taking the first of the tied neighbours would call every copy real.
    points = np.array([0.0, *range(10, 19), *[0.0] * 10])
    labels = np.repeat([0, 1], 10)
    for order in (np.arange(20), np.random.default_rng(0).permutation(20)):
        distances = abs(points[order, None] - points[order])
        assert nearest_neighbour_accuracy(distances, labels[order]) == pytest.approx(0.9)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("part", ["edges", "nodes"])
def test_non_finite_samples_get_no_number(part, value):
    broken = draw(1)
    getattr(broken.groups[0], part)[3, 1, 0] = value
    assert np.isnan(list(graph_scores(draw(0), broken).values())).all()
    with pytest.raises(ValueError, match="reference graphs have non-finite"):
        graph_scores(broken, draw(0))


@pytest.mark.filterwarnings("ignore:overflow")
def test_huge_samples_are_not_flattered():
    score = graph_scores(draw(0), changed(draw(1), edges=lambda e: 1e30 * e))["fgw_nna"]
    assert np.isnan(score) or score > 0.9


def test_categorical_graphs_of_mixed_sizes_have_mmds_but_no_nna():
    def graph_set(*graphs):
        edges = [2 * nx.to_numpy_array(graph, dtype=np.uint8)[None] for graph in graphs]
        groups = (Group(e, np.zeros((*e.shape[:2], 1), np.uint8)) for e in edges)
        return GraphSet.merge(Space(3, (1,), categorical=True), groups)

    real, generated = (nx.path_graph(4), nx.empty_graph(1)), (nx.cycle_graph(5), nx.empty_graph(2))
    scores = graph_scores(graph_set(*real), graph_set(*generated))
    assert np.isnan(scores["fgw_nna"])
    assert scores["connected"] == 0.5
    assert scores["degree_mmd"] == pytest.approx(graph_mmd(real, generated)["degree"])


def test_unequal_counts_leave_the_ideal_nna_at_one_half(monkeypatch):
    real, generated = draw(0, 60), draw(1, 12)
    expected = graph_mmd(as_networkx(real), as_networkx(generated))
    monkeypatch.setattr("mongeflow.metrics.mmd.BLOCK", 1000)
    scores = graph_scores(real, generated)
    assert {name: scores[f"{name}_mmd"] for name in expected} == pytest.approx(expected)
    # Pooling all the graphs would give 0.72 by chance.
    accuracies = [graph_scores(draw(100 + seed, 60), draw(seed, 12))["fgw_nna"] for seed in range(8)]
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.1)


def test_sets_that_do_not_match_are_refused():
    with pytest.raises(ValueError, match="40 real and 0 generated"):
        graph_scores(draw(0), GraphSet(draw(0).space, ()))
    with pytest.raises(ValueError, match="the real graphs are in"):
        graph_scores(draw(0), rings(40, np.random.default_rng(0)))


def test_imports_stay_light_and_a_missing_extra_is_named():
    script = """
import sys
import mongeflow.datasets.public, mongeflow.datasets.synthetic, mongeflow.metrics
print(sorted({"rdkit", "torch"} & set(sys.modules)))
sys.modules["fcd_torch"] = None
mongeflow.metrics.fcd(["C", "N"], ["C", "O"])
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert result.stdout == "[]\n"
    assert "fcd_torch is not installed: run pip install 'mongeflow[chem]'" in result.stderr

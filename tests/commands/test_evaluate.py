import json
import math

import networkx as nx
import numpy as np
import pytest

import mongeflow as mf
from mongeflow.cli import main
from mongeflow.commands import evaluation
from mongeflow.commands.floors import Real, beside_floor
from mongeflow.metrics import fcd, graph_mmd

REAL = ["C" * size + end for size in range(1, 7) for end in ("O", "N", "Cl", "c1ccccc1")]


def random_graphs(count, density, seed, sizes=(6, 7, 8)):
    return [nx.gnp_random_graph(sizes[row % len(sizes)], density, seed=1000 * seed + row) for row in range(count)]


def test_failed_samples_count_and_salts_are_not_filtered(tmp_path, capsys):
    samples = ["OCC", "", "C1C", "CCCCF.[Na+]", "CCO", "c1ccccc1C", "C[CH2]", ""]
    (tmp_path / "s.csv").write_text("id,SMILES\n" + "".join(f"{row},{text}\n" for row, text in enumerate(samples)))
    splits = [f"{text},{'train' if row < 12 else 'test'}\n" for row, text in enumerate(REAL)]
    (tmp_path / "r.csv").write_text("smiles,split\n" + "".join(splits))
    assert main(["evaluate", str(tmp_path / "s.csv"), "--reference", str(tmp_path / "r.csv"), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    expected = {"count": 8, "reference_count": 12, "validity": 5 / 8, "uniqueness": 4 / 5, "novelty": 2 / 4}
    expected |= {"connected": 4 / 5, "fcd": fcd(REAL[12:], samples)}
    assert {name: result["samples"][name] for name in expected} == pytest.approx(expected, rel=1e-4)
    assert (result["floor"]["count"], result["floor"]["validity"], result["floor"]["novelty"]) == (8, 1, None)
    assert any("too few for a stable FCD" in note for note in result["notes"])


def test_a_public_name_means_its_test_validation_and_training_splits(monkeypatch):
    splits = {"train": ["[H]OCC", "C[C@H](N)O.O"], "validation": REAL[8:12], "test": REAL[12:]}
    monkeypatch.setitem(evaluation.PUBLIC, "qm9", lambda seed: dict(splits))
    result = mf.evaluate(["CCO", "COC", "CC(N)O", None], "qm9")
    assert result.samples["novelty"] == pytest.approx(1 / 3)
    assert result.floor["fcd"] == pytest.approx(fcd(REAL[12:], REAL[8:12]), rel=1e-4)
    assert result.matched is None


def test_too_few_molecules_say_why():
    result = mf.evaluate([None, "CC"], ["C", "N", "?"])
    assert math.isnan(result.samples["fcd"]) and result.floor is None
    for reason in ("FCD needs 2 distinct", "too few samples or real rows for a floor", "1 rows of the reference"):
        assert reason in str(result)


@pytest.mark.parametrize(("held_out", "train", "count"), [(0, 0, 10), (3, 0, 10), (12, 0, 12), (5, 40, 30)])
def test_the_floor_never_overlaps_its_reference(held_out, train, count):
    def overlap(items, reference):
        return {"overlap": len(set(items) & set(reference))}

    real = Real(list(range(20)), list(range(100, 100 + held_out)), list(range(200, 200 + train)))
    result = beside_floor(list(range(300, 330)), real, None, overlap, [])
    assert (result.floor["overlap"], result.floor["count"]) == (0, count)
    alike = result.matched or result.samples
    assert (alike["count"], alike["reference_count"]) == (count, result.floor["reference_count"])


def test_training_data_that_is_the_reference_gives_no_floor_of_zero():
    graphs = random_graphs(20, 0.5, 0)
    for data, name in ((graphs, "degree_mmd"), (REAL, "fcd")):
        result = mf.evaluate(data, data, train=data)
        assert result.samples["novelty"] == 0
        assert result.samples[name] < 1e-3 < result.floor[name]
        assert result.floor["count"] + result.floor["reference_count"] == len(data)


def test_graphs_of_mixed_sizes_and_unequal_counts():
    real, samples = random_graphs(40, 0.3, 0), random_graphs(25, 0.7, 1)
    result = mf.evaluate(samples, real, train=random_graphs(30, 0.3, 2))
    for name, value in graph_mmd(real, samples).items():
        assert result.samples[f"{name}_mmd"] == pytest.approx(value)
        assert result.floor[f"{name}_mmd"] < value
    assert result.samples["connected"] == pytest.approx(np.mean(list(map(nx.is_connected, samples))))
    assert "FGW-NNA needs one node count" in str(result)


def test_weights_count_for_nna_and_presence_for_mmd():
    def weighted(seed, low):
        graphs, rng = random_graphs(30, 0.8, seed, [6]), np.random.default_rng(seed)
        for graph in graphs:
            nx.set_edge_attributes(graph, {edge: low + rng.random() for edge in graph.edges}, "weight")
        return graphs

    real, samples = weighted(0, 1), weighted(1, 5)
    result = mf.evaluate(samples, real)
    assert result.samples["fgw_nna"] == 1 and result.floor["fgw_nna"] < 0.8
    assert result.samples["degree_mmd"] == pytest.approx(graph_mmd(real, samples)["degree"])
    for graph in real:
        nx.set_node_attributes(graph, "red", "colour")
    assert "only the structure is scored" in str(mf.evaluate(samples, real))


def test_molecules_are_not_scored_against_graphs():
    with pytest.raises(ValueError, match="samples are molecules, but the reference is graphs"):
        mf.evaluate(REAL, random_graphs(3, 0.5, 0))

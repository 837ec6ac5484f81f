import json

import networkx as nx
import numpy as np
import pytest

from mongeflow.datasets.graphset import GraphSet, Group
from mongeflow.datasets.molecules import molecule_space
from mongeflow.datasets.public import QM9_ELEMENTS, ZINC_ELEMENTS
from mongeflow.datasets.schema import Schema
from mongeflow.datasets.synthetic import sbm
from mongeflow.formats import ReadOptions, read, to_networkx
from mongeflow.formats.features import decode_entries
from mongeflow.formats.writers import write

FEATURES = {
    "plain": ({}, {}),
    "categories": (
        {"colour": lambda rng: str(rng.choice(["red", "blue"])), "rank": lambda rng: int(rng.integers(3))},
        {"bond": lambda rng: str(rng.choice(["a", "b", "c"])), "weight": lambda rng: int(rng.integers(3))},
    ),
    "weights": ({}, {"weight": lambda rng: rng.uniform(-50, 200)}),
    "mixed": (
        {"colour": lambda rng: str(rng.choice(["red", "blue"])), "pos": lambda rng: rng.normal(size=11).tolist()},
        {"bond": lambda rng: str(rng.choice(["a", "b"])), "count": lambda rng: int(rng.integers(1000))},
    ),
}


def family(kind):
    """Graphs in the order of their sizes, from one node and from no edge up."""
    rng = np.random.default_rng(0)
    graphs = [nx.empty_graph(1), nx.empty_graph(2), *(nx.gnp_random_graph(n, 0.6, seed=n) for n in range(5, 10))]
    for graph in graphs:
        for view, makers in zip((graph.nodes, graph.edges), FEATURES[kind], strict=True):
            for key in view:
                view[key].update({name: make(rng) for name, make in makers.items()})
        if kind != "plain":
            graph.graph["class"] = len(graph) % 2
    return graphs


def assert_same(data, graphs):
    for found, graph in zip(to_networkx(data.graphs["train"], data.schema), graphs, strict=True):
        assert found.graph.get("class") == graph.graph.get("class")
        for mine, theirs in ((found.nodes, graph.nodes), (found.edges, graph.edges)):
            assert len(mine) == len(theirs)
            for key in theirs:
                assert mine[key] == {name: pytest.approx(value, abs=1e-4) for name, value in theirs[key].items()}


@pytest.mark.parametrize("kind", FEATURES)
@pytest.mark.parametrize("name", ["a.npz", "a.graphml", "a.graphml.gz"])
def test_graphs_survive_encoding_and_every_file(tmp_path, kind, name):
    data = read(family(kind))
    assert data.schema.space.categorical == (kind in ("plain", "categories"))
    assert_same(data, family(kind))
    write(tmp_path / name, decode_entries(data.graphs["train"], data.schema), data.schema)
    assert_same(read(tmp_path / name), family(kind))
    data.schema.save(tmp_path)
    assert Schema.load(tmp_path, data.schema.space) == data.schema


def test_continuous_channels_are_scaled_and_samples_are_clipped():
    data = read([nx.Graph([(0, 1, {"weight": -2.5}), (1, 2, {"weight": 7.5})])])
    (group,) = data.graphs["train"].groups
    assert group.edges[0, [0, 1, 0], [1, 2, 2]].tolist() == [[1, 0], [1, 1], [0, 0]]
    noisy = GraphSet(data.schema.space, (Group(1.6 * group.edges - 0.3, group.nodes),))
    assert list(to_networkx(noisy, data.schema)[0].edges(data="weight")) == [(0, 1, -2.5), (1, 2, 7.5)]


def test_graph6_agrees_with_networkx_both_ways(tmp_path):
    lines = [nx.to_graph6_bytes(graph).strip() for graph in [*family("plain"), nx.path_graph(10)]]
    (tmp_path / "a.g6").write_bytes(b"\xef\xbb\xbfMy graphs\r\n" + b"\r\n".join(lines) + b"\r\nG?\r\n")
    data = read(tmp_path / "a.g6", ReadOptions(max_nodes=9))
    assert_same(data, family("plain"))
    assert data.report.summary() == [
        "2 skipped: not graph6 (lines 1, 10)",
        "1 skipped: more than 9 nodes (--max-nodes) (line 9)",
    ]
    write(tmp_path / "b.g6", decode_entries(data.graphs["train"], data.schema), data.schema)
    assert all(map(nx.utils.graphs_equal, nx.read_graph6(tmp_path / "b.g6"), family("plain")))


def test_a_folder_of_graphml_with_string_ids_names_and_self_loops(tmp_path):
    for size in (3, 4):
        graph = nx.relabel_nodes(nx.from_numpy_array(nx.to_numpy_array(nx.path_graph(size))), "node {}".format)
        nx.set_node_attributes(graph, {node: node.upper() for node in graph}, "name")
        graph.add_edge("node 0", "node 0")
        nx.write_graphml(graph, tmp_path / f"{size}.graphml")
    data = read(tmp_path)
    assert_same(data, [nx.path_graph(3), nx.path_graph(4)])
    assert data.report.summary() == [
        "2 changed: self-loops dropped (files 3.graphml, 4.graphml)",
        "the node attribute 'name' only names the nodes, and is not used",
    ]


def test_directed_graphs_and_multigraphs_are_refused_by_name(tmp_path):
    for graph, name in ((nx.DiGraph([(0, 1)]), "a directed graph"), (nx.MultiGraph([(0, 1)] * 2), "a multigraph")):
        nx.write_graphml(graph, tmp_path / "a.graphml")
        for source in ([nx.path_graph(2), graph], tmp_path / "a.graphml"):
            with pytest.raises(ValueError, match=name):
                read(source)
    (tmp_path / "a.g6").write_text("&DI?AO?\n")
    np.savez(tmp_path / "a.npz", edges=[[[0, 1], [0, 0]]])
    np.savez(tmp_path / "b.npz", edges=[[[0, 1.5], [2.5, 0]]])
    for name in ("a.g6", "a.npz", "b.npz"):
        with pytest.raises(ValueError, match="a directed graph"):
            read(tmp_path / name)


def test_padded_one_hot_arrays_are_categories(tmp_path):
    bonds = np.array([[[0, 2, 0], [2, 0, 0], [0, 0, 0]], [[0, 1, 0], [1, 0, 2], [0, 2, 0]]])
    mask = np.array([[1, 1, 0], [1, 1, 1]])
    nodes = np.eye(2)[[[0, 1, 0], [1, 1, 0]]] * mask[..., None]
    np.savez(tmp_path / "a.npz", E=np.eye(3)[bonds], X=nodes, node_mask=mask, split=["test", "train"])
    data = read(tmp_path / "a.npz")
    assert data.schema.space.categorical
    (test,), (train,) = data.graphs["test"].groups, data.graphs["train"].groups
    assert (test.edges.tolist(), train.edges.tolist()) == ([[[0, 2], [2, 0]]], [bonds[1].tolist()])
    assert train.nodes.ravel().tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"edges": np.array([np.eye(2), None], dtype=object)}, "never unpickled"),
        ({"other": np.eye(2)}, "needs an array `edges`"),
        ({"edges": np.eye(2)}, r"\(B,N,N\)"),
        ({"edges": np.ones((1, 2, 2)), "nodes": np.ones((1, 3))}, r"nodes must have shape \(1, 2\)"),
        ({"edges": np.ones((1, 2, 2)), "sizes": [3]}, "sizes must be"),
        ({"edges": np.ones((2, 2, 2)), "nodes": [[0, 1], [np.nan, 2]]}, "graph 2: the node attribute .* not finite"),
    ],
)
def test_bad_arrays_say_why(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ValueError, match=message):
        read(tmp_path / "a.npz")


def test_options_decide_how_an_attribute_is_read():
    graphs = family("categories")
    schema = read(graphs, ReadOptions(continuous=["rank"], ignore=["colour", "class"])).schema
    assert (list(map(str, schema.nodes)), schema.classes) == (["rank (a number from 0 to 2)"], ())
    with pytest.raises(ValueError, match="no attribute 'rnak'"):
        read(graphs, ReadOptions(continuous=["rnak"]))
    graphs[3].nodes[0]["mass"], graphs[3].nodes[1]["mass"] = 0.5, 1.5
    with pytest.raises(ValueError, match="item 1: the node attribute 'mass' is missing; --ignore mass"):
        read(graphs)


def test_graph6_refuses_to_lose_features(tmp_path):
    data = read(family("weights"))
    with pytest.raises(ValueError, match="graph6 has no place for weight"):
        write(tmp_path / "a.g6", decode_entries(data.graphs["train"], data.schema), data.schema)


def test_the_workflows_files_and_folders_need_no_schema(tmp_path):
    stored = sbm(2, np.random.default_rng(0), labelled=True)
    stored.save(tmp_path / "a.npz")
    data = read(tmp_path / "a.npz")
    assert data.schema.space == stored.space == Schema.load(tmp_path, stored.space).space
    weights = nx.to_numpy_array(to_networkx(data.graphs["train"], data.schema)[0])
    np.testing.assert_allclose(weights, stored.groups[0].edges[0, ..., 0], atol=1e-6)
    for elements in (QM9_ELEMENTS, ZINC_ELEMENTS):
        assert Schema.load(tmp_path, molecule_space(elements)).elements == elements
    (tmp_path / "schema.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(ValueError, match="format version 2"):
        Schema.load(tmp_path, stored.space)

"""networkx graphs, and the graph6 and GraphML files that networkx reads."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from networkx.readwrite.graphml import GraphMLReader

from mongeflow.datasets.schema import names
from mongeflow.formats.entries import Columns, EdgeList, Entry, tag_value, tags, vectors
from mongeflow.formats.options import ReadOptions
from mongeflow.formats.report import Place, Report
from mongeflow.formats.text import open_bytes, open_text

_GRAPH6 = re.compile(r"(>>graph6<<)?[?-~]+")
_RELATIVES = {
    "a directed graph in digraph6: only undirected graphs are modelled": re.compile(r"(>>digraph6<<)?&[?-~]+"),
    "sparse6: convert the file to graph6": re.compile(r"(>>sparse6<<)?:[?-~]+"),
}


def read_graph6(path: Path, options: ReadOptions, report: Report) -> Iterator[Entry]:
    """An entry for each line."""
    with open_text(path) as file:
        for line, text in enumerate(map(str.strip, file), 1):
            graph = None
            if _GRAPH6.fullmatch(text):
                with suppress(nx.NetworkXError, IndexError):
                    graph = nx.from_graph6_bytes(text.encode())
            if graph is not None:
                yield from_networkx(graph, line, options, report)
                continue
            for what, pattern in _RELATIVES.items():
                if pattern.fullmatch(text):
                    raise ValueError(f"{path}, line {line}, is {what}")
            report.skip("not graph6" if text else "empty", line, text)


def graphml_graphs(path: Path) -> list[nx.Graph]:
    """All the graphs of a GraphML file, where `nx.read_graphml` gives only the first."""
    with open_bytes(path) as file:
        content = file.read().lstrip()
    try:
        with warnings.catch_warnings(action="ignore"):
            root = f'<graphml xmlns="{GraphMLReader.NS_GRAPHML}">'.encode()
            return list(GraphMLReader()(string=content.replace(b"<graphml>", root, 1)))
    except (SyntaxError, nx.NetworkXError, LookupError, ValueError) as error:
        raise ValueError(f"{path} is not readable GraphML: {error}") from error


def from_networkx(graph: nx.Graph, place: Place, options: ReadOptions, report: Report) -> Entry:
    """The entry of a graph with any node ids. Directed graphs and multigraphs are refused."""
    where = f"{report.source}, {report.unit} {place},"
    if graph.is_directed():
        raise ValueError(f"{where} is a directed graph: only undirected graphs are modelled, so convert it first")
    if graph.is_multigraph():
        raise ValueError(f"{where} is a multigraph: only simple graphs are modelled, so merge its parallel edges")
    number = {node: position for position, node in enumerate(graph)}
    edges = [edge for edge in graph.edges(data=True) if edge[0] != edge[1]]
    if nx.number_of_selfloops(graph):
        report.add("changed", "self-loops dropped", place)
    pairs = np.array([(number[u], number[v]) for u, v, _ in edges], np.int32).reshape(-1, 2)
    node_columns = _columns([data for _, data in graph.nodes(data=True)], graph.graph.get("node_default", {}))
    edge_columns = _columns([data for _, _, data in edges], graph.graph.get("edge_default", {}))
    return Entry(place, EdgeList(len(graph), pairs, node_columns, edge_columns), *tags(graph.graph, options))


def _columns(rows: Sequence[Mapping[Any, Any]], defaults: Mapping[Any, Any]) -> Columns:
    """A column of Python values for each attribute, with None where it is missing."""
    columns: Columns = {}
    for row, attributes in enumerate(rows if defaults or any(rows) else ()):
        for key, value in {**defaults, **attributes}.items():
            value = value.tolist() if hasattr(value, "tolist") else value
            entries = value if isinstance(value, list | tuple) else [value]
            for name, entry in zip(names(str(key), len(entries)), entries, strict=True):
                if name not in columns:
                    columns[name] = np.full(len(rows), None)
                columns[name][row] = entry.item() if isinstance(entry, np.generic) else entry
    return columns


def as_networkx(entry: Entry, *, whole_vectors: bool = True) -> nx.Graph:
    """The graph of an entry, on the nodes 0 to N - 1. GraphML has no vectors, so they can stay in entries."""
    item, graph = entry.item, nx.Graph()
    graph.add_nodes_from(range(item.size))
    graph.add_edges_from(pairs := item.pairs.tolist())
    for columns, view, keys in ((item.nodes, graph.nodes, range(item.size)), (item.edges, graph.edges, pairs)):
        for name, column in (vectors(columns) if whole_vectors else columns).items():
            for key, value in zip(keys, column.tolist(), strict=True):
                if value is not None:
                    view[key][name] = value
    if entry.label is not None:
        graph.graph["class"] = tag_value(entry.label)
    return graph

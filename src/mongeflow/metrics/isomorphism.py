"""Uniqueness and novelty of graphs with categorical features, up to isomorphism."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import numpy as np

from mongeflow.datasets.graphset import GraphSet

ROUNDS = 4


@dataclass
class _Coloured:
    """A graph's edge categories (N,N), its nodes' categories (N,blocks), and their refined colours (N,)."""

    edges: np.ndarray
    nodes: np.ndarray
    colours: np.ndarray

    @cached_property
    def graph(self) -> nx.Graph:
        graph = nx.from_numpy_array(self.edges)
        for node, (colour, kind) in enumerate(zip(self.colours.tolist(), self.nodes.tolist(), strict=True)):
            graph.nodes[node].update(colour=colour, kind=kind)
        return graph

    def is_like(self, other: "_Coloured") -> bool:
        mine, theirs = np.argsort(self.colours), np.argsort(other.colours)
        if np.array_equal(self.nodes[mine], other.nodes[theirs]) and np.array_equal(
            self.edges[mine][:, mine], other.edges[theirs][:, theirs]
        ):
            return True
        return nx.is_isomorphic(self.graph, other.graph, node_match=operator.eq, edge_match=operator.eq)


def diversity(generated: GraphSet, known: GraphSet) -> dict[str, float]:
    """`uniqueness`, the distinct over all graphs, and `novelty`, the share of the distinct that are not `known`."""
    distinct: dict[bytes, list[_Coloured]] = {}
    for key, graph in _coloured(generated):
        alike = distinct.setdefault(key, [])
        if not any(map(graph.is_like, alike)):
            alike.append(graph)
    count = sum(map(len, distinct.values()))
    for key, graph in _coloured(known):
        if key in distinct:
            distinct[key] = [other for other in distinct[key] if not graph.is_like(other)]
    return {"uniqueness": count / len(generated), "novelty": sum(map(len, distinct.values())) / count}


def _coloured(graphs: GraphSet) -> Iterator[tuple[bytes, _Coloured]]:
    """Each graph, after a key that isomorphic graphs share: its sorted Weisfeiler-Lehman colours."""
    for group in graphs.groups:
        for matrix, nodes in zip(group.edges, group.nodes, strict=True):
            edges = np.triu(matrix, 1) + np.triu(matrix, 1).T
            weights = _scramble(edges.astype(np.uint64))
            colours = np.ones(group.size, np.uint64)
            for block in nodes.T:
                colours = _scramble(colours + block)
            for _ in range(ROUNDS):
                colours = _scramble(colours + weights @ colours)
            yield np.sort(colours).tobytes(), _Coloured(edges, nodes, colours)


def _scramble(numbers: np.ndarray) -> np.ndarray:
    """A hash of unsigned 64-bit numbers, in which 0 stays 0."""
    numbers = numbers * np.uint64(0x9E3779B97F4A7C15)
    return numbers ^ (numbers >> np.uint64(29))

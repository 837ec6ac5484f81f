"""Graphs with named attributes as the channels of a schema, and back."""

from collections.abc import Iterator, Sequence

import numpy as np

from mongeflow.datasets.graphset import GraphSet, Group
from mongeflow.datasets.schema import EDGE_VALUES, Feature, Schema
from mongeflow.formats.entries import Columns, EdgeList, Entry


class Mismatch(ValueError):
    """Graphs have values that a schema has no place for."""


def counts_of(entries: Sequence[Entry], part: str) -> np.ndarray:
    """How many "nodes" or "edges" each graph has."""
    return np.array([entry.item.size if part == "nodes" else len(entry.item.pairs) for entry in entries])


def column_of(entries: Sequence[Entry], part: str, name: str) -> np.ndarray:
    """An attribute over the "nodes" or "edges" of all graphs: None where missing, but a missing weight is 1."""
    parts = zip(entries, counts_of(entries, part).tolist(), strict=True)
    found = [(getattr(entry.item, part).get(name), count) for entry, count in parts]
    column = np.concatenate([np.full(count, None) if values is None else values for values, count in found])
    if column.dtype.kind in "biuf":
        return column
    missing = 1 if (part, name) == ("edges", EDGE_VALUES) else None
    values = (value.decode() if isinstance(value, bytes) else value for value in column.tolist())
    stripped = (value.strip() or None if isinstance(value, str) else value for value in values)
    return np.fromiter((missing if value is None else value for value in stripped), object, len(column))


def encode_graphs(entries: Sequence[Entry], schema: Schema) -> GraphSet:
    """The graphs in the schema's space. Their classes are pooled if it has none."""
    alike: dict[tuple[int, int], list[Entry]] = {}
    for entry in entries:
        label = schema.classes.index(entry.label or "") if schema.classes else 0
        alike.setdefault((entry.item.size, label), []).append(entry)
    return GraphSet(schema.space, tuple(_group(alike[key], schema, *key) for key in sorted(alike)))


def _group(entries: Sequence[Entry], schema: Schema, size: int, label: int) -> Group:
    space, count = schema.space, len(entries)
    first, second = np.concatenate([entry.item.pairs for entry in entries]).T
    owner = np.repeat(np.arange(count), counts_of(entries, "edges"))
    at_nodes = [_numbers(column_of(entries, "nodes", feature.name), feature) for feature in schema.nodes]
    at_edges = [_numbers(column_of(entries, "edges", feature.name), feature) for feature in schema.edges]
    if space.categorical:
        edges = np.zeros((count, size, size), np.uint8)
        values = 1 + (np.ravel_multi_index(at_edges, [f.width for f in schema.edges]) if at_edges else np.array(0))
    else:
        edges = np.zeros((count, size, size, space.edge_channels), np.float32)
        presence = [] if schema.complete else [np.ones(len(owner))]
        values = np.column_stack([*presence, *map(_channels, at_edges, schema.edges)])
        at_nodes = list(map(_channels, at_nodes, schema.nodes))
    edges[owner, first, second] = edges[owner, second, first] = values
    nodes = np.column_stack(at_nodes or [np.zeros(count * size)]).astype(edges.dtype)
    return Group(edges, nodes.reshape(count, size, -1), label)


def _numbers(column: np.ndarray, feature: Feature) -> np.ndarray:
    """Category numbers, or the values scaled so that the feature's range is [0,1]."""
    if feature.categories:
        places = {category: place for place, category in enumerate(feature.categories)}
        try:
            return np.fromiter(map(places.__getitem__, column.tolist()), np.intp, len(column))
        except KeyError as error:
            (value,) = error.args
            problem = "is missing" if value is None else f"has the unknown value {value!r}"
            raise Mismatch(f"the attribute {feature.name!r} {problem}") from error
    if column.dtype == object and not all(isinstance(value, int | float) for value in column.tolist()):
        raise Mismatch(f"the attribute {feature.name!r} is missing or is not a number")
    return (column.astype(np.float64) - feature.low) / (feature.high - feature.low or 1)


def _channels(numbers: np.ndarray, feature: Feature) -> np.ndarray:
    return np.eye(feature.width)[numbers] if feature.categories else numbers


def decode_graphs(graphs: GraphSet, schema: Schema) -> Iterator[Entry]:
    """The graphs in group order, in the units and the categories of the data."""
    place = 0
    for group in graphs.groups:
        nodes = group.nodes.reshape(len(group) * group.size, -1)
        if graphs.space.categorical:
            where = np.nonzero(np.triu(group.edges, 1))
            widths = [feature.width for feature in schema.edges]
            at_edges = list(np.unravel_index(group.edges[where] - 1, widths)) if widths else []
            at_nodes = list(nodes.T)
        else:
            where = np.nonzero(np.triu((group.edges[..., 0] > 0.5) | schema.complete, 1))
            at_edges = _from_channels(group.edges[where][:, int(not schema.complete) :], schema.edges)
            at_nodes = _from_channels(nodes, schema.nodes)
        node_columns, edge_columns = _columns(at_nodes, schema.nodes), _columns(at_edges, schema.edges)
        pairs, bounds = np.column_stack(where[1:]), np.searchsorted(where[0], np.arange(len(group) + 1))
        for row in range(len(group)):
            own_nodes, own_edges = slice(row * group.size, (row + 1) * group.size), slice(*bounds[row : row + 2])
            item = EdgeList(group.size, pairs[own_edges], _cut(node_columns, own_nodes), _cut(edge_columns, own_edges))
            place += 1
            yield Entry(place, item, schema.classes[group.label] if schema.classes else None)


def _cut(columns: Columns, rows: slice) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def _from_channels(channels: np.ndarray, features: Sequence[Feature]) -> list[np.ndarray]:
    blocks = np.split(channels, np.cumsum([feature.width for feature in features], dtype=int), axis=1)
    return [block.argmax(1) if f.categories else block[:, 0] for f, block in zip(features, blocks, strict=False)]


def _columns(numbers: Sequence[np.ndarray], features: Sequence[Feature]) -> Columns:
    columns = {}
    for feature, values in zip(features, numbers, strict=False):
        if feature.categories:
            column = np.array(feature.categories, dtype=object)[values]
        else:
            column = feature.low + values.astype(np.float64) * (feature.high - feature.low)
            column = column.clip(feature.low, feature.high) if feature.bounded else column
        columns[feature.name] = column.round().astype(np.int64) if feature.whole else column
    return columns


def decode_entries(graphs: GraphSet, schema: Schema) -> list[Entry]:
    """An entry for each molecule or graph, in group order. An invalid molecule's item is empty."""
    if graphs.space != schema.space:
        raise ValueError(f"the graphs are in {graphs.space}, but the schema describes {schema.space}")
    if not schema.elements:
        return list(decode_graphs(graphs, schema))
    from mongeflow.datasets.molecules import decode_groups

    smiles = decode_groups(graphs.groups, schema.elements, schema.charges)
    labels = (schema.classes[g.label] if schema.classes else None for g in graphs.groups for _ in range(len(g)))
    return [Entry(row, text or "", label) for row, (text, label) in enumerate(zip(smiles, labels, strict=True), 1)]

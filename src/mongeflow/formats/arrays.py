"""Graphs as padded arrays in a `.npz` file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mongeflow.datasets.schema import EDGE_VALUES, NODE_VALUES, names
from mongeflow.formats.entries import Columns, EdgeList, Entry, find, tag_names, tag_text, tag_value, vectors
from mongeflow.formats.options import ReadOptions
from mongeflow.formats.report import Report

# Each array's names, in any letter case. `arr_0` is what `np.savez` calls an array without one.
ALIASES = {
    "adjacency": ("adjacency", "adj", "adjs", "A", "arr_0"),
    "edges": ("edges", "E"),
    "nodes": ("nodes", "X"),
    "mask": ("mask", "node_mask"),
    "sizes": ("sizes",),
}


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    """Every array of the file. Pickled objects are refused, because loading them could run code."""
    with path.open("rb") as handle, np.lib.npyio.NpzFile(handle, allow_pickle=False) as file:
        try:
            return {name: np.asarray(file[name]) for name in file.files}
        except ValueError as error:
            raise ValueError(
                f"{path} has a damaged array, or one of Python objects, which is never unpickled: "
                "pad the graphs to one size and add `sizes`"
            ) from error


def read_arrays(arrays: dict[str, np.ndarray], options: ReadOptions, report: Report) -> Iterator[Entry]:
    """An entry for each graph along the first axis."""
    source, rest = report.source, dict(arrays)

    def take(*aliases: str | None) -> Any:
        keys = [key for alias in aliases if alias and (key := find(rest, alias))]
        return rest.pop(keys[0]) if keys else None

    adjacency, edges, nodes, mask, sizes = (take(*aliases) for aliases in ALIASES.values())
    label_name, split_name = tag_names(options)
    tags = [take(label_name, *["labels"] * (label_name == "class")), take(split_name)]
    if edges is None:
        adjacency, edges = None, adjacency
    if edges is None:
        raise ValueError(f"{source} needs an array `edges` or `adjacency`, but has {', '.join(arrays) or 'none'}")
    if edges.ndim not in (3, 4) or edges.shape[1] != edges.shape[2] or (adjacency is None and _is_text(edges)):
        raise ValueError(f"{source}: the edges must be numbers (B,N,N) or (B,N,N,C), not {edges.dtype} {edges.shape}")
    shape = edges.shape[:3]
    for name, array, axes in (("adjacency", adjacency, 3), ("mask", mask, 2), ("sizes", sizes, 1)):
        _require_shape(source, name, array, shape[:axes], vector=False)
    for name, array in zip(("the classes", "the splits"), tags, strict=True):
        _require_shape(source, name, array, shape[:1], vector=False)
    real = _real_nodes(source, mask, sizes, shape[:2])
    if adjacency is not None and not np.isin(adjacency, (0, 1)).all():
        raise ValueError(f"{source}: beside `edges`, `adjacency` must hold only 0 and 1")
    if adjacency is None:
        pairs = real[:, :, None] & real[:, None, :] & ~np.eye(shape[1], dtype=bool)
        edges = _without_one_hot(edges, pairs, "edges", report)
        adjacency = edges != 0 if edges.ndim == 3 else (edges != 0).any(3)
    _require_shape(source, "nodes", nodes, shape[:2], vector=True)
    node_arrays = {} if nodes is None else {NODE_VALUES: _without_one_hot(nodes, real, "nodes", report)}
    edge_arrays = {EDGE_VALUES: edges}
    for prefix, found, axes in (("node_", node_arrays, 2), ("edge_", edge_arrays, 3)):
        for name in [name for name in rest if name.startswith(prefix)]:
            _require_shape(source, name, rest[name], shape[:axes], vector=True)
            found[name.removeprefix(prefix)] = rest.pop(name)
    if rest:
        report.remarks.append(f"arrays not used: {', '.join(rest)}")
    if mask is None and sizes is None and adjacency.size and not adjacency[:, -1].any(1).all():
        report.remarks.append("nodes without edges count as nodes: if they are padding, add `sizes` or `mask`")

    for row, kept in enumerate(map(np.flatnonzero, real)):
        linked = adjacency[row][np.ix_(kept, kept)] != 0
        if linked.diagonal().any():
            report.add("changed", "self-loops dropped", row + 1)
        pairs = np.argwhere(np.triu(linked, 1)).astype(np.int32)
        first, second = kept[pairs.T]
        forth, back = (_columns(edge_arrays, (row, *ends)) for ends in ((first, second), (second, first)))
        if (linked != linked.T).any() or not all(_same(forth[name], back[name]) for name in forth):
            raise ValueError(
                f"{source}, graph {row + 1}, is a directed graph (its matrix is not symmetric): "
                "only undirected graphs are modelled, so convert it first"
            )
        graph = EdgeList(len(kept), pairs, _columns(node_arrays, (row, kept)), forth)
        yield Entry(row + 1, graph, *(None if tag is None else tag_text(tag[row]) for tag in tags))


def _is_text(array: np.ndarray) -> bool:
    return array.dtype.kind not in "biuf"


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    """Equal, up to the rounding of a symmetric computation."""
    if np.array_equal(first, second):
        return True
    return first.dtype.kind == "f" and np.allclose(first, second, rtol=1e-5, atol=0, equal_nan=True)


def _require_shape(source: str, name: str, array: np.ndarray | None, shape: tuple[int, ...], vector: bool) -> None:
    if array is not None and (array.shape[: len(shape)] != shape or array.ndim > len(shape) + vector):
        raise ValueError(f"{source}: {name} must have shape {shape} to match the edges, not {array.shape}")


def _real_nodes(source: str, mask: np.ndarray | None, sizes: np.ndarray | None, shape: tuple[int, ...]) -> np.ndarray:
    """(B,N): which nodes are not padding."""
    real = np.ones(shape, dtype=bool)
    if sizes is not None:
        if not np.isin(sizes, np.arange(shape[1] + 1)).all():
            raise ValueError(f"{source}: sizes must be whole numbers from 0 to {shape[1]}")
        real = np.arange(shape[1]) < sizes[:, None]
    if mask is not None:
        if not np.isin(mask, (0, 1)).all() or (sizes is not None and (mask.sum(1) != sizes).any()):
            raise ValueError(f"{source}: mask must hold only 0 and 1, and agree with any sizes")
        real = mask != 0
    return real


def _without_one_hot(array: np.ndarray, real: np.ndarray, name: str, report: Report) -> np.ndarray:
    """The category numbers if the `real` entries are one-hot, and else the array."""
    if array.ndim == real.ndim or array.shape[-1] < 2 or _is_text(array):
        return array
    values = array[real]
    if not (((values == 0) | (values == 1)).all() and (values.sum(1) == 1).all()):
        return array
    report.remarks.append(f"the {name} are one-hot, and are read as categories" + ": 0 is no edge" * (name == "edges"))
    return array.argmax(-1)


def _columns(arrays: Columns, index: tuple[Any, ...]) -> Columns:
    columns: Columns = {}
    for name, array in arrays.items():
        values = array[index]
        values = values[:, None] if values.ndim == 1 else values
        columns.update(zip(names(name, values.shape[1]), values.T, strict=True))
    return columns


def as_arrays(entries: Sequence[Entry]) -> dict[str, Any]:
    """The arrays that `read_arrays` reads back. Every graph has the same attributes."""
    sizes = np.array([entry.item.size for entry in entries])
    shape = (len(entries), int(sizes.max()), int(sizes.max()))
    first, second = np.concatenate([entry.item.pairs for entry in entries]).T
    owner = np.repeat(np.arange(len(entries)), [len(entry.item.pairs) for entry in entries])
    adjacency = np.zeros(shape, np.uint8)
    adjacency[owner, first, second] = adjacency[owner, second, first] = 1
    arrays = {"adjacency": adjacency, "sizes": sizes}
    for name, values in _joined([entry.item.nodes for entry in entries]).items():
        array = arrays["nodes" if name == NODE_VALUES else f"node_{name}"] = _padding(shape[:2], values)
        array[np.arange(shape[1]) < sizes[:, None]] = values
    for name, values in _joined([entry.item.edges for entry in entries]).items():
        array = arrays["edges" if name == EDGE_VALUES else f"edge_{name}"] = _padding(shape, values)
        array[owner, first, second] = array[owner, second, first] = values
    if entries[0].label is not None:
        arrays["labels"] = np.array([tag_value(entry.label or "") for entry in entries])
    return arrays


def _padding(shape: tuple[int, ...], values: np.ndarray) -> np.ndarray:
    return np.zeros(shape + values.shape[1:], values.dtype)


def _joined(graphs: Sequence[Columns]) -> Columns:
    """Each attribute over all graphs, as numbers or as text. A missing category is empty text."""
    joined = {name: np.concatenate([columns[name] for columns in graphs]) for name in graphs[0]}
    for name, column in joined.items():
        if column.dtype == object:
            joined[name] = np.array(["" if value is None else value for value in column.tolist()])
    return vectors(joined)

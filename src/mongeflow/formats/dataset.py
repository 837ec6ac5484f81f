"""A user's data as graphs to train on, and graphs in the user's terms again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from mongeflow.datasets.graphset import GraphSet, Group
from mongeflow.datasets.schema import Schema
from mongeflow.formats.entries import Entry
from mongeflow.formats.features import decode_entries, encode_graphs
from mongeflow.formats.inference import infer_schema
from mongeflow.formats.networks import as_networkx
from mongeflow.formats.options import ReadOptions
from mongeflow.formats.parallel import in_chunks
from mongeflow.formats.report import Report
from mongeflow.formats.sources import SPLITS, Source, load

MAX_CLASSES = 100


@dataclass(frozen=True)
class Dataset:
    """`graphs` has the splits "train", "validation" and "test", of which some may be empty.

    For molecules, `smiles` has the same splits as canonical SMILES in input order. For other graphs it is empty.
    """

    schema: Schema
    graphs: dict[str, GraphSet]
    smiles: dict[str, list[str]]
    report: Report

    def __str__(self) -> str:
        counts = {split: len(graphs) for split, graphs in self.graphs.items() if len(graphs)}
        sizes = [group.size for graphs in self.graphs.values() for group in graphs.groups]
        splits = ", ".join(f"{count:,} {split}" for split, count in counts.items())
        what = f"{sum(counts.values()):,} {'molecules' if self.schema.elements else 'graphs'}"
        what += "" if list(counts) == ["train"] else f" ({splits})"
        span = " to ".join(map(str, sorted({min(sizes), max(sizes)})))
        return f"{what} of {span} nodes; {self.schema}"


def read(source: Source, options: ReadOptions | None = None, *, classes: Iterable[Any] | None = None) -> Dataset:
    """Read a file, or a list of SMILES or of networkx graphs with perhaps their `classes`.

    Data without a split is all for training, unless `options.holdout` asks for one. The schema covers all splits.
    """
    options = options or ReadOptions()
    entries, report = load(source, options, classes=classes)
    if isinstance(entries[0].item, str):
        return _molecules(entries, options, report)
    schema = infer_schema(entries, options, report, _classes(entries, report))
    splits = _splits(entries, options)
    parts = ([entries[row] for row in np.flatnonzero(splits == number)] for number in range(len(SPLITS)))
    return Dataset(schema, {s: encode_graphs(part, schema) for s, part in zip(SPLITS, parts, strict=True)}, {}, report)


def to_smiles(graphs: GraphSet, schema: Schema) -> list[str | None]:
    """Canonical SMILES in group order, with None for an invalid molecule."""
    if not schema.elements:
        raise ValueError("these graphs are not molecules")
    return [entry.item or None for entry in decode_entries(graphs, schema)]


def to_networkx(graphs: GraphSet, schema: Schema) -> list[nx.Graph]:
    """networkx graphs in group order, with the attributes of the data, and any class as `graph["class"]`."""
    if schema.elements:
        raise ValueError("these graphs are molecules: use to_smiles")
    return list(map(as_networkx, decode_entries(graphs, schema)))


def _classes(entries: Sequence[Entry], report: Report) -> tuple[str, ...]:
    classes = sorted({entry.label for entry in entries if entry.label})
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"{report.source} has {len(classes):,} classes, and the limit is {MAX_CLASSES}: "
            "group them, choose another --class-column, or pass --ignore class"
        )
    spellings: dict[str, list[str]] = {}
    for label in classes:
        spellings.setdefault(" ".join(label.casefold().split()).removesuffix(".0").rstrip("."), []).append(label)
    for alike in spellings.values():
        if len(alike) > 1:
            report.remarks.append(f"the classes {' and '.join(map(repr, alike))} look alike, but are kept apart")
    return tuple(classes)


def _splits(entries: Sequence[Entry], options: ReadOptions) -> np.ndarray:
    """The number of each entry's split. One graph is always left for training."""
    names = list(SPLITS)
    splits = np.array([names.index(entry.split or "train") for entry in entries], np.int8)
    if options.holdout:
        count = max(1, round(options.holdout * len(entries)))
        spare = np.random.default_rng(options.seed).permutation(np.flatnonzero(splits == 0))[1:]
        for number in (names.index("test"), names.index("validation")):
            if number not in splits:
                splits[spare[:count]], spare = number, spare[count:]
    return splits


def _molecules(entries: list[Entry], options: ReadOptions, report: Report) -> Dataset:
    from mongeflow.datasets.molecules import NEUTRAL, categories, symbols
    from mongeflow.formats.molecules import convert

    smiles: list[str | None] = []
    by_size: dict[int, list[tuple[np.ndarray, np.ndarray, np.ndarray]]] = {}
    seen = np.zeros((2, 256), dtype=bool)
    rules = partial(convert, mixtures=options.mixtures, max_nodes=options.max_nodes)
    for chunk in in_chunks(rules, [entry.item for entry in entries]):
        for row, action, cause in chunk.notes:
            report.add(action, cause, *entries[len(smiles) + row][:2])
        for rows, bonds, kinds in chunk.blocks:
            by_size.setdefault(bonds.shape[1], []).append((len(smiles) + rows, bonds, kinds))
            seen[0, kinds[..., 0]] = seen[1, kinds[..., 1]] = True
        smiles += chunk.smiles
    usable = np.array([text is not None for text in smiles])
    kept = [entries[row] for row in np.flatnonzero(usable).tolist()]
    if not kept:
        raise report.nothing_left("usable molecule")
    elements, charges = symbols(np.flatnonzero(seen[0]).tolist()), (np.flatnonzero(seen[1]) - NEUTRAL).tolist()
    schema = Schema(elements=elements, charges=tuple(charges), classes=_classes(kept, report))

    splits, labels = np.full((2, len(entries)), -1)
    numbers = {label: number for number, label in enumerate(schema.classes)}
    splits[usable], labels[usable] = _splits(kept, options), [numbers.get(entry.label or "", 0) for entry in kept]
    groups: list[list[Group]] = [[] for _ in SPLITS]
    for size in sorted(by_size):
        rows, bonds, kinds = map(np.concatenate, zip(*by_size.pop(size), strict=True))
        nodes = categories(kinds, elements, charges)
        for split, label in sorted(set(zip(splits[rows].tolist(), labels[rows].tolist(), strict=True))):
            groups[split].append(Group(bonds, nodes, label).take((splits[rows] == split) & (labels[rows] == label)))
    return Dataset(
        schema,
        {split: GraphSet(schema.space, tuple(found)) for split, found in zip(SPLITS, groups, strict=True)},
        {split: [smiles[row] or "" for row in np.flatnonzero(splits == n).tolist()] for n, split in enumerate(SPLITS)},
        report,
    )

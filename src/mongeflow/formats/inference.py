"""The schema of a list of graphs: which attributes are categories, which are numbers, and their ranges."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mongeflow.datasets.schema import EDGE_VALUES, Feature, Schema
from mongeflow.formats.entries import Entry, vector_of
from mongeflow.formats.features import column_of, counts_of
from mongeflow.formats.options import ReadOptions
from mongeflow.formats.report import Report

# Whole numbers with at most this many values are categories.
FEW_VALUES = 16
MAX_CATEGORIES = 100
# Attributes that only name a node or an edge, if no value occurs twice in a graph.
IDENTIFIERS = ("id", "name", "label")


def infer_schema(entries: Sequence[Entry], options: ReadOptions, report: Report, classes: Sequence[str] = ()) -> Schema:
    """The features of the graphs. Any attribute that is left out is remarked on."""
    found = {part: attribute_names(entries, part) for part in ("nodes", "edges")}
    known = {*found["nodes"], *found["edges"]}
    if unknown := {*options.categorical, *options.continuous} - known - set(map(vector_of, known)):
        raise ValueError(
            f"{report.source} has no attribute {min(unknown)!r}, only {', '.join(sorted(known)) or 'none'}"
        )
    nodes, edges = (
        tuple(filter(None, (_feature(entries, part, name, options, report) for name in names)))
        for part, names in found.items()
    )
    # Numbers come first: in complete graphs the scores take their edges from the first channel.
    edges = tuple(sorted(edges, key=lambda feature: bool(feature.categories)))
    complete = all(2 * len(entry.item.pairs) == entry.item.size * (entry.item.size - 1) for entry in entries)
    complete = complete and any(not feature.categories for feature in edges)
    schema = Schema(nodes=nodes, edges=edges, complete=complete, classes=tuple(classes))
    if schema.space.categorical and schema.space.edge_channels > MAX_CATEGORIES + 1:
        raise ValueError(
            f"{report.source}: the edge attributes {', '.join(map(str, edges))} have more than {MAX_CATEGORIES} "
            "combinations: leave one out with --ignore"
        )
    return schema


def attribute_names(entries: Sequence[Entry], part: str) -> list[str]:
    """The names of the attributes of the "nodes" or the "edges", with a vector's entries in order."""
    names = {name for entry in entries for name in getattr(entry.item, part)}
    return sorted(names, key=lambda name: (vector_of(name), len(name), name))


def _feature(entries: Sequence[Entry], part: str, name: str, options: ReadOptions, report: Report) -> Feature | None:
    def listed(names: Sequence[str]) -> bool:
        return name in names or vector_of(name) in names

    def refusal(problem: str, row: int | None = None) -> ValueError:
        where = report.source
        if row is not None:
            entry = entries[int(np.searchsorted(counts_of(entries, part).cumsum(), row, side="right"))]
            where += f", {report.unit} {entry.place}"
        return ValueError(f"{where}: the {what} {problem}; --ignore {vector_of(name)} leaves it out")

    if listed(options.ignore):
        return None
    what, column = f"{part[:-1]} attribute {name!r}", column_of(entries, part, name)
    if column.dtype == object:
        for row, value in enumerate(column.tolist()):
            if not isinstance(value, str | int | float | None):
                raise refusal(f"is a {type(value).__name__}, not text, a number or a vector", row)
    values = set(column.tolist()) if column.dtype == object else set(np.unique(column).tolist())
    present = values - {None}
    if not present or (part == "edges" and name == EDGE_VALUES and present == {1}):
        return None
    if any(isinstance(value, float) and not math.isfinite(value) for value in present):
        rows = (row for row, value in enumerate(column.tolist()) if isinstance(value, float) and value - value != 0)
        raise refusal("is not finite", next(rows))
    forced = listed(options.categorical) or listed(options.continuous)
    if not forced and name.lower() in IDENTIFIERS and _identifies(entries, part, column):
        report.remarks.append(f"the {what} only names the {part}, and is not used")
        return None
    numeric = not any(isinstance(value, str) for value in present)
    whole = numeric and all(float(value).is_integer() for value in present)
    few = len(present) == 1 or (whole and len(present) <= FEW_VALUES)
    if listed(options.continuous) or (numeric and not few and not forced):
        if not numeric or None in values:
            row = next(row for row, value in enumerate(column.tolist()) if isinstance(value, str | None))
            raise refusal("is missing" if column[row] is None else f"is {column[row]!r}, not a number", row)
        return Feature(name=name, low=min(present), high=max(present), whole=whole)
    if len(values) > MAX_CATEGORIES:
        raise refusal(f"has {len(values):,} categories, and the limit is {MAX_CATEGORIES}")
    if not forced and any(isinstance(value, str) and re.fullmatch(r"-?\d+[.,]\d+", value) for value in present):
        raise refusal(f"holds numbers as text: store them as numbers, or pass --categorical {name}")
    return Feature(name=name, categories=tuple(sorted(values, key=_order)))


def _identifies(entries: Sequence[Entry], part: str, column: np.ndarray) -> bool:
    graphs = np.split(column, counts_of(entries, part).cumsum()[:-1])
    given = [[value for value in graph.tolist() if value is not None] for graph in graphs]
    return all(len(set(values)) == len(values) for values in given) and any(len(values) > 1 for values in given)


def _order(value: Any) -> tuple[int, Any]:
    return (2, 0) if value is None else (int(isinstance(value, str)), value)

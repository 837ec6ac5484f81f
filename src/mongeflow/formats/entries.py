"""What every reader yields: a molecule or a graph, with its place, its class and its split."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mongeflow.formats.options import ReadOptions
from mongeflow.formats.report import Place

Columns = dict[str, np.ndarray]

_VECTOR_ENTRY = re.compile(r"\[\d+\]\Z")


@dataclass(frozen=True, eq=False)
class EdgeList:
    """A simple undirected graph: `pairs` is (E,2), and each attribute is a column of N or of E values."""

    size: int
    pairs: np.ndarray
    nodes: Columns = field(default_factory=dict)
    edges: Columns = field(default_factory=dict)


class Entry(NamedTuple):
    """`item` is a SMILES string or an `EdgeList`. `label` and `split` are None where the source has none."""

    place: Place
    item: Any
    label: str | None = None
    split: str | None = None


def vector_of(name: str) -> str:
    """`pos` for `pos[0]`, and any other name itself."""
    return _VECTOR_ENTRY.sub("", name)


def vectors(columns: Mapping[str, np.ndarray]) -> Columns:
    """The columns, with the entries of each vector stacked along a last axis."""
    entries: dict[str, list[str]] = {}
    for name in columns:
        entries.setdefault(vector_of(name), []).append(name)
    return {
        vector: columns[vector] if names == [vector] else np.stack([columns[name] for name in names], -1)
        for vector, names in entries.items()
    }


def find(names: Iterable[Any], wanted: str) -> Any:
    """The name that is `wanted`, in that letter case or else in any, or None."""
    alike = [name for name in names if str(name).strip().lower() == wanted.strip().lower()]
    return wanted if wanted in alike else next(iter(alike), None)


def tag_names(options: ReadOptions) -> tuple[str | None, str | None]:
    """The names under which the class and the split are looked for."""
    label, split = (None if find(options.ignore, name) else name for name in ("class", "split"))
    return options.class_column or label, options.split_column or split


def tags(fields: Mapping[Any, Any], options: ReadOptions) -> list[str | None]:
    """The class and the split among a molecule's or a graph's `fields`."""
    keys = (None if name is None else find(fields, name) for name in tag_names(options))
    return [None if key is None else tag_text(fields[key]) for key in keys]


def tag_text(value: Any) -> str:
    """A class or a split as text, which is empty for a missing value."""
    value = value.item() if getattr(value, "shape", None) in ((), (1,)) else value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return (value.decode() if isinstance(value, bytes) else str(value)).strip()


def tag_value(label: str) -> int | str:
    """A class as a whole number if that is what it spells."""
    return int(label) if re.fullmatch(r"0|-?[1-9][0-9]{0,8}", label) else label

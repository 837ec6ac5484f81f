"""The one way in: any file or list becomes entries, under the rules that all formats share."""

import csv
import gzip
import os
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import networkx as nx

from mongeflow.datasets.graphset import GraphSet
from mongeflow.datasets.schema import Schema
from mongeflow.formats import arrays, networks
from mongeflow.formats.entries import EdgeList, Entry, tag_text
from mongeflow.formats.features import decode_entries
from mongeflow.formats.options import ReadOptions
from mongeflow.formats.report import Report
from mongeflow.formats.text import is_gzipped, suffix_of

# A path, or a list of SMILES or of networkx graphs.
Source = str | os.PathLike[str] | Iterable[Any]

TABLES = (".smi", ".smiles", ".txt", ".csv", ".tsv")
SDF = (".sdf", ".sd", ".mol")
GRAPH6 = (".g6", ".graph6")
SPLITS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev"),
    "test": ("test", "testing"),
}


def load(
    source: Source, options: ReadOptions, *, samples: bool = False, classes: Iterable[Any] | None = None
) -> tuple[list[Entry], Report]:
    """The entries of `source`, of which there is at least one, and what was skipped or changed on the way.

    Classes and splits are either on all entries or on none. `samples` keep their failures, and have neither.
    `classes` has a class for each item of a list.
    """
    if isinstance(source, str | os.PathLike):
        if classes is not None:
            raise ValueError("classes go with a list: a file has its own column or attribute of them")
        report = Report(str(source))
        entries = _file_entries(Path(source), options, report, samples)
    else:
        report = Report("the list", "item")
        entries = _list_entries(source, classes, options, report)
    if entries and isinstance(entries[0].item, EdgeList):
        entries = list(_within_limits(entries, options, report))
    if entries and not samples:
        entries = _tagged(entries, options, report)
    if not entries:
        raise report.nothing_left()
    return entries, report


def _file_entries(path: Path, options: ReadOptions, report: Report, samples: bool) -> list[Entry]:
    if not path.exists():
        raise FileNotFoundError(f"there is no file {path}")
    try:
        return list(_by_suffix(path, options, report, samples))
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text: save it again with the encoding UTF-8") from error
    except (gzip.BadGzipFile, BadZipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or is not a {path.suffix} file: {error}") from error
    except csv.Error as error:
        raise ValueError(f"{path}: {error}") from error


def _by_suffix(path: Path, options: ReadOptions, report: Report, samples: bool) -> Iterator[Entry]:
    if path.is_dir():
        report.unit = "file"
        files = sorted(file for file in path.iterdir() if not file.name.startswith("."))
        if not any(suffix_of(file) == ".graphml" for file in files):
            raise ValueError(f"{path} is a folder without .graphml files: name a file instead")
        for file in files:
            graphs = networks.graphml_graphs(file) if suffix_of(file) == ".graphml" else []
            if not graphs:
                report.skip("no GraphML graph", file.name)
            yield from (networks.from_networkx(graph, file.name, options, report) for graph in graphs)
    elif (suffix := suffix_of(path)) in TABLES:
        from mongeflow.formats.tables import read_table

        yield from read_table(path, options, report, samples)
    elif suffix in SDF:
        from mongeflow.formats.sdf import read_sdf

        yield from read_sdf(path, options, report, samples)
    elif suffix in GRAPH6:
        yield from networks.read_graph6(path, options, report)
    elif suffix == ".graphml":
        report.unit = "graph"
        for place, graph in enumerate(networks.graphml_graphs(path), 1):
            yield networks.from_networkx(graph, place, options, report)
    elif suffix == ".npz" and not is_gzipped(path):
        report.unit = "graph"
        if "header" in (content := arrays.load_arrays(path)) and "edges0" in content:
            stored = GraphSet.load(path)
            yield from decode_entries(stored, Schema.load(path.parent, stored.space))
        else:
            yield from arrays.read_arrays(content, options, report)
    else:
        known = ", ".join((*TABLES, *SDF, *GRAPH6, ".graphml"))
        raise ValueError(f"cannot tell the format of {path}: the suffixes are .npz and, also with .gz, {known}")


def _list_entries(
    source: Iterable[Any], classes: Iterable[Any] | None, options: ReadOptions, report: Report
) -> list[Entry]:
    if isinstance(source, nx.Graph | dict) or hasattr(source, "columns") or not isinstance(source, Iterable):
        raise TypeError(f"expected a path, or a list of SMILES or of networkx graphs, not a {type(source).__name__}")
    items, entries = list(source), []
    graphs = any(isinstance(item, nx.Graph) for item in items)
    for place, item in enumerate(items, 1):
        if isinstance(item, nx.Graph):
            entries.append(networks.from_networkx(item, place, options, report))
        elif not graphs and (isinstance(item, str | None) or (isinstance(item, float) and item != item)):
            entries.append(Entry(place, "".join(tag_text(item).split()[:1])))
        else:
            raise TypeError(f"item {place} is a {type(item).__name__}: a list holds SMILES, or networkx graphs")
    if classes is None:
        return entries
    labels = list(map(tag_text, classes))
    if len(labels) != len(entries):
        raise ValueError(f"there are {len(labels)} classes for {len(entries)} items")
    return [entry._replace(label=label) for entry, label in zip(entries, labels, strict=True)]


def _within_limits(entries: list[Entry], options: ReadOptions, report: Report) -> Iterator[Entry]:
    for entry in entries:
        if not entry.item.size:
            report.skip("no nodes", entry.place)
        elif entry.item.size > options.max_nodes:
            report.skip(f"more than {options.max_nodes} nodes (--max-nodes)", entry.place, f"{entry.item.size} nodes")
        else:
            yield entry


def _tagged(entries: list[Entry], options: ReadOptions, report: Report) -> list[Entry]:
    """The entries that have a class and a known split, where any has one, with the split's own name."""
    labelled, divided = any(entry.label for entry in entries), any(entry.split for entry in entries)
    for given, found in ((options.class_column, labelled), (options.split_column, divided)):
        if given and not found:
            raise ValueError(f"{report.source} has no values under {given!r}")
    if not labelled and not divided:
        return entries
    splits = {alias: split for split, aliases in SPLITS.items() for alias in aliases}
    kept = []
    for entry in entries:
        split = splits.get(unicodedata.normalize("NFKC", entry.split or "").lower().rstrip("."))
        label = unicodedata.normalize("NFC", entry.label) if entry.label else None
        if labelled and not label:
            report.skip("no class", entry.place, entry.item if isinstance(entry.item, str) else "")
        elif divided and split is None:
            report.skip("a split other than train, validation or test (--ignore split)", entry.place, entry.split or "")
        else:
            kept.append(Entry(entry.place, entry.item, label, split))
    return kept

"""Samples in the format that a file's suffix names."""

import csv
import gzip
import io
from collections.abc import Callable, Sequence
from pathlib import Path

import networkx as nx
import numpy as np
from networkx.readwrite.graphml import GraphMLWriter

from mongeflow.datasets.schema import Schema
from mongeflow.files import atomic
from mongeflow.formats.arrays import as_arrays
from mongeflow.formats.entries import Entry
from mongeflow.formats.networks import as_networkx
from mongeflow.formats.text import as_text, is_gzipped, suffix_of
from mongeflow.progress import LOG

# Stands for an invalid sample in a list of SMILES, where an empty line is easily lost.
INVALID = "invalid"

Writer = Callable[[Sequence[Entry]], bytes]


def writer_for(path: Path, schema: Schema) -> Writer:
    """What turns samples into the bytes of `path`. A format that cannot hold them is refused."""
    kind, writers = ("molecules", MOLECULE_WRITERS) if schema.elements else ("graphs", GRAPH_WRITERS)
    suffix = suffix_of(path)
    if path.suffix.lower() == ".png":
        from mongeflow.formats.pictures import picture_grid

        return picture_grid
    if suffix not in writers or (is_gzipped(path) and suffix == ".npz"):
        raise ValueError(f"cannot write {kind} to {path}: the suffix must be {', '.join(writers)} or .png")
    if writers[suffix] is _graph6 and (features := schema.nodes + schema.edges):
        lost = ", ".join(feature.name for feature in features)
        raise ValueError(f"graph6 has no place for {lost}: write a .graphml or .npz file")
    return writers[suffix]


def write(path: Path, entries: Sequence[Entry], schema: Schema) -> None:
    """Write the samples atomically, in their order."""
    content = writer_for(path, schema)(entries)
    with atomic(path) as partial:
        partial.write_bytes(gzip.compress(content, mtime=0) if is_gzipped(path) else content)


def _table(entries: Sequence[Entry], separator: str) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(["sample", "smiles", *["class"] * (entries[0].label is not None)])
    writer.writerows((place, item, *([] if label is None else [as_text(label)])) for place, item, label, _ in entries)
    return text.getvalue().encode()


def _warn_of_lost_classes(entries: Sequence[Entry], chosen: str, better: str) -> None:
    if len({entry.label for entry in entries}) > 1:
        LOG.warning("%s has no place for the samples' classes: %s files keep them", chosen, better)


def _smiles(entries: Sequence[Entry]) -> bytes:
    _warn_of_lost_classes(entries, "a list of SMILES", ".csv and .sdf")
    return "".join(f"{entry.item or INVALID}\n" for entry in entries).encode()


def _sdf(entries: Sequence[Entry]) -> bytes:
    from mongeflow.formats.sdf import sdf_record

    return "".join(map(sdf_record, entries)).encode()


def _graph6(entries: Sequence[Entry]) -> bytes:
    _warn_of_lost_classes(entries, "graph6", ".graphml and .npz")
    return b"".join(nx.to_graph6_bytes(as_networkx(entry), header=False) for entry in entries)


def _graphml(entries: Sequence[Entry]) -> bytes:
    writer, content = GraphMLWriter(), io.BytesIO()
    writer.add_graphs(as_networkx(entry, whole_vectors=False) for entry in entries)
    writer.dump(content)
    return content.getvalue()


def _npz(entries: Sequence[Entry]) -> bytes:
    content = io.BytesIO()
    np.savez_compressed(content, **as_arrays(entries))
    return content.getvalue()


MOLECULE_WRITERS: dict[str, Writer] = {
    ".csv": lambda entries: _table(entries, ","),
    ".tsv": lambda entries: _table(entries, "\t"),
    ".smi": _smiles,
    ".txt": _smiles,
    ".sdf": _sdf,
}
GRAPH_WRITERS: dict[str, Writer] = {".graphml": _graphml, ".npz": _npz, ".g6": _graph6}

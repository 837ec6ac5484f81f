"""The rules that turn a user's SMILES into graphs. This is what the worker processes run."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mongeflow.datasets.extras import needs_extra
from mongeflow.datasets.molecules import STEREO_MARK, Encoder, Unencodable, largest_part, parse, stack

with needs_extra("chem"):
    from rdkit import rdBase

# No molecule within the size limit takes more characters for each atom, with all its hydrogens and labels.
CHARACTERS_PER_ATOM = 60

_ISOTOPE = re.compile(r"(?<=\[)\d+")
# RDKit wraps a large charge round to another.
_LARGE_CHARGE = re.compile(r"[+-][1-9]\d+\]")
_ATOM_NUMBER = re.compile(r":\d+(?=\])")


class Converted(NamedTuple):
    """Rows count from 0 in the input. `smiles` is None at a skipped row, and `notes` are (row, action, cause).

    `blocks` has, for each node count, the rows (M,), their bond orders (M,N,N) and their atom kinds (M,N,2).
    """

    smiles: list[str | None]
    blocks: list[tuple[np.ndarray, np.ndarray, np.ndarray]]
    notes: list[tuple[int, str, str]]


def convert(texts: Sequence[str], mixtures: str, max_nodes: int) -> Converted:
    """Apply the rules to each SMILES string."""
    encoder, result = Encoder(), Converted([], [], [])
    by_size: dict[int, tuple[list[int], list[tuple[np.ndarray, bytes]]]] = {}
    with rdBase.BlockLogs():
        for row, text in enumerate(texts):
            try:
                molecule, changes = _standardise(text, mixtures, max_nodes)
                canonical, bonds, kinds = encoder.graph(molecule)
            except Unencodable as refusal:
                result.smiles.append(None)
                result.notes.append((row, "skipped", refusal.cause))
            else:
                result.smiles.append(canonical)
                result.notes.extend((row, *change) for change in changes)
                rows, graphs = by_size.setdefault(len(bonds), ([], []))
                rows.append(row)
                graphs.append((bonds, kinds))
    result.blocks.extend((np.array(rows), *stack(graphs)) for rows, graphs in by_size.values())
    return result


def _standardise(text: str, mixtures: str, max_nodes: int) -> tuple[object, list[tuple[str, str]]]:
    """The molecule to encode, or None for an invalid one, and the action and cause of each change."""
    if not text:
        raise Unencodable("no SMILES", text)
    if len(text) > CHARACTERS_PER_ATOM * max(max_nodes, 128):
        raise _oversized(max_nodes)
    changes = []
    if "[" in text:
        for pattern, cause in ((_ISOTOPE, "isotope labels dropped"), (_ATOM_NUMBER, "atom numbers dropped")):
            text, count = pattern.subn("", text)
            if count:
                changes.append(("changed", cause))
        if _LARGE_CHARGE.search(text):
            raise Unencodable("a charge beyond 9", text)
        if "[H]" in text:
            changes.append(("changed", "explicit hydrogens made implicit"))
    if STEREO_MARK.search(text):
        changes.append(("changed", "stereo marks dropped"))
    molecule = parse(text)
    # A dot can also stand between atoms that a ring closure joins.
    if molecule is not None and "." in text:
        part = parse(largest_part(molecule))
        if part is None or part.GetNumAtoms() < molecule.GetNumAtoms():
            if mixtures == "skip":
                raise Unencodable("a salt or a mixture", text)
            if mixtures == "keep":
                changes.append(("kept", "a salt or a mixture, as one graph"))
            else:
                molecule = part
                changes.append(("changed", "a salt or a mixture, cut to its largest fragment"))
    if molecule is not None and molecule.GetNumAtoms() > max_nodes:
        raise _oversized(max_nodes)
    return molecule, changes


def _oversized(max_nodes: int) -> Unencodable:
    return Unencodable(f"more than {max_nodes} heavy atoms (--max-nodes)", "it is too large")

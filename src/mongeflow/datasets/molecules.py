"""Molecules as kekulised heavy-atom graphs, and back.

A bond's category is its order, with 0 for none. A node has two categories: the element's place in
`elements`, and the formal charge plus 1. Hydrogens follow from the valence, and stereo marks are dropped.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from mongeflow.datasets.extras import needs_extra
from mongeflow.datasets.graphset import GraphSet, Group, Space

with needs_extra("chem"):
    from rdkit import Chem, rdBase

CHARGES = (-1, 0, 1)
BONDS = (None, Chem.BondType.SINGLE, Chem.BondType.DOUBLE, Chem.BondType.TRIPLE)

# An atom's kind is two bytes: its atomic number, and its formal charge plus this.
NEUTRAL = 128

STEREO_MARK = re.compile(r"@(?:@|(?:TH|AL|SP|TB)\d*|OH\d+)?|[/\\]")
_ATOM = re.compile(r"\[[^\]]*\]|Cl|Br|[A-Za-z*]")
_OTHER_BOND = re.compile(r"[<>$~:]")


@dataclass(frozen=True)
class Refusal:
    """An input row, counted from 0, that has no faithful graph."""

    row: int
    smiles: str
    reason: str


@dataclass(frozen=True)
class Encoded:
    """`graphs` is grouped by size. `smiles` has the same molecules in input order, canonical, no stereo."""

    graphs: GraphSet
    smiles: list[str]
    refused: list[Refusal]


def molecule_space(elements: Sequence[str]) -> Space:
    """Four bond categories, and a node's element and charge."""
    return Space(edge_channels=len(BONDS), node_blocks=(len(elements), len(CHARGES)), categorical=True)


def encode(smiles: Iterable[str], elements: Sequence[str]) -> Encoded:
    """Turn SMILES into graphs. A row that `decode` would not give back is refused, with the reason."""
    if isinstance(smiles, str):
        raise TypeError("expected a list of SMILES, not one string")
    _atomic_numbers(elements)
    encoder = Encoder(elements)
    by_size: dict[int, list[tuple[np.ndarray, bytes]]] = {}
    accepted, refused = [], []
    with rdBase.BlockLogs():
        for row, text in enumerate(smiles):
            try:
                canonical, bonds, kinds = encoder.graph(parse(text) if isinstance(text, str) else None)
            except Unencodable as reason:
                refused.append(Refusal(row, text, str(reason)))
            else:
                accepted.append(canonical)
                by_size.setdefault(len(bonds), []).append((bonds, kinds))
    stacked = (stack(graphs) for _, graphs in sorted(by_size.items()))
    groups = tuple(Group(bonds, categories(kinds, elements, CHARGES)) for bonds, kinds in stacked)
    return Encoded(GraphSet(molecule_space(elements), groups), accepted, refused)


def decode(graphs: GraphSet, elements: Sequence[str]) -> list[str | None]:
    """Canonical SMILES in group order, or None where RDKit does not sanitise a graph. There is no repair."""
    if graphs.space != molecule_space(elements):
        raise ValueError(f"graphs in {graphs.space} are not molecules over the elements {', '.join(elements)}")
    return decode_groups(graphs.groups, elements, CHARGES)


def decode_groups(groups: Iterable[Group], elements: Sequence[str], charges: Sequence[int]) -> list[str | None]:
    """`decode` for any list of charges, and for groups of any class."""
    numbers, shifted = _atomic_numbers(elements), NEUTRAL + np.array(charges)
    decoded: list[str | None] = []
    with rdBase.BlockLogs():
        for group in groups:
            decoded += _smiles(group.edges, 256 * numbers[group.nodes[..., 0]] + shifted[group.nodes[..., 1]])
    return decoded


def parse(smiles: str) -> Chem.Mol | None:
    """The sanitised molecule without its stereo marks, or None if it is invalid or has no atom."""
    # RDKit would drop other characters at either end without a word.
    if not smiles.isascii() and not "".join(smiles.split()[:1]).isascii():
        return None
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(STEREO_MARK.sub("", smiles))
    return molecule if molecule is not None and molecule.GetNumAtoms() else None


def largest_part(molecule: Chem.Mol) -> str:
    """The SMILES of the fragment with the most heavy atoms. A tie goes by that string, not by the atoms' order."""
    parts = Chem.GetMolFrags(molecule, asMols=True, sanitizeFrags=False)
    return max((part.GetNumHeavyAtoms(), Chem.MolToSmiles(part)) for part in parts)[1]


def stack(graphs: Sequence[tuple[np.ndarray, bytes]]) -> tuple[np.ndarray, np.ndarray]:
    """The bond orders (M,N,N) and the atom kinds (M,N,2) of an `Encoder`'s graphs of one size."""
    kinds = np.frombuffer(b"".join(kinds for _, kinds in graphs), np.uint8)
    return np.stack([bonds for bonds, _ in graphs]), kinds.reshape(len(graphs), -1, 2)


def categories(kinds: np.ndarray, elements: Sequence[str], charges: Sequence[int]) -> np.ndarray:
    """(M,N,2): the places of the atom `kinds` in `elements` and in `charges`."""
    places = np.zeros((2, 256), np.uint8)
    places[0, _atomic_numbers(elements)] = np.arange(len(elements))
    places[1, NEUTRAL + np.array(charges)] = np.arange(len(charges))
    return np.stack([places[0][kinds[..., 0]], places[1][kinds[..., 1]]], axis=-1)


class Unencodable(Exception):
    """A refusal. Its text gives the particulars, and `cause` is the same for all refusals of one sort."""

    def __init__(self, cause: str, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause


class Encoder:
    """Turns molecules into graphs: those over `elements` and `CHARGES`, or without `elements` any."""

    def __init__(self, elements: Sequence[str] | None = None) -> None:
        self.elements = elements
        self.kinds: dict[str, bytes] = {}
        self.survivors: set[tuple[str, int]] = set()

    def graph(self, molecule: Chem.Mol | None) -> tuple[str, np.ndarray, bytes]:
        """The canonical SMILES, the bond orders (N,N) and the N atom kinds of a result of `parse`."""
        if molecule is None:
            raise Unencodable("not a valid molecule", "RDKit does not read it as a molecule")
        canonical = Chem.MolToSmiles(molecule)
        # Reading the atoms from the canonical string is several times cheaper than asking RDKit for each.
        tokens = _ATOM.findall(canonical)
        order = np.array(json.loads(molecule.GetProp("_smilesAtomOutputOrder").replace(",]", "]")))
        for token in sorted(set(tokens).difference(self.kinds)):
            self.kinds[token] = self._kind(token)
        kinds = b"".join(map(self.kinds.__getitem__, tokens))
        if _OTHER_BOND.search(canonical):
            raise Unencodable("an unusual bond", "it has a bond that is not single, double or triple")
        Chem.Kekulize(molecule)
        bonds = Chem.GetAdjacencyMatrix(molecule, useBO=True).astype(np.uint8).take(order, 0).take(order, 1)
        if "[" in canonical:
            self._require_survival(canonical, tokens, bonds, kinds)
        return canonical, bonds, kinds

    def _kind(self, token: str) -> bytes:
        atom = Chem.AtomFromSmiles(token)
        if self.elements is not None:
            if atom.GetSymbol() not in self.elements:
                raise Unencodable("an element", f"element {atom.GetSymbol()} is not one of {' '.join(self.elements)}")
            if atom.GetFormalCharge() not in CHARGES:
                raise Unencodable("a charge", f"the charge of {token} is not -1, 0 or +1")
        elif atom.GetAtomicNum() < 2:
            cause = "a hydrogen that no single heavy atom holds" if atom.GetAtomicNum() else "a wildcard atom"
            raise Unencodable(cause, f"{token} is not a heavy atom")
        if atom.GetIsotope() or ":" in token:
            raise Unencodable("an isotope or an atom number", f"{token} has an isotope or an atom number")
        return bytes([atom.GetAtomicNum(), NEUTRAL + atom.GetFormalCharge()])

    def _require_survival(self, canonical: str, tokens: list[str], bonds: np.ndarray, kinds: bytes) -> None:
        """Decode the graph and compare, unless each bracket atom has already survived at its valence.

        All that the graph leaves out is the hydrogen count. Only a bracket atom can have an unusual one, and
        the count that decoding gives it depends on nothing but its element, charge and valence.
        """
        brackets = {pair for pair in zip(tokens, bonds.sum(1).tolist(), strict=True) if pair[0][0] == "["}
        if not brackets <= self.survivors:
            (decoded,) = _smiles(bonds[None], np.frombuffer(kinds, ">u2")[None])
            if decoded != canonical:
                cause = "a radical or an unusual hydrogen count"
                raise Unencodable(cause, f"its graph decodes to {decoded or 'no valid molecule'}")
            self.survivors |= brackets


def symbols(numbers: Iterable[int]) -> tuple[str, ...]:
    """The symbols of atomic numbers."""
    return tuple(map(Chem.GetPeriodicTable().GetElementSymbol, numbers))


def _atomic_numbers(elements: Sequence[str]) -> np.ndarray:
    table = symbols(range(1, 119))
    if unknown := set(elements).difference(table):
        raise ValueError(f"not chemical elements: {', '.join(sorted(unknown))}")
    if not 0 < len(set(elements)) == len(elements):
        raise ValueError(f"elements must be one or more distinct symbols, not {list(elements)}")
    return np.array([1 + table.index(symbol) for symbol in elements])


@cache
def _atom(kind: int) -> Chem.Atom:
    atom = Chem.Atom(kind // 256)
    atom.SetFormalCharge(kind % 256 - NEUTRAL)
    return atom


def _smiles(bonds: np.ndarray, kinds: np.ndarray) -> Iterator[str | None]:
    """Decode bond orders (M,N,N) and atom kinds (M,N), each kind as one number."""
    upper = np.triu(bonds, 1)
    where = np.nonzero(upper)
    types = map(BONDS.__getitem__, upper[where].tolist())
    all_bonds = zip(where[1].tolist(), where[2].tolist(), types, strict=True)
    for row, count in zip(kinds.tolist(), np.count_nonzero(upper, axis=(1, 2)).tolist(), strict=True):
        molecule = Chem.RWMol()
        add_atom, add_bond = molecule.AddAtom, molecule.AddBond
        for atom in map(_atom, row):
            add_atom(atom)
        for bond in islice(all_bonds, count):
            add_bond(*bond)
        failed = Chem.SanitizeMol(molecule, catchErrors=True)
        yield None if failed else Chem.MolToSmiles(molecule, isomericSmiles=False)

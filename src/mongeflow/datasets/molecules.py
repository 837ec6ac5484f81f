"""Molecules as kekulised heavy-atom graphs, and back.

A bond's category is its order, with 0 for none. A node has two categories: the element's place in
`elements`, and the formal charge plus 1. Hydrogens follow from the valence, and stereo marks are dropped.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mongeflow.datasets.extras import needs_extra
from mongeflow.datasets.graphset import GraphSet, Group, Space

with needs_extra("chem"):
    from rdkit import Chem, rdBase

CHARGES = (-1, 0, 1)
BONDS = (None, Chem.BondType.SINGLE, Chem.BondType.DOUBLE, Chem.BondType.TRIPLE)

_STEREO_MARK = re.compile(r"@(?:@|(?:TH|AL|SP|TB)\d*|OH\d+)?|[/\\]")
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
    codec = _Codec(elements)
    by_size: dict[int, list[tuple[np.ndarray, bytes]]] = {}
    accepted, refused = [], []
    with rdBase.BlockLogs():
        for row, text in enumerate(smiles):
            try:
                canonical, bonds, kinds = codec.graph(text)
            except _Unencodable as reason:
                refused.append(Refusal(row, text, str(reason)))
            else:
                accepted.append(canonical)
                by_size.setdefault(len(kinds), []).append((bonds, kinds))
    groups = []
    for size, graphs in sorted(by_size.items()):
        all_kinds = np.frombuffer(b"".join(kinds for _, kinds in graphs), np.uint8).reshape(-1, size)
        nodes = np.stack(np.divmod(all_kinds, len(CHARGES)), axis=-1)
        groups.append(Group(np.stack([bonds for bonds, _ in graphs]), nodes))
    return Encoded(GraphSet(molecule_space(elements), tuple(groups)), accepted, refused)


def decode(graphs: GraphSet, elements: Sequence[str]) -> list[str | None]:
    """Canonical SMILES in group order, or None where RDKit does not sanitise a graph. There is no repair."""
    if graphs.space != molecule_space(elements):
        raise ValueError(f"graphs in {graphs.space} are not molecules over the elements {', '.join(elements)}")
    codec = _Codec(elements)
    decoded: list[str | None] = []
    with rdBase.BlockLogs():
        for group in graphs.groups:
            kinds = group.nodes[..., 0].astype(np.intp) * len(CHARGES) + group.nodes[..., 1]
            decoded += codec.smiles(group.edges, kinds)
    return decoded


def parse(smiles: str) -> Chem.Mol | None:
    """The sanitised molecule without its stereo marks, or None if it is invalid or has no atom."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(_STEREO_MARK.sub("", smiles))
    return molecule if molecule is not None and molecule.GetNumAtoms() else None


class _Unencodable(Exception):
    """The reason for a refusal."""


class _Codec:
    """Conversion over one list of elements. An atom's kind is 3 * element + charge category."""

    def __init__(self, elements: Sequence[str]) -> None:
        table = Chem.GetPeriodicTable()
        unknown = set(elements) - {table.GetElementSymbol(number) for number in range(1, 119)}
        if unknown:
            raise ValueError(f"not chemical elements: {', '.join(sorted(unknown))}")
        if not 0 < len(set(elements)) == len(elements) <= 256 // len(CHARGES):
            raise ValueError(f"elements must be 1 to 85 distinct symbols, not {list(elements)}")
        self.elements = list(elements)
        self.atoms = [Chem.Atom(symbol) for symbol in elements for _ in CHARGES]
        for atom, charge in zip(self.atoms, CHARGES * len(elements), strict=True):
            atom.SetFormalCharge(charge)
        self.kinds: dict[str, int] = {}
        self.survivors: set[tuple[str, int]] = set()

    def graph(self, text: str) -> tuple[str, np.ndarray, bytes]:
        """The canonical SMILES, the bond orders (N,N) and the N atom kinds."""
        molecule = parse(text) if isinstance(text, str) else None
        if molecule is None:
            raise _Unencodable("RDKit does not read it as a molecule")
        canonical = Chem.MolToSmiles(molecule)
        # Reading the atoms from the canonical string is several times cheaper than asking RDKit for each.
        tokens = _ATOM.findall(canonical)
        order = np.array(json.loads(molecule.GetProp("_smilesAtomOutputOrder").replace(",]", "]")))
        for token in sorted(set(tokens).difference(self.kinds)):
            self.kinds[token] = self._kind(token)
        kinds = bytes(map(self.kinds.__getitem__, tokens))
        if _OTHER_BOND.search(canonical):
            raise _Unencodable("it has a bond that is not single, double or triple")
        Chem.Kekulize(molecule)
        bonds = Chem.GetAdjacencyMatrix(molecule, useBO=True).astype(np.uint8).take(order, 0).take(order, 1)
        if "[" in canonical:
            self._require_survival(canonical, tokens, bonds, kinds)
        return canonical, bonds, kinds

    def _kind(self, token: str) -> int:
        atom = Chem.AtomFromSmiles(token)
        if atom.GetSymbol() not in self.elements:
            raise _Unencodable(f"element {atom.GetSymbol()} is not one of {' '.join(self.elements)}")
        if atom.GetFormalCharge() not in CHARGES:
            raise _Unencodable(f"the charge of {token} is not -1, 0 or +1")
        if atom.GetIsotope() or ":" in token:
            raise _Unencodable(f"{token} has an isotope or an atom number")
        return self.elements.index(atom.GetSymbol()) * len(CHARGES) + CHARGES.index(atom.GetFormalCharge())

    def _require_survival(self, canonical: str, tokens: list[str], bonds: np.ndarray, kinds: bytes) -> None:
        """Decode the graph and compare, unless each bracket atom has already survived at its valence.

        All that the graph leaves out is the hydrogen count. Only a bracket atom can have an unusual one, and
        the count that decoding gives it depends on nothing but its element, charge and valence.
        """
        brackets = {pair for pair in zip(tokens, bonds.sum(1).tolist(), strict=True) if pair[0][0] == "["}
        if not brackets <= self.survivors:
            (decoded,) = self.smiles(bonds[None], np.frombuffer(kinds, np.uint8)[None])
            if decoded != canonical:
                raise _Unencodable(f"its graph decodes to {decoded or 'no valid molecule'}")
            self.survivors |= brackets

    def smiles(self, bonds: np.ndarray, kinds: np.ndarray) -> Iterator[str | None]:
        """Decode bond orders (M,N,N) and atom kinds (M,N)."""
        upper = np.triu(bonds, 1)
        where = np.nonzero(upper)
        types = map(BONDS.__getitem__, upper[where].tolist())
        all_bonds = zip(where[1].tolist(), where[2].tolist(), types, strict=True)
        for row, count in zip(kinds.tolist(), np.count_nonzero(upper, axis=(1, 2)).tolist(), strict=True):
            molecule = Chem.RWMol()
            add_atom, add_bond = molecule.AddAtom, molecule.AddBond
            for kind in row:
                add_atom(self.atoms[kind])
            for bond in islice(all_bonds, count):
                add_bond(*bond)
            failed = Chem.SanitizeMol(molecule, catchErrors=True)
            yield None if failed else Chem.MolToSmiles(molecule, isomericSmiles=False)

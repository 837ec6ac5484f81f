import numpy as np
import pytest
from rdkit import Chem

from mongeflow.datasets.graphset import GraphSet, Group
from mongeflow.datasets.molecules import decode, encode, molecule_space
from mongeflow.datasets.public import QM9_ELEMENTS, ZINC_ELEMENTS, qm9_smiles, zinc_smiles


def without_stereo(text):
    molecule = Chem.MolFromSmiles(text)
    Chem.RemoveStereochemistry(molecule)
    return Chem.CanonSmiles(Chem.MolToSmiles(molecule))


def one_graph(bonds, nodes):
    group = Group(np.array([bonds], np.uint8), np.array([nodes], np.uint8))
    return GraphSet(molecule_space(QM9_ELEMENTS), (group,))


@pytest.mark.parametrize(("read", "elements"), [(qm9_smiles, QM9_ELEMENTS), (zinc_smiles, ZINC_ELEMENTS)])
def test_real_molecules_survive_in_any_node_order(read, elements):
    smiles = read()[::150]
    expected = [without_stereo(text) for text in smiles]
    encoded = encode(smiles, elements)
    assert encoded.refused == []
    assert encoded.smiles == expected
    by_size = sorted(expected, key=lambda text: Chem.MolFromSmiles(text).GetNumAtoms())
    assert decode(encoded.graphs, elements) == by_size

    rng = np.random.default_rng(0)
    shuffled = []
    for group in encoded.graphs.groups:
        order = rng.permutation(group.size)
        shuffled.append(Group(group.edges[:, order][:, :, order], group.nodes[:, order]))
    assert decode(GraphSet(encoded.graphs.space, tuple(shuffled)), elements) == by_size


def test_categories_are_bond_order_element_and_charge():
    (group,) = encode(["[O-][N+]#C"], QM9_ELEMENTS).graphs.groups
    order = np.argsort(group.nodes[0, :, 0])
    assert group.nodes[0, order].tolist() == [[0, 1], [1, 2], [2, 0]]
    assert group.edges[0][np.ix_(order, order)].tolist() == [[0, 3, 0], [3, 0, 1], [0, 1, 0]]
    assert group.edges.dtype == group.nodes.dtype == np.uint8


@pytest.mark.parametrize(
    "text",
    ["C", "[NH4+]", "C.N", "[H]/N=C/C", "C[C@@H](O)N", "c1cc[nH]c1", "CN(=O)=O", "[NH3+]CC([O-])=O", "BrCCl"],
)
def test_awkward_molecules_survive(text):
    assert decode(encode([text], ZINC_ELEMENTS).graphs, ZINC_ELEMENTS) == [without_stereo(text)]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "does not read"),
        (None, "does not read"),
        ("c1cccc1", "does not read"),
        ("C[Si]", "element Si"),
        ("[O-2]", "charge"),
        ("[13CH4]", "isotope"),
        ("C[CH3:1]", "atom number"),
        ("C$C", "bond"),
        ("N->S", "bond"),
        ("C[CH2]", "decodes to CC"),
        ("C[SH2]C", "decodes to CSC"),
    ],
)
def test_a_row_that_would_change_is_refused_and_named(text, reason):
    encoded = encode(["CCO", text, "N"], ZINC_ELEMENTS)
    (refusal,) = encoded.refused
    assert (refusal.row, refusal.smiles) == (1, text)
    assert reason in refusal.reason
    assert encoded.smiles == ["CCO", "N"]
    assert len(encoded.graphs) == 2


def test_exactly_the_unusual_hydrogen_counts_are_refused():
    smiles = [
        f"[{element}H{hydrogens}{charge}]{bonds}"
        for element in ZINC_ELEMENTS
        for charge in ("", "+", "-")
        for hydrogens in range(4)
        for bonds in ("", "C", "=C", "(C)C", "#C", "(C)=O", "(C)(C)(C)C", "(C)(C)=O")
    ]
    expected = []
    for molecule in filter(None, map(Chem.MolFromSmiles, smiles)):
        written = Chem.MolToSmiles(molecule)
        for atom in molecule.GetAtoms():
            atom.SetNumExplicitHs(0)
            atom.SetNumRadicalElectrons(0)
            atom.SetNoImplicit(False)
        Chem.SanitizeMol(molecule)
        if Chem.MolToSmiles(molecule) == written:
            expected.append(written)
    assert 50 < len(expected) < len(smiles) / 2
    assert encode(smiles, ZINC_ELEMENTS).smiles == expected


def test_decoding_repairs_nothing():
    four_bonds = [[0, 3, 1], [3, 0, 0], [1, 0, 0]]
    assert decode(one_graph(four_bonds, [[1, 1], [0, 1], [0, 1]]), QM9_ELEMENTS) == [None]
    assert decode(one_graph(four_bonds, [[1, 2], [0, 1], [0, 1]]), QM9_ELEMENTS) == ["C#[N+]C"]
    assert decode(one_graph([[0, 0], [0, 0]], [[0, 1], [2, 1]]), QM9_ELEMENTS) == ["C.O"]


def test_no_rows_give_an_empty_set():
    assert decode(encode([], QM9_ELEMENTS).graphs, QM9_ELEMENTS) == []


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="not chemical elements: Xx"):
        encode(["C"], ["C", "Xx"])
    with pytest.raises(ValueError, match="distinct"):
        encode(["C"], ["C", "C"])
    with pytest.raises(TypeError, match="not one string"):
        encode("CCO", QM9_ELEMENTS)
    with pytest.raises(ValueError, match="not molecules over"):
        decode(encode(["C"], QM9_ELEMENTS).graphs, ZINC_ELEMENTS)

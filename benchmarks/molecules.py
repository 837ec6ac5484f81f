"""Time molecule encoding, decoding and ChemNet against a plain RDKit loop and fcd_torch, on one thread.

Run `python benchmarks/molecules.py` on an idle machine. It writes benchmarks/results/molecules.md.
"""

import platform
import time
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fcd_torch import FCD
from fcd_torch.utils import SmilesDataset
from rdkit import Chem
from torch.utils.data import DataLoader

from mongeflow.datasets.graphset import GraphSet
from mongeflow.datasets.molecules import BONDS, decode, encode
from mongeflow.datasets.public import QM9_ELEMENTS, ZINC_ELEMENTS, qm9_splits, zinc_splits
from mongeflow.files import write_text
from mongeflow.metrics.embedding import embed

CONVERTED = 3000
EMBEDDED = 1024
REPEATS = 3


def plain_smiles(bonds: np.ndarray, nodes: np.ndarray, elements: Sequence[str]) -> str:
    molecule = Chem.RWMol()
    for element, charge in nodes.tolist():
        atom = Chem.Atom(elements[element])
        atom.SetFormalCharge(charge - 1)
        molecule.AddAtom(atom)
    for i, j in np.argwhere(np.triu(bonds)).tolist():
        molecule.AddBond(i, j, BONDS[bonds[i, j]])
    Chem.SanitizeMol(molecule)
    return Chem.MolToSmiles(molecule)


def plain_decode(graphs: GraphSet, elements: Sequence[str]) -> list[str]:
    return [plain_smiles(*pair, elements) for g in graphs.groups for pair in zip(g.edges, g.nodes, strict=True)]


def plain_encode(smiles: list[str], elements: Sequence[str]) -> list[str]:
    """Read each atom and bond from RDKit, and keep the molecules that decode to themselves."""
    accepted = []
    for text in smiles:
        molecule = Chem.MolFromSmiles(text)
        Chem.RemoveStereochemistry(molecule)
        molecule = Chem.RemoveHs(molecule)
        canonical = Chem.MolToSmiles(molecule)
        Chem.Kekulize(molecule)
        nodes = np.array([(elements.index(a.GetSymbol()), a.GetFormalCharge() + 1) for a in molecule.GetAtoms()])
        bonds = np.zeros((len(nodes), len(nodes)), dtype=np.uint8)
        for bond in molecule.GetBonds():
            i, j = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
            bonds[i, j] = bonds[j, i] = bond.GetBondTypeAsDouble()
        if plain_smiles(bonds, nodes, elements) == canonical:
            accepted.append(canonical)
    return accepted


@torch.no_grad()
def plain_embed(smiles: list[str], original: FCD) -> np.ndarray:
    """`FCD.get_predictions`, which itself does not run on NumPy 2.5."""
    batches = DataLoader(SmilesDataset(smiles, canonize=False), batch_size=original.batch_size)
    return torch.cat([original.model(batch.transpose(1, 2).float()) for batch in batches]).numpy()


def compare(task: str, count: int, baseline: Callable[[], Any], ours: Callable[[], Any]) -> str:
    """A table row with the best of a few alternating runs, and how the two results differ."""
    best, results = [np.inf, np.inf], []
    for _ in range(REPEATS):
        for side, function in enumerate((baseline, ours)):
            start = time.perf_counter()
            results.append(function())
            best[side] = min(best[side], time.perf_counter() - start)
    first, second = results[:2]
    if isinstance(first, np.ndarray):
        gap = f"at most {np.abs(first - second).max():.0e}"
    else:
        gap = f"{len(set(first) ^ set(second))} molecules"
    return f"| {task} | {count / best[0]:,.0f} | {count / best[1]:,.0f} | {best[0] / best[1]:.1f}x | {gap} |"


def rows(name: str, smiles: list[str], elements: Sequence[str]) -> list[str]:
    encoded, original = encode(smiles, elements), FCD()
    graphs, few = encoded.graphs, encoded.smiles[:EMBEDDED]
    tasks = {
        "encoding": (
            len(smiles),
            lambda: plain_encode(smiles, elements),
            lambda: encode(smiles, elements).smiles,
        ),
        "decoding": (len(graphs), lambda: plain_decode(graphs, elements), lambda: decode(graphs, elements)),
        "ChemNet": (len(few), lambda: plain_embed(few, original), lambda: embed(few)),
    }
    return [compare(f"{name} {task}", *arguments) for task, arguments in tasks.items()]


def main() -> None:
    torch.set_num_threads(1)
    machine = f"{platform.machine()}, {torch.backends.cpu.get_cpu_capability()}"
    versions = ", ".join(f"{package} {version(package)}" for package in ("rdkit", "torch", "fcd_torch"))
    lines = [
        "# Molecule encoding, decoding and ChemNet",
        "",
        f"From `python benchmarks/molecules.py`, on one thread ({machine}) with {versions}.",
        f"Molecules a second, best of {REPEATS} runs on {CONVERTED:,} molecules ({EMBEDDED:,} for ChemNet).",
        "The baseline is a plain RDKit loop over atoms and bonds, and for ChemNet it is fcd_torch.",
        "Both encoders make sure that each molecule survives decoding.",
        "",
        "| task | baseline | mongeflow | speed-up | difference in the results |",
        "|---|---:|---:|---:|---|",
        *rows("QM9", qm9_splits(0)["test"][:CONVERTED], QM9_ELEMENTS),
        *rows("ZINC", zinc_splits(0)["test"][:CONVERTED], ZINC_ELEMENTS),
    ]
    report = "\n".join(lines) + "\n"
    write_text(Path(__file__).parent / "results" / "molecules.md", report)
    print(report)


if __name__ == "__main__":
    main()

"""Scores for generated graphs and molecules. RDKit and PyTorch load only once a molecule is scored."""

from collections.abc import Iterable

from mongeflow.metrics.graphs import graph_scores
from mongeflow.metrics.mmd import graph_mmd

__all__ = ["fcd", "graph_mmd", "graph_scores"]


def fcd(reference: Iterable[str], generated: Iterable[str | None]) -> float:
    """The Frechet ChemNet Distance between two lists of SMILES.

    Each side is reduced to the distinct, stereo-free largest fragments of its molecules. Invalid generated
    entries are left out, and the result is NaN if fewer than 2 molecules remain. Needs the `chem` extra.
    """
    from mongeflow.metrics.chemnet import ChemNetStatistics
    from mongeflow.metrics.molecules import MoleculeReference, molecule_scores

    return molecule_scores(generated, MoleculeReference(ChemNetStatistics.of(reference), frozenset()))["fcd"]

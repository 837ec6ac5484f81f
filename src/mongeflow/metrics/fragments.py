"""What the molecule scores see of a SMILES string: its largest fragment."""

from collections.abc import Iterable
from typing import NamedTuple

from mongeflow.datasets.extras import needs_extra
from mongeflow.datasets.molecules import largest_part, parse

with needs_extra("chem"):
    from rdkit import Chem


class Fragment(NamedTuple):
    """Canonical, stereo-free `smiles`, and whether the fragment is the `whole` molecule."""

    smiles: str
    whole: bool


def largest_fragments(smiles: Iterable[str | None]) -> list[Fragment | None]:
    """For each molecule its fragment with the most heavy atoms, or None if it is missing or invalid."""
    if isinstance(smiles, str):
        raise TypeError("expected a list of SMILES, not one string")
    return [_largest_fragment(text) for text in smiles]


def _largest_fragment(text: str | None) -> Fragment | None:
    if text is not None and not isinstance(text, str):
        raise TypeError(f"a molecule is a SMILES string, or None if it is invalid, but found {text!r}")
    molecule = parse(text or "")
    if molecule is None:
        return None
    canonical = Chem.MolToSmiles(molecule)
    if "." not in canonical:
        return Fragment(canonical, whole=True)
    return Fragment(largest_part(molecule), whole=False)

"""All scores of a list of generated molecules."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from mongeflow.metrics.chemnet import ChemNetStatistics
from mongeflow.metrics.embedding import embed
from mongeflow.metrics.fragments import Fragment, largest_fragments


@dataclass(frozen=True)
class MoleculeReference:
    """The test set's `statistics`, and the `known` training molecules as canonical, stereo-free SMILES.

    It keeps the embedding of each sample that it has scored (2 kB each), because the samples of one model
    at several step budgets have many molecules in common.
    """

    statistics: ChemNetStatistics
    known: frozenset[str]
    embedded: dict[str, np.ndarray] = field(default_factory=dict, repr=False, compare=False)

    def fcd(self, distinct: list[str]) -> tuple[float, float]:
        """The FCD of distinct canonical SMILES and its standard error, or NaNs for fewer than 2."""
        if len(distinct) < 2:
            return math.nan, math.nan
        return self.statistics.distance_with_error(embed_once(distinct, self.embedded))


def embed_once(distinct: list[str], embedded: dict[str, np.ndarray]) -> np.ndarray:
    """The embeddings of distinct SMILES. Those that `embedded` lacks are computed and added to it."""
    new = [text for text in distinct if text not in embedded]
    embedded.update(zip(new, embed(new), strict=True))
    return np.stack([embedded[text] for text in distinct])


def molecule_scores(samples: Iterable[str | None], reference: MoleculeReference) -> dict[str, float]:
    """validity, validity_se, fcd, fcd_se, uniqueness, novelty and connected. None is an invalid sample.

    Uniqueness and connected are shares of the valid samples, and novelty of the distinct ones. FCD,
    uniqueness and novelty see each sample's largest fragment. A score with nothing to average is NaN.
    """
    return fragment_scores(largest_fragments(samples), reference)


def fragment_scores(fragments: Sequence[Fragment | None], reference: MoleculeReference) -> dict[str, float]:
    """`molecule_scores` from the samples' `largest_fragments`."""
    valid = [fragment for fragment in fragments if fragment is not None]
    distinct = sorted({fragment.smiles for fragment in valid})
    validity = _share(len(valid), len(fragments))
    fcd, fcd_se = reference.fcd(distinct)
    return {
        "validity": validity,
        "validity_se": math.sqrt(_share(validity * (1 - validity), len(fragments))),
        "fcd": fcd,
        "fcd_se": fcd_se,
        "uniqueness": _share(len(distinct), len(valid)),
        "novelty": _share(sum(text not in reference.known for text in distinct), len(distinct)),
        "connected": _share(sum(fragment.whole for fragment in valid), len(valid)),
    }


def _share(part: float, whole: int) -> float:
    return part / whole if whole else math.nan

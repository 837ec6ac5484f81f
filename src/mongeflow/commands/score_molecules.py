"""The evaluation of molecules, given as SMILES."""

import math
import re
from dataclasses import replace
from itertools import chain

import numpy as np

from mongeflow.commands.floors import Real, beside_floor, capped
from mongeflow.commands.scores import Evaluation, Scores
from mongeflow.formats.parallel import in_chunks
from mongeflow.metrics.fragments import Fragment, largest_fragments
from mongeflow.progress import LOG

MOST_REFERENCE = 30_000
STABLE_FCD = 5_000
LONGEST_SMILES = 10_000

# The strings whose letters are not simply those of their largest fragment's atoms.
_IRREGULAR = re.compile(r"\.|\[\d*#|@[A-Z]{2}")
_NOT_A_HEAVY_ATOM = bytes(code for code in range(256) if not 65 <= code <= 90 or code == ord("H"))


def evaluate_molecules(samples: list[str], real: Real, notes: list[str]) -> Evaluation:
    """Samples are taken as they are. Of the real data, only what is needed is made canonical."""
    from mongeflow.metrics.chemnet import ChemNetStatistics
    from mongeflow.metrics.molecules import MoleculeReference, embed_once, fragment_scores

    real = capped(real, MOST_REFERENCE, notes)
    fragments, parsed = _fragments(samples), _fragments(real.reference)
    if invalid := parsed.count(None):
        notes.append(f"{invalid:,} rows of the reference are not valid molecules, and are left out")
    reference = list({fragment.smiles: fragment for fragment in parsed if fragment}.values())
    if len(reference) < 2:
        raise ValueError(f"the reference needs at least 2 distinct valid molecules, not {len(reference)}")
    taken = {fragment.smiles for fragment in reference}
    held_out = _first_outside(real.held_out, taken, len(samples))
    train = _first_outside(real.train, taken, len(samples) - len(held_out))
    maybe_floor = held_out if len(held_out) == len(samples) else held_out + reference[: len(samples)]
    known = _known(real.train, [*filter(None, fragments), *maybe_floor])
    embedded: dict[str, np.ndarray] = {}

    def score(items: list[Fragment | None], against: list[Fragment]) -> Scores:
        LOG.info("scoring %s molecules against %s", f"{len(items):,}", f"{len(against):,}")
        statistics = ChemNetStatistics.fit(embed_once(sorted(fragment.smiles for fragment in against), embedded))
        return fragment_scores(items, MoleculeReference(statistics, known, embedded))

    result = beside_floor(fragments, Real(reference, held_out, train), bool(real.train), score, notes)
    distinct = len({fragment.smiles for fragment in fragments if fragment})
    if math.isnan(result.samples["fcd"]):
        return replace(result, notes=[*result.notes, f"FCD needs 2 distinct valid samples, and there are {distinct}"])
    if min(distinct, len(reference)) < STABLE_FCD:
        warning = (
            f"{distinct:,} distinct samples and {len(reference):,} in the reference are too few for a stable FCD: it "
            f"estimates a 512 x 512 covariance of each, and below about {STABLE_FCD:,} is noisy and biased upwards"
        )
        return replace(result, notes=[*result.notes, warning])
    return result


def _fragments(smiles: list[str]) -> list[Fragment | None]:
    bounded = [text if len(text) <= LONGEST_SMILES else "" for text in smiles]
    return list(chain.from_iterable(in_chunks(largest_fragments, bounded)))


def _first_outside(smiles: list[str], taken: set[str], count: int) -> list[Fragment]:
    """The first `count` valid molecules that are not `taken`, or as many as there are."""
    found: list[Fragment] = []
    start = 0
    while len(found) < count and start < len(smiles):
        end = start + max(count - len(found), 100)
        found += [part for part in _fragments(smiles[start:end]) if part and part.smiles not in taken]
        start = end
    return found[:count]


def _known(train: list[str], scored: list[Fragment]) -> frozenset[str]:
    """The training molecules that could be among those `scored`: the ones with the same heavy atoms."""
    wanted = {_letters(fragment.smiles) for fragment in scored}
    possible = [text for text in train if _letters(text) in wanted or _IRREGULAR.search(text)]
    return frozenset(fragment.smiles for fragment in _fragments(possible) if fragment)


def _letters(smiles: str) -> bytes:
    return bytes(sorted(smiles.upper().encode().translate(None, _NOT_A_HEAVY_ATOM)))

"""The real data of an evaluation, and the choice of a floor from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mongeflow.commands.scores import Evaluation, Scores

# From the scored items and the reference items to the scores.
Scorer = Callable[[list[Any], list[Any]], Scores]

# A floor with this share of the samples' count is comparable as it is.
COMPARABLE = 0.9


@dataclass(frozen=True)
class Real:
    """The `reference`, other `held_out` data and the `train` data, each in a random order."""

    reference: list[Any]
    held_out: list[Any]
    train: list[Any]


def shuffled(items: list[Any], rng: np.random.Generator) -> list[Any]:
    return [items[row] for row in rng.permutation(len(items)).tolist()]


def capped(real: Real, most: int, notes: list[str]) -> Real:
    """The data with at most `most` items as the reference. The others are held out."""
    if len(real.reference) <= most:
        return real
    notes.append(f"the reference is a random {most:,} of its {len(real.reference):,} rows")
    return Real(real.reference[:most], real.held_out + real.reference[most:], real.train)


def beside_floor(samples: list[Any], real: Real, trained: bool | None, score: Scorer, notes: list[str]) -> Evaluation:
    """Score the shuffled `samples`, and as many real items. `real` has no item in two of its parts.

    The floor comes from the held-out data and then from the training data. If those have fewer items than half
    of the reference, it is a part of the reference, scored against the rest. `trained` is whether the scorer
    knows the training data, and None if it gives no novelty.
    """

    def counted(items: list[Any], reference: list[Any], novel: bool | None) -> Scores:
        scores = {"count": len(items), "reference_count": len(reference), **score(items, reference)}
        return scores | {"novelty": np.nan} if "novelty" in scores and not novel else scores

    wanted = len(samples)
    if trained is False:
        notes.append("novelty needs the training data: pass --train, or a reference with a split")
    floor, reference = (real.held_out + real.train[:wanted])[:wanted], real.reference
    if len(floor) >= max(1, min(wanted, len(reference) // 2)):
        unseen = len(floor) <= len(real.held_out)
        origin = (
            "held-out data" if unseen else "drawn from the training data" + ", so it has no novelty" * bool(trained)
        )
    else:
        count, unseen = min(wanted, len(reference) // 2), True
        floor, reference = reference[:count], reference[count:]
        origin = "a part of the reference, scored against the rest"
    scores = counted(samples, real.reference, trained)
    if len(floor) < 2 or len(reference) < 2:
        return Evaluation(scores, None, None, [*notes, "there are too few samples or real rows for a floor"])
    notes.append(f"the floor is {origin}")
    matched = None
    if len(floor) < COMPARABLE * wanted or len(reference) < COMPARABLE * len(real.reference):
        matched = counted(samples[: len(floor)], reference, trained)
        notes.append("scores depend on the counts, so the samples are scored again at the floor's: compare those two")
    return Evaluation(scores, counted(floor, reference, trained and unseen), matched, notes)

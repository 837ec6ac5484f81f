"""Scoring any generator's samples against real data."""

from typing import Any

import numpy as np

from mongeflow.alignment import MAX_SIZE
from mongeflow.commands.checks import require_whole
from mongeflow.commands.floors import Real, shuffled
from mongeflow.commands.scores import Evaluation
from mongeflow.datasets import public
from mongeflow.formats.options import ReadOptions
from mongeflow.formats.sources import SPLITS, Source, load

PUBLIC = {"qm9": public.qm9_splits, "zinc": public.zinc_splits}


def evaluate(
    samples: Source,
    reference: Source,
    *,
    train: Source | None = None,
    options: ReadOptions | None = None,
    samples_column: str | None = None,
    seed: int = 0,
) -> Evaluation:
    """Score `samples` against `reference`, beside the floor that real data scores. Print the result for a table.

    Each is a file, a list of SMILES or a list of networkx graphs, and the real data can also be "qm9" or "zinc".
    Of a reference with a split, the test part is the reference and the training part gives novelty, as `train`
    does. `options` are for the real data. `seed` decides every random draw.
    """
    require_whole("seed", seed, 0)
    options, rng = options or ReadOptions(), np.random.default_rng(seed)
    # Classes are pooled, and the limit on the size of graphs to train on does not apply.
    changes = {"class_column": None, "ignore": (*options.ignore, "class"), "max_nodes": MAX_SIZE}
    options = options.model_copy(update=changes)
    entries, report = load(samples, ReadOptions(column=samples_column, max_nodes=MAX_SIZE), samples=True)
    molecules = isinstance(entries[0].item, str)
    notes = [f"samples: {line}" for line in report.summary()]

    splits = _splits(reference, "reference", options, molecules, notes)
    name = next(name for name in ("test", "validation", "train") if splits[name])
    if name != "train":
        notes.append(f"the reference is the {name} split")
    parts = [splits.pop(name), splits.get("validation", []), splits.get("train", [])]
    if train is not None:
        parts[2] = _splits(train, "training data", options, molecules, notes)["train"]
    real = Real(*(shuffled(part, rng) for part in parts))
    if molecules:
        from mongeflow.commands.score_molecules import evaluate_molecules

        return evaluate_molecules(shuffled([entry.item for entry in entries], rng), real, notes)
    from mongeflow.commands.score_graphs import evaluate_graphs

    return evaluate_graphs(shuffled(entries, rng), real, options, notes)


def _splits(source: Source, role: str, options: ReadOptions, molecules: bool, notes: list[str]) -> dict[str, list[Any]]:
    """SMILES or entries by split. Data without a split is all under "train"."""
    public_splits = PUBLIC.get(source.lower()) if isinstance(source, str) else None
    if public_splits is None:
        entries, report = load(source, options)
        notes += [f"{role}: {line}" for line in report.summary() if " not used: " not in line]
    if molecules != (public_splits is not None or isinstance(entries[0].item, str)):
        kinds = ("molecules", "graphs") if molecules else ("graphs", "molecules")
        raise ValueError(f"the samples are {kinds[0]}, but the {role} is {kinds[1]}")
    if public_splits is not None:
        return public_splits(0)
    splits: dict[str, list[Any]] = {name: [] for name in SPLITS}
    for entry in entries:
        splits[entry.split or "train"].append(entry.item if molecules else entry)
    return splits

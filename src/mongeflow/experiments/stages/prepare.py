"""Write a data set's train, validation and test splits. Molecules also get their SMILES and refused rows."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from mongeflow.datasets import public, synthetic
from mongeflow.datasets.catalogue import DATASETS
from mongeflow.datasets.graphset import GraphSet
from mongeflow.experiments.job import Job
from mongeflow.files import atomic, write_text
from mongeflow.progress import LOG

SPLITS = ("train", "validation", "test")


def synthetic_split(settings: dict[str, Any], split: str) -> GraphSet:
    """The three splits are independent draws of one size."""
    rng = np.random.default_rng(np.random.SeedSequence(settings["seed"], spawn_key=[SPLITS.index(split)]))
    if settings["dataset"] == "rings":
        return synthetic.rings(settings["rings"], rng)
    return synthetic.sbm(settings["sbm_per_class"], rng, labelled=settings["dataset"] == "sbm_conditional")


def smiles_splits(settings: dict[str, Any]) -> dict[str, list[str]]:
    if settings["dataset"] == "qm9":
        splits = public.qm9_splits(settings["seed"], settings["qm9_test_list"])
    else:
        splits = public.zinc_splits(settings["seed"])
    return {split: rows[: settings["molecules"]] for split, rows in splits.items()}


def _write_molecules(settings: dict[str, Any], folder: Path) -> None:
    from mongeflow.datasets.molecules import encode

    refused = []
    for split, rows in smiles_splits(settings).items():
        encoded = encode(rows, DATASETS[settings["dataset"]].elements)
        encoded.graphs.save(folder / f"{split}.npz")
        write_text(folder / f"{split}.smi", "".join(f"{smiles}\n" for smiles in encoded.smiles))
        LOG.info("%s: kept %d molecules and refused %d", split, len(encoded.smiles), len(encoded.refused))
        for refusal in encoded.refused:
            LOG.info("refused %s: %s", refusal.smiles, refusal.reason)
            refused.append((split, refusal.smiles, refusal.reason))
    with atomic(folder / "refused.csv") as partial, partial.open("w", newline="") as file:
        csv.writer(file).writerows([("split", "smiles", "reason"), *refused])


def run(job: Job) -> None:
    (folder,) = job.outputs
    if DATASETS[job.settings["dataset"]].elements:
        _write_molecules(job.settings, folder)
    else:
        for split in SPLITS:
            synthetic_split(job.settings, split).save(folder / f"{split}.npz")

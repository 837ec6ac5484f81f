"""A folder of samples: a `.npz` file for each step count and repeat, and for molecules a `.csv` file too."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from mongeflow.datasets.graphset import GraphSet
from mongeflow.datasets.schema import Schema
from mongeflow.files import atomic, write_text


def stream(purpose: str, seed: int, repeat: int) -> np.random.Generator:
    """Random numbers for an evaluation: the same for every coupling and step count, and unused in training."""
    return np.random.default_rng(np.random.SeedSequence([seed, repeat], spawn_key=tuple(purpose.encode())))


def sample_file(folder: Path, steps: int, repeat: int, suffix: str) -> Path:
    return folder / f"steps{steps}-repeat{repeat}{suffix}"


def write_samples(folder: Path, steps: int, repeat: int, graphs: GraphSet, schema: Schema) -> None:
    graphs.save(sample_file(folder, steps, repeat, ".npz"))
    if schema.elements:
        from mongeflow.formats import to_smiles

        with (
            atomic(sample_file(folder, steps, repeat, ".csv")) as partial,
            partial.open("w", newline="") as file,
        ):
            csv.writer(file).writerows([("sample", "smiles"), *enumerate(to_smiles(graphs, schema))])


def read_smiles(folder: Path, steps: int, repeat: int) -> list[str | None]:
    """A SMILES string for each sample, or None for an invalid one."""
    with sample_file(folder, steps, repeat, ".csv").open(newline="") as file:
        return [row["smiles"] or None for row in csv.DictReader(file)]


def write_about(folder: Path, about: dict[str, Any]) -> None:
    write_text(folder / "about.json", json.dumps(about, indent=1))


def read_about(folder: Path) -> dict[str, Any]:
    """`steps`, `repeats`, and under `run` the facts that a table states about the samples' origin."""
    return json.loads((folder / "about.json").read_bytes())

"""Copy a few-step model, and give it a card of its data, metrics, command and settings."""

import json
import shutil

import pandas as pd

from mongeflow.experiments.job import Job
from mongeflow.files import write_text
from mongeflow.reporting.few_step import card


def run(job: Job) -> None:
    (model, table), (folder,) = job.inputs, job.outputs
    cells = pd.read_csv(table, dtype={"seeds": str})
    shutil.copytree(model, folder, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    description = json.loads((model / "model.json").read_bytes())
    write_text(folder / "README.md", card(cells[cells["dataset"] == folder.name], description, folder.as_posix()))

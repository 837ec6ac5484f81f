"""Draw one figure, as PNG and as PDF."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mongeflow.experiments.job import Job
from mongeflow.experiments.samples import read_about, read_smiles
from mongeflow.reporting import cost_figures, quality_figures, ring_figure, style
from mongeflow.reporting.labels import DATASET_LABELS


def _cells(job: Job) -> pd.DataFrame:
    return pd.concat(map(pd.read_csv, job.inputs), ignore_index=True)


def _training_curves(job: Job) -> Figure:
    from mongeflow.training.trained import TrainedModel

    losses: dict[str, dict[str, list[np.ndarray]]] = {}
    for model in job.inputs:
        experiment, coupling = model.parts[-4:-2]
        losses.setdefault(experiment, {}).setdefault(coupling, []).append(TrainedModel.load(model).losses)
    return quality_figures.training_curves(losses)


def _molecules(job: Job, columns: int) -> Figure:
    from mongeflow.reporting.molecule_figure import molecule_grid

    about = read_about(job.inputs[0])
    steps = min(about["steps"])
    samples = {read_about(folder)["run"]["coupling"]: read_smiles(folder, steps, 0) for folder in job.inputs}
    title = f"{DATASET_LABELS[about['run']['dataset']]}: valid samples at {steps} Euler steps, drawn at random"
    return molecule_grid(samples, title, columns)


FIGURES: dict[str, Callable[[Job], Figure]] = {
    "ring_interpolation": lambda job: ring_figure.ring_interpolation([dict(np.load(p)) for p in job.inputs]),
    "metric_against_steps": lambda job: quality_figures.metric_against_steps(_cells(job)),
    "few_step": lambda job: quality_figures.quality_against_evaluations(_cells(job)),
    "training_curves": _training_curves,
    "qm9_samples": lambda job: _molecules(job, columns=7),
    "zinc_samples": lambda job: _molecules(job, columns=5),
    "timing_breakdown": lambda job: cost_figures.timing_breakdown(_cells(job)),
    "saving_against_time": lambda job: cost_figures.saving_against_time(_cells(job)),
}


def run(job: Job) -> None:
    style.use_style()
    style.save(FIGURES[job.settings["name"]](job), job.outputs)

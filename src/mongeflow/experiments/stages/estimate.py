"""Estimate a scale's time and memory on this machine, from a few real steps of each network."""

import math
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
import torch

from mongeflow.datasets.catalogue import DATASETS
from mongeflow.datasets.graphset import GraphSet
from mongeflow.experiments.config import Config, Experiment
from mongeflow.experiments.job import Job
from mongeflow.experiments.stages.prepare import smiles_splits, synthetic_split
from mongeflow.experiments.usage import peak_megabytes, processor, seconds
from mongeflow.models.runtime import device_of
from mongeflow.progress import LOG
from mongeflow.reporting.labels import ABLATION_ROWS
from mongeflow.reporting.render import Grid
from mongeflow.settings import Recipe
from mongeflow.training.batches import Batches
from mongeflow.training.sampler import Sampler
from mongeflow.training.trainer import Trainer

PROBE_MOLECULES = 2000
# Each measurement repeats for about this long.
PROBE_SECONDS = 2.0
TARGETS = {
    "tables": ["rings", "sbm", "sbm_conditional", "qm9", "zinc"],
    "long_budget": ["qm9_long", "zinc_long"],
    "ablation": list(ABLATION_ROWS),
}


class Estimate(NamedTuple):
    """Of one run. Memory is the device's on a GPU, at the largest node count."""

    steps: int
    training_hours: float
    sampling_hours: float
    gigabytes: float


def _probe_data(config: Config, dataset: str) -> tuple[GraphSet, int]:
    """Part of the training set, and the size of the whole. Nothing is downloaded."""
    settings = config.data.model_dump() | {"dataset": dataset, "qm9_test_list": None}
    if not DATASETS[dataset].elements:
        data = synthetic_split(settings, "train")
        return data, len(data)
    from mongeflow.datasets.molecules import encode

    rows = smiles_splits(settings)["train"]
    return encode(rows[:PROBE_MOLECULES], DATASETS[dataset].elements).graphs, len(rows)


def _peak(device: torch.device) -> float:
    return torch.cuda.max_memory_allocated() / 2**30 if device.type == "cuda" else peak_megabytes() / 2**10


def probe(config: Config, experiment: Experiment) -> Estimate:
    """Time batches of the commonest node count, and scale by the mean and the largest number of node pairs."""
    data, total = _probe_data(config, experiment.dataset)
    training, sampling = experiment.training, experiment.sampling
    # The same number of steps as on the whole set, so that compiling is decided as it will be.
    stretched = training.model_copy(update={"epochs": training.epochs * total / len(data)})
    recipe = Recipe(model=experiment.model, training=stretched, coupling=experiment.couplings[-1])
    trainer, group = Trainer(data, recipe, config.runtime), max(data.groups, key=len)
    pairs = trainer.batches.shares @ [other.size**2 for other in data.groups] / group.size**2
    trainer.prepare()
    trainer.batches(0)
    idle = _peak(trainer.device)
    trainer.batches = Batches(GraphSet(data.space, (group,)), recipe)
    batches = trainer.feed()

    def step_seconds(count: int) -> float:
        def steps() -> None:
            for _ in range(count):
                trainer.step(batches)
            trainer.require_finite(0)

        return seconds(steps) / count

    step = step_seconds(1)
    if count := min(trainer.first_stage - 1, max(2, round(PROBE_SECONDS / step))):
        step = step_seconds(count)
    memory = idle + (_peak(trainer.device) - idle) * (DATASETS[experiment.dataset].largest / group.size) ** 2

    evaluations = sampling.count * sampling.repeats * sum(sampling.steps)
    sampler, rng = Sampler(trainer.result(), config.runtime, evaluations), np.random.default_rng(0)
    graphs = min(sampling.count, sampler.batch_size(group.size))
    sampler.shares = np.array([other is group for other in data.groups], dtype=float)
    calls = math.ceil(PROBE_SECONDS / 2 / seconds(lambda: sampler.sample(graphs, 1, rng)))
    evaluation = seconds(lambda: sampler.sample(graphs, calls, rng)) / (graphs * calls)
    steps = sum(training.stage_steps(total))
    return Estimate(steps, steps * step * pairs / 3600, evaluations * evaluation * pairs / 3600, memory)


def run(job: Job) -> None:
    config = Config.model_validate(job.settings["config"])
    blocks, totals = [], {"extra_couplings": 0.0}
    for target, names in TARGETS.items():
        rows, totals[target] = [], 0.0
        for name, experiment in config.experiments.items():
            if name not in names:
                continue
            LOG.info("timing %s", name)
            # A process of its own, so that the peak memory is this network's.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                steps, training, sampling, memory = pool.submit(probe, config, experiment).result()
            runs, hours = len(experiment.couplings) * len(experiment.seeds), training + sampling
            totals[target] += runs * hours
            totals["extra_couplings"] += len(experiment.extra_couplings) * len(experiment.seeds) * hours
            figures = (f"{value:,.2f}" for value in (training, sampling, runs * hours))
            rows.append([target, name, str(runs), f"{steps:,}", *figures, f"{memory:.1f}"])
        blocks.append(rows)
    device = torch.cuda.get_device_name() if device_of(config.runtime).type == "cuda" else f"one core ({processor()})"
    caption = (
        f"Hours on {device}: "
        + ", ".join(f"{target} {totals[target]:,.1f}" for target in [*TARGETS, "extra_couplings"])
        + ". Divide by the number of jobs that run at once, and multiply the memory by it. Preparing data, "
        "compiling and scoring add minutes."
    )
    header = [
        "Target",
        "Experiment",
        "Runs",
        "Steps",
        "Training, h a run",
        "Sampling, h a run",
        "Total, h",
        "GB a job",
    ]
    print(Grid(f"Estimate for the {config.scale} scale", caption, header, blocks, labels=2).markdown())

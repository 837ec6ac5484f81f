"""Record one ring model's learned trajectories, and the straight lines that it was trained on."""

from typing import Any

import numpy as np
import torch

from mongeflow.datasets.graphset import GraphSet
from mongeflow.experiments.job import Job
from mongeflow.experiments.samples import stream
from mongeflow.files import atomic
from mongeflow.flow.euler import trajectory
from mongeflow.flow.paths import advance, difference, to_device
from mongeflow.flow.sources import draw_source
from mongeflow.training.batches import CPU, Batches
from mongeflow.training.trained import TrainedModel


def run(job: Job) -> None:
    model, data = TrainedModel.load(job.inputs[0]), GraphSet.load(job.inputs[1] / "validation.npz")
    sampling, recipe = job.settings["sampling"], model.recipe
    (steps,), count = sampling["steps"], sampling["count"] * sampling["repeats"]
    rng = stream("source", recipe.seed, 0)
    (group,) = data.groups
    start = draw_source(recipe.model.source, data.space, count, group.size, rng)
    targets = group.take(rng.integers(len(group), size=count)).features(data.space)
    source, target = to_device(start, CPU), to_device(Batches(data, recipe).couple(start, targets, rng), CPU)
    velocity = difference(target, source)
    paths = {
        "learned": [source, *trajectory(model.network, source, steps)],
        "straight": [advance(source, velocity, torch.full((count,), k / steps)) for k in range(steps + 1)],
    }
    arrays: dict[str, Any] = {"coupling": recipe.coupling, "train_steps": len(model.losses)}
    for name, states in paths.items():
        arrays[f"{name}_nodes"] = np.stack([state.nodes for state in states])
        arrays[f"{name}_edges"] = np.stack([state.edges[..., 0] for state in states[:: steps // 2]])
    with atomic(job.outputs[0]) as partial:
        np.savez_compressed(partial, **arrays)

"""A training step's time in coupling, forward pass, backward pass and optimiser (the paper's Table 8)."""

import time
from functools import partial

import numpy as np
import pandas as pd
import torch

from mongeflow.coupling import couple
from mongeflow.datasets.graphset import GraphSet
from mongeflow.experiments.costs import row, timings, typical_group
from mongeflow.experiments.gpus import own_device
from mongeflow.experiments.job import Job
from mongeflow.experiments.usage import processor
from mongeflow.files import write_text
from mongeflow.flow.sources import draw_source
from mongeflow.settings import Recipe, Runtime
from mongeflow.training.batches import Batches
from mongeflow.training.trainer import Trainer

PHASES = ("forward_ms", "backward_ms", "optimiser_ms")
UNTIMED_STEPS = 3


def _phase_times(trainer: Trainer, repeats: int) -> np.ndarray:
    """(repeats,3), in milliseconds."""

    def now() -> float:
        if trainer.device.type == "cuda":
            torch.cuda.synchronize()
        return 1e3 * time.perf_counter()

    trainer.prepare()
    batch, clocks = next(trainer.feed()), []
    for _ in range(UNTIMED_STEPS + repeats):
        trainer.done, start = 0, now()
        loss = trainer.forward(batch)
        forward = now()
        trainer.backward(loss)
        backward = now()
        trainer.update()
        clocks.append((start, forward, backward, now()))
    return np.diff(clocks[UNTIMED_STEPS:])


def run(job: Job) -> None:
    torch.set_num_threads(1)
    runtime, repeats, rows = Runtime(**job.settings["runtime"]), job.settings["repeats"], []
    for entry, folder in zip(job.settings["entries"], job.inputs, strict=False):
        data, recipe = GraphSet.load(folder / "train.npz"), Recipe(**entry["recipe"])
        group, count, rng = (
            typical_group(data, entry["dataset"]),
            recipe.training.batch,
            np.random.default_rng(0),
        )
        with own_device(runtime):
            trainer = Trainer(data, recipe, runtime)
            compiled = trainer.will_compile()
            trainer.prepare()
            trainer.batches = Batches(GraphSet(data.space, (group,)), recipe)
            phases = _phase_times(trainer, repeats)
            device = torch.cuda.get_device_name() if trainer.device.type == "cuda" else "one thread"
        precision = str(trainer.optimiser.working.dtype).removeprefix("torch.")
        facts = {
            "dataset": entry["dataset"],
            "nodes": group.size,
            "batch": count,
            "parameters": len(trainer.optimiser.weights),
            "network_on": f"{device}, {precision}, {'compiled' if compiled else 'eager'}",
            "machine": processor(),
        }
        source = draw_source(recipe.model.source, data.space, count, group.size, rng)
        target = group.draw(count, rng).features(data.space)
        for name in job.settings["couplings"]:
            action = partial(couple, source, target, name, seed=0, no_edge_channel=data.space.no_edge_channel)
            times, place = (
                np.array(timings(partial(action, threads=1), repeats, 1e-3)),
                {**facts, "coupling": name},
            )
            rows += [
                row(place, "ms_per_batch", times),
                row(place, "share_of_step", times / (times + phases.sum(1))),
            ]
            rows += [row(place, phase, values) for phase, values in zip(PHASES, phases.T, strict=True)]
    write_text(job.outputs[0], pd.DataFrame(rows).to_csv(index=False))

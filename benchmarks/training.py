"""Train and sample the paper's 2.8M-parameter network plainly and with mongeflow's defaults, side by side.

Run `python benchmarks/training.py` on an idle machine. It uses one thread, and a GPU if there is one, and writes
benchmarks/results/training-cpu.md or training-cuda.md.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from peers import numpy_gw_out

from mongeflow.datasets import public
from mongeflow.datasets.catalogue import DATASETS
from mongeflow.datasets.molecules import decode, encode
from mongeflow.experiments.usage import processor
from mongeflow.files import write_text
from mongeflow.metrics.chemnet import ChemNetStatistics
from mongeflow.metrics.molecules import MoleculeReference, molecule_scores
from mongeflow.models.runtime import device_of
from mongeflow.reporting.labels import DATASET_LABELS, written
from mongeflow.reporting.render import Grid
from mongeflow.settings import Recipe, Runtime
from mongeflow.training.batches import Batches
from mongeflow.training.sampler import Sampler
from mongeflow.training.trainer import Trainer

# Batch size, training steps and samples.
SIZES = {"qm9": (64, 120, 1000), "zinc": (32, 40, 150)}
MOLECULES, REFERENCES, EULER_STEPS, UNTIMED = 10_000, 1000, 5, 3
PLAIN, FAST = Runtime(precision="float32", compile="never"), Runtime(compile="always")
DEVICE = device_of(FAST)


class PeerBatches(Batches):
    def couple(self, source, target, rng):
        return numpy_gw_out(source, target)


def now():
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


class Run:
    """A trainer, with the seconds that each step waited for its batch and spent in the network."""

    def __init__(self, data, recipe, plain):
        self.runtime = PLAIN if plain else FAST
        self.trainer, self.seconds = Trainer(data, recipe, self.runtime), []
        self.trainer.prepare()
        self.batches = self.trainer.feed()
        if plain:
            peer = map(PeerBatches(data, recipe), range(self.trainer.steps))
            self.batches = (batch.map(lambda tensor: tensor.to(DEVICE)) for batch in peer)

    def step(self):
        start = now()
        batch = next(self.batches)
        ready = now()
        self.trainer.step(iter([batch]))
        self.seconds.append((ready - start, now() - ready))

    def sample(self, count):
        sampler = Sampler(self.trainer.result(), self.runtime)
        sampler.sample(count // 10, 1, np.random.default_rng(0))
        start = now()
        graphs = sampler.sample(count, EULER_STEPS, np.random.default_rng(self.trainer.recipe.seed))
        return graphs, now() - start


def compare(dataset):
    """Rows of speed, and rows of quality."""
    (batch, steps, count), elements, label = SIZES[dataset], DATASETS[dataset].elements, DATASET_LABELS[dataset]
    splits = getattr(public, f"{dataset}_splits")(0)
    data = encode(splits["train"][:MOLECULES], elements).graphs
    reference = MoleculeReference(ChemNetStatistics.of(splits["validation"][:REFERENCES]), frozenset())
    training = {"batch": batch, "epochs": steps * batch / len(data), "rate": 2e-3, "warm_up": 0.1}
    runs = {
        "plain, seed 0": Run(data, Recipe(training=training, seed=0), plain=True),
        "mongeflow, seed 0": Run(data, Recipe(training=training, seed=0), plain=False),
        "mongeflow, seed 1": Run(data, Recipe(training=training, seed=1), plain=False),
    }
    for _ in range(steps):
        for run in runs.values():
            run.step()
    quality, times = [], []
    for name, run in runs.items():
        graphs, sampling = run.sample(count)
        scores = molecule_scores(decode(graphs, elements), reference)
        losses = [f"{part.mean():.3f}" for part in run.trainer.losses.chunk(4)]
        metrics = [written(key, scores[key], scores[f"{key}_se"]) or "undefined" for key in ("validity", "fcd")]
        quality.append([label, name, *losses, *metrics])
        waiting, network = np.mean(run.seconds[UNTIMED:], axis=0)
        times.append(1e3 * np.array([waiting + network, network, waiting, sampling / count]))
    parts = ("whole step", "network alone", "waiting for the coupled batch", f"one sample at {EULER_STEPS} steps")
    speed = [
        [label, part, f"{plain:.1f}", f"{fast:.1f}", f"{plain / fast:.1f}x"]
        for part, plain, fast in zip(parts, *times[:2], strict=True)
    ]
    return speed, quality


def main():
    speed, quality = zip(*map(compare, SIZES), strict=True)
    machine = torch.cuda.get_device_name() if DEVICE.type == "cuda" else f"one thread ({processor()})"
    budget = "; ".join(f"{DATASET_LABELS[n]}: {s} steps at batch {b}, {c:,} samples" for n, (b, s, c) in SIZES.items())
    method = (
        f"Written by benchmarks/training.py on {machine}, with torch {version('torch')}. The network has 2.8M "
        "parameters and the coupling is gw+out. Plain is the same network and optimiser in eager float32, coupled "
        "by a NumPy Frank-Wolfe on ot.emd. The runs take their steps in turn, on the same batches. Compiling is "
        f"not timed. {budget}."
    )
    check = (
        "The same runs' mean loss in each quarter of training, and the scores of their samples with the sampling "
        f"error, against {REFERENCES:,} validation molecules. The second seed shows the noise. Runs this short give "
        "poor molecules."
    )
    header = ["Dataset", "Run", "Loss 1", "Loss 2", "Loss 3", "Loss 4", "Validity", "FCD"]
    grids = [
        Grid("Speed", method, ["Dataset", "Part", "Plain, ms", "mongeflow, ms", "Ratio"], list(speed), labels=2),
        Grid("Quality", check, header, list(quality), labels=2),
    ]
    text = "\n".join(grid.markdown() for grid in grids)
    write_text(Path(__file__).parent / "results" / f"training-{DEVICE.type}.md", text)
    print(text)


if __name__ == "__main__":
    main()

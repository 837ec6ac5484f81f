"""Train one run, from its checkpoint if it has one."""

import json
import os

from mongeflow.datasets.graphset import GraphSet
from mongeflow.experiments.gpus import own_device
from mongeflow.experiments.job import Job
from mongeflow.settings import Recipe, Runtime
from mongeflow.training.checkpoints import Checkpoints, run_key
from mongeflow.training.trainer import train


def run(job: Job) -> None:
    data = GraphSet.load(job.inputs[0] / "train.npz")
    recipe, runtime = Recipe(**job.settings["recipe"]), Runtime(**job.settings["runtime"])
    (folder,) = job.outputs
    # The job's settings hold the digest of its code. The interval is not among them: it changes no result.
    key = run_key(data, recipe, salt=json.dumps(job.settings, sort_keys=True))
    seconds = float(os.environ["MONGEFLOW_CHECKPOINT_SECONDS"])
    with own_device(runtime):
        train(data, recipe, runtime, Checkpoints(folder.with_name("checkpoints"), key, seconds)).save(folder)

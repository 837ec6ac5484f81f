"""Train one run, from its checkpoint if it has one."""

import json
import os

from mongeflow.datasets.graphset import GraphSet
from mongeflow.datasets.schema import Schema
from mongeflow.experiments.gpus import own_device
from mongeflow.experiments.job import Job
from mongeflow.settings import Recipe, Runtime
from mongeflow.training.checkpoints import Checkpoints, run_key
from mongeflow.training.recipes import few_step_for_steps
from mongeflow.training.trainer import train


def run(job: Job) -> None:
    data = GraphSet.load(job.inputs[0] / "train.npz")
    own, runtime = job.settings.get("own"), Runtime(**job.settings["runtime"])
    recipe = few_step_for_steps(data, **own) if own else Recipe(**job.settings["recipe"])
    (folder,) = job.outputs
    # The job's settings hold the digest of its code. The interval is not among them: it changes no result.
    key = run_key(data, recipe, salt=json.dumps(job.settings, sort_keys=True))
    seconds = float(os.environ["MONGEFLOW_CHECKPOINT_SECONDS"])
    with own_device(runtime):
        model = train(data, recipe, runtime, Checkpoints(folder.with_name("checkpoints"), key, seconds))
    if own:
        Schema.load(job.inputs[0], data.space).save(folder)
    model.save(folder)

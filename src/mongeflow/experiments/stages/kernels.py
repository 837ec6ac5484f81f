"""Compile the alignment kernels once, so that later jobs load them from the cache."""

from mongeflow.alignment import warm_up
from mongeflow.experiments.job import Job
from mongeflow.files import write_text


def run(job: Job) -> None:
    warm_up()
    write_text(job.outputs[0], "")

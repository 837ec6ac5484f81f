"""Embed a data set's reference molecules with ChemNet, once for all runs."""

from mongeflow.experiments.job import Job
from mongeflow.metrics.chemnet import ChemNetStatistics


def run(job: Job) -> None:
    smiles = (job.inputs[0] / f"{job.settings['split']}.smi").read_text().split()
    ChemNetStatistics.of(smiles).save(job.outputs[0])

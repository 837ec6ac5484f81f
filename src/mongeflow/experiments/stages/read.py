"""Read a user's file into the splits, schema and report of a data set, and embed its reference molecules."""

from mongeflow.experiments.job import Job
from mongeflow.files import write_text
from mongeflow.formats import ReadOptions, read
from mongeflow.progress import LOG


def run(job: Job) -> None:
    (folder,) = job.outputs
    dataset = read(job.inputs[0], ReadOptions(**job.settings["options"]))
    for line in (f"read {dataset}", *dataset.report.summary()):
        LOG.info("%s", line)
    for split, graphs in dataset.graphs.items():
        if not len(graphs):
            raise ValueError(f"{job.inputs[0]} leaves nothing for the {split} split: it needs more data, or a holdout")
        graphs.save(folder / f"{split}.npz")
    dataset.schema.save(folder)
    dataset.report.save(folder / "reading.csv")
    if dataset.smiles:
        from mongeflow.metrics.chemnet import ChemNetStatistics

        write_text(folder / "train.smi", "".join(f"{smiles}\n" for smiles in dataset.smiles["train"]))
        ChemNetStatistics.of(dataset.smiles[job.settings["split"]]).save(folder / "chemnet.npz")

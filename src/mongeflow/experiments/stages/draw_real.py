"""Draw real graphs in the place of samples. Their scores are the floor at this sample count."""

from mongeflow.datasets.catalogue import REAL
from mongeflow.datasets.graphset import GraphSet
from mongeflow.datasets.schema import Schema
from mongeflow.experiments.job import Job
from mongeflow.experiments.samples import stream, write_about, write_samples


def run(job: Job) -> None:
    settings, (folder,) = job.settings, job.outputs
    # The floor never overlaps the reference, and tuning never sees the test split.
    pool = GraphSet.load(job.inputs[0] / ("validation.npz" if settings["split"] == "test" else "train.npz"))
    schema = Schema.load(job.inputs[0], pool.space)
    for repeat in range(settings["repeats"]):
        graphs = pool.draw(min(settings["count"], len(pool)), stream("floor", settings["seed"], repeat))
        write_samples(folder, 0, repeat, graphs, schema)
    facts = {"dataset": settings["dataset"], "coupling": REAL, "seed": settings["seed"]}
    write_about(folder, {"steps": [0], "repeats": settings["repeats"], "run": facts})

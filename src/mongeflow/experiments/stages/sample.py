"""Sample one trained model at all its step counts."""

from mongeflow.datasets.schema import Schema
from mongeflow.experiments.gpus import own_device
from mongeflow.experiments.job import Job
from mongeflow.experiments.samples import stream, write_about, write_samples
from mongeflow.settings import Runtime, Solver
from mongeflow.training.sampler import Sampler
from mongeflow.training.trained import TrainedModel


def run(job: Job) -> None:
    model, (folder,) = TrainedModel.load(job.inputs[0]), job.outputs
    runtime, sampling = Runtime(**job.settings["runtime"]), job.settings["sampling"]
    recipe, dataset = model.recipe, job.settings["dataset"]
    schema = Schema.load(job.inputs[0], model.network.space)
    with own_device(runtime):
        sampler = Sampler(model, runtime, sampling["count"] * sampling["repeats"] * sum(sampling["steps"]))
        if "solver" in job.settings:
            sampler.solver = Solver(**job.settings["solver"])
        for steps in sampling["steps"]:
            for repeat in range(sampling["repeats"]):
                graphs = sampler.sample(sampling["count"], steps, stream("source", recipe.seed, repeat))
                write_samples(folder, steps, repeat, graphs, schema)
    facts = {
        "dataset": dataset,
        "coupling": recipe.coupling,
        "seed": recipe.seed,
        "parameters": model.network.parameter_count,
        "train_graphs": sum(stratum.graphs for stratum in model.strata),
        "train_steps": len(model.losses),
        "batch": recipe.training.batch * recipe.training.accumulation,
    }
    write_about(folder, {"steps": sampling["steps"], "repeats": sampling["repeats"], "run": facts})

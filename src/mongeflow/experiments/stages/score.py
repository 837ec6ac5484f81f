"""Score one run's samples: a row for each step count, repeat and metric."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from mongeflow.datasets.catalogue import DATASETS
from mongeflow.datasets.graphset import GraphSet
from mongeflow.experiments.job import Job
from mongeflow.experiments.samples import read_about, read_smiles, sample_file, stream
from mongeflow.files import write_text
from mongeflow.metrics import graph_scores
from mongeflow.metrics.graphs import MOST_GRAPHS, affordable_for_nna

# From a step count and a repeat to the sample count and the scores.
Scorer = Callable[[int, int], tuple[int, dict[str, float]]]


def matching(pool: GraphSet, samples: GraphSet, rng: np.random.Generator) -> GraphSet:
    """As many graphs from `pool` of each node count and class as `samples` has."""
    real = {(group.size, group.label): group for group in pool.groups}
    pairs = ((real[group.size, group.label], len(group)) for group in samples.groups)
    return GraphSet.merge(pool.space, (g.take(rng.choice(len(g), k, replace=False)) for g, k in pairs))


def _graph_scorer(samples: Path, reference: Path, seed: int) -> Scorer:
    pool = GraphSet.load(reference)

    def score(steps: int, repeat: int) -> tuple[int, dict[str, float]]:
        graphs = GraphSet.load(sample_file(samples, steps, repeat, ".npz"))
        return len(graphs), graph_scores(matching(pool, graphs, stream("reference", seed, repeat)), graphs)

    return score


def _own_graph_scorer(samples: Path, reference: Path, seed: int) -> Scorer:
    """A user's split may be small and of many node counts, so it is the reference as it is."""
    pool = GraphSet.load(reference)

    def score(steps: int, repeat: int) -> tuple[int, dict[str, float]]:
        graphs = GraphSet.load(sample_file(samples, steps, repeat, ".npz"))
        real = pool.draw(min(len(pool), MOST_GRAPHS), stream("reference", seed, repeat))
        nna_graphs = affordable_for_nna({group.size for group in graphs.groups + pool.groups})
        scores = graph_scores(real, graphs, nna_graphs=nna_graphs)
        return len(graphs), {name: value for name, value in scores.items() if nna_graphs or name != "fgw_nna"}

    return score


def _molecule_scorer(samples: Path, training: Path, statistics: Path) -> Scorer:
    from mongeflow.metrics.chemnet import ChemNetStatistics
    from mongeflow.metrics.molecules import MoleculeReference, molecule_scores

    reference = MoleculeReference(ChemNetStatistics.load(statistics), frozenset(training.read_text().split()))

    def score(steps: int, repeat: int) -> tuple[int, dict[str, float]]:
        smiles = read_smiles(samples, steps, repeat)
        return len(smiles), molecule_scores(smiles, reference)

    return score


def run(job: Job) -> None:
    samples, data, *others = job.inputs
    about, split = read_about(samples), job.settings["split"]
    facts = {"experiment": job.settings["experiment"], **about["run"], "split": split}
    built_in = facts["dataset"] in DATASETS
    if (data / "train.smi").exists():
        score = _molecule_scorer(samples, data / "train.smi", others[0] if built_in else data / "chemnet.npz")
    else:
        score = (_graph_scorer if built_in else _own_graph_scorer)(samples, data / f"{split}.npz", facts["seed"])
    rows = []
    for steps in about["steps"]:
        for repeat in range(about["repeats"]):
            count, scores = score(steps, repeat)
            place = {**facts, "steps": steps, "repeat": repeat, "samples": count}
            rows += [
                {**place, "metric": name, "value": value, "error": scores.get(f"{name}_se", math.nan)}
                for name, value in scores.items()
                if not name.endswith("_se")
            ]
    write_text(job.outputs[0], pd.DataFrame(rows).to_csv(index=False))

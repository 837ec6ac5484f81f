"""Each inner aligner's time, and its share of the saving that can be had, from sources to real graphs."""

from functools import partial

import numpy as np
import pandas as pd

from mongeflow.alignment import MAX_EXACT_SIZE, align
from mongeflow.datasets.graphset import GraphSet
from mongeflow.experiments.costs import row, timings, typical_group
from mongeflow.experiments.job import Job
from mongeflow.experiments.usage import processor
from mongeflow.files import write_text
from mongeflow.flow.sources import draw_source

# Draws of a random labelling whose mean cost is the baseline of the saving.
BASELINE_DRAWS = 20
# Timed calls of the two slow methods.
SLOW_REPEATS = 2


def run(job: Job) -> None:
    settings, rows = job.settings, []
    count, longest = settings["pairs"], settings["reference_effort"]
    for (dataset, kind), folder in zip(settings["sources"], job.inputs, strict=False):
        data, rng = GraphSet.load(folder / "train.npz"), np.random.default_rng(0)
        group = typical_group(data, dataset)
        target = group.draw(count, rng).features(data.space)
        source = draw_source(kind, data.space, count, group.size, rng)
        solve = partial(align, source, target, no_edge_channel=data.space.no_edge_channel, threads=1)

        methods = {name: partial(solve, name, seed=0) for name in ("random", "best_of", "degree", "flb", "gw", "gm")}
        for effort in sorted({*settings["gm_efforts"], longest}):
            methods[f"gm, effort {effort}"] = partial(solve, "gm", seed=0, effort=effort)
        best = f"gm, effort {longest}"
        slow = {best, "exact"}
        if group.size <= MAX_EXACT_SIZE:
            best, methods["exact"] = "exact", partial(solve, "exact")

        costs = {name: method().cost for name, method in methods.items()}
        baseline = np.mean([solve("random", seed=seed).cost for seed in range(1, 1 + BASELINE_DRAWS)], axis=0)
        for name, method in methods.items():
            place = {"dataset": dataset, "coupling": name, "nodes": group.size, "samples": count}
            place |= {"measured_against": best, "machine": processor()}
            repeats = SLOW_REPEATS if name in slow else settings["repeats"]
            rows += [
                row(place, "us_per_pair", timings(method, repeats, count / 1e6)),
                row(place, "cost", costs[name]),
                row(place, "saving", [(baseline - costs[name]).mean() / (baseline - costs[best]).mean()]),
            ]
    write_text(job.outputs[0], pd.DataFrame(rows).to_csv(index=False))

"""The time and tightness of FLB against GW, on pairs of distinct real graphs (the paper's Table 7)."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from mongeflow.alignment import flb_value, gw_value
from mongeflow.datasets.graphset import GraphSet, Group
from mongeflow.experiments.costs import row, timings, typical_group
from mongeflow.experiments.job import Job
from mongeflow.experiments.usage import processor
from mongeflow.files import write_text
from mongeflow.graphs import Graphs


def _pairs(blocks: list[Group], count: int, rng: np.random.Generator) -> tuple[Group, Group]:
    """`count` pairs of two different graphs of one block, from each block in turn."""
    pairs = [blocks[k % len(blocks)] for k in range(count)]
    pairs = [block.take(rng.choice(len(block), 2, replace=False)) for block in pairs]
    edges, nodes = np.stack([pair.edges for pair in pairs]), np.stack([pair.nodes for pair in pairs])
    return Group(edges[:, 0], nodes[:, 0]), Group(edges[:, 1], nodes[:, 1])


def _variants(
    data: GraphSet, dataset: str, count: int, rng: np.random.Generator
) -> Iterator[tuple[str, Graphs, Graphs, int | None]]:
    """The variant that matches the paper's numbers, then the literal reading of its text."""
    if data.space.categorical:
        first, second = (side.features(data.space) for side in _pairs([typical_group(data, dataset)], count, rng))
        yield "without no-bond", first, second, data.space.no_edge_channel
        yield "with no-bond", first, second, None
        return
    pooled = GraphSet.merge(data.space, (Group(group.edges, group.nodes) for group in data.groups))
    for name, blocks in (("one K", data.groups), ("mixed K", pooled.groups)):
        first, second = (side.features(data.space) for side in _pairs(list(blocks), count, rng))
        yield name, first, second, None


def run(job: Job) -> None:
    count, repeats = job.settings["pairs"], job.settings["repeats"]
    rows: list[dict[str, Any]] = []
    for dataset, folder in zip(job.settings["datasets"], job.inputs, strict=False):
        variants = _variants(GraphSet.load(folder / "train.npz"), dataset, count, np.random.default_rng(0))
        for number, (variant, first, second, no_edge) in enumerate(variants):
            place = {"dataset": dataset, "variant": variant, "as_paper": number == 0, "samples": count}
            place |= {"nodes": first.edges.shape[1], "machine": processor()}
            solvers = {
                "gw": partial(gw_value, first, second, threads=1),
                "flb": partial(flb_value, first, second, no_edge_channel=no_edge, threads=1),
            }
            for name, solve in solvers.items():
                rows.append(row({**place, "coupling": name}, "ms_per_pair", timings(solve, repeats, count / 1e3)))
            gw, flb = (np.asarray(solve(), dtype=float) for solve in solvers.values())
            # Where the bound is 0 but for rounding, a correlation would describe the rounding.
            varies = np.ptp(flb) > 1e-9 * gw.mean()
            results = {
                "tightness": flb.mean() / gw.mean(),
                "pearson": stats.pearsonr(flb, gw).statistic if varies else np.nan,
                "spearman": stats.spearmanr(flb, gw).statistic if varies else np.nan,
            }
            rows += [row({**place, "coupling": "flb"}, metric, [value]) for metric, value in results.items()]
            # The standard error of a ratio of means, for the verdict on the paper's claim.
            rows[-3]["se"] = stats.sem(flb - results["tightness"] * gw) / gw.mean()
    write_text(job.outputs[0], pd.DataFrame(rows).to_csv(index=False))

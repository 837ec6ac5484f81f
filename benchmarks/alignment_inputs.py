"""The pairs of graphs that the alignment benchmark solves."""

from functools import cache

import numpy as np

from mongeflow import Graphs
from mongeflow.datasets import molecules, public, synthetic
from mongeflow.datasets.graphset import GraphSet
from mongeflow.flow.sources import draw_source

RANDOM_SIZES = (38, 64, 128)
SPARSE_DEGREE = 4
# For each data set: its node count here, and the distribution that its flow starts from.
DATA_SETS = {"SBM": (10, "uniform"), "QM9": (9, "gaussian"), "ZINC": (23, "gaussian")}
INPUTS = (*DATA_SETS, *(f"{kind} {size}" for kind in ("dense", "sparse") for size in RANDOM_SIZES))


@cache
def _data_set(name: str) -> GraphSet:
    """A sample with more than 1,024 graphs of the node count in `DATA_SETS`."""
    rng = np.random.default_rng(0)
    if name == "SBM":
        return synthetic.sbm(300, rng)
    smiles, elements, count = {
        "QM9": (public.qm9_smiles, public.QM9_ELEMENTS, 1_500),
        "ZINC": (public.zinc_smiles, public.ZINC_ELEMENTS, 14_000),
    }[name]
    rows = smiles()
    return molecules.encode([rows[i] for i in rng.choice(len(rows), count, replace=False)], elements).graphs


def _mirrored(upper: np.ndarray) -> Graphs:
    upper = np.triu(upper, 1).astype(np.float32)
    return Graphs((upper + upper.transpose(0, 2, 1))[..., None])


def shuffled(graphs: Graphs, rng: np.random.Generator) -> Graphs:
    return graphs.relabel(rng.permuted(np.tile(np.arange(graphs.size), (len(graphs), 1)), axis=1))


def pairs(name: str, count: int) -> tuple[Graphs, Graphs]:
    """`count` sources and targets.

    A data set meets its flow's source. Dense graphs have uniform edge weights, and sparse ones are
    Erdos-Renyi graphs; each meets another of its kind.
    """
    rng = np.random.default_rng(1)
    if name in DATA_SETS:
        (size, source), data = DATA_SETS[name], _data_set(name)
        group = next(group for group in data.groups if group.size == size)
        target = group.take(rng.choice(len(group), count, replace=False)).features(data.space)
        return draw_source(source, data.space, count, size, rng), shuffled(target, rng)
    kind, size = name.split()[0], int(name.split()[1])
    draws = rng.random((2, count, size, size), dtype=np.float32)
    first, second = draws if kind == "dense" else draws < SPARSE_DEGREE / (size - 1)
    return _mirrored(first), _mirrored(second)


def copies(name: str, count: int) -> tuple[Graphs, Graphs]:
    """Two shuffled copies each of `count` graphs: featureless "rings" of 12 nodes, or a data set's."""
    rng = np.random.default_rng(2)
    graphs = Graphs(synthetic.rings(count, rng).groups[0].edges) if name == "rings" else pairs(name, count)[1]
    return shuffled(graphs, rng), shuffled(graphs, rng)

"""Couplings of a source batch with a target batch: an inner aligner, and optionally an outer assignment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from mongeflow.alignment.methods import METHODS, OUTER_ITERATIONS, Options, Seed, Solver, choose
from mongeflow.alignment.problem import DEFAULT_WEIGHTS, Problem, Weights, whole_number
from mongeflow.graphs import Graphs, like, to_numpy

MAX_POOL = 4096

# The (K,K) table of scores of each pool of K graphs, given the solver of the inner alignment.
Tables = Callable[[Problem, Solver, list[np.ndarray]], list[np.ndarray]]


def _inner_values(problem: Problem, solver: Solver, pools: list[np.ndarray]) -> list[np.ndarray]:
    """The value that the inner aligner itself reaches."""
    rows = np.concatenate([pool.repeat(len(pool)) for pool in pools])
    columns = np.concatenate([pool[None].repeat(len(pool), axis=0).ravel() for pool in pools])
    values = solver.values(problem, rows, columns)
    ends = np.cumsum([len(pool) ** 2 for pool in pools])
    return [values[end - len(pool) ** 2 : end].reshape(len(pool), -1) for pool, end in zip(pools, ends, strict=True)]


def _early_gw_values(problem: Problem, solver: Solver, pools: list[np.ndarray]) -> list[np.ndarray]:
    """The GW value after the paper's five iterations."""
    return _inner_values(problem, METHODS["gw"](problem, Options(OUTER_ITERATIONS)), pools)


def _labelled_costs(problem: Problem, solver: Solver, pools: list[np.ndarray]) -> list[np.ndarray]:
    """The cost with every target under a labelling of its own, up to a constant in each row and column."""
    everyone = np.arange(len(problem.target))
    shuffled = problem.target.graphs.relabel(solver.solve(everyone, everyone)[0])
    first, second = problem.vectors(problem.source.graphs), problem.vectors(shuffled)
    return [-(first[pool] - first[pool[0]]) @ (second[pool] - second[pool[0]]).T for pool in pools]


@dataclass(frozen=True)
class Coupling:
    """The `inner` method of `align`, the `outer` assignment's scores, and its default `pool` (None: all)."""

    inner: str
    outer: Tables | None = None
    pool: int | None = 8


COUPLINGS: Mapping[str, Coupling] = MappingProxyType(
    {
        "random": Coupling("random"),
        "minibatch_ot": Coupling("random", _labelled_costs, pool=None),
        "flb": Coupling("flb"),
        "flb+out": Coupling("flb", _inner_values),
        "gw": Coupling("gw"),
        "gw+out": Coupling("gw", _early_gw_values),
        "degree": Coupling("degree"),
        "best_of": Coupling("best_of"),
        "gm": Coupling("gm"),
        "gm+out": Coupling("gm", _inner_values),
        "exact": Coupling("exact"),
        "exact+out": Coupling("exact", _inner_values),
        "dfs": Coupling("dfs"),
        "dfs+out": Coupling("dfs", _labelled_costs, pool=None),
    }
)


@dataclass(frozen=True, eq=False)
class Pairing:
    """The partner of each source graph: `target.nodes[b, i]` is node `permutation[b, i]` of graph `index[b]`.

    `index` is (B,), `permutation` is (B,N) and `cost` is (B,).
    """

    target: Graphs
    index: Any
    permutation: Any
    cost: Any


def _pools(problem: Problem, labels: Any, limit: int) -> list[np.ndarray]:
    """Runs of at most `limit` graphs, in batch order, that share a label and a node count."""
    kinds = problem.source.sizes
    if labels is not None:
        kinds = kinds + (problem.size + 1) * np.unique(labels, return_inverse=True)[1]
    groups = [np.flatnonzero(kinds == kind) for kind in sorted(set(kinds.tolist()))]
    pools = [group[start : start + limit] for group in groups for start in range(0, len(group), limit)]
    if max(map(len, pools)) > MAX_POOL:
        raise ValueError(f"an outer pool holds at most {MAX_POOL} graphs: pass a smaller pool")
    return pools


def _checked_labels(labels: Any, count: int) -> np.ndarray:
    values = to_numpy(labels)
    if values.shape != (count,):
        raise ValueError(f"labels must have shape ({count},), one for each graph, not {values.shape}")
    if values.dtype.kind == "f" and np.isnan(values).any():
        raise ValueError("labels contain NaN")
    return values


def couple(
    source: Graphs,
    target: Graphs,
    coupling: str = "gm+out",
    *,
    weights: Weights = DEFAULT_WEIGHTS,
    seed: Seed = None,
    pool: int | None = None,
    effort: int | None = None,
    labels: Any = None,
    no_edge_channel: int | None = None,
    threads: int | None = None,
) -> Pairing:
    """Give each source graph one target graph, relabelled to lie close to it. The source stays as it is.

    `coupling` is a name in `COUPLINGS`. An outer assignment uses every target once. It exchanges targets
    only within a pool of at most `pool` graphs (by default 8, and the whole batch for "minibatch_ot" and
    "dfs+out") that have the same node count and the same entry in `labels` (B,). The other arguments are those
    of `align`.
    """
    preset = choose(COUPLINGS, coupling, "coupling")
    options = Options(effort, seed, no_edge_channel)
    limit = preset.pool if pool is None else whole_number("pool", pool, 1)
    problem = Problem.paired(source, target, weights, threads)
    if labels is not None:
        labels = _checked_labels(labels, len(source))
    solver = METHODS[preset.inner](problem, options)

    index = np.arange(len(source))
    if preset.outer is None or len(source) < 2:
        chosen, (permutation, cost) = target, solver.align(problem)
    else:
        from scipy.optimize import linear_sum_assignment

        pools = _pools(problem, labels, limit or len(source))
        problem.prepare()
        for members, table in zip(pools, preset.outer(problem, solver, pools), strict=True):
            index[members] = members[linear_sum_assignment(table)[1]]
        chosen, (permutation, cost) = target.take(index), solver.align(problem, index)
    return Pairing(
        chosen.relabel(permutation),
        like(target.edges, index),
        like(target.edges, permutation),
        problem.returned(cost),
    )

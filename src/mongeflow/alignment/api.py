"""The public functions of alignment."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mongeflow.alignment.methods import METHODS, Options, Seed, choose
from mongeflow.alignment.problem import DEFAULT_WEIGHTS, Problem, Weights
from mongeflow.graphs import Graphs, like


@dataclass(frozen=True, eq=False)
class Alignment:
    """`target.relabel(permutation)` lies at `cost` from the source. The shapes are (B,N) and (B,)."""

    permutation: Any
    cost: Any


def align(
    source: Graphs,
    target: Graphs,
    method: str = "gm",
    *,
    weights: Weights = DEFAULT_WEIGHTS,
    seed: Seed = None,
    effort: int | None = None,
    no_edge_channel: int | None = None,
    threads: int | None = None,
) -> Alignment:
    """For each pair of graphs, look for the permutation s of the target's nodes that minimises

        weights.edge * sum_ik |e[i,k] - e'[s(i),s(k)]|^2  +  weights.node / Cv * sum_i |f[i] - f'[s(i)]|^2.

    Only "exact" is sure to reach the minimum. The results are tensors or arrays like `target.edges`, on its
    device, and carry no gradient.

    Args:
        method: "gm", "gw", "exact", "flb", "degree", "best_of" or "random". "dfs" ignores the cost, and numbers
            the target's nodes depth first, for networks that see each node's place.
        seed: for "random", "best_of" and "dfs"; the other methods are deterministic.
        effort: swaps for "gm", iterations for "gw", permutations for "best_of"; the others ignore it.
        no_edge_channel: the channel of one-hot edges that means "no edge", skipped by "flb", "degree" and "dfs".
        threads: by default OMP_NUM_THREADS if it is set, else the usable cores. It never changes the result.
    """
    solver, options = choose(METHODS, method, "method"), Options(effort, seed, no_edge_channel)
    problem = Problem.paired(source, target, weights, threads)
    permutation, cost = solver(problem, options).align(problem)
    return Alignment(like(target.edges, permutation), problem.returned(cost))


def _paired_values(problem: Problem, method: str, options: Options) -> Any:
    solver, pairs = METHODS[method](problem, options), np.arange(len(problem.source))
    return problem.returned(solver.values(problem, pairs, pairs))


def gw_value(
    source: Graphs,
    target: Graphs,
    *,
    weights: Weights = DEFAULT_WEIGHTS,
    effort: int | None = None,
    threads: int | None = None,
) -> Any:
    """(B,): sum |E_ik - F_jl|^2 T_ij T_kl at the plan T after `effort` (default 10) Frank-Wolfe iterations.

    E and F are the packed, weighted graphs and T has marginals 1/N, so a permutation scores its cost / N^2.
    The value is a local one: an upper bound on the squared Gromov-Wasserstein distance.
    """
    return _paired_values(Problem.paired(source, target, weights, threads), "gw", Options(effort))


def flb_value(
    source: Graphs,
    target: Graphs,
    *,
    weights: Weights = DEFAULT_WEIGHTS,
    no_edge_channel: int | None = None,
    threads: int | None = None,
) -> Any:
    """(B,): the mean squared gap between the sorted eccentricities, a lower bound on `gw_value`."""
    options = Options(no_edge_channel=no_edge_channel)
    return _paired_values(Problem.paired(source, target, weights, threads), "flb", options)


def gw_matrix(
    first: Graphs,
    second: Graphs | None = None,
    *,
    weights: Weights = DEFAULT_WEIGHTS,
    effort: int | None = None,
    threads: int | None = None,
) -> Any:
    """(B1,B2): the `gw_value` of every graph of `first` with every graph of `second`.

    Without `second` it is the symmetric matrix of `first`: each pair is solved once, and the diagonal is 0.
    """
    options = Options(effort)
    problem = Problem(first, first if second is None else second, weights, threads)
    counts = np.union1d(problem.source.sizes, problem.target.sizes)
    if len(counts) > 1:
        raise ValueError(f"gw_matrix needs one node count, but the masks leave {counts.tolist()} nodes")
    matrix = np.zeros((len(problem.source), len(problem.target)))
    rows, columns = np.triu_indices(len(first), 1) if second is None else np.indices(matrix.shape).reshape(2, -1)
    rows, columns = np.ascontiguousarray(rows), np.ascontiguousarray(columns)
    matrix[rows, columns] = METHODS["gw"](problem, options).values(problem, rows, columns)
    return problem.returned(matrix + matrix.T if second is None else matrix)


def warm_up() -> None:
    """Compile every kernel into the disk cache, or load it from there."""
    for dtype in (np.float32, np.float64):
        graphs = Graphs(np.zeros((1, 2, 2, 1), dtype))
        for method in METHODS:
            align(graphs, graphs, method, seed=0, threads=1)

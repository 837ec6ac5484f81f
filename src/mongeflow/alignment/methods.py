"""The inner aligners. Each prepares a problem once, and then solves any pairs of its graphs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import TypeVar

import numpy as np

from mongeflow.alignment.problem import Batch, Problem, whole_number
from mongeflow.alignment.threads import spread

MAX_EXACT_SIZE = 10
MAX_EFFORT = 10_000_000
ITERATIONS = 10
OUTER_ITERATIONS = 5
DRAWS = 10

Seed = int | np.random.Generator | None
Solution = tuple[np.ndarray, np.ndarray]
T = TypeVar("T")


@dataclass(frozen=True)
class Options:
    """The settings of a method. An `effort` of None asks for its default."""

    effort: int | None = None
    seed: Seed = None
    no_edge_channel: int | None = None

    def __post_init__(self) -> None:
        if self.effort is not None:
            whole_number("effort", self.effort, 1, MAX_EFFORT)
        if self.seed is not None and not isinstance(self.seed, np.random.Generator):
            whole_number("seed, unless it is a NumPy Generator or None,", self.seed, 0)


@dataclass(frozen=True)
class Solver:
    """`solve(rows, columns)` aligns target `columns[p]` to source `rows[p]`, in about `microseconds` each.

    It returns permutations (P,N) and the method's own values (P,), and is safe to call from several threads.
    `gives_cost` says that those values are the costs of the permutations.
    """

    solve: Callable[[np.ndarray, np.ndarray], Solution]
    microseconds: float
    gives_cost: bool = True

    def values(self, problem: Problem, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(P,): the values alone, so that memory does not grow with pairs times nodes."""
        values = np.empty(len(rows))

        def job(part: slice) -> None:
            values[part] = self.solve(rows[part], columns[part])[1]

        problem.prepare()
        spread(job, len(rows), self.microseconds, problem.threads)
        return values

    def align(self, problem: Problem, index: np.ndarray | None = None) -> Solution:
        """For source b, the permutation of target b or `index[b]` in the caller's labels, and its cost."""
        from mongeflow.alignment.kernels.cost import costs

        rows = np.arange(len(problem.source))
        columns = rows if index is None else index
        permutation, cost = np.empty((len(rows), problem.size), np.int64), np.empty(len(rows))

        def job(part: slice) -> None:
            permutation[part], cost[part] = self.solve(rows[part], columns[part])
            if not self.gives_cost:
                pairs = problem.source.sizes, rows[part], columns[part]
                costs(*problem.terms, *pairs, permutation[part], cost[part])

        if index is not None:  # A slice's partners may lie in other slices.
            problem.prepare()
        problem.prepare(job, self.microseconds)
        return problem.caller_labels(permutation, columns), cost


def _compiled(problem: Problem, kernel: Callable[..., None], microseconds: float, *arguments: object) -> Solver:
    """A solver around a kernel that fills in permutations and values. The padding keeps its place."""

    def solve(rows: np.ndarray, columns: np.ndarray) -> Solution:
        permutation, values = np.arange(problem.size)[None].repeat(len(rows), axis=0), np.zeros(len(rows))
        kernel(*arguments, problem.source.sizes, rows, columns, permutation, values)
        return permutation, values

    return Solver(solve, microseconds)


def _best_of(problem: Problem, options: Options) -> Solver:
    from mongeflow.alignment.kernels.cost import best_of

    draws = int(options.effort or DRAWS)
    keys = np.random.default_rng(options.seed).integers(2**64, size=len(problem.target), dtype=np.uint64)
    return _compiled(problem, best_of, draws * problem.pass_microseconds / 2, *problem.terms, keys, draws)


def _random(problem: Problem, options: Options) -> Solver:
    return _best_of(problem, Options(1, options.seed))


def _edge_channels(problem: Problem, options: Options) -> np.ndarray:
    """(Ce,): 1 for each channel, and 0 for the one that means "no edge"."""
    channels = np.ones(problem.channels)
    if options.no_edge_channel is not None:
        channels[whole_number("no_edge_channel", options.no_edge_channel, 0, problem.channels - 1)] = 0
    return channels


def _sorting(problem: Problem, options: Options, score: Callable[[Batch, np.ndarray], np.ndarray]) -> Solver:
    """Pair nodes by their rank under `score(batch, channel weights)`; the value is the mean squared gap."""
    channels = _edge_channels(problem, options)

    def ranked(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        scores = score(batch, np.tile(channels, problem.size))
        real = np.arange(problem.size) < batch.sizes[:, None]
        order = np.argsort(np.where(real, scores, np.inf), axis=1, kind="stable")
        return order, np.take_along_axis(scores, order, axis=1)

    problem.prepare()
    source_order, source_scores = ranked(problem.source)
    target_order, target_scores = ranked(problem.target)
    ranks = np.argsort(source_order, axis=1)

    def solve(rows: np.ndarray, columns: np.ndarray) -> Solution:
        gaps = np.square(source_scores[rows] - target_scores[columns]).sum(axis=1)
        return target_order[columns[:, None], ranks[rows]], gaps / np.maximum(problem.source.sizes[rows], 1)

    return Solver(solve, 0.01 * problem.size, gives_cost=False)


def _row_sums(edges: np.ndarray, channels: np.ndarray) -> np.ndarray:
    """(B,N): weighted sums over neighbours and channels."""
    return np.asarray(np.einsum("bik,k->bi", edges.reshape(*edges.shape[:2], len(channels)), channels))


def _degree(problem: Problem, options: Options) -> Solver:
    return _sorting(problem, options, lambda batch, channels: _row_sums(batch.edges, channels))


def _flb(problem: Problem, options: Options) -> Solver:
    def eccentricity(batch: Batch, channels: np.ndarray) -> np.ndarray:
        total = problem.edge_weight * _row_sums(np.square(batch.edges, dtype=np.float64), channels)
        total += problem.node_weight * np.square(batch.nodes, dtype=np.float64).sum(axis=2)
        return np.asarray(np.sqrt(total / np.maximum(batch.sizes, 1)[:, None]))

    return _sorting(problem, options, eccentricity)


def _dfs(problem: Problem, options: Options) -> Solver:
    """Number the target's nodes depth first, whatever the source. A link is the last channel above 1/2, from 1."""
    from mongeflow.alignment.kernels.depth_first import depth_first

    problem.prepare()
    target = problem.target
    links = np.zeros(target.edges.shape[:3], np.int32)
    for channel in np.flatnonzero(_edge_channels(problem, options)):
        links[target.edges[..., channel] > 0.5] = channel + 1
    orders = np.arange(problem.size)[None].repeat(len(target), axis=0)
    depth_first(links, target.sizes, np.random.default_rng(options.seed).random(orders.shape), orders)
    return Solver(lambda rows, columns: (orders[columns], np.zeros(len(rows))), 0.1, gives_cost=False)


def _planes(problem: Problem, relaxed: bool) -> tuple[np.ndarray, ...]:
    """The source and then the target in the layout of `kernels.layout`."""
    from mongeflow.alignment.kernels.layout import allocate, arrange

    batches = problem.source, problem.target
    sides = [allocate(batch.edges, batch.nodes) for batch in batches]
    weights = problem.edge_weight, problem.node_weight

    def job(part: slice) -> None:
        for batch, side in zip(batches, sides, strict=True):
            given = batch.edges[part], batch.nodes[part], batch.sizes[part], batch.magnitudes[part]
            arrange(*given, *weights, relaxed, *(array[part] for array in side))

    problem.pending.append(job)
    return *sides[0], *sides[1]


def _gw(problem: Problem, options: Options) -> Solver:
    """The paper's Frank-Wolfe solver."""
    from mongeflow.alignment.kernels.frank_wolfe import solve_gw

    iterations = int(options.effort or ITERATIONS)
    step = 0.005 * problem.size**2 + 2e-5 * problem.size**3 * problem.channels
    solver = _compiled(problem, solve_gw, iterations * step, _planes(problem, relaxed=True), iterations)
    return replace(solver, gives_cost=False)


def _gm(problem: Problem, options: Options) -> Solver:
    from mongeflow.alignment.kernels.cost import costs
    from mongeflow.alignment.kernels.search import solve_gm

    planes, effort = _planes(problem, relaxed=False), int(options.effort or 0)

    def search(sizes: np.ndarray, rows: np.ndarray, columns: np.ndarray, *solution: np.ndarray) -> None:
        solve_gm(planes, effort, sizes, rows, columns, solution[0])
        costs(*problem.terms, sizes, rows, columns, *solution)

    swap = 0.06 + 1e-4 * problem.size**2 * (1 + problem.channels)
    return _compiled(problem, search, (problem.size + (effort or 3 * problem.size)) * swap)


def _exact(problem: Problem, options: Options) -> Solver:
    largest = int(problem.source.sizes.max(initial=0))
    if largest > MAX_EXACT_SIZE:
        raise ValueError(f'"exact" handles at most {MAX_EXACT_SIZE} nodes, not {largest}: use "gm"')
    from mongeflow.alignment.kernels.exact import solve_exact

    return _compiled(problem, solve_exact, 1 + 0.1 * 3.0**largest, *problem.terms)


METHODS: Mapping[str, Callable[[Problem, Options], Solver]] = MappingProxyType(
    {
        "random": _random,
        "best_of": _best_of,
        "degree": _degree,
        "flb": _flb,
        "dfs": _dfs,
        "gw": _gw,
        "gm": _gm,
        "exact": _exact,
    }
)


def choose(known: Mapping[str, T], name: str, what: str) -> T:
    """`known[name]`, or an error that lists the choices."""
    if not isinstance(name, str) or name not in known:
        raise ValueError(f"unknown {what} {name!r}: choose from {', '.join(known)}")
    return known[name]

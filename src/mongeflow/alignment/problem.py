"""The input of an alignment, checked and brought into the form that the kernels read."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from mongeflow.alignment.threads import default_threads, spread
from mongeflow.graphs import Graphs, like, to_numpy

MAX_SIZE = 1024
# Squares and their sums must stay finite in float64.
MAX_MAGNITUDE = 1e100
# Mirrored edges may differ by rounding: this share of the root mean square of the graph's edge features.
SYMMETRY_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Weights:
    """The weights of the cost's edge and node terms. The node weight is divided by the channel count Cv."""

    edge: float = 0.5
    node: float = 0.5

    def __post_init__(self) -> None:
        for name, value in (("edge", self.edge), ("node", self.node)):
            if not isinstance(value, Real) or not 0 <= float(value) <= 1e50:
                raise ValueError(f"the {name} weight must be a number from 0 to 1e50, not {value!r}")
        if self.edge == self.node == 0:
            raise ValueError("the edge weight and the node weight cannot both be 0")


DEFAULT_WEIGHTS = Weights()


def whole_number(name: str, value: Any, low: int, high: float = math.inf) -> int:
    """`value` as an int, or an error that names the setting."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        limits = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"{name} must be an integer {limits}, not {value!r}")
    return int(value)


def _on_host(name: str, graphs: Graphs) -> tuple[np.ndarray, np.ndarray]:
    """Edges and nodes as arrays; no node features become zero channels."""
    if not isinstance(graphs, Graphs):
        raise TypeError(f"{name} must be a mongeflow.Graphs, not {type(graphs).__name__}")
    if not 1 <= graphs.size <= MAX_SIZE:
        raise ValueError(f"{name} has {graphs.size} nodes, but alignment handles 1 to {MAX_SIZE}")
    edges = to_numpy(graphs.edges)
    nodes = np.empty((*edges.shape[:2], 0), np.float32) if graphs.nodes is None else to_numpy(graphs.nodes)
    for part, values in (("edges", edges), ("nodes", nodes)):
        if values.dtype.kind not in "fiub":
            raise TypeError(f"{name} {part} must hold real numbers, not {values.dtype}")
    if edges.shape[3] == 0:
        raise ValueError(f"{name} edges have no channels")
    return edges, nodes


def _plain(array: np.ndarray, dtype: type) -> np.ndarray:
    """`array` in the one form that the kernels are compiled for: contiguous, aligned and writable."""
    return array if array.dtype == dtype and array.flags.carray else np.array(array, dtype, order="C")


class Batch:
    """One side of a problem, as contiguous arrays with each graph's real nodes first and zero padding.

    `sizes` (B,) counts the real nodes. `order` (B,N) is the caller's number of each node, or None if that is
    its own. `magnitudes` (B,2) is the root mean square of each graph's edge and node features.
    """

    def __init__(self, name: str, edges: np.ndarray, nodes: np.ndarray, mask: Any, dtype: type) -> None:
        self.name = name
        count, size = edges.shape[:2]
        self.sizes = np.array(size).repeat(count)
        self.order: np.ndarray | None = None
        if mask is not None:
            mask = to_numpy(mask)
            real = mask != 0
            if (mask != real).any():
                raise ValueError(f"the {name} mask must hold only true and false, or 1 and 0")
            self.sizes = real.sum(axis=1)
            edges, nodes = np.array(edges, dtype, order="C"), np.array(nodes, dtype, order="C")
            edges[~real] = edges.swapaxes(1, 2)[~real] = nodes[~real] = 0
            if (real[:, 1:] > real[:, :-1]).any():
                self.order = np.argsort(~real, axis=1, kind="stable")
                moved = Graphs(edges, nodes).relabel(self.order)
                edges, nodes = moved.edges, moved.nodes
        self.edges: np.ndarray = _plain(edges, dtype)
        self.nodes: np.ndarray = _plain(nodes, dtype)
        self.magnitudes = np.empty((count, 2))

    def __len__(self) -> int:
        return len(self.edges)

    @property
    def graphs(self) -> Graphs:
        return Graphs(self.edges, self.nodes)

    def check(self, part: slice) -> None:
        """Measure `magnitudes` for some of the graphs, and refuse values that have no alignment."""
        from mongeflow.alignment.kernels.layout import survey

        found, fault = survey(
            self.edges[part], self.nodes[part], MAX_MAGNITUDE, SYMMETRY_TOLERANCE, self.magnitudes[part]
        )
        if found >= 0:
            cause = (
                f"edges contain NaN, infinity or values beyond {MAX_MAGNITUDE:g}",
                f"nodes contain NaN, infinity or values beyond {MAX_MAGNITUDE:g}",
                "edges are not symmetric (edges[b, i, k] must equal edges[b, k, i])",
            )[fault]
            raise ValueError(f"{self.name} {cause} in graph {part.start + found}")


class Problem:
    """Two batches of matching shapes, the weights of the cost, and the thread count.

    Passes over single graphs, first of all the check of their values, wait in `pending` until `prepare`. So a
    thread can check, lay out and solve its share in one go, while that is in its cache.
    """

    def __init__(self, source: Graphs, target: Graphs, weights: Weights, threads: int | None) -> None:
        if not isinstance(weights, Weights):
            raise TypeError(f"weights must be a mongeflow.Weights, not {type(weights).__name__}")
        self.threads = default_threads() if threads is None else whole_number("threads", threads, 1)
        first, second = _on_host("source", source), _on_host("target", target)
        for what, part, axis in (("nodes", 0, 1), ("edge channels", 0, 3), ("node channels", 1, 2)):
            here, there = first[part].shape[axis], second[part].shape[axis]
            if here != there:
                raise ValueError(f"source and target differ in shape: {here} and {there} {what}")
        self.dtype = np.float32 if np.result_type(np.float32, *first, *second) == np.float32 else np.float64
        self.source = Batch("source", *first, source.mask, self.dtype)
        self.target = Batch("target", *second, target.mask, self.dtype)
        self.size, self.channels = source.size, first[0].shape[3]
        self.edge_weight = float(weights.edge)
        self.node_weight = float(weights.node) / max(first[1].shape[2], 1)
        # The rough time of one pass over a pair's features.
        self.pass_microseconds = 0.1 + 1e-3 * self.size**2 * self.channels
        self._model = target.edges
        self.pending: list[Callable[[slice], None]] = [self.source.check, self.target.check]

    def prepare(self, then: Callable[[slice], None] | None = None, microseconds: float = 0.0) -> None:
        """Run the `pending` passes on every graph, and `then` a job of `microseconds` on the same slices."""
        jobs, self.pending = [*self.pending, *([then] if then else [])], []

        def run(part: slice) -> None:
            for job in jobs:
                job(part)

        if jobs:
            count = max(len(self.source), len(self.target))
            spread(run, count, self.pass_microseconds + microseconds, self.threads)

    @classmethod
    def paired(cls, source: Graphs, target: Graphs, weights: Weights, threads: int | None) -> "Problem":
        """A problem in which graph b of the source can meet graph b of the target."""
        problem = cls(source, target, weights, threads)
        here, there = problem.source.sizes, problem.target.sizes
        if len(here) != len(there):
            raise ValueError(f"source and target differ in batch size: {len(here)} and {len(there)} graphs")
        if (here != there).any():
            b = np.flatnonzero(here != there)[0]
            raise ValueError(
                f"the masks leave {here[b]} source nodes and {there[b]} target nodes in graph {b}: "
                "give source and target masks with the same node counts"
            )
        return problem

    @property
    def terms(self) -> tuple[Any, ...]:
        """Everything that the cost depends on, as the kernels take it."""
        first, second = self.source, self.target
        return first.edges, first.nodes, second.edges, second.nodes, self.edge_weight, self.node_weight

    def vectors(self, graphs: Graphs) -> np.ndarray:
        """(B,D): flat, weighted features, whose squared distance is the cost as labelled."""
        parts = ((graphs.edges, self.edge_weight), (graphs.nodes, self.node_weight))
        return np.hstack([np.sqrt(weight) * part.reshape(len(part), -1) for part, weight in parts])

    def caller_labels(self, permutation: np.ndarray, index: np.ndarray) -> np.ndarray:
        """A permutation between the real-nodes-first graphs, in the caller's node numbers."""
        if self.target.order is not None:
            permutation = np.take_along_axis(self.target.order[index], permutation, axis=1)
        if self.source.order is not None:
            permutation = np.take_along_axis(permutation, np.argsort(self.source.order, axis=1), axis=1)
        return permutation

    def returned(self, values: np.ndarray) -> Any:
        """Costs in the input's precision (float32 at least), container and device."""
        return like(self._model, values.astype(self.dtype))

"""Sampling from a trained model, in batches of one node count under a memory cap."""

import copy
from collections import deque

import numpy as np

from mongeflow.alignment.problem import MAX_SIZE, whole_number
from mongeflow.datasets.graphset import GraphSet, Group
from mongeflow.flow.euler import trajectory
from mongeflow.flow.heads import head_for
from mongeflow.flow.paths import to_device
from mongeflow.flow.sources import draw_source
from mongeflow.graphs import Graphs
from mongeflow.models import runtime as execution
from mongeflow.progress import Progress
from mongeflow.settings import Runtime
from mongeflow.training.trained import Stratum, TrainedModel

# Bytes of activations in one batch. A CPU is fastest while they fit its cache, a GPU with large batches.
MEMORY_CAP = {"cpu": 24 * 2**20, "cuda": 2 * 2**30}


class Sampler:
    """`evaluations` is the number of graphs times steps that will be asked for, which decides on compiling."""

    def __init__(self, model: TrainedModel, runtime: Runtime | None = None, evaluations: int = 0) -> None:
        runtime = runtime or Runtime()
        self.strata, self.device = model.strata, execution.device_of(runtime)
        self.network = execution.place(copy.deepcopy(model.network), runtime)
        self.solver = model.recipe.solver
        self.memory_cap = MEMORY_CAP[self.device.type]
        counts = np.array([stratum.graphs for stratum in self.strata])
        self.shares = counts / counts.sum()
        pairs = evaluations * (self.shares @ [stratum.size**2 for stratum in self.strata])
        if execution.will_compile(runtime, execution.work(self.network, pairs) * self.network.compiled_sampling_gain):
            size = self.strata[counts.argmax()].size
            execution.compile_layers(self.network, max(2, self.batch_size(size)), size, gradients=False)

    def batch_size(self, size: int) -> int:
        return max(1, self.memory_cap // (4 * self.network.peak_activations(size)))

    def _plan(self, count: int, rng: np.random.Generator, size: int | None, label: int | None) -> list[Stratum]:
        """How many graphs to make of each node count and class."""
        allowed = np.array([label in (None, stratum.label) for stratum in self.strata])
        if not allowed.any():
            raise ValueError(f"the model was trained on no graph of class {label}")
        if size is not None:
            whole_number("the node count", size, 1, MAX_SIZE)
            gaps = np.array([abs(stratum.size - size) for stratum in self.strata])
            allowed &= gaps == gaps[allowed].min()
        shares = self.shares if allowed.all() else self.shares * allowed / (self.shares @ allowed)
        counts = rng.multinomial(count, shares)
        return [Stratum(size or s.size, s.label, int(k)) for s, k in zip(self.strata, counts, strict=True) if k]

    def sample(
        self, count: int, steps: int, rng: np.random.Generator, *, size: int | None = None, label: int | None = None
    ) -> GraphSet:
        """`count` graphs, with node counts and classes drawn from the training histogram unless they are given.

        The same `rng` gives the same node counts and sources at every number of steps.
        """
        if count < 1 or steps < 1:
            raise ValueError(f"cannot sample {count} graphs in {steps} steps")
        plan = self._plan(count, rng, size, label)
        groups, pairs, total = [], 0, sum(stratum.graphs * stratum.size**2 for stratum in plan)
        with Progress(f"sampling at {steps} steps") as progress:
            for stratum in plan:
                source = draw_source(
                    self.network.settings.source, self.network.space, stratum.graphs, stratum.size, rng
                )
                for rows in np.array_split(
                    np.arange(stratum.graphs), -(-stratum.graphs // self.batch_size(stratum.size))
                ):
                    groups.append(self._flow(source.take(rows), steps, stratum.label))
                    pairs += len(rows) * stratum.size**2
                    progress.update(pairs / total)
        return GraphSet.merge(self.network.space, groups)

    def _flow(self, source: Graphs, steps: int, label: int) -> Group:
        (end,) = deque(trajectory(self.network, to_device(source, self.device), steps, label, self.solver), maxlen=1)
        if not (end.edges.isfinite().all() and end.nodes.isfinite().all()):
            raise FloatingPointError(f"the flow left the finite numbers on graphs of {source.size} nodes")
        return head_for(self.network.space).finish(end, label)

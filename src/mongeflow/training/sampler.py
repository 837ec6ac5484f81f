"""Sampling from a trained model, in batches of one node count under a memory cap."""

import copy
from collections import deque

import numpy as np

from mongeflow.datasets.graphset import GraphSet
from mongeflow.flow.euler import trajectory
from mongeflow.flow.heads import head_for
from mongeflow.flow.paths import to_device
from mongeflow.flow.sources import draw_source
from mongeflow.graphs import Graphs
from mongeflow.models import runtime as execution
from mongeflow.progress import Progress
from mongeflow.settings import Runtime
from mongeflow.training.trained import TrainedModel

# Bytes of activations in one batch. A CPU is fastest while they fit its cache, a GPU with large batches.
MEMORY_CAP = {"cpu": 24 * 2**20, "cuda": 2 * 2**30}


class Sampler:
    """`evaluations` is the number of graphs times steps that will be asked for, which decides on compiling."""

    def __init__(self, model: TrainedModel, runtime: Runtime | None = None, evaluations: int = 0) -> None:
        runtime = runtime or Runtime()
        self.strata, self.device = model.strata, execution.device_of(runtime)
        self.network = execution.place(copy.deepcopy(model.network), runtime)
        self.memory_cap = MEMORY_CAP[self.device.type]
        counts = np.array([stratum.graphs for stratum in self.strata])
        self.shares = counts / counts.sum()
        pairs = evaluations * (self.shares @ [stratum.size**2 for stratum in self.strata])
        if execution.will_compile(runtime, execution.work(self.network, pairs)):
            size = self.strata[counts.argmax()].size
            execution.compile_layers(self.network, max(2, self.batch_size(size)), size, gradients=False)

    def batch_size(self, size: int) -> int:
        settings = self.network.settings
        channels = 4 * settings.widths[0] + 2 * settings.widths[1] + settings.feed_forward[1] + settings.rrwp
        return max(1, self.memory_cap // (4 * channels * size**2))

    def sample(self, count: int, steps: int, rng: np.random.Generator) -> GraphSet:
        """`count` graphs, with node counts and classes drawn from the training histogram.

        The same `rng` gives the same node counts and sources at every number of steps.
        """
        if count < 1 or steps < 1:
            raise ValueError(f"cannot sample {count} graphs in {steps} steps")
        space, head = self.network.space, head_for(self.network.space)
        counts = rng.multinomial(count, self.shares)
        progress = Progress(f"sampling at {steps} steps", int(counts @ [s.size**2 for s in self.strata]))
        groups, pairs = [], 0
        for (size, label, _), wanted in zip(self.strata, counts, strict=True):
            source = draw_source(self.network.settings.source, space, wanted, size, rng)
            batches = -(-wanted // self.batch_size(size))
            for rows in np.array_split(np.arange(wanted), batches) if batches else []:
                start = to_device(Graphs(source.edges[rows], source.nodes[rows]), self.device)
                (end,) = deque(trajectory(self.network, start, steps, label), maxlen=1)
                if not (end.edges.isfinite().all() and end.nodes.isfinite().all()):
                    raise FloatingPointError(f"the flow left the finite numbers on graphs of {size} nodes")
                groups.append(head.finish(end, label))
                pairs += len(rows) * size**2
                progress.update(pairs)
        return GraphSet.merge(space, groups)

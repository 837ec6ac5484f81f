"""Coupled training batches. Each is a function of its number, so a resumed run meets the same ones."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from mongeflow.alignment import Weights
from mongeflow.coupling import couple
from mongeflow.datasets.graphset import GraphSet
from mongeflow.flow.paths import advance, difference, to_device
from mongeflow.flow.sources import GAUSSIAN_STD, draw_source
from mongeflow.graphs import Graphs
from mongeflow.settings import Recipe

CPU = torch.device("cpu")
# Pools that are larger than a batch are used up this many at a time, in turn, so that node counts stay mixed.
OPEN_POOLS = 12


@dataclass(frozen=True)
class Batch:
    """Pairs of one node count and one class, and the network's input `state` at `time` between them."""

    source: Graphs
    target: Graphs
    state: Graphs
    time: Tensor
    label: int
    self_conditioned: bool

    def map(self, function: Callable[[Tensor], Tensor]) -> "Batch":
        source, target, state = (
            Graphs(function(g.edges), function(g.nodes)) for g in (self.source, self.target, self.state)
        )
        return replace(self, source=source, target=target, state=state, time=function(self.time))

    def take(self, rows: slice) -> "Batch":
        return self.map(lambda tensor: tensor[rows])


class Batches:
    """Draws a group in proportion to its size, then graphs within it, so every graph is equally likely.

    A seed gives every coupling the same graphs, sources and times. A `pool` larger than the batch is drawn and
    coupled as a whole, and then cut into batches.
    """

    def __init__(self, data: GraphSet, recipe: Recipe) -> None:
        self.data, self.recipe = data, recipe
        self.shares = np.array([len(group) for group in data.groups]) / len(data)
        self.cuts = max(1, (recipe.training.pool or 0) // recipe.training.batch)
        self._open = lru_cache(OPEN_POOLS)(self._draw)

    def couple(self, source: Graphs, target: Graphs, rng: np.random.Generator) -> Graphs:
        """The targets as the coupling orders and relabels them."""
        training, no_edge = self.recipe.training, self.data.space.no_edge_channel
        weights = Weights(node=Weights.node * training.node_weight)
        return couple(
            source, target, self.recipe.coupling, weights=weights, seed=rng, pool=training.pool, no_edge_channel=no_edge
        ).target

    def __call__(self, number: int) -> Batch:
        if self.cuts == 1:
            return self._draw(number)
        turn, place = divmod(number, OPEN_POOLS)
        block, cut = divmod(turn, self.cuts)
        count = self.recipe.training.batch
        return self._open(block * OPEN_POOLS + place).take(slice(cut * count, (cut + 1) * count))

    def _draw(self, number: int) -> Batch:
        rng = np.random.default_rng([self.recipe.seed, number])
        space, training, count = self.data.space, self.recipe.training, self.cuts * self.recipe.training.batch
        group = self.data.groups[rng.choice(len(self.shares), p=self.shares)]
        drawn = group.draw(count, rng).features(space)
        start = draw_source(self.recipe.model.source, space, count, group.size, rng)
        time = training.horizon * torch.from_numpy(rng.random(count, dtype=np.float32))
        self_conditioned = bool(rng.random() < 0.5) and self.recipe.model.self_conditioning
        noise = draw_source("gaussian", space, count, group.size, rng) if training.input_noise else None

        source, target = to_device(start, CPU), to_device(self.couple(start, drawn, rng), CPU)
        state = advance(source, difference(target, source), time)
        if noise is not None:
            state = advance(state, to_device(noise, CPU), training.input_noise / GAUSSIAN_STD * time * (1 - time))
        return Batch(source, target, state, time, group.label, self_conditioned)


def in_background(make: Callable[[int], Batch], numbers: Iterable[int], workers: int) -> Iterator[Batch]:
    """`map(make, numbers)`, computed a few batches ahead by threads. The kernels release the GIL."""
    with ThreadPoolExecutor(workers) as pool:
        ahead: deque[Future[Batch]] = deque()
        for number in numbers:
            ahead.append(pool.submit(make, number))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)

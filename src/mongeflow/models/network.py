"""What the trainer and the sampler ask of a network."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from mongeflow.datasets.graphset import Space
from mongeflow.graphs import Graphs
from mongeflow.settings import Model


class Network(nn.Module, ABC):
    """A map from a state and a time to a velocity, or to the logits of a categorical endpoint.

    Its layers are alike, and each is run through `run_layer`, which a compiled `eager_layer` may replace.
    """

    highest_frequency: float
    # What compiling saves in sampling, for each activation, as a share of what it saves XEy.
    compiled_sampling_gain = 1.0

    def __init__(self, space: Space, settings: Model, layer: Callable[..., tuple[Tensor, ...]]) -> None:
        super().__init__()
        self.space, self.settings = space, settings
        self.eager_layer = self.run_layer = layer
        self.context_channels = settings.time_embedding + 1 + space.classes

    @abstractmethod
    def forward(
        self, state: Graphs, time: Tensor, label: int = 0, guess: Graphs | None = None, dropout: float = 0.0
    ) -> Graphs:
        """`time` is (B,), `label` the batch's class, and `guess` an earlier estimate of the endpoint."""

    @abstractmethod
    def layer_arguments(self, count: int, size: int, dropout: float) -> tuple[Any, ...]:
        """A call of `run_layer` on `count` graphs of `size` nodes, to compile it with."""

    @property
    @abstractmethod
    def pair_channels(self) -> int:
        """Roughly how many activations a layer computes for each node pair."""

    @abstractmethod
    def peak_activations(self, size: int) -> int:
        """Roughly how many activations one graph of `size` nodes needs at a time, without gradients."""

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def stream(self, *shape: int) -> Tensor:
        """Zeros that stand for an activation."""
        return next(self.parameters()).new_zeros(shape).requires_grad_(torch.is_grad_enabled())

    def context(self, time: Tensor, size: int, label: int) -> Tensor:
        """(B, `context_channels`): the time, the class, and the node count, which means and softmaxes cannot tell."""
        frequencies = torch.logspace(
            0, 1, self.settings.time_embedding // 2, self.highest_frequency, device=time.device
        )
        angles = time[:, None] * frequencies
        parts = [angles.sin(), angles.cos(), time.new_full((len(time), 1), math.log(size / 10))]
        if self.space.classes:
            parts.append(torch.eye(self.space.classes, device=time.device)[label].expand(len(time), -1))
        return torch.cat(parts, dim=-1)

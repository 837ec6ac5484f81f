"""AdamW, gradient clipping and the weight average, each as one operation on one flat float32 vector."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adamw import adamw

from mongeflow.settings import Training


def learning_rate(training: Training, step: int, first_stage: int) -> float:
    """A linear warm-up and a cosine decay over `first_stage` steps, then the fine-tuning's constant rate."""
    if step >= first_stage:
        return training.fine_tuning.rate
    rise = min(1.0, (step + 1) / max(1.0, training.warm_up * first_stage))
    return training.rate * rise * (1 + math.cos(math.pi * step / first_stage)) / 2


class Optimiser:
    """Keeps float32 weights, of which the network computes with a copy in its own precision."""

    def __init__(self, network: nn.Module, initial: Tensor, training: Training) -> None:
        self.training = training
        self.parameters = list(network.parameters())
        self.working = parameters_to_vector(self.parameters).detach()
        vector_to_parameters(self.working, self.parameters)
        self.weights = initial.to(self.working.device)
        self.average = self.weights.clone()
        self.gradient, self.first_moment, self.second_moment = (torch.zeros_like(self.weights) for _ in range(3))
        self.adam_steps = self.weights.new_zeros(())

    def accumulate(self, gradients: Sequence[Tensor]) -> None:
        self.gradient += torch.cat([gradient.reshape(-1) for gradient in gradients])

    def update(self, step: int, rate: float) -> None:
        """Apply the accumulated gradient, and clear it."""
        training = self.training
        adamw(
            [self.weights],
            [self.gradient],
            [self.first_moment],
            [self.second_moment],
            [],
            [self.adam_steps],
            fused=True,
            grad_scale=(self.gradient.dot(self.gradient).sqrt() / training.clip).clamp_min(1),
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=training.weight_decay,
            eps=1e-8,
            maximize=False,
        )
        self.gradient.zero_()
        self.working.copy_(self.weights)
        # The decay starts low, so that a short run does not average in its initial weights.
        self.average.lerp_(self.weights, 1 - min(training.ema, step / (step + 9)))

    def restart(self) -> None:
        """Begin a new AdamW from the present weights and average."""
        for state in (self.first_moment, self.second_moment, self.adam_steps):
            state.zero_()

    def state(self) -> dict[str, Tensor]:
        names = ("weights", "average", "first_moment", "second_moment", "adam_steps")
        return {name: getattr(self, name) for name in names}

    def restore(self, saved: dict[str, Tensor]) -> None:
        for name, tensor in self.state().items():
            tensor.copy_(saved[name])
        self.working.copy_(self.weights)

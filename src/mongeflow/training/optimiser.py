"""AdamW, gradient clipping and the weight average, each as one operation on one flat float32 vector.

Under Muon, AdamW's step on the layers' matrices is replaced, and its first moment serves as their momentum.
"""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adamw import adamw

from mongeflow.settings import Training
from mongeflow.training import muon

MOMENTUM = 0.9


def learning_rate(training: Training, step: int, first_stage: float) -> float:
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
        self.matrices = muon.LayerMatrices(network) if training.optimiser == "muon" else None

    def accumulate(self, gradients: Sequence[Tensor]) -> None:
        self.gradient += torch.cat([gradient.reshape(-1) for gradient in gradients])

    def update(self, step: int, rate: float) -> None:
        """Apply the accumulated gradient, and clear it."""
        training = self.training
        excess = (self.gradient.dot(self.gradient).sqrt() / training.clip).clamp_min(1)
        stepped = list(self._muon_steps(muon.RATE_FACTOR * rate, excess))
        adamw(
            [self.weights],
            [self.gradient],
            [self.first_moment],
            [self.second_moment],
            [],
            [self.adam_steps],
            fused=True,
            grad_scale=excess,
            amsgrad=False,
            beta1=MOMENTUM,
            beta2=0.99 if self.matrices else 0.999,
            lr=rate,
            weight_decay=training.weight_decay,
            eps=1e-8,
            maximize=False,
        )
        for matrices, values in stepped:
            matrices.copy_(values)
        self.gradient.zero_()
        self.working.copy_(self.weights)
        # The decay starts low, so that a short run does not average in its initial weights.
        self.average.lerp_(self.weights, 1 - min(training.ema, step / (step + 9)))

    def _muon_steps(self, rate: float, excess: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Each batch of matrices and its next values. The clipped gradient is the gradient over `excess`."""
        if self.matrices is None:
            return
        # Nesterov's momentum, up to a factor, from the first moment before this step.
        ahead = (self.gradient * ((MOMENTUM**-2 - 1) / excess)).add_(self.first_moment).to(self.working.dtype)
        for matrices, direction in zip(self.matrices(self.weights), self.matrices(ahead), strict=True):
            stretch = max(1.0, matrices.shape[1] / matrices.shape[2]) ** 0.5
            decayed = matrices * (1 - rate * self.training.weight_decay)
            yield matrices, decayed.add_(muon.orthogonalise(direction.contiguous()), alpha=-rate * stretch)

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

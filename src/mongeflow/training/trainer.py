"""The one trainer: every experiment is a `Recipe` for it."""

import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from mongeflow.datasets.graphset import GraphSet
from mongeflow.flow.heads import head_for
from mongeflow.models import runtime as execution
from mongeflow.models.build import build
from mongeflow.models.network import Network
from mongeflow.progress import LOG, Progress
from mongeflow.settings import Recipe, Runtime
from mongeflow.training.batches import Batch, Batches, in_background
from mongeflow.training.checkpoints import Checkpoints
from mongeflow.training.optimiser import Optimiser, learning_rate
from mongeflow.training.trained import Stratum, TrainedModel

# Reading a loss makes the host wait for the device, so losses are checked in blocks of this many steps.
CHECK_EVERY = 50
# A run that is limited by the clock repays compiling from this many minutes.
COMPILE_MINUTES = 4.0


class Trainer:
    """The state of a run. `losses` has one entry for each step, of which the first `done` are filled.

    `seconds` and `cpu_seconds` are the time that those steps took, without compiling.
    """

    def __init__(self, data: GraphSet, recipe: Recipe, runtime: Runtime) -> None:
        if not len(data):
            raise ValueError("the training set has no graphs")
        self.data, self.recipe, self.runtime = data, recipe, runtime
        self.device = execution.device_of(runtime)
        self.head = head_for(data.space, recipe.training.bond_weight, recipe.training.loss == "joint")
        self.batches = Batches(data, recipe)
        network = self._new_network()
        initial = parameters_to_vector(network.parameters()).detach()
        self.network = execution.place(network, runtime)
        self.optimiser = Optimiser(self.network, initial, recipe.training)
        self.first_stage, second_stage = recipe.training.stage_steps(len(data))
        self.steps, self.done = self.first_stage + second_stage, 0
        self.losses = torch.zeros(self.steps, device=self.device)
        self.seconds = self.cpu_seconds = 0.0
        self._compiled_dropout: float | None = None

    def _new_network(self) -> Network:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.recipe.seed)
            return build(self.data.space, self.recipe.model)

    @property
    def dropout(self) -> float:
        return self.recipe.training.fine_tuning.dropout if self.done >= self.first_stage else 0.0

    @property
    def clock_share(self) -> float:
        minutes = self.recipe.training.minutes
        return min(1.0, self.seconds / (60 * minutes)) if minutes else 0.0

    @property
    def share(self) -> float:
        """How much of the run is over, by the steps or by the clock."""
        return max(self.done / self.steps, self.clock_share)

    def will_compile(self) -> bool:
        training = self.recipe.training
        if training.minutes and training.minutes < COMPILE_MINUTES:
            return self.runtime.compile == "always"
        mean_pairs = self.batches.shares @ [group.size**2 for group in self.data.groups]
        pairs = 3 * self.steps * training.accumulation * training.batch * mean_pairs
        return execution.will_compile(self.runtime, execution.work(self.network, pairs))

    def prepare(self) -> None:
        """Compile for the present stage, where that repays. The aligner compiles before any clock starts."""
        if self._compiled_dropout is None and self.recipe.training.minutes:
            self.batches(self.done)
        if self._compiled_dropout != self.dropout and self.will_compile():
            shape = self.recipe.training.batch, max(self.data.groups, key=len).size
            execution.compile_layers(self.network, *shape, gradients=True, dropout=self.dropout)
            if self.recipe.model.self_conditioning:
                execution.compile_layers(self.network, *shape, gradients=False)
        self._compiled_dropout = self.dropout

    def feed(self) -> Iterator[Batch]:
        """The remaining batches, on the device. For a GPU they are coupled while it computes."""
        accumulation = self.recipe.training.accumulation
        numbers = range(self.done * accumulation, self.steps * accumulation)
        if self.device.type == "cpu":
            return map(self.batches, numbers)
        pinned = in_background(lambda number: self.batches(number).map(Tensor.pin_memory), numbers, workers=2)
        return (batch.map(lambda tensor: tensor.to(self.device, non_blocking=True)) for batch in pinned)

    def forward(self, batch: Batch) -> Tensor:
        """The batch's share of the step's loss."""
        guess = None
        if batch.self_conditioned:
            with torch.no_grad():
                first = self.network(batch.state, batch.time, batch.label)
                guess = self.head.endpoint(first, batch.state, batch.time)
        output = self.network(batch.state, batch.time, batch.label, guess, self.dropout)
        return self.head.loss(output, batch.source, batch.target) / self.recipe.training.accumulation

    def backward(self, loss: Tensor) -> None:
        self.optimiser.accumulate(torch.autograd.grad(loss, self.optimiser.parameters))
        self.losses[self.done] += loss.detach()

    def update(self) -> None:
        if self.done == self.first_stage:
            self.optimiser.restart()
        # Against the clock, the schedule is that of as many steps as the pace so far will allow.
        length = min(self.first_stage, self.done / self.clock_share) if self.clock_share else self.first_stage
        self.optimiser.update(self.done, learning_rate(self.recipe.training, self.done, length))
        self.done += 1

    def step(self, batches: Iterator[Batch]) -> None:
        self.prepare()
        start, cpu_start = time.monotonic(), time.process_time()
        if self.dropout:
            torch.manual_seed(int(np.random.SeedSequence([self.recipe.seed, self.done]).generate_state(1)[0]))
        for _ in range(self.recipe.training.accumulation):
            self.backward(self.forward(next(batches)))
        self.update()
        self.seconds += time.monotonic() - start
        self.cpu_seconds += time.process_time() - cpu_start

    def require_finite(self, since: int) -> float:
        """The mean loss from step `since` on. Raises if a loss there, or a weight, is not finite."""
        losses = self.losses[since : self.done].cpu()
        if bad := (~losses.isfinite()).nonzero().flatten().tolist():
            problem = f"the loss is {losses[bad[0]].item()} at step {since + bad[0] + 1}"
        elif not self.optimiser.weights.isfinite().all():
            problem = f"the weights are not finite after step {self.done}"
        else:
            return losses.mean().item()
        raise FloatingPointError(f"{problem} of {self.steps}, with the settings {self.recipe.model_dump_json()}")

    def state(self) -> dict[str, Tensor]:
        clocks = torch.tensor([self.seconds, self.cpu_seconds], dtype=torch.float64)
        return {**self.optimiser.state(), "losses": self.losses[: self.done], "clocks": clocks}

    def restore(self, saved: dict[str, Tensor]) -> None:
        self.optimiser.restore(saved)
        self.done = len(saved["losses"])
        self.losses[: self.done] = saved["losses"]
        self.seconds, self.cpu_seconds = saved.get("clocks", torch.zeros(2)).tolist()

    def result(self) -> TrainedModel:
        """The model with the averaged weights."""
        network = self._new_network()
        vector_to_parameters(self.optimiser.average.to("cpu", copy=True), network.parameters())
        strata = tuple(Stratum(group.size, group.label, len(group)) for group in self.data.groups)
        return TrainedModel(network, self.recipe, strata, self.losses[: self.done].cpu().numpy(), self.cpu_seconds)


def train(
    data: GraphSet, recipe: Recipe, runtime: Runtime | None = None, checkpoints: Checkpoints | None = None
) -> TrainedModel:
    """Train a flow on `data`. A run that resumes from `checkpoints` ends with the same weights.

    A run that `minutes` cuts short resumes with the time that it has left, and its weights depend on its pace.
    """
    trainer = Trainer(data, recipe, runtime or Runtime())
    if checkpoints and (saved := checkpoints.read()):
        trainer.restore(saved)
        LOG.info("resuming after step %d (%.0f%% done)", trainer.done, 100 * trainer.share)
    trainer.prepare()
    batches, checked, written = trainer.feed(), trainer.done, time.monotonic()
    with Progress("training", trainer.share) as progress:
        while trainer.share < 1:
            trainer.step(batches)
            due = checkpoints is not None and time.monotonic() - written >= checkpoints.seconds
            if due or trainer.done == checked + CHECK_EVERY or trainer.share == 1:
                progress.update(trainer.share, f"loss {trainer.require_finite(checked):.4f}")
                checked = trainer.done
            else:
                progress.update(trainer.share)
            if checkpoints and due:
                checkpoints.write(trainer.done, trainer.state())
                written = time.monotonic()
    return trainer.result()

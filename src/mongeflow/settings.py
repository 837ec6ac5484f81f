"""The settings of a model and of its training. Defaults are the paper's."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from mongeflow.coupling import COUPLINGS


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number, not true or false")
    return value


def _known_coupling(name: Any) -> Any:
    if not isinstance(name, str) or name not in COUPLINGS:
        raise ValueError(f"unknown coupling {name!r}: choose from {', '.join(COUPLINGS)}")
    return name


Count = Annotated[int, BeforeValidator(_not_boolean), Field(gt=0)]
Natural = Annotated[int, BeforeValidator(_not_boolean), Field(ge=0)]
Real = Annotated[float, BeforeValidator(_not_boolean)]
Positive = Annotated[Real, Field(gt=0)]
NonNegative = Annotated[Real, Field(ge=0)]
Share = Annotated[Real, Field(ge=0, lt=1)]
CouplingName = Annotated[str, BeforeValidator(_known_coupling)]


class Settings(BaseModel):
    """An immutable record that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Model(Settings):
    """A flow: its source and its network. Triples are the node, edge and global streams."""

    source: Literal["uniform", "gaussian", "rings"] = "gaussian"
    widths: tuple[Count, Count, Count] = (128, 64, 128)
    feed_forward: tuple[Count, Count, Count] = (256, 128, 256)
    layers: Count = 6
    heads: Count = 8
    time_embedding: Annotated[Count, Field(multiple_of=2)] = 64
    input_shift: Real = 0.0
    input_scale: Positive = 1.0
    rrwp: Natural = 0
    structural_statistics: bool = False
    self_conditioning: bool = False

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.widths[0] % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide the node width ({self.widths[0]})")
        return self


class FineTuning(Settings):
    """A second stage, with dropout and a new optimiser at a constant rate. It is off at 0 epochs."""

    epochs: NonNegative = 0.0
    rate: Positive = 5e-5
    dropout: Share = 0.1


class Training(Settings):
    """The optimisation. `warm_up` is the share of the first stage in which the rate rises linearly."""

    epochs: Positive = 100.0
    batch: Count = 32
    accumulation: Count = 1
    rate: Positive = 2e-4
    warm_up: Share = 0.0
    weight_decay: NonNegative = 1e-4
    clip: Positive = 1.0
    ema: Share = 0.999
    input_noise: NonNegative = 0.0
    bond_weight: Positive = 1.0
    fine_tuning: FineTuning = FineTuning()

    def stage_steps(self, graphs: int) -> tuple[int, int]:
        """The optimiser steps of the two stages on a set of `graphs` graphs."""
        per_epoch = graphs / (self.batch * self.accumulation)
        second = max(1, round(self.fine_tuning.epochs * per_epoch)) if self.fine_tuning.epochs else 0
        return max(1, round(self.epochs * per_epoch)), second


class Runtime(Settings):
    """How the network is executed. `auto` chooses by the hardware and by the amount of work."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    compile: Literal["auto", "always", "never"] = "auto"


class Recipe(Settings):
    """Everything besides the data that decides a trained model."""

    model: Model = Model()
    training: Training = Training()
    coupling: CouplingName = "gw+out"
    seed: Natural = 0

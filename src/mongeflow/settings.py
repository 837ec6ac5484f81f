"""The settings of a model and of its training. Defaults are the paper's."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from mongeflow.coupling import COUPLINGS, MAX_POOL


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
Horizon = Annotated[Real, Field(gt=0, le=1)]
CouplingName = Annotated[str, BeforeValidator(_known_coupling)]


class Settings(BaseModel):
    """An immutable record that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Model(Settings):
    """A flow: its source and its network. Widths are those of the node, the edge and, in XEy, the global stream."""

    source: Literal["uniform", "gaussian", "centred", "rings"] = "gaussian"
    widths: tuple[Count, ...] = (128, 64, 128)
    feed_forward: tuple[Count, ...] = (256, 128, 256)
    layers: Count = 6
    heads: Count = 8
    time_embedding: Annotated[Count, Field(multiple_of=2)] = 64
    input_shift: Real = 0.0
    input_scale: Positive = 1.0
    rrwp: Natural = 0
    structural_statistics: bool = False
    self_conditioning: bool = False
    network: Literal["xey", "belief"] = "xey"
    walks: bool = False
    positions: bool = False

    @model_validator(mode="after")
    def _fits_its_network(self) -> Self:
        streams = 3 if self.network == "xey" else 2
        if not len(self.widths) == len(self.feed_forward) == streams:
            raise ValueError(f"the {self.network} network takes {streams} widths and {streams} feed_forward widths")
        foreign = (
            ("walks", "positions") if self.network == "xey" else ("rrwp", "structural_statistics", "self_conditioning")
        )
        for name in foreign:
            if getattr(self, name):
                raise ValueError(f"the {self.network} network does not take {name}")
        if self.widths[0] % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide the node width ({self.widths[0]})")
        return self


class FineTuning(Settings):
    """A second stage, with dropout and a new optimiser at a constant rate. It is off at 0 epochs."""

    epochs: NonNegative = 0.0
    rate: Positive = 5e-5
    dropout: Share = 0.1


class Training(Settings):
    """The optimisation. `warm_up` is the share of the first stage in which the rate rises linearly.

    The first stage ends after `epochs`, or after `minutes` if that comes first.
    """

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
    minutes: Positive | None = None
    optimiser: Literal["adamw", "muon"] = "adamw"
    loss: Literal["means", "joint"] = "means"
    horizon: Horizon = 1.0
    pool: Annotated[Count, Field(le=MAX_POOL)] | None = None
    node_weight: Positive = 1.0

    @model_validator(mode="after")
    def _has_one_clock(self) -> Self:
        if self.minutes and self.fine_tuning.epochs:
            raise ValueError("minutes cannot be combined with fine_tuning")
        return self

    def stage_steps(self, graphs: int) -> tuple[int, int]:
        """The optimiser steps of the two stages on a set of `graphs` graphs."""
        per_epoch = graphs / (self.batch * self.accumulation)
        second = max(1, round(self.fine_tuning.epochs * per_epoch)) if self.fine_tuning.epochs else 0
        return max(1, round(self.epochs * per_epoch)), second


class Solver(Settings):
    """How a flow is sampled. The defaults are Euler steps on a uniform grid.

    The network is called at equally spaced times below `horizon`, and the last step runs on to t = 1.
    `extrapolation` adds that share of the last change in the prediction: 1/2 is the Adams-Bashforth method.
    `gain` multiplies each predicted categorical endpoint, which makes up for the blur of a long step.
    """

    horizon: Horizon = 1.0
    extrapolation: NonNegative = 0.0
    gain: Positive = 1.0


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
    solver: Solver = Solver()

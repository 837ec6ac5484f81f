"""The workflow's configuration, checked in full before any job starts."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import AfterValidator, Field, ValidationError, field_validator, model_validator

from mongeflow.alignment import MAX_EXACT_SIZE
from mongeflow.coupling import COUPLINGS
from mongeflow.datasets.catalogue import DATASETS, DatasetName
from mongeflow.formats.options import ReadOptions
from mongeflow.settings import Count, CouplingName, Model, Natural, Positive, Runtime, Settings, Solver, Training

ExperimentName = Literal[
    "rings",
    "sbm",
    "sbm_conditional",
    "qm9",
    "zinc",
    "qm9_long",
    "zinc_long",
    "zinc_rrwp",
    "zinc_input_noise",
    "zinc_self_conditioning",
    "zinc_bond_weight",
    "qm9_few_step",
    "zinc_few_step",
    "sbm_few_step",
    "sbm_short",
    "qm9_short",
    "zinc_short",
    "zinc_short_gm",
    "zinc_short_small_pool",
    "zinc_short_xey",
    "zinc_short_no_walks",
    "zinc_short_adamw",
    "zinc_short_mean_loss",
    "zinc_short_all_times",
    "zinc_short_no_extrapolation",
    "zinc_short_no_gain",
]
CostDataset = Literal["sbm", "qm9", "zinc"]
HOLDOUT = 0.1
Item = TypeVar("Item")


def _distinct(items: list[Item]) -> list[Item]:
    if len(set(items)) < len(items):
        raise ValueError("an entry occurs twice")
    return items


Distinct = Annotated[list[Item], AfterValidator(_distinct)]
Choices = Annotated[list[Item], Field(min_length=1), AfterValidator(_distinct)]


class Sampling(Settings):
    """`repeats` sets of `count` samples at each number of Euler `steps`."""

    steps: Choices[Count]
    count: Count
    repeats: Count


class Experiment(Settings):
    """One run for each coupling and seed. All runs share the other settings.

    With `model_of`, nothing is trained: that experiment's models are sampled with this one's `solver`.
    """

    dataset: DatasetName
    couplings: Choices[CouplingName]
    extra_couplings: Distinct[CouplingName] = Field(default_factory=list)
    seeds: Choices[Natural]
    model: Model
    training: Training
    sampling: Sampling
    solver: Solver = Solver()
    model_of: ExperimentName | None = None

    @model_validator(mode="after")
    def _fits_its_data(self) -> Self:
        dataset = DATASETS[self.dataset]
        categorical_only = {
            "model.rrwp": self.model.rrwp,
            "model.structural_statistics": self.model.structural_statistics,
            "training.bond_weight": self.training.bond_weight != 1,
        }
        for key, used in categorical_only.items():
            if used and not dataset.elements:
                raise ValueError(f"{key} needs molecules")
        if self.model.source == "rings" and self.dataset != "rings":
            raise ValueError("model.source can be rings only for the rings dataset")
        if self.dataset == "rings" and (len(self.sampling.steps) > 1 or self.sampling.steps[0] % 2):
            raise ValueError("sampling.steps must be one even number, so that a step ends at t = 1/2")
        for name in self.couplings + self.extra_couplings:
            if COUPLINGS[name].inner == "exact" and dataset.largest > MAX_EXACT_SIZE:
                raise ValueError(f"couplings: {name} takes up to {MAX_EXACT_SIZE} nodes, not {dataset.largest}")
        return self


class OwnData(Settings):
    """A user's file. Each coupling trains the few-step recipe on it for `training_steps`, once for each seed."""

    path: str
    read: ReadOptions = ReadOptions(holdout=HOLDOUT)
    couplings: Choices[CouplingName] = ["random", "minibatch_ot", "gw", "gw+out", "gm+out", "dfs+out"]  # noqa: RUF012
    seeds: Choices[Natural] = [0]  # noqa: RUF012
    training_steps: Count = 3000
    sampling: Sampling = Sampling(steps=[5, 25], count=1000, repeats=1)

    @model_validator(mode="before")
    @classmethod
    def _keep_other_defaults(cls, given: Any) -> Any:
        defaults = {name: cls.model_fields[name].default.model_dump() for name in ("read", "sampling")}
        return merged(defaults, {"path": given} if isinstance(given, str) else given)


class Data(Settings):
    """`molecules` cuts each split to that many rows before parsing. None keeps all."""

    seed: Natural
    rings: Count
    sbm_per_class: Count
    molecules: Annotated[Count, Field(ge=20)] | None
    qm9_test_list: str | None


class Costs(Settings):
    """The cost tables: `pairs` graph pairs, and `repeats` timings of a batch of the size in `batches`."""

    pairs: Annotated[Count, Field(ge=3)]
    repeats: Annotated[Count, Field(ge=2)]
    batches: dict[CostDataset, Count]
    gm_efforts: Distinct[Count]
    reference_effort: Count


class Config(Settings):
    scale: Annotated[str, Field(pattern=r"^[a-z0-9_]+$")]
    score_on: Literal["test", "validation"]
    checkpoint_seconds: Positive
    runtime: Runtime
    data: Data
    costs: Costs
    experiments: dict[ExperimentName, Experiment]
    datasets: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")], OwnData] = Field(default_factory=dict)

    @field_validator("experiments", mode="before")
    @classmethod
    def _inherit(cls, experiments: Any) -> Any:
        """Fill an experiment with `like: NAME` from the experiment NAME."""
        if not isinstance(experiments, Mapping):
            return experiments

        def resolved(name: str, heirs: tuple[str, ...] = ()) -> Any:
            own = experiments[name]
            if not (isinstance(own, Mapping) and "like" in own):
                return own
            if own["like"] not in [other for other in experiments if other not in (name, *heirs)]:
                raise ValueError(f"{name}.like must name an experiment that is not like it in turn: {own['like']!r}")
            return merged(resolved(own["like"], (name, *heirs)), {key: own[key] for key in own if key != "like"})

        # Snakemake puts overridden keys first. The fixed order has each experiment before those that are like it.
        known = [name for name in get_args(ExperimentName) if name in experiments]
        return {name: resolved(name) for name in [*known, *experiments]}

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.scale in ("reference", "tables", "runs", "data", "logs", "costs", "pretrained"):
            raise ValueError(f"scale cannot be {self.scale!r}, which is a folder of the default scale")
        if missing := set(get_args(ExperimentName)) - set(self.experiments):
            raise ValueError(f"experiments lacks {', '.join(sorted(missing))}")
        for name, experiment in self.experiments.items():
            expected = name if name in DATASETS else name.partition("_")[0]
            if experiment.dataset != expected:
                raise ValueError(f"experiments.{name}.dataset must be {expected}")
            if experiment.model_of is not None:
                other, trained = self.experiments.get(experiment.model_of), {"dataset", "model", "training"}
                if (
                    not other
                    or other.model_of
                    or other.model_dump(include=trained) != experiment.model_dump(include=trained)
                ):
                    raise ValueError(f"experiments.{name}.model_of must name an experiment that trains the same model")
            if name.startswith("sbm") and experiment.sampling.count > self.data.sbm_per_class:
                raise ValueError(f"experiments.{name}.sampling.count exceeds data.sbm_per_class")
        return self


def merged(base: Any, overlay: Any) -> Any:
    """Mappings merge key by key, and anything else is replaced."""
    if not (isinstance(base, Mapping) and isinstance(overlay, Mapping)):
        return overlay
    return {**base, **{key: merged(base.get(key), value) for key, value in overlay.items()}}


def checked(raw: Mapping[str, Any]) -> Config:
    """The configuration, or a ValueError with one line for each bad key."""
    try:
        return Config.model_validate(raw)
    except ValidationError as error:
        lines: dict[tuple[Any, ...], str] = {}
        for problem in error.errors():
            place = problem["loc"]
            unknown = problem["type"] == "extra_forbidden"
            message = "unknown key" if unknown else problem["msg"].removeprefix("Value error, ")
            # An inherited mistake is named once, where it was made.
            inner = place[2:] if place[:1] == ("experiments",) else place
            lines.setdefault((inner, message), f"  {'.'.join(map(str, place)) or 'config'}: {message}")
        raise ValueError("\n".join(["The configuration is not valid:", *lines.values()])) from None

"""A trained model, and the folder that stores it: `model.json`, `weights.safetensors` and `losses.safetensors`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from safetensors.torch import load_file, save

from mongeflow.datasets.graphset import Space
from mongeflow.files import atomic, require_version, write_text
from mongeflow.models.build import build
from mongeflow.models.network import Network
from mongeflow.settings import Recipe

FORMAT_VERSION = 2


class Stratum(NamedTuple):
    """How many training graphs had one node count and one class."""

    size: int
    label: int
    graphs: int


@dataclass(frozen=True)
class TrainedModel:
    """A float32 network on the CPU, what it was trained on, its loss at each step, and what those steps cost."""

    network: Network
    recipe: Recipe
    strata: tuple[Stratum, ...]
    losses: np.ndarray
    cpu_seconds: float | None = None

    def save(self, folder: Path) -> None:
        """Write `model.json` last: a folder that has it is complete."""
        (folder / "model.json").unlink(missing_ok=True)
        with atomic(folder / "weights.safetensors") as partial:
            partial.write_bytes(save({name: tensor.clone() for name, tensor in self.network.state_dict().items()}))
        with atomic(folder / "losses.safetensors") as partial:
            partial.write_bytes(safetensors.numpy.save({"losses": self.losses}))
        description = {
            "version": FORMAT_VERSION,
            "space": asdict(self.network.space),
            "recipe": self.recipe.model_dump(),
            "strata": [stratum._asdict() for stratum in self.strata],
            "steps": len(self.losses),
            "parameters": self.network.parameter_count,
            "cpu_seconds": self.cpu_seconds,
        }
        write_text(folder / "model.json", json.dumps(description, indent=1))

    @classmethod
    def load(cls, folder: Path) -> "TrainedModel":
        description = json.loads((folder / "model.json").read_bytes())
        if description.get("version") == 1:
            losses = np.load(folder / "losses.npy", allow_pickle=False)
        else:
            require_version(folder / "model.json", description.get("version"), FORMAT_VERSION)
            losses = safetensors.numpy.load_file(folder / "losses.safetensors")["losses"]
        recipe = Recipe.model_validate(description["recipe"])
        network = build(Space.from_json(description["space"]), recipe.model)
        network.load_state_dict(load_file(folder / "weights.safetensors"))
        strata = tuple(Stratum(**fields) for fields in description["strata"])
        return cls(network, recipe, strata, losses, description.get("cpu_seconds"))

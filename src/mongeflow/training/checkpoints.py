"""Checkpoints that only the run which wrote them can resume."""

import hashlib
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from mongeflow.datasets.graphset import GraphSet
from mongeflow.files import atomic, require_version
from mongeflow.progress import LOG
from mongeflow.settings import Recipe

FORMAT_VERSION = 1
# These settings enter a key only where they differ from their defaults, so that stored checkpoints keep theirs.
OPTIONAL = {
    "model": ("network", "walks", "positions"),
    "training": ("minutes", "optimiser", "loss", "horizon", "pool", "node_weight"),
}


def run_key(data: GraphSet, recipe: Recipe, salt: str = "") -> str:
    """A digest of the data, `salt` and the settings that training depends on."""
    changed = recipe.model_dump(exclude_defaults=True)
    left_out: dict[str, Any] = {part: set(names) - set(changed.get(part, ())) for part, names in OPTIONAL.items()}
    settings = recipe.model_dump_json(exclude=left_out | {"solver": True})
    digest = hashlib.sha256(f"{settings}{data.space}{salt}".encode())
    for group in data.groups:
        digest.update(f"{group.edges.shape}{group.label}".encode())
        digest.update(group.edges.tobytes())
        digest.update(group.nodes.tobytes())
    return digest.hexdigest()[:20]


def _checksum(tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()


class Checkpoints:
    """The newest two checkpoints of one run, so that a damaged one costs a single interval."""

    def __init__(self, folder: Path, key: str, seconds: float = 60.0) -> None:
        self.folder, self.key, self.seconds = folder, key, seconds

    def _newest_first(self) -> list[Path]:
        return sorted(self.folder.glob(f"{self.key}-*.safetensors"), reverse=True)

    def write(self, step: int, tensors: dict[str, Tensor]) -> None:
        tensors = {name: tensor.cpu() for name, tensor in tensors.items()}
        metadata = {"version": str(FORMAT_VERSION), "checksum": _checksum(tensors)}
        with atomic(self.folder / f"{self.key}-{step:012d}.safetensors") as partial:
            partial.write_bytes(save(tensors, metadata))
        for path in self._newest_first()[2:]:
            path.unlink()

    def read(self) -> dict[str, Tensor] | None:
        """The newest intact checkpoint. A damaged one is renamed, so that it displaces no intact one."""
        for path in self._newest_first():
            try:
                with safe_open(path, "pt") as file:
                    metadata = file.metadata() or {}
                    require_version(path, metadata.get("version"), FORMAT_VERSION)
                    tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                if metadata.get("checksum") == _checksum(tensors):
                    return tensors
                cause = "its checksum differs"
            except SafetensorError as error:
                cause = str(error)
            LOG.warning("skipping the damaged checkpoint %s: %s", path, cause)
            path.replace(path.with_suffix(".damaged"))
        return None

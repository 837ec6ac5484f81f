"""Sampling from a model folder, in the terms of the data that it was trained on."""

from json import JSONDecodeError
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mongeflow.alignment import MAX_SIZE
from mongeflow.commands.checks import PathLike, require_whole, require_writable
from mongeflow.commands.training import UNFINISHED
from mongeflow.datasets.schema import Schema
from mongeflow.formats.entries import Entry, tag_text
from mongeflow.formats.features import decode_entries
from mongeflow.formats.networks import as_networkx
from mongeflow.formats.writers import write, writer_for
from mongeflow.progress import LOG
from mongeflow.settings import Runtime

if TYPE_CHECKING:
    from mongeflow.training.trained import TrainedModel

PRETRAINED = Path(__file__).parents[1] / "pretrained"
MAX_SAMPLES = 10_000_000


def sample(
    model: PathLike,
    count: int = 1000,
    *,
    steps: int = 5,
    seed: int = 0,
    nodes: int | None = None,
    label: str | int | None = None,
    out: PathLike | None = None,
    runtime: Runtime | None = None,
    overwrite: bool = False,
) -> list[Any]:
    """`count` samples in a random order: SMILES, with None for an invalid molecule, or networkx graphs.

    `model` is a model folder, "qm9" or "zinc". `nodes` fixes the node count and `label` the class, which otherwise
    follow the training data. The samples are also written to `out`, in the format of its suffix.
    """
    entries = draw(
        model, count, steps=steps, seed=seed, nodes=nodes, label=label, out=out, runtime=runtime, overwrite=overwrite
    )
    return [entry.item or None if isinstance(entry.item, str) else as_networkx(entry) for entry in entries]


def draw(
    model: PathLike,
    count: int,
    *,
    steps: int,
    seed: int,
    nodes: int | None,
    label: str | int | None,
    out: PathLike | None,
    runtime: Runtime | None,
    overwrite: bool,
) -> list[Entry]:
    """`sample`, without the cost of making networkx graphs."""
    require_whole("the number of samples", count, 1, MAX_SAMPLES)
    require_whole("steps", steps, 1)
    require_whole("seed", seed, 0)
    if nodes is not None:
        require_whole("nodes", nodes, 1, MAX_SIZE)
    path = None if out is None else Path(out)
    if path is not None:
        _require_free(path, overwrite)
    trained, schema = _load(_folder_of(model))
    if schema.elements:
        import mongeflow.datasets.molecules  # noqa: F401 (a missing extra is named before the sampling, not after)
    if path is not None:
        writer_for(path, schema)
    number = None if label is None else _class_number(tag_text(label), trained, schema)
    sizes = [stratum.size for stratum in trained.strata if number in (None, stratum.label)]
    if nodes is not None and nodes not in sizes:
        LOG.warning("no such training graph had %d nodes: they had %d to %d", nodes, min(sizes), max(sizes))

    from mongeflow.training.sampler import Sampler

    rng = np.random.default_rng(seed)
    graphs = Sampler(trained, runtime, count * steps).sample(count, steps, rng, size=nodes, label=number)
    grouped = decode_entries(graphs, schema)
    entries = [grouped[row]._replace(place=place) for place, row in enumerate(rng.permutation(count).tolist(), 1)]
    if path is not None:
        write(path, entries, schema)
        valid = sum(bool(entry.item) for entry in entries)
        what = f"molecules, {valid / count:.1%} of them valid," if schema.elements else "graphs"
        LOG.info("wrote %s %s to %s", f"{count:,}", what, path)
    return entries


def _require_free(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder: name a file for the samples")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists: choose another file, or pass --overwrite")
    require_writable(path.parent)


def _folder_of(model: PathLike) -> Path:
    """The user's folder of that name, or else the shipped model."""
    folder, shipped = Path(model), {path.parent.name: path.parent for path in PRETRAINED.glob("*/model.json")}
    if (folder / "model.json").exists():
        if model in shipped:
            LOG.warning("using the folder ./%s, not the shipped model of that name", model)
        return folder
    if (folder / UNFINISHED).exists():
        raise FileNotFoundError(f"the training in {folder} has not finished: repeat its command to resume it")
    if str(model).lower() in shipped:
        return shipped[str(model).lower()]
    raise FileNotFoundError(
        f"{folder} is not a model folder (it has no model.json) or a shipped model ({', '.join(sorted(shipped))})"
    )


def _load(folder: Path) -> tuple["TrainedModel", Schema]:
    from safetensors import SafetensorError

    from mongeflow.training.trained import TrainedModel

    try:
        trained = TrainedModel.load(folder)
        return trained, Schema.load(folder, trained.network.space)
    except (JSONDecodeError, SafetensorError, EOFError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise ValueError(f"the model in {folder} is damaged: {error}") from error


def _class_number(label: str, trained: "TrainedModel", schema: Schema) -> int:
    if not schema.classes:
        raise ValueError("this model was trained without classes")
    seen = {schema.classes[stratum.label]: stratum.label for stratum in trained.strata}
    if label not in seen:
        raise ValueError(f"the model was not trained on a class {label!r}: choose from {', '.join(sorted(seen))}")
    return seen[label]

"""Training on a user's data, into a model folder."""

import math
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mongeflow.commands.checks import PathLike, require_whole, require_writable
from mongeflow.datasets import schema
from mongeflow.formats import Dataset, ReadOptions, read
from mongeflow.formats.sources import Source
from mongeflow.progress import LOG
from mongeflow.settings import Recipe, Runtime

REPORT = "reading.csv"
# Holds the checkpoints, and is removed once the model is complete.
UNFINISHED = "unfinished-training"
CHECKPOINT_SECONDS = 30.0
MODEL_FILES = ("weights.safetensors", "losses.safetensors", schema.FILE_NAME, REPORT)


def train(
    data: Source,
    out: PathLike,
    *,
    minutes: float = 10.0,
    coupling: str | None = None,
    seed: int = 0,
    classes: Iterable[Any] | None = None,
    options: ReadOptions | None = None,
    runtime: Runtime | None = None,
    overwrite: bool = False,
) -> Path:
    """Train the few-step recipe for `minutes`, and return the model folder `out`.

    `data` is a file, a list of SMILES or a list of networkx graphs, and `classes` has a class for each item of a
    list. If the data has a split, only its training part is used. The same call resumes an interrupted run.
    """
    folder = Path(out)
    if not 0 < minutes < math.inf:
        raise ValueError(f"minutes must be a positive number, not {minutes}")
    require_whole("seed", seed, 0, 2**32 - 1)
    if coupling is not None:
        Recipe(coupling=coupling)
    require_writable(folder)
    if not overwrite:
        _require_free(folder)

    dataset = read(data, options, classes=classes)
    if not len(dataset.graphs["train"]):
        raise dataset.report.nothing_left("usable row in its training split")
    LOG.info("read %s", dataset)
    for line in dataset.report.summary():
        LOG.warning("%s", line)

    from mongeflow.training.recipes import few_step

    recipe = few_step(dataset.graphs["train"], minutes=minutes, coupling=coupling, seed=seed)
    (folder / UNFINISHED).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / UNFINISHED / "lock", timeout=0):
            _run(dataset, recipe, runtime, folder, overwrite)
    except Timeout as error:
        raise FileExistsError(f"another training is writing to {folder}") from error
    shutil.rmtree(folder / UNFINISHED)
    LOG.info("wrote the model to %s", folder)
    return folder


def _require_free(folder: Path) -> None:
    if (folder / "model.json").exists():
        raise FileExistsError(f"{folder} already holds a model: choose another folder, or pass --overwrite")
    taken = [name for name in MODEL_FILES if (folder / name).exists()]
    if taken and not (folder / UNFINISHED).exists():
        raise FileExistsError(f"{folder / taken[0]} exists: choose another folder, or pass --overwrite")


def _run(dataset: Dataset, recipe: Recipe, runtime: Runtime | None, folder: Path, overwrite: bool) -> None:
    """An older model stays whole, and keeps its report, until the new one is trained."""
    from mongeflow.training import trainer
    from mongeflow.training.checkpoints import Checkpoints, run_key

    graphs, unfinished = dataset.graphs["train"], folder / UNFINISHED
    key = run_key(graphs, recipe, dataset.schema.model_dump_json())
    others = [path for path in unfinished.glob("[!.]*.safetensors") if not path.name.startswith(key)]
    if others and not overwrite:
        raise FileExistsError(
            f"{folder} holds an unfinished training with other data or settings: "
            "repeat its command to resume it, or pass --overwrite"
        )
    for path in others:
        path.unlink()
    report = (unfinished if (folder / "model.json").exists() else folder) / REPORT
    dataset.report.save(report)
    if dataset.report.rows:
        LOG.warning("%s lists each of them", report)
    model = trainer.train(graphs, recipe, runtime, Checkpoints(unfinished, key, CHECKPOINT_SECONDS))
    (folder / "model.json").unlink(missing_ok=True)
    report.replace(folder / REPORT)
    dataset.schema.save(folder)
    model.save(folder)

"""One job on each GPU. Snakemake counts GPUs, but does not tell a local job which one is free."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from mongeflow.models.runtime import device_of
from mongeflow.settings import Runtime

LOCKS = Path(".snakemake/gpus")


def visible_gpus() -> int:
    """How many jobs the gpu profile lets compute at once."""
    if not torch.cuda.is_available():
        raise SystemExit("The gpu profile needs a GPU, but PyTorch sees no CUDA device.")
    return torch.cuda.device_count()


@contextmanager
def first_free(names: Sequence[str], folder: Path) -> Iterator[int]:
    """Hold one of the named locks, waiting if all are taken. The system frees a killed job's lock."""
    folder.mkdir(parents=True, exist_ok=True)
    while True:
        for number, name in enumerate(names):
            try:
                held = FileLock(folder / f"{name}.lock").acquire(blocking=False)
            except Timeout:
                continue
            with held:
                yield number
            return
        time.sleep(1)


@contextmanager
def own_device(runtime: Runtime) -> Iterator[None]:
    """Make a GPU that no other job of this workflow uses the current one, if the runtime is on CUDA."""
    if device_of(runtime).type != "cuda":
        yield
        return
    names = [str(torch.cuda.get_device_properties(number).uuid) for number in range(torch.cuda.device_count())]
    with first_free(names, LOCKS) as number, torch.cuda.device(number):
        yield

"""RDKit work on long lists, in several processes."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from mongeflow.datasets.extras import needs_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

CHUNK = 5_000
# Fewer items do not repay starting the processes.
BREAK_EVEN = 30_000
MOST_WORKERS = 8


def in_chunks(function: Callable[[Sequence[Item]], Result], items: Sequence[Item]) -> Iterable[Result]:
    """`function` of each chunk of `items`, in order. joblib's workers do not import the caller's script."""
    chunks = (items[start : start + CHUNK] for start in range(0, len(items), CHUNK))
    if len(items) < BREAK_EVEN:
        return map(function, chunks)
    with needs_extra("chem"):
        from joblib import Parallel, cpu_count, delayed
    pool = Parallel(min(cpu_count(), MOST_WORKERS), return_as="generator", batch_size=1)
    return pool(map(delayed(function), chunks))

"""Spread independent items over threads. The kernels release the GIL, so plain threads run in parallel."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

# Waking a thread takes tens of microseconds, so each must get more work than that.
MIN_MICROSECONDS = 150.0
# A kernel cannot be interrupted, so Ctrl-C waits for about this long.
MAX_MICROSECONDS = 50_000.0
CHUNKS_PER_THREAD = 2


def default_threads() -> int:
    """One in a PyTorch DataLoader worker, else OMP_NUM_THREADS if it is set, else the usable cores."""
    loader = sys.modules.get("torch.utils.data")
    if loader is not None and loader.get_worker_info() is not None:
        return 1
    setting = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if setting.isdecimal() and int(setting) > 0:
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _executor(process: int) -> ThreadPoolExecutor:
    """The pool of one process: a forked child inherits its parent's pool without the threads."""
    return ThreadPoolExecutor(max(os.cpu_count() or 1, 4), thread_name_prefix="mongeflow")


def spread(job: Callable[[slice], None], count: int, microseconds: float, threads: int) -> None:
    """Call `job` on slices that cover `count` items, each of which takes roughly `microseconds`."""
    threads = max(1, min(threads, count, int(count * microseconds / MIN_MICROSECONDS)))
    share = count if threads == 1 else max(count / (threads * CHUNKS_PER_THREAD), MIN_MICROSECONDS / microseconds)
    step = max(1, int(min(share, MAX_MICROSECONDS / microseconds)))
    if step >= count:
        job(slice(0, count))
        return
    starts = iter(range(0, count, step))

    def work() -> None:
        try:
            for start in starts:
                job(slice(start, start + step))
        finally:
            for _ in starts:  # After an error or Ctrl-C, leave nothing for the other threads.
                pass

    helpers = [_executor(os.getpid()).submit(work) for _ in range(threads - 1)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()

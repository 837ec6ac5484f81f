"""Time the aligners beside their peers, and write benchmarks/results/alignment.csv and alignment.md.

Run it as `python benchmarks/alignment.py`. All goes through `align` and `couple`, input checks included.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import peers
from alignment_inputs import DATA_SETS, INPUTS, copies, pairs
from alignment_report import BATCH, BATCHES, LONG_SEARCH, SAMPLE, Row, write

import mongeflow as mf
from mongeflow.alignment import MAX_EXACT_SIZE, warm_up

Aligner = Callable[[mf.Graphs, mf.Graphs], np.ndarray]
ROUNDS = 3
# Within a round, a quick call is repeated for this long.
ROUND_SECONDS = 0.03
FIRST_CALL = """
import time, numpy
start = time.perf_counter()
import mongeflow as mf
graphs = mf.Graphs(numpy.zeros((8, 9, 9, 4), "float32"))
mf.align(graphs, graphs)
print(time.perf_counter() - start)
"""


def best_seconds(calls: list[Callable[[], object]], clock: Callable[[], float] = time.process_time) -> list[float]:
    """The least time of each call. They take turns, so that a busy spell of the machine hits them alike."""
    best = [np.inf] * len(calls)
    for _ in range(ROUNDS):
        for number, call in enumerate(calls):
            deadline = time.perf_counter() + ROUND_SECONDS
            while True:
                start = clock()
                call()
                best[number] = min(best[number], clock() - start)
                if time.perf_counter() > deadline:
                    break
    return best


def costs(source: mf.Graphs, target: mf.Graphs, permutation: np.ndarray) -> np.ndarray:
    """(B,): the cost, worked out in NumPy in the same way for every aligner."""
    moved = target.relabel(permutation)
    total = np.square(source.edges - moved.edges).sum(axis=(1, 2, 3), dtype=np.float64) / 2
    if source.nodes is not None:
        total += np.square(source.nodes - moved.nodes).mean(axis=2).sum(axis=1) / 2
    return np.asarray(total)


def ours(method: str, effort: int | None = None) -> Aligner:
    return lambda source, target: mf.align(source, target, method, effort=effort).permutation


def aligners(graphs: mf.Graphs, with_peers: bool) -> dict[str, Aligner]:
    found = {"gw": ours("gw"), "gm": ours("gm"), "gm, N swaps": ours("gm", graphs.size)}
    if with_peers:
        found["NumPy Frank-Wolfe"] = peers.numpy_gw
        if graphs.edges.shape[3] == 1:
            found |= {
                "POT fused": peers.pot_fused,
                "POT batch": peers.pot_batch,
                "SciPy FAQ": peers.scipy_faq,
            }
    return found


def speed(name: str) -> Iterator[Row]:
    """Time per pair at every batch size. On the large random graphs the peers run at the main one only."""
    everything = pairs(name, max(BATCHES))
    for batch in BATCHES:
        pair = [graphs.take(slice(batch)) for graphs in everything]
        chosen = aligners(pair[0], with_peers=batch == BATCH or name in DATA_SETS)
        seconds = best_seconds([partial(aligner, *pair) for aligner in chosen.values()])
        for solver, taken in zip(chosen, seconds, strict=True):
            yield Row(name, batch, solver, "microseconds", 1e6 * taken / batch)


def quality(name: str) -> Iterator[Row]:
    """Mean cost and share of the achievable saving, and on a larger sample the gap between the two `gw`."""
    everything = pairs(name, SAMPLE)
    ratio = costs(*everything, ours("gw")(*everything)), costs(*everything, peers.numpy_gw(*everything))
    gaps = 100 * (ratio[0] - ratio[1]) / ratio[1].mean()
    yield Row(name, SAMPLE, "gw", "percent above NumPy", gaps.mean())
    yield Row(name, SAMPLE, "gw", "standard error", gaps.std(ddof=1) / np.sqrt(SAMPLE))

    count = SAMPLE if name in DATA_SETS else BATCH
    pair = [graphs.take(slice(count)) for graphs in everything]
    random = np.mean([mf.align(*pair, "random", seed=seed).cost for seed in range(32)])
    reference = ours("exact") if pair[0].size <= MAX_EXACT_SIZE else ours("gm", LONG_SEARCH)
    best = costs(*pair, reference(*pair)).mean()
    for solver, aligner in aligners(pair[0], with_peers=True).items():
        cost = costs(*pair, aligner(*pair)).mean()
        yield Row(name, count, solver, "cost", cost)
        yield Row(name, count, solver, "share", 100 * (random - cost) / (random - best))


def peak_megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def library() -> Iterator[Row]:
    """Couplings, threads, shuffled copies, start-up and memory."""
    for name in DATA_SETS:
        pair = pairs(name, BATCH)
        calls = {key: partial(mf.couple, *pair, key) for key in ("gm+out", "gw+out")}
        calls["NumPy gw+out"] = partial(peers.numpy_gw_out, *pair)
        for solver, taken in zip(calls, best_seconds(list(calls.values())), strict=True):
            yield Row(name, BATCH, solver, "coupling microseconds", 1e6 * taken / BATCH)
    for batch in (BATCH, max(BATCHES)):
        pair = pairs("ZINC", batch)
        for method in ("gw", "gm"):
            runs = [partial(mf.align, *pair, method, threads=threads) for threads in (1, 2)]
            one, two = np.reshape(best_seconds(5 * runs, time.perf_counter), (-1, 2)).min(axis=0)
            yield Row("ZINC", batch, method, "two-thread speed-up", one / two)
    for name in ("rings", "QM9", "ZINC"):
        for method in ("gw", "gm"):
            found = mf.align(*copies(name, SAMPLE), method).cost
            yield Row(name, SAMPLE, method, "percent recovered", 100 * np.mean(found == 0))
    seconds = min(float(subprocess.check_output([sys.executable, "-c", FIRST_CALL])) for _ in range(ROUNDS))
    yield Row("", 0, "gm", "first-call seconds", seconds)
    pair = pairs("ZINC", 256)
    for pool in (8, 256):
        call = partial(mf.couple, *pair, pool=pool, effort=1)
        yield Row("ZINC", 256, f"gm+out, pool {pool}", "megabytes", peak_megabytes(call))


def main() -> None:
    warm_up()
    rows: list[Row] = []
    for number, name in enumerate(INPUTS, 1):
        print(f"[{number}/{len(INPUTS)}] {name}", file=sys.stderr)
        rows += [*speed(name), *quality(name)]
    print(write([*rows, *library()], Path(__file__).parent / "results"))


if __name__ == "__main__":
    main()

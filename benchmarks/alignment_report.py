"""The alignment benchmark's tables, with a computed verdict on each of the project's targets."""

import csv
import io
import os
import platform
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from alignment_inputs import DATA_SETS, INPUTS

from mongeflow.experiments.usage import processor
from mongeflow.files import write_text

BATCH = 64
BATCHES = (1, 8, BATCH, 1024)
SAMPLE = 1024
LONG_SEARCH = 5000
OURS = ("gw", "gm", "gm, N swaps")
PEERS = ("NumPy Frank-Wolfe", "POT fused", "POT batch", "SciPy FAQ")
# The speed-ups over the fastest peer that gw and gm aim for; None stands for the random graphs.
SPEED_UPS = {"SBM": (25, 30), "QM9": (25, 30), "ZINC": (8, 10), None: (3, 4)}


class Row(NamedTuple):
    """One measurement on `pairs` pairs of graphs."""

    input: str
    pairs: int
    solver: str
    metric: str
    value: float


class Results:
    """Look-up of measurements."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows

    def find(self, name: str, solver: str, metric: str, pairs: int | None = None) -> list[float]:
        wanted = (row for row in self.rows if (row.input, row.solver, row.metric) == (name, solver, metric))
        return [row.value for row in wanted if pairs in (None, row.pairs)]

    def one(self, name: str, solver: str, metric: str, pairs: int | None = None) -> float:
        (value,) = self.find(name, solver, metric, pairs)
        return value

    def best_peer(self, name: str, metric: str, pairs: int | None = None) -> float:
        return min(value for peer in PEERS for value in self.find(name, peer, metric, pairs))

    def cells(self, name: str, solvers: Iterable[str], metric: str, pairs: int | None = None) -> list[str]:
        return ["".join(f"{x:,.1f}" for x in self.find(name, solver, metric, pairs)) for solver in solvers]


def _targets(results: Results) -> Iterator[tuple[str, str, str, bool]]:
    """What is measured, its target, the measurement, and whether that meets the target."""
    for name in INPUTS:
        fastest = results.best_peer(name, "microseconds", BATCH)
        for method, goal in zip(("gw", "gm"), SPEED_UPS.get(name, SPEED_UPS[None]), strict=True):
            ratio = fastest / results.one(name, method, "microseconds", BATCH)
            yield f"{name}: `{method}` against the fastest peer", f"{goal}x", f"{ratio:.1f}x", ratio >= goal
        gap, error = (results.one(name, "gw", metric) for metric in ("percent above NumPy", "standard error"))
        yield (
            f"{name}: `gw` cost against NumPy's",
            "within 0.5%",
            f"{gap:+.2f}% ± {error:.2f}%",
            abs(gap) <= 0.5,
        )
        cost, rival = results.one(name, "gm", "cost"), results.best_peer(name, "cost")
        yield f"{name}: `gm` cost", f"below every peer ({rival:.2f})", f"{cost:.2f}", cost < rival
    for name, reference, goal in (("QM9", "`exact`", 97), ("ZINC", f"{LONG_SEARCH:,} swaps", 90)):
        share = results.one(name, "gm", "share")
        yield f"{name}: `gm`'s share of the saving of {reference}", f"{goal}%", f"{share:.1f}%", share >= goal
    for name, goal in (("QM9", 60), ("ZINC", 450)):
        taken = results.one(name, "gm+out", "coupling microseconds")
        yield f"{name}: `gm+out` per graph, pool of 8", f"{goal} µs", f"{taken:.0f} µs", taken <= goal
    for name in ("rings", "QM9"):
        share = results.one(name, "gm", "percent recovered")
        yield f"{name}: shuffled copies that `gm` aligns at cost 0", "95%", f"{share:.1f}%", share >= 95
    for row in results.rows:
        if row.metric == "two-thread speed-up":
            what = f"{row.input}: `{row.solver}` on two threads, batch of {row.pairs:,}"
            yield what, "1.7x", f"{row.value:.2f}x", row.value >= 1.7
    seconds = results.one("", "gm", "first-call seconds")
    yield "Import and first call in a second process", "under 1 s", f"{seconds:.2f} s", seconds < 1
    small, large = (results.one("ZINC", f"gm+out, pool {pool}", "megabytes") for pool in (8, 256))
    limit = 256**2 * DATA_SETS["ZINC"][0] ** 2 * 4 / 1e6
    goal_text = f"a tenth of pool² N² floats ({limit:.0f} MB)"
    yield (
        "ZINC: added memory, pool of 256 against 8",
        goal_text,
        f"{large - small:.1f} MB",
        large - small < limit / 10,
    )


def _table(title: str, note: str, header: list[str], lines: Iterable[list[str]]) -> str:
    body = (f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *lines))
    return "\n".join([f"## {title}", "", note, "", *body])


def _hardware() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "scipy", "POT"))
    return f"{processor()}, {os.cpu_count()} cores. Python {platform.python_version()}, {packages}."


def _sections(results: Results) -> Iterator[str]:
    solvers, couplings = [*OURS, *PEERS], ["gm+out", "gw+out", "NumPy gw+out"]
    yield "# Alignment benchmark"
    yield f"Written by `python benchmarks/alignment.py`. {_hardware()}"
    yield _table(
        "Targets",
        f"On one thread and in batches of {BATCH}, unless a row says otherwise. ± is a standard error.",
        ["measure", "target", "measured", "verdict"],
        ([*row[:3], "met" if row[3] else "**missed**"] for row in _targets(results)),
    )
    yield _table(
        "Microseconds a pair",
        "The least CPU time over repeats. POT and SciPy take one edge channel only.",
        ["input", "batch", *solvers],
        (
            [name, f"{batch:,}", *results.cells(name, solvers, "microseconds", batch)]
            for name in INPUTS
            for batch in BATCHES
        ),
    )
    yield _table(
        "Percent of the achievable saving",
        f"0 is a random labelling. 100 is `exact` on SBM and QM9, else `gm` with {LONG_SEARCH:,} swaps. "
        f"Each data set has {SAMPLE:,} pairs, and each kind of random graph {BATCH}.",
        ["input", *solvers],
        ([name, *results.cells(name, solvers, "share")] for name in INPUTS),
    )
    yield _table(
        "Microseconds a graph in `couple`",
        f"Batches of {BATCH} and pools of 8.",
        ["input", *couplings],
        ([name, *results.cells(name, couplings, "coupling microseconds")] for name in DATA_SETS),
    )
    yield _table(
        "Percent of shuffled copies aligned at cost 0",
        f"{SAMPLE:,} graphs each. The rings have 12 nodes and no node features.",
        ["input", "gw", "gm"],
        ([name, *results.cells(name, ("gw", "gm"), "percent recovered")] for name in ("rings", "QM9", "ZINC")),
    )


def write(rows: list[Row], folder: Path) -> str:
    """Write `alignment.csv` and `alignment.md`, and return the Markdown."""
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([Row._fields, *((*r[:-1], f"{r.value:.6g}") for r in rows)])
    write_text(folder / "alignment.csv", table.getvalue())
    text = "\n\n".join(_sections(Results(rows))) + "\n"
    write_text(folder / "alignment.md", text)
    return text

"""Time each command on a small and a large input, and the reading of 100,000 against 1,000,000 SMILES.

Run `python benchmarks/commands.py` on an idle Linux machine. It writes benchmarks/results/commands.md.
With `--tiny` it only shows that every line runs, and writes nothing.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from importlib.metadata import version
from itertools import cycle, islice
from pathlib import Path

import networkx as nx

from mongeflow.datasets.public import qm9_splits
from mongeflow.files import write_text

TRAINING_SECONDS = 3
POLL_SECONDS = 0.02
READ = "import sys; from mongeflow.formats import read; read(sys.argv[1])"


def resident_bytes(process: int) -> int:
    """The memory of a process and of all its descendants."""
    with suppress(OSError):
        own = int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = " ".join(path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children"))
        return own + sum(resident_bytes(int(child)) for child in children.split())
    return 0


def measure(*arguments: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of a new Python process."""
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen([sys.executable, *arguments], stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(POLL_SECONDS)
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{' '.join(arguments)} failed:\n{output.read()}")
        return time.perf_counter() - start, peak / 1e6


def write_inputs(molecules: list[int], graphs: list[int]) -> None:
    """QM9's molecules, repeated as needed, and small-world graphs of 12 to 20 nodes."""
    smiles = qm9_splits(0)["train"]
    for count in molecules:
        Path(f"{count}.csv").write_text("smiles\n" + "\n".join(islice(cycle(smiles), count)) + "\n")
    for count in graphs:
        made = (nx.watts_strogatz_graph(12 + seed % 9, 4, 0.2, seed=seed) for seed in range(count))
        Path(f"{count}.g6").write_bytes(b"".join(nx.to_graph6_bytes(graph, header=False) for graph in made))


def command_rows(kind: str, suffix: str, cases: list[tuple[int, int]]) -> list[str]:
    """For each case of a training set's size and a sample count, a row for each command."""
    rows = []
    for size, count in cases:
        model, samples = f"{kind}{size}", f"samples{count}{suffix}"
        commands = {
            f"train on {size:,} {kind}": f"train {size}{suffix} --out {model} --minutes {TRAINING_SECONDS / 60}",
            f"sample {count:,} {kind}": f"sample {model} -n {count} --out {samples}",
            # A model this briefly trained makes few valid molecules, so real ones stand in as samples.
            f"evaluate {count:,} {kind} against as many": f"evaluate {count}{suffix} --reference {count}{suffix}",
        }
        rows += timed_rows(commands)
    return rows


def shipped_rows(count: int) -> list[str]:
    commands = {
        f"sample {count:,} from the shipped qm9": f"sample qm9 -n {count} --out qm9.csv",
        f"sample {count:,} from the shipped zinc": f"sample zinc -n {count} --out zinc.csv",
    }
    return timed_rows(commands)


def timed_rows(commands: dict[str, str]) -> list[str]:
    return [row(task, *measure("-m", "mongeflow", *command.split())) for task, command in commands.items()]


def row(task: str, seconds: float, megabytes: float) -> str:
    return f"| {task} | {seconds:.2f} | {megabytes:,.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="a quick check that writes nothing")
    tiny = parser.parse_args().tiny
    molecules = [(100, 20)] if tiny else [(100, 100), (100_000, 10_000)]
    graphs = [(20, 10)] if tiny else [(20, 20), (10_000, 2_000)]
    fewer, more = (100, 1_000) if tiny else (100_000, 1_000_000)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs(sorted({fewer, more}.union(*molecules)), sorted(set().union(*graphs)))
        measure("-c", "from mongeflow.alignment import warm_up; warm_up()")
        reading = {count: measure("-c", READ, f"{count}.csv") for count in (fewer, more)}
        rows = [
            row("--help", *measure("-m", "mongeflow", "--help")),
            *command_rows("molecules", ".csv", molecules),
            *command_rows("graphs", ".g6", graphs),
            *shipped_rows(20 if tiny else 10_000),
            *(row(f"read {count:,} SMILES", *cost) for count, cost in reading.items()),
        ]
    versions = ", ".join(f"{package} {version(package)}" for package in ("rdkit", "torch", "networkx"))
    machine = f"{len(os.sched_getaffinity(0))} cores ({platform.machine()})"
    lines = [
        "# The commands, and reading SMILES",
        "",
        f"From `python benchmarks/commands.py`, on {machine} with {versions}.",
        "Each row is one run of a new process, start-up included, with the aligner's kernels already compiled.",
        f"Training has a budget of {TRAINING_SECONDS} seconds, so its networks are the recipe's smallest.",
        "Sampling takes 5 steps. The molecules to read are QM9's, and the graphs have 12 to 20 nodes.",
        "Memory is the peak over the process and its workers together.",
        "",
        "| task | seconds | MB |",
        "|---|---:|---:|",
        *rows,
        "",
        f"Reading {more:,} SMILES takes {reading[more][0] / reading[fewer][0]:.1f} times as long as {fewer:,}.",
    ]
    report = "\n".join(lines) + "\n"
    if not tiny:
        write_text(Path(__file__).parent / "results" / "commands.md", report)
    print(report)


if __name__ == "__main__":
    main()

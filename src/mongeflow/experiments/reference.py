"""Copy the default scale's finished tables and figures to the reference folders, with a record of the run.

Its few-step molecule models replace the ones that ship with the package.
"""

import json
import os
import platform
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from mongeflow.experiments.usage import processor
from mongeflow.files import atomic, write_text

RESULTS, FIGURES = Path("results"), Path("figures")
PRETRAINED = Path("src/mongeflow/pretrained")
PACKAGES = ("mongeflow", "torch", "numba", "numpy", "rdkit", "snakemake")


def main() -> None:
    commit = subprocess.run(["git", "describe", "--always", "--dirty"], check=True, capture_output=True, text=True)
    record = {
        "commit": commit.stdout.strip(),
        "processor": processor(),
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        "packages": {name: version(name) for name in PACKAGES},
        "settings": json.loads((RESULTS / "settings.json").read_bytes()),
    }
    tables = [path for path in (RESULTS / "tables").iterdir() if path.suffix in (".csv", ".md", ".tex")]
    for root, paths in ((RESULTS, tables), (FIGURES, list(FIGURES.glob("*.p[nd][gf]")))):
        for path in paths:
            with atomic(root / "reference" / path.name) as partial:
                shutil.copyfile(path, partial)
    shutil.copytree(RESULTS / "pretrained", PRETRAINED, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    jobs = pd.DataFrame(json.loads(path.read_bytes()) for path in sorted((RESULTS / "logs").glob("*.json")))
    write_text(RESULTS / "reference" / "jobs.csv", jobs.to_csv(index=False))
    write_text(RESULTS / "reference" / "run.json", json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main()

"""Runs one job of the workflow: `python -m mongeflow.experiments SETTINGS --inputs ... --outputs ...`."""

import argparse
import importlib
import json
import logging
import resource
import time
from pathlib import Path

from mongeflow.experiments.job import Job
from mongeflow.experiments.usage import peak_megabytes
from mongeflow.files import write_text
from mongeflow.progress import LOG, Progress


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", type=json.loads, help="a JSON object, with the stage's name under 'stage'")
    parser.add_argument("--inputs", type=Path, nargs="*", default=[])
    parser.add_argument("--outputs", type=Path, nargs="*", default=[])
    parser.add_argument("--log", type=Path, required=True)
    arguments = parser.parse_args()

    arguments.log.parent.mkdir(parents=True, exist_ok=True)
    layout = logging.Formatter("%(job)s: %(message)s", defaults={"job": arguments.log.stem})
    for handler in (logging.StreamHandler(), logging.FileHandler(arguments.log, encoding="utf-8")):
        handler.setFormatter(layout)
        LOG.addHandler(handler)
    LOG.setLevel(logging.INFO)
    LOG.propagate = False
    Progress.bars = False

    start, stage = time.monotonic(), arguments.settings["stage"]
    try:
        module = importlib.import_module(f"mongeflow.experiments.stages.{stage}")
        module.run(Job(arguments.settings, arguments.inputs, arguments.outputs))
    except Exception:
        LOG.exception("failed")
        raise SystemExit(1) from None
    spent = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    usage = {
        "job": arguments.log.stem,
        "cpu_seconds": round(sum(part.ru_utime + part.ru_stime for part in spent), 1),
        "wall_seconds": round(time.monotonic() - start, 1),
        "peak_mb": round(peak_megabytes()),
    }
    write_text(arguments.log.with_suffix(".json"), json.dumps(usage))


if __name__ == "__main__":
    main()

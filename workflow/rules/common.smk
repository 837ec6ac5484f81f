"""The checked settings, the file layout, and the one command that every job runs."""

import json
import os
import shutil
import sys
from pathlib import Path

from mongeflow.datasets.catalogue import DATASETS, REAL
from mongeflow.experiments.config import checked
from mongeflow.experiments.digest import code_digest
from mongeflow.files import write_text

OVERLAY = Path(workflow.basedir, "workflow", "scales", f"{config['scale']}.yaml")
if OVERLAY.is_file():

    configfile: OVERLAY

elif config["scale"] != "default":
    scales = ", ".join(["default", *sorted(path.stem for path in OVERLAY.parent.glob("*.yaml"))])
    raise WorkflowError(f"scale: there is no scale {config['scale']!r}; choose from {scales}")

try:
    SETTINGS = checked(config)
except ValueError as error:
    raise WorkflowError(str(error)) from None

OWN = {f"own_{name}": entry for name, entry in SETTINGS.datasets.items()}
EXPERIMENTS = SETTINGS.experiments | OWN
SUBFOLDER = "" if SETTINGS.scale == "default" else f"/{SETTINGS.scale}"
RESULTS = f"results{SUBFOLDER}"
KERNELS = f"{RESULTS}/kernels.done"
DATA = f"{RESULTS}/data/{{dataset}}"
RUN = f"{RESULTS}/runs/{{experiment}}/{{coupling}}/seed{{seed}}"
PRETRAINED = f"{RESULTS}/pretrained/{{dataset}}"
TABLE = [f"{RESULTS}/tables/{{name}}.{suffix}" for suffix in ("csv", "md", "tex")]
FIGURE = [f"figures{SUBFOLDER}/{{name}}.{suffix}" for suffix in ("png", "pdf")]

# By default glibc hands large blocks back to the system, and faulting them in again takes up to a sixth of a step.
os.environ.setdefault("GLIBC_TUNABLES", f"glibc.malloc.mmap_threshold={2**30}:glibc.malloc.trim_threshold={2**30}")

PYTHON = sys.executable
JOB = "{PYTHON:q} -m mongeflow.experiments {params.job:q} --inputs {input:q} --outputs {output:q} --log {log:q}"


wildcard_constraints:
    dataset="|".join(DATASETS),
    experiment="|".join(EXPERIMENTS),
    coupling=r"[a-z_+]+",
    seed=r"\d+",


def job(stage, **settings):
    """A job's one parameter: only its own settings and the digest of its code, in a fixed order."""
    fields = {"stage": stage, "code": code_digest(stage), **settings}
    return json.dumps(fields, sort_keys=True, default=lambda record: record.model_dump())


def log_file(name):
    return f"{RESULTS}/logs/{name}.log"


def dataset_of(name):
    return name if name in OWN else EXPERIMENTS[name].dataset


def data_of(wildcards):
    return DATA.format(dataset=dataset_of(wildcards.experiment))


def runs(name, file, *, extra=False, real=False, seeds=None):
    """`file` in each run of an experiment, with its extra couplings and its real data if asked."""
    experiment = EXPERIMENTS[name]
    couplings = dict.fromkeys(experiment.couplings + (experiment.extra_couplings if extra else []) + [REAL] * real)
    return expand(f"{RUN}/{file}", experiment=name, coupling=list(couplings), seed=experiment.seeds[:seeds])


rule settings:
    """Every setting, with inherited values and defaults filled in."""
    localrule: True
    output:
        report(f"{RESULTS}/settings.json", category="Settings"),
    params:
        text=SETTINGS.model_dump_json(indent=1),
    run:
        write_text(Path(output[0]), params.text)


onsuccess:
    # Only now is it certain that no finished model will be trained again for want of its record.
    for folder in Path(RESULTS).glob("runs/*/*/*/checkpoints"):
        if (folder.parent / "model" / "model.json").exists():
            shutil.rmtree(folder)

"""Write one table as CSV, Markdown, LaTeX and, for the report, HTML."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from mongeflow.experiments.job import Job
from mongeflow.files import write_text
from mongeflow.reporting import costs, few_step, quality
from mongeflow.reporting.claims import claims
from mongeflow.reporting.render import web_page

TABLES: dict[str, Callable[[pd.DataFrame, pd.DataFrame, str], quality.Table]] = {
    "sbm": partial(quality.couplings, "Stochastic block models (the paper's Table 1)"),
    "sbm_conditional": partial(quality.couplings, "Class-conditional block models (the paper's Table 4)"),
    "molecules": partial(quality.couplings, "Molecules (the paper's Table 2)"),
    "extra_couplings": partial(quality.couplings, "Tighter and simpler couplings beside the paper's"),
    "long_budget": quality.long_budget,
    "ablation": quality.ablation,
    "few_step": few_step.few_step,
    "few_step_ablation": few_step.ablation,
    "bound_tightness": costs.bound_tightness,
    "timing": costs.timing,
    "aligners": costs.aligners,
    "claims": claims,
}
LEADING = ["dataset", "coupling", "steps", "metric", "mean", "std", "runs", "paper"]


def _read(paths: list[Path]) -> pd.DataFrame:
    """The rows of the files. A model folder gives its training time to the scores that follow it."""
    parts, cost = [], {}
    for path in paths:
        if path.is_dir():
            cost = {"core_minutes": json.loads((path / "model.json").read_bytes())["cpu_seconds"] / 60}
        else:
            parts.append(pd.read_csv(path, dtype={"seeds": str}).assign(**cost))
            cost = {}
    return pd.concat(parts, ignore_index=True)


def run(job: Job) -> None:
    """The first input is what the others are set beside: the paper's numbers, or for the claims the bounds."""
    name, scale = job.settings["name"], job.settings["scale"]
    build = TABLES.get(name) or partial(quality.couplings, f"Couplings on {name.removeprefix('own_')}")
    cells, grids = build(_read(job.inputs[1:]), _read(job.inputs[:1]), scale)
    leading = [column for column in LEADING if column in cells]
    cells = cells[leading + [column for column in cells if column not in leading]].assign(scale=scale)
    csv, markdown, latex, html = job.outputs
    write_text(csv, cells.to_csv(index=False, float_format="%.7g"))
    write_text(markdown, "\n".join(grid.markdown() for grid in grids))
    write_text(latex, "\n".join(grid.latex() for grid in grids))
    write_text(html, web_page(grids))

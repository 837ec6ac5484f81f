"""The few-step recipe's table, its ablation, and the card of a trained model."""

import json
from typing import Any

import pandas as pd

from mongeflow.datasets.catalogue import REAL
from mongeflow.reporting.labels import DATASET_LABELS, LEVERS
from mongeflow.reporting.layout import arrange
from mongeflow.reporting.quality import Table, budgets, ordered
from mongeflow.reporting.render import Grid
from mongeflow.reporting.summary import loss, summarise

CREDITS = {
    "qm9": "QM9 (Ramakrishnan, Dral, Rupp and von Lilienfeld 2014)",
    "zinc": "ZINC250k (Irwin et al. 2012; Gomez-Bombarelli et al. 2018)",
}


def _cells(scores: pd.DataFrame) -> pd.DataFrame:
    """The summary, with the mean training time of each cell's models."""
    minutes = scores.groupby(["experiment", "coupling"])["core_minutes"].mean().reset_index()
    return summarise(scores).merge(minutes, how="left")


def _papers_best(paper: pd.DataFrame) -> pd.DataFrame:
    """For each data set, step count and metric, the best of the couplings in the paper's Tables 1 and 2."""
    quoted = paper[paper["table"].isin([1, 2])]
    losses = pd.Series(map(loss, quoted["metric"], quoted["mean"]), quoted.index)
    best = quoted.loc[losses.groupby([quoted[key] for key in ("dataset", "steps", "metric")]).idxmin()]
    return best.drop(columns="table").rename(columns={"mean": "paper", "std": "paper_std", "method": "paper_coupling"})


def _grid(cells: pd.DataFrame, scale: str) -> Grid:
    name, minutes = DATASET_LABELS[cells["dataset"].iloc[0]], cells["core_minutes"].mean()
    text = (
        f"{budgets(cells, scale)} Training one model took {minutes:.1f} core-minutes. A step is one network "
        "evaluation. Real data is another split, scored as if it had been generated. The paper's columns hold the "
        "best of its couplings in each cell, at the paper's scale."
    )
    return arrange(cells, f"The few-step recipe on {name}", text, ["steps"])


def few_step(scores: pd.DataFrame, paper: pd.DataFrame, scale: str) -> Table:
    cells = _cells(scores).astype({"steps": "Int64"})
    cells = ordered(cells.merge(_papers_best(paper).astype({"steps": "Int64"}), how="left"))
    return cells, [_grid(part, scale) for _, part in cells.groupby("dataset", sort=False)]


def ablation(scores: pd.DataFrame, paper: pd.DataFrame, scale: str) -> Table:
    """A grid for each data set, whose rows also give their parameters and training time."""
    cells = _cells(scores).assign(paper=float("nan"), paper_std=float("nan"))
    cells["setting"] = [
        REAL if coupling == REAL else ", ".join(filter(None, [coupling, LEVERS[experiment]]))
        for experiment, coupling in zip(cells["experiment"], cells["coupling"], strict=True)
    ]
    cells, grids = ordered(cells), []
    for dataset, part in cells.groupby("dataset", sort=False):
        rows = part[part["coupling"] != REAL].drop_duplicates(["setting", "steps"]).assign(std=float("nan"))
        costs = [rows.assign(metric=name, mean=rows[name]) for name in ("parameters", "core_minutes")]
        text = (
            f"{budgets(part, scale)} The first row is the recipe. Every other row differs from it, or from the "
            "equivariant row of its coupling, only as it says. Core-minutes are those of training."
        )
        title = f"The few-step recipe on a short budget: {DATASET_LABELS[str(dataset)]}"
        grids.append(arrange(pd.concat([part, *costs], ignore_index=True), title, text, ["steps"], "setting"))
    return cells, grids


def card(cells: pd.DataFrame, description: dict[str, Any], target: str) -> str:
    """Markdown from one data set's `cells` of the few-step table, and its model's `model.json`."""
    dataset, scale = cells["dataset"].iloc[0], cells["scale"].iloc[0]
    sizes = [stratum["size"] for stratum in description["strata"]]
    return f"""# The {DATASET_LABELS[dataset]} model

    mongeflow sample {dataset} -n 10000 --steps 5 --out molecules.csv

## Data

{sum(stratum["graphs"] for stratum in description["strata"]):,} molecules of {min(sizes)} to {max(sizes)} heavy atoms: \
the training split of {CREDITS[dataset]}.
Samples are graphs without stereo marks. Nothing says that a valid one is stable, safe or possible to make.

## Metrics

{_grid(cells, scale).markdown()}
## Command

    snakemake --cores 8 {target} --config scale={scale}

## Settings

```json
{json.dumps(description["recipe"], indent=1)}
```
"""

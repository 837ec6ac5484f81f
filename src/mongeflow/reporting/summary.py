"""From the scores of single runs to the cells of a table."""

import math
from typing import Any

import numpy as np
import pandas as pd

CELL = ["experiment", "dataset", "coupling", "steps", "metric"]
FACTS = ["samples", "split", "parameters", "train_graphs", "train_steps", "batch"]


def loss(metric: str, value: Any) -> Any:
    """The value turned so that lower is better."""
    if metric == "fgw_nna":
        return abs(value - 0.5)
    return -value if metric in ("validity", "saving") else value


def _cell(scores: pd.DataFrame) -> dict[str, Any]:
    """One cell. A single undefined score makes it undefined: a mean over the rest would flatter."""
    grid = scores.pivot(index="seed", columns="repeat", values="value")
    seeds, repeats = grid.shape
    units = grid.to_numpy().mean(1) if seeds > 1 else grid.to_numpy()[0]
    sampling_error = math.sqrt(np.mean(scores["error"].to_numpy() ** 2) / len(scores))
    if len(units) > 1:
        std, spread = units.std(ddof=1), "seeds" if seeds > 1 else "repeats"
    else:
        std, spread = sampling_error, "sampling"
    # With one model, the sampling error is known far better than a few repeats could tell it.
    known = seeds == 1 and not math.isnan(sampling_error)
    return {
        "mean": units.mean(),
        "std": std,
        "runs": seeds,
        "spread": spread,
        "se": sampling_error if known else std / math.sqrt(len(units)),
        "dof": math.inf if known else len(units) - 1,
        "seeds": " ".join(map(str, grid.index)),
        "repeats": repeats,
        **scores.iloc[0][FACTS],
    }


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each experiment, coupling, step count and metric, in the order in which they came.

    `std` is over what `spread` names: seeds if there are several, else repeats, else it is the sampling
    error. `se` and `dof` are the mean's standard error and degrees of freedom. `note` explains an empty mean.
    """
    run = ["experiment", "coupling", "steps"]
    barren = set(scores.query("metric == 'validity' and value == 0")[run].itertuples(index=False, name=None))
    rows = []
    for key, group in scores.groupby(CELL, sort=False):
        row = dict(zip(CELL, key, strict=True)) | _cell(group)
        reason = "no valid sample" if tuple(row[name] for name in run) in barren else "under 2 distinct molecules"
        rows.append(row | {"note": reason if math.isnan(row["mean"]) else ""})
    return pd.DataFrame(rows)


def beside_paper(cells: pd.DataFrame, paper: pd.DataFrame, method: str = "coupling") -> pd.DataFrame:
    """Add the columns `paper` and `paper_std`, matching the paper's methods to the column `method`."""
    quoted = paper.rename(columns={"method": method, "mean": "paper", "std": "paper_std"}).drop(columns="table")
    keys = ["dataset", method, "steps", "metric"]
    cells, quoted = (frame.astype({"steps": "Int64"}) for frame in (cells, quoted))
    return cells.merge(quoted, on=keys, how="left", validate="many_to_one")

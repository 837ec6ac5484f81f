"""From a long table, with a row for each cell, to the grid that a reader sees."""

import pandas as pd

from mongeflow.datasets.catalogue import REAL
from mongeflow.reporting.labels import DATASET_LABELS, METRICS, written
from mongeflow.reporting.render import Bold, Grid
from mongeflow.reporting.summary import loss


def _label(column: str, value: object) -> str:
    if pd.isna(value) or (column == "steps" and value == 0):
        return ""
    if column == "dataset":
        return DATASET_LABELS[str(value)]
    return "real data" if value == REAL else str(value)


def _texts(cells: pd.DataFrame, metric: str, method: str, with_paper: bool) -> dict[str, list[str]]:
    """For each method of one block: our cell of this metric, and the paper's if it has a column."""
    rivals = loss(metric, cells.loc[cells[method] != REAL, "mean"]).dropna()
    best = rivals.index[rivals == rivals.min()] if METRICS[metric].ranked and len(rivals) > 1 else []
    texts = {}
    for index, cell in cells.iterrows():
        ours = written(metric, cell["mean"], cell["std"]) or ("" if pd.isna(cell["note"]) else cell["note"])
        quoted = [written(metric, cell["paper"], cell["paper_std"])] if with_paper else []
        texts[cell[method]] = [Bold(ours) if index in best else ours, *quoted]
    return texts


def arrange(cells: pd.DataFrame, title: str, caption: str, block: list[str], method: str = "coupling") -> Grid:
    """A block of rows for each value of the columns `block`, a row for each method, a column for each metric.

    The best cell of each block is bold. The paper's value stands beside ours wherever it has one.
    """
    metrics = [metric for metric in METRICS if metric in set(cells["metric"])]
    quoted = set(cells.dropna(subset="paper")["metric"])
    header = [column.capitalize() for column in (*block, method)]
    for metric in metrics:
        header += [METRICS[metric].label, *["Paper's"] * (metric in quoted)]
    blocks = []
    for key, group in cells.groupby(block, sort=False, dropna=False):
        labels = [_label(column, value) for column, value in zip(block, key, strict=True)]
        rows = {name: [*labels, _label(method, name)] for name in group[method]}
        for metric in metrics:
            texts = _texts(group[group["metric"] == metric], metric, method, metric in quoted)
            for name, row in rows.items():
                row += texts.get(name, [""] * (1 + (metric in quoted)))
        blocks.append(list(rows.values()))
    return Grid(title, caption, header, blocks, labels=len(block) + 1)

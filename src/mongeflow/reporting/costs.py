"""The tables of what alignment costs."""

import pandas as pd

from mongeflow.reporting.labels import DATASET_LABELS
from mongeflow.reporting.layout import arrange
from mongeflow.reporting.quality import Table
from mongeflow.reporting.summary import beside_paper


def _cells(measured: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    notes = measured["mean"].isna().map({True: "undefined", False: ""})
    return beside_paper(measured.assign(steps=pd.NA, note=notes), paper)


def _setting(cells: pd.DataFrame, scale: str) -> str:
    return f"Scale: {scale}. Alignment runs on one thread ({cells['machine'].iloc[0]}), with seed 0."


def bound_tightness(measured: pd.DataFrame, paper: pd.DataFrame, scale: str) -> Table:
    cells = _cells(measured, paper[paper["table"] == 7])
    cells.loc[~cells["as_paper"], "paper"] = float("nan")
    caption = (
        f"{_setting(cells, scale)} Each block has {cells['samples'].iloc[0]} pairs of distinct real graphs, solved "
        f"in one call; ± is the standard deviation over {cells['runs'].max()} calls, and the faster is bold. "
        "Tightness is mean FLB over mean GW. SBM pairs share their block count K or not. On molecules FLB leaves "
        "out the no-bond channel or keeps it, which makes it 0. The paper's values stand beside the variant that "
        "they resemble. Nothing is trained."
    )
    title = "Cost and tightness of FLB against GW (the paper's Table 7)"
    return cells, [arrange(cells, title, caption, ["dataset", "nodes", "variant"])]


def timing(measured: pd.DataFrame, paper: pd.DataFrame, scale: str) -> Table:
    cells = _cells(measured, paper[paper["table"] == 8])
    networks = cells.drop_duplicates("dataset").itertuples()
    caption = (
        f"{_setting(cells, scale)} Mean ± standard deviation over {cells['runs'].max()} training steps, with the "
        "cheapest coupling in bold. The share is coupling / (coupling + forward + backward + optimiser). Networks: "
        + "; ".join(f"{DATASET_LABELS[n.dataset]} {n.parameters:,} parameters ({n.network_on})" for n in networks)
        + ". The paper's 2.8M-parameter network ran on an RTX 5090, and its couplings on another processor."
    )
    title = "Time of a training step (the paper's Table 8)"
    return cells, [arrange(cells, title, caption, ["dataset", "nodes", "batch"])]


def aligners(measured: pd.DataFrame, paper: pd.DataFrame, scale: str) -> Table:
    cells = _cells(measured, paper.iloc[:0])
    references = cells.drop_duplicates("dataset").itertuples()
    caption = (
        f"{_setting(cells, scale)} Each method aligns the same {cells['samples'].iloc[0]} real graphs to sources "
        "in one call of align, checks included; ± is the standard deviation over calls for time and over pairs for "
        "cost, and the best is bold. The saving is the fall in mean cost from a random labelling, as a share of "
        "that of: "
        + "; ".join(f"{row.measured_against} on {DATASET_LABELS[row.dataset]}" for row in references)
        + ". Nothing is trained."
    )
    shown = cells.assign(method=cells["coupling"])
    return cells, [arrange(shown, "Inner aligners: time and tightness", caption, ["dataset", "nodes"], "method")]

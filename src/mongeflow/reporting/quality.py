"""The tables of sample quality. Each takes scores and the paper's numbers, and gives cells and their grids."""

import pandas as pd

from mongeflow.datasets.catalogue import REAL
from mongeflow.reporting.labels import ABLATION_ROWS, DATASET_LABELS
from mongeflow.reporting.layout import arrange
from mongeflow.reporting.render import Grid
from mongeflow.reporting.summary import beside_paper, summarise

Table = tuple[pd.DataFrame, list[Grid]]

SPREADS = {
    "seeds": "the standard deviation over training seeds",
    "repeats": "the standard deviation over evaluation repeats",
    "sampling": "the standard error from sampling",
}
FULL_MODEL = "GW-CatFlow"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _span(values: pd.Series) -> str:
    return " to ".join(f"{value:,.0f}" for value in sorted({values.min(), values.max()}))


def budgets(cells: pd.DataFrame, scale: str) -> str:
    """The scale, and each data set's training budget, seeds and sample count."""
    sentences = [f"Scale: {scale}."]
    for dataset, group in cells.dropna(subset="train_steps").groupby("dataset", sort=False):
        first, name = group.iloc[0], DATASET_LABELS.get(str(dataset), dataset)
        epochs = first["train_steps"] * first["batch"] / first["train_graphs"]
        sentences.append(
            f"{name}: {_span(group['parameters'])} parameters, {_span(group['train_steps'])} training steps at "
            f"batch {first['batch']:.0f} ({epochs:,.1f} epochs), {_counted(int(first['runs']), 'training seed')} "
            f"({first['seeds'].replace(' ', ', ')}), {_counted(int(first['repeats']), 'evaluation')} of "
            f"{first['samples']:,.0f} samples against the {first['split']} split; ± is {SPREADS[first['spread']]}."
        )
        real = cells[(cells["dataset"] == dataset) & (cells["coupling"] == REAL)]
        if len(real) and real["samples"].min() < first["samples"]:
            sentences.append(f"Its real data row has only {real['samples'].min():,.0f} samples.")
    return " ".join(sentences)


def caption(cells: pd.DataFrame, scale: str) -> str:
    sentences = [budgets(cells, scale)]
    if REAL in set(cells["coupling"]):
        sentences.append("Real data is another split, scored as if it had been generated.")
    sentences.append("The best of each block is bold.")
    if set(cells["dataset"]) <= set(DATASET_LABELS):
        sentences.append("The paper's columns are at the paper's scale.")
    return " ".join(sentences)


def ordered(cells: pd.DataFrame) -> pd.DataFrame:
    """By data set as they came, then by steps, with real data last."""
    keys = pd.DataFrame({"set": pd.factorize(cells["dataset"])[0], "real": cells["coupling"] == REAL})
    return cells.loc[keys.assign(steps=cells["steps"]).sort_values(["set", "real", "steps"], kind="stable").index]


def couplings(title: str, scores: pd.DataFrame, paper: pd.DataFrame, scale: str) -> Table:
    """Couplings side by side, with a grid for the graphs and one for the molecules."""
    cells = ordered(beside_paper(summarise(scores), paper[paper["table"].isin([1, 2, 4])]))
    molecular = cells["dataset"].isin(cells.query("metric == 'validity'")["dataset"])
    parts = {"graphs": cells[~molecular], "molecules": cells[molecular]}
    parts = {kind: part for kind, part in parts.items() if len(part)}
    grids = []
    for kind, part in parts.items():
        block = ["dataset", "steps"] if part["dataset"].nunique() > 1 else ["steps"]
        grids.append(arrange(part, f"{title}: {kind}" if len(parts) > 1 else title, caption(part, scale), block))
    return cells, grids


def long_budget(scores: pd.DataFrame, paper: pd.DataFrame, scale: str) -> Table:
    """The full model, above the published baselines as the paper quotes them."""
    paper, cells = paper[paper["table"] == 3], summarise(scores)
    names = cells["coupling"].map(lambda name: {REAL: REAL, "gw": FULL_MODEL}.get(name, f"CatFlow with {name}"))
    cells = ordered(beside_paper(cells.assign(method=names), paper, "method"))
    baselines = paper[paper["method"] != FULL_MODEL].drop(columns="table").astype({"steps": "Int64"})
    baselines = baselines.rename(columns={"mean": "paper", "std": "paper_std"})
    baselines = baselines.assign(method=baselines["method"] + " (published)")
    cells = pd.concat([cells, baselines], ignore_index=True).sort_values("dataset", kind="stable")
    text = f"{caption(cells, scale)} Published baselines are quoted from the paper and were not run here."
    title = "GW-CatFlow with a long budget (the paper's Table 3)"
    return cells, [arrange(cells, title, text, ["dataset", "steps"], "method")]


def ablation(scores: pd.DataFrame, paper: pd.DataFrame, scale: str) -> Table:
    cells = summarise(scores)
    cells = cells.assign(setting=cells["experiment"].map(ABLATION_ROWS))
    cells = ordered(beside_paper(cells, paper[paper["table"] == 5], "setting"))
    cells.loc[cells["coupling"] != "gw", ["paper", "paper_std"]] = float("nan")
    text = f"Each setting adds to the one above it. {caption(cells, scale)}"
    return cells, [arrange(cells, "Ablation on ZINC (the paper's Table 5)", text, ["coupling", "steps"], "setting")]

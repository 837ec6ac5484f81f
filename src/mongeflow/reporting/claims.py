"""The paper's qualitative claims, each tested on our cells."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from mongeflow.reporting.labels import DATASET_LABELS, METRICS, written
from mongeflow.reporting.quality import Table, budgets
from mongeflow.reporting.render import Bold, Grid
from mongeflow.reporting.summary import loss

HOLDS, CONTRADICTED, WITHIN_NOISE, UNTESTED = "holds", "contradicted", "within noise", "untested"
HEADLINES = [("sbm", "fgw_nna"), ("qm9", "validity"), ("qm9", "fcd"), ("zinc", "validity"), ("zinc", "fcd")]
CONFIDENCE = 0.95
LOOSE = 0.1

# A weight for each (coupling, steps). A claim says that the weighted sum of losses is positive.
Contrast = dict[tuple[str, int], int]


def margin(errors: np.ndarray, freedoms: np.ndarray) -> float:
    """The half-width of the confidence interval of a sum of independent terms (Welch and Satterthwaite)."""
    variance = float(np.sum(errors**2))
    if not variance > 0:
        return variance
    inverse = float(np.sum(errors**4 / freedoms)) / variance**2
    return stats.t.ppf((1 + CONFIDENCE) / 2, 1 / inverse if inverse else math.inf) * math.sqrt(variance)


def verdict(effect: float, half_width: float) -> str:
    if math.isnan(effect + half_width):
        return UNTESTED
    if abs(effect) <= half_width:
        return WITHIN_NOISE
    return HOLDS if effect > 0 else CONTRADICTED


@dataclass(frozen=True)
class Evidence:
    """The cells of one metric on one data set, indexed by coupling and steps."""

    dataset: str
    metric: str
    cells: pd.DataFrame

    @classmethod
    def of(cls, cells: pd.DataFrame, dataset: str, metric: str) -> "Evidence":
        chosen = cells[(cells["dataset"] == dataset) & (cells["metric"] == metric) & (cells["steps"] > 0)]
        return cls(dataset, metric, chosen.astype({"steps": int}).set_index(["coupling", "steps"]))

    @property
    def few(self) -> int:
        return int(self.cells.index.get_level_values("steps").min())

    @property
    def many(self) -> int:
        return int(self.cells.index.get_level_values("steps").max())

    def test(self, contrast: Contrast) -> dict[str, Any]:
        terms, weights = self.cells.reindex(list(contrast)), np.array(list(contrast.values()))
        effect, paper = (float(weights @ loss(self.metric, terms[name].to_numpy())) for name in ("mean", "paper"))
        half_width = margin(weights * terms["se"].to_numpy(), terms["dof"].to_numpy())
        numbers = (
            f"{name} at {steps}: {written(self.metric, mean) or 'none'}"
            for (name, steps), mean in terms["mean"].items()
        )
        place = {"dataset": self.dataset, "metric": self.metric, "numbers": "; ".join(numbers)}
        return {
            **place,
            "effect": effect,
            "margin": half_width,
            "paper": paper,
            "verdict": verdict(effect, half_width),
        }

    def beats(self, winner: str, loser: str) -> dict[str, Any]:
        return self.test({(loser, self.few): 1, (winner, self.few): -1})


def _looseness(bounds: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for cell in bounds.query("as_paper and metric == 'tightness'").itertuples():
        effect, half_width = LOOSE - cell.mean, margin(np.array([cell.se]), np.array([cell.samples - 1]))
        place = {
            "dataset": cell.dataset,
            "metric": "tightness",
            "numbers": f"{cell.mean:.1%} ({cell.variant})",
        }
        yield {
            **place,
            "effect": effect,
            "margin": half_width,
            "paper": LOOSE - cell.paper,
            "verdict": verdict(effect, half_width),
        }


def _tests(cells: pd.DataFrame, bounds: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    headlines = [Evidence.of(cells, *headline) for headline in HEADLINES]
    sbm, conditional = headlines[0], Evidence.of(cells, "sbm_conditional", "fgw_nna")
    shared = [name for name, steps in conditional.cells.index if steps == conditional.few]
    separated = [pair for pair in permutations(shared, 2) if sbm.beats(*pair)["verdict"] == HOLDS]
    return {
        "Alignment (gw+out) beats random at few steps": [e.beats("gw+out", "random") for e in headlines],
        "Inner alignment does most of the work: gw gains more over random than gw+out over gw": [
            e.test({("random", e.few): 1, ("gw", e.few): -2, ("gw+out", e.few): 1}) for e in headlines
        ],
        "FLB lies between random and gw": [sbm.beats("flb", "random"), sbm.beats("gw", "flb")],
        "minibatch_ot lags gw": [e.beats("gw", "minibatch_ot") for e in headlines],
        "The gap between random and gw+out closes with more steps": [
            e.test({("random", e.few): 1, ("gw+out", e.few): -1, ("random", e.many): -1, ("gw+out", e.many): 1})
            for e in headlines
            if e.few < e.many
        ],
        "The conditional ranking agrees, on each pair that the unconditional table separates": [
            conditional.beats(*pair) for pair in separated
        ],
        f"FLB is loose: below {LOOSE:.0%} of GW": list(_looseness(bounds)),
    }


def overall(verdicts: list[str]) -> str:
    """The least favourable verdict among the tests that could be made."""
    return next((name for name in (CONTRADICTED, WITHIN_NOISE, HOLDS) if name in verdicts), UNTESTED)


def _described(result: dict[str, Any]) -> list[str]:
    metric = result["metric"]
    effects = written(metric, result["effect"], result["margin"]), written(metric, result["paper"])
    return [DATASET_LABELS[result["dataset"]], METRICS[metric].label, result["numbers"], result["verdict"], *effects]


def claims(cells: pd.DataFrame, bounds: pd.DataFrame, scale: str) -> Table:
    tests = _tests(cells, bounds)
    summary, details = [], []
    for number, (claim, results) in enumerate(tests.items(), 1):
        verdicts = [result["verdict"] for result in results]
        tally = ", ".join(f"{count} {name}" for name, count in Counter(verdicts).items())
        summary.append([str(number), claim, Bold(overall(verdicts)), tally])
        details.append([[str(number), *_described(result)] for result in results])
    method = (
        f"An effect is positive if it favours the claim; ± is its {CONFIDENCE:.0%} confidence interval (Welch's). "
        "With one training seed the interval covers sampling alone, not the luck of training. A test without the "
        "runs or the spread that it needs is untested. Numbers name a coupling and its Euler steps."
    )
    rule = "A claim gets the least favourable verdict among its tests: contradicted, within noise, or holds."
    header = ["Claim", "Dataset", "Metric", "Our numbers", "Verdict", "Effect", "Paper's effect"]
    grids = [
        Grid(
            "The paper's claims",
            f"{rule} {budgets(cells, scale)}",
            ["", "Claim", "Verdict", "Tests"],
            [summary],
            labels=4,
        ),
        Grid("The tests", method, header, list(filter(None, details)), labels=5),
    ]
    return pd.DataFrame([{"claim": claim, **result} for claim in tests for result in tests[claim]]), grids

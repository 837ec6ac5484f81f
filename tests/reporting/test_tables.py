import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mongeflow.datasets.synthetic import rings, sbm
from mongeflow.experiments.stages.score import matching
from mongeflow.reporting import claims, quality
from mongeflow.reporting.render import Bold, Grid, web_page
from mongeflow.reporting.ring_figure import radius, sharpness
from mongeflow.reporting.summary import summarise

PAPER = pd.DataFrame([{"table": 1, "dataset": "sbm", "method": "gw", "steps": 5, "metric": "fgw_nna", "mean": 0.577}])
PAPER["std"] = 0.011
FACTS = {"samples": 100, "split": "test", "parameters": 9, "train_graphs": 80, "train_steps": 10, "batch": 16}


def scores(coupling, values, metric="fgw_nna", dataset="sbm", error=math.nan):
    """`values` has a row for each seed and a column for each repeat."""
    place = {"experiment": dataset, "dataset": dataset, "coupling": coupling, "steps": 5, "metric": metric}
    return pd.DataFrame(
        {**place, **FACTS, "seed": seed, "repeat": repeat, "value": value, "error": error}
        for (seed, repeat), value in np.ndenumerate(values)
    )


def test_the_spread_is_over_seeds_else_repeats_else_the_sampling_error():
    cells = summarise(
        pd.concat(
            [
                scores("gw", [[0.5, 0.7], [0.7, 0.9], [0.7, 0.7]]),
                scores("flb", [[0.5, 0.7]], error=0.02),
                scores("random", [[0.5]], error=0.02),
            ]
        )
    )
    assert list(cells["spread"]) == ["seeds", "repeats", "sampling"]
    np.testing.assert_allclose(cells["mean"], [0.7, 0.6, 0.5])
    np.testing.assert_allclose(cells["std"], [0.1, 0.02**0.5, 0.02])
    np.testing.assert_allclose(cells["se"], [0.1 / 3**0.5, 0.02 / 2**0.5, 0.02])


def test_the_best_is_nearest_to_a_half_and_never_the_real_data():
    runs = [scores("random", [[0.3]]), scores("gw", [[0.6]]), scores("real", [[0.5]]).assign(steps=0)]
    _, (grid,) = quality.couplings("SBM", pd.concat(runs), PAPER, "tiny")
    assert grid.markdown().splitlines()[-3:] == [
        "| 5 | random | 0.300 |  |",
        "| 5 | gw | **0.600** | 0.577 ± 0.011 |",
        "|  | real data | 0.500 |  |",
    ]
    assert "10 training steps at batch 16 (2.0 epochs), 1 training seed (0)" in grid.caption


def test_one_repeat_without_a_valid_sample_gives_a_cell_that_says_so():
    runs = [scores("gw", [[0.0, 0.1]], "validity", "qm9"), scores("gw", [[math.nan, 3.0]], "fcd", "qm9")]
    cells, (grid,) = quality.couplings("QM9", pd.concat(runs), PAPER, "tiny")
    assert cells["mean"].isna().tolist() == [False, True]
    assert grid.blocks[0][0][-1] == "no valid sample"


@pytest.mark.parametrize("seed", range(30))
def test_a_verdict_is_welchs_t_test(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(0.7, 0.01, (3, 1)), rng.normal(rng.uniform(0.64, 0.76), 0.02, (4, 1))
    cells = summarise(pd.concat([scores("gw", first), scores("random", second)])).assign(paper=math.nan)
    welch = stats.ttest_ind(second[:, 0], first[:, 0], equal_var=False)
    expected = "within noise" if welch.pvalue > 0.05 else "holds" if welch.statistic > 0 else "contradicted"
    evidence = claims.Evidence.of(cells, "sbm", "fgw_nna")
    assert evidence.beats("gw", "random")["verdict"] == expected
    assert evidence.beats("gw", "flb")["verdict"] == "untested"


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        (["holds", "untested"], "holds"),
        (["holds", "within noise"], "within noise"),
        (["holds", "within noise", "contradicted"], "contradicted"),
        ([], "untested"),
    ],
)
def test_a_claim_gets_its_least_favourable_verdict(verdicts, expected):
    assert claims.overall(verdicts) == expected


def test_text_stays_text_in_every_format():
    grid = Grid("T", "5% & up", ["h"], [[[Bold("<a|b_c> *")]]], labels=1)
    assert r"| **\<a\|b_c> \*** |" in grid.markdown()
    assert r"\textbf{\textless{}a\textbar{}b\_c\textgreater{} *}" in grid.latex()
    assert r"5\% \& up" in grid.latex()
    assert "<b>&lt;a|b_c&gt; *</b>" in web_page([grid])


def test_the_reference_has_the_samples_multiset_of_classes():
    rng = np.random.default_rng(0)
    samples = sbm(10, rng, labelled=True).draw(17, rng)
    reference = matching(sbm(20, rng, labelled=True), samples, rng)
    assert [(g.label, len(g)) for g in reference.groups] == [(g.label, len(g)) for g in samples.groups]


def test_a_ring_is_sharp_and_the_mean_of_two_unaligned_rings_is_not():
    (group,) = rings(2000, np.random.default_rng(0)).groups
    assert (radius(8 * group.nodes), sharpness(group.edges)) == pytest.approx((1, 1), abs=1e-4)
    # Each of 12 edges meets one of the other ring's with probability 12/66, and two unit vectors at a uniform
    # angle have a mean of length 2/pi.
    assert sharpness((group.edges[:1000] + group.edges[1000:]) / 2) == pytest.approx(0.5 + 6 / 66, abs=0.01)
    assert radius(4 * (group.nodes[:1000] + group.nodes[1000:])) == pytest.approx(2 / np.pi, abs=0.01)

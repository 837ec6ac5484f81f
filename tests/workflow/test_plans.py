from collections import Counter

import pytest


def test_one_table_or_figure_needs_only_its_own_jobs(fresh):
    planned = fresh.planned("results/tables/sbm.md", "figures/ring_interpolation.png", scale="default")
    assert Counter(".".join(name.split(".")[:2]) for name in planned) == {
        **{"kernels": 1, "prepare.sbm": 1, "train.sbm": 18, "sample.sbm": 18, "draw_real.sbm": 3, "score.sbm": 21},
        **{"prepare.rings": 1, "train.rings": 3, "trace_rings.rings": 3},
        **{"table.sbm": 1, "figure.ring_interpolation": 1},
    }


def test_the_paper_scale_plans_every_table_of_the_paper_and_figure_1(fresh):
    planned = fresh.planned("tables", "long_budget", "ablation", scale="paper")
    assert Counter(name.split(".")[1] for name in planned if name.startswith("train.")) == {
        **{"rings": 3, "sbm": 18, "sbm_conditional": 15, "qm9": 4, "zinc": 4, "qm9_long": 1, "zinc_long": 1},
        **{"zinc_rrwp": 1, "zinc_input_noise": 1, "zinc_self_conditioning": 1, "zinc_bond_weight": 1},
    }
    tables = ["sbm", "molecules", "long_budget", "sbm_conditional", "ablation", "bound_tightness", "timing"]
    assert planned >= {"figure.ring_interpolation", *(f"table.{name}" for name in tables)}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"experiments": {"sbm": {"seed": [1]}}}, "experiments.sbm.seed: unknown key"),
        ({"scale": "smok"}, "there is no scale 'smok'; choose from default, paper, smoke"),
    ],
)
def test_a_mistake_stops_the_workflow_before_any_job(fresh, settings, message):
    assert message in fresh.run("tables", succeeds=False, **settings)
    assert [path.name for path in (fresh.folder / "results").iterdir()] == ["paper.csv"]

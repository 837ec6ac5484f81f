import networkx as nx
import pandas as pd
import pytest
from rdkit import Chem
from tiny import SMILES

import mongeflow as mf

TABLES = ["sbm", "sbm_conditional", "molecules", "bound_tightness", "timing", "aligners", "extra_couplings"]
TABLES += ["long_budget", "ablation", "few_step", "few_step_ablation"]
RING_MODEL = "results/smoke/runs/rings/gw/seed0/model"


def table(project, name):
    return pd.read_csv(project.folder / f"results/smoke/tables/{name}.csv")


@pytest.mark.parametrize("name", TABLES)
def test_every_table_is_written_in_every_format_and_states_its_scale(built, name):
    cells = table(built, name)
    assert list(cells)[:8] == ["dataset", "coupling", "steps", "metric", "mean", "std", "runs", "paper"]
    assert (cells["mean"].notna() | cells["note"].notna() | cells["coupling"].isna()).all()
    for suffix in ("md", "tex", "html"):
        assert "Scale: smoke." in (built.folder / f"results/smoke/tables/{name}.{suffix}").read_text()


def test_a_cell_is_what_the_sampled_molecules_give(built):
    samples = pd.read_csv(built.folder / "results/smoke/runs/qm9/gw+out/seed0/samples/steps5-repeat0.csv")
    valid = [Chem.MolFromSmiles(text) is not None for text in samples["smiles"].dropna()]
    cell = table(built, "molecules").set_index(["dataset", "coupling", "steps", "metric"])
    cell = cell.loc["qm9", "gw+out", 5, "validity"]
    assert len(samples) == cell["samples"] == 30
    assert cell["mean"] == pytest.approx(sum(valid) / 30)
    assert cell["paper"] == 0.9421


def test_the_few_step_table_stands_beside_the_best_of_the_papers_couplings(built):
    cells = table(built, "few_step").set_index(["dataset", "steps", "metric"])
    assert cells.loc[("zinc", 5, "fcd"), ["paper", "paper_coupling"]].tolist() == [15.024, "gw"]
    assert cells.loc[("zinc", 5, "validity"), ["paper", "paper_coupling"]].tolist() == [0.728, "gw+out"]


def test_a_lever_of_the_solver_samples_the_recipes_own_model(built):
    rows = table(built, "few_step_ablation").query("dataset == 'zinc' and metric == 'validity'").set_index("setting")
    assert rows["core_minutes"]["dfs+out, no gain"] == rows["core_minutes"]["dfs+out"] > 0
    assert not list(built.folder.glob("results/smoke/runs/zinc_short_no_gain/*/*/model"))


def test_a_packaged_model_samples_and_its_card_has_the_tables_numbers(built):
    folder = built.folder / "results/smoke/pretrained/qm9"
    assert len(mf.sample(folder, 5)) == 5
    rows = (built.folder / "results/smoke/tables/few_step.md").read_text().split("###")[1]
    assert "on QM9" in rows
    assert rows.strip() in (folder / "README.md").read_text()


def test_an_entry_in_datasets_gives_a_table_of_couplings(fresh):
    (fresh.folder / "mine.csv").write_text(
        "smiles;name\n" + "".join(f"{s}{'Br' * k};x\n" for s in SMILES for k in (0, 1))
    )
    (fresh.folder / "trees.g6").write_bytes(
        b"".join(nx.to_graph6_bytes(nx.random_labeled_tree(5 + seed % 4, seed=seed)) for seed in range(30))
    )
    short = {"training_steps": 5, "sampling": {"steps": [2], "count": 10}}
    datasets = {
        "mine": {"path": "mine.csv", "couplings": ["gm+out"], "read": {"holdout": 0.2}, **short},
        "trees": {"path": "trees.g6", "couplings": ["random", "dfs+out"], **short},
    }
    fresh.run("own_data", datasets=datasets)
    trees, mine = table(fresh, "own_trees"), table(fresh, "own_mine")
    assert trees.query("metric == 'degree_mmd'")["coupling"].tolist() == ["random", "dfs+out", "real"]
    assert trees["mean"].notna().all()
    assert trees.dropna(subset="parameters")[["parameters", "train_steps"]].nunique().tolist() == [1, 1]
    assert mine.query("coupling == 'real' and metric == 'validity'")["mean"].item() == 1
    assert len(mf.sample(fresh.folder / "results/smoke/runs/own_mine/gm+out/seed0/model", 3)) == 3


def test_the_report_holds_every_table_and_figure(built):
    built.run("all", "--report", "report.html")
    report = (built.folder / "report.html").read_text()
    figures = sorted((built.folder / "figures/smoke").glob("*.png"))
    assert len(figures) == 8
    for path in figures:
        assert path.name in report
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert all(f"{name}.html" in report for name in [*TABLES, "claims"])


def test_a_new_seed_or_coupling_runs_only_the_new_jobs(built):
    planned = built.planned("all", experiments={"sbm_conditional": {"seeds": [0, 1], "couplings": ["gw", "gm"]}})
    trained = {name.removeprefix("train.sbm_conditional.") for name in planned if name.startswith("train.")}
    assert trained == {"gw.1", "gm.0", "gm.1"}
    assert not [name for name in planned if name.startswith(("prepare", "measure")) or name.endswith("gw.0")]


def test_a_setting_repeats_only_what_depends_on_it(built):
    changes = {"zinc_long": {"sampling": {"count": 21}}, "rings": {"couplings": ["gw"], "training": {"rate": 0.1}}}
    assert built.planned("all", experiments=changes, checkpoint_seconds=5) == {
        *("sample.zinc_long.gw.0", "score.zinc_long.gw.0", "draw_real.zinc_long.0", "score.zinc_long.real.0"),
        *("train.rings.gw.0", "trace_rings.rings.gw.0"),
        *("table.long_budget", "figure.ring_interpolation", "figure.training_curves"),
    }


@pytest.mark.parametrize(
    ("module", "addition", "stages"),
    [
        ("metrics/mmd.py", "CHANGED = 1", {"score", "table"}),
        ("flow/heads.py", "CHANGED = 1", {"train", "sample", "score", "table"}),
        ("flow/heads.py", "# a comment", set()),
    ],
)
def test_changed_code_repeats_its_own_stage_and_what_follows(built, module, addition, stages):
    path = built.folder / "src/mongeflow" / module
    original = path.read_text()
    path.write_text(f"{original}\n{addition}\n")
    try:
        assert {name.split(".")[0] for name in built.planned("results/smoke/tables/sbm.md")} == stages
    finally:
        path.write_text(original)


def test_the_same_seed_gives_the_same_numbers_in_another_copy(built, fresh):
    scores = "results/smoke/runs/sbm/gw+out/seed0/scores.csv"
    fresh.run(scores)
    assert (fresh.folder / scores).read_text() == (built.folder / scores).read_text()


def test_a_killed_workflow_resumes_its_training_to_the_same_weights(fresh):
    settings = {"checkpoint_seconds": 0.1, "experiments": {"rings": {"training": {"epochs": 150}}}}
    model = fresh.folder / RING_MODEL
    fresh.kill_at("results/smoke/runs/*/*/*/checkpoints/[!.]*.safetensors", RING_MODEL, **settings)
    assert not (model / "model.json").exists()

    assert "resuming after step" in fresh.run(RING_MODEL, **settings)
    resumed = (model / "weights.safetensors").read_bytes()
    assert "resuming" not in fresh.run(RING_MODEL, "--force", **settings)
    assert (model / "weights.safetensors").read_bytes() == resumed


def test_samples_that_a_kill_left_half_written_are_drawn_again(fresh):
    settings, samples = (
        {"experiments": {"sbm": {"sampling": {"repeats": 50}}}},
        "results/smoke/runs/sbm/gw/seed0/samples",
    )
    fresh.kill_at(f"{samples}/steps*.npz", samples, **settings)
    assert len(list(fresh.folder.glob(f"{samples}/steps*.npz"))) < 100
    fresh.run(samples, **settings)
    assert len(list(fresh.folder.glob(f"{samples}/steps*.npz"))) == 100

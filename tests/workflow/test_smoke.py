import pandas as pd
import pytest
from rdkit import Chem

TABLES = ["sbm", "sbm_conditional", "molecules", "bound_tightness", "timing", "aligners", "extra_couplings"]
TABLES += ["long_budget", "ablation"]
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


def test_the_report_holds_every_table_and_figure(built):
    built.run("all", "--report", "report.html")
    report = (built.folder / "report.html").read_text()
    figures = sorted((built.folder / "figures/smoke").glob("*.png"))
    assert len(figures) == 7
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

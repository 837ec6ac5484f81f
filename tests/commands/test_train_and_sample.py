import csv
import shutil
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
import tiny
from PIL import Image
from rdkit import Chem

import mongeflow as mf
from mongeflow.cli import main
from mongeflow.datasets.public import QM9_ELEMENTS
from mongeflow.training import trainer
from mongeflow.training.checkpoints import Checkpoints

DATA = "smiles,class\nCCO,=a\nC[SiH3],=a\nC1C,b\nCC[NH3+].[Cl-],b\nBrCCBr,b\nC,b\n"
BRIEF = ["--minutes", "0.002"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    (folder / "data.csv").write_text(DATA)
    assert main(["train", str(folder / "data.csv"), "--out", str(folder / "model"), *BRIEF]) == 0
    return folder


@pytest.fixture
def here(trained, tmp_path, monkeypatch):
    """A copy of the data and the model, which must not depend on where it was made."""
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_the_folder_lists_odd_rows_and_keeps_no_checkpoints(here):
    rows = table(here / "model/reading.csv")
    assert [(row["line"], row["action"]) for row in rows] == [("4", "skipped"), ("5", "changed")]
    assert all(path.is_file() for path in (here / "model").iterdir())


def test_the_command_and_the_function_give_the_same_seeded_samples(here):
    assert main(["sample", "model", "-n", "40", "--steps", "2", "--seed", "3", "--out", "s.csv"]) == 0
    rows = table(here / "s.csv")
    assert [row["smiles"] or None for row in rows] == mf.sample("model", 40, steps=2, seed=3)
    assert [row["smiles"] or None for row in rows] != mf.sample("model", 40, steps=2, seed=4)
    assert {row["class"] for row in rows} == {"'=a", "b"}


def test_the_size_and_the_class_can_be_fixed(here):
    assert main(["sample", "model", "-n", "40", "--nodes", "2", "--class", "b", "--out", "s.csv"]) == 0
    rows = table(here / "s.csv")
    assert {row["class"] for row in rows} == {"b"}
    assert {Chem.MolFromSmiles(row["smiles"]).GetNumAtoms() for row in rows if row["smiles"]} == {2}


@pytest.mark.parametrize("weighted", [False, True])
def test_graphs_from_one_node_up_train_and_come_back_in_their_own_terms(tmp_path, weighted):
    graphs = [nx.empty_graph(1), nx.empty_graph(3), nx.path_graph("abcd"), nx.cycle_graph(5)]
    for graph in graphs if weighted else []:
        nx.set_edge_attributes(graph, {edge: 10.5 + row for row, edge in enumerate(graph.edges)}, "weight")
    model = mf.train(graphs, tmp_path / "model", minutes=0.002, coupling="gw")
    samples = mf.sample(model, 30, out=tmp_path / "s.npz")
    sizes = list(map(len, samples))
    assert set(sizes) == {1, 3, 4, 5} and sizes != sorted(sizes)
    assert np.load(tmp_path / "s.npz")["adjacency"].sum((1, 2)).tolist() == [2 * len(g.edges) for g in samples]
    weights = [weight for graph in samples for _, _, weight in graph.edges(data="weight")]
    assert all(10.5 <= weight <= 14.5 if weighted else weight is None for weight in weights)
    mf.sample(model, 5, out=tmp_path / "s.png")
    with Image.open(tmp_path / "s.png") as picture:
        assert picture.size == (3 * 256, 2 * 256) and picture.convert("L").getextrema()[0] < 100


def test_a_folder_of_the_workflow_gives_molecules(tmp_path):
    trainer.train(tiny.molecules(), tiny.recipe(), tiny.EAGER).save(tmp_path)
    smiles = mf.sample(tmp_path, 9, nodes=1, out=tmp_path / "s.png")
    assert {Chem.MolFromSmiles(text).GetAtomWithIdx(0).GetSymbol() for text in smiles} <= set(QM9_ELEMENTS)
    with Image.open(tmp_path / "s.png") as picture:
        assert picture.size == (768, 768)


def test_a_shipped_model_is_found_by_name_unless_a_folder_has_that_name(here, monkeypatch):
    shutil.copytree(here / "model", here / "shipped/qm9")
    monkeypatch.setattr("mongeflow.commands.sampling.PRETRAINED", here / "shipped")
    assert mf.sample("qm9", 5) == mf.sample("model", 5)
    mf.train(["F"], "qm9", minutes=0.002)
    assert mf.sample("qm9", 2) == ["F", "F"]


def test_an_interrupted_run_resumes_and_no_other_run_replaces_it(here, monkeypatch, capsys):
    command, write = ["train", "data.csv", "--out", "new", *BRIEF], Checkpoints.write

    def write_and_stop(*arguments):
        write(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("mongeflow.commands.training.CHECKPOINT_SECONDS", 0)
        patch.setattr(Checkpoints, "write", write_and_stop)
        assert main(command) == 130
        before = mf.sample("model", 5)
        assert main(["train", "data.csv", "--out", "model", "--overwrite", "--ignore", "class", *BRIEF]) == 130
        assert mf.sample("model", 5) == before
    assert main(["sample", "new", "--out", "s.csv"]) == 1
    assert main([*command, "--seed", "1"]) == 1
    assert main(command) == 0
    messages = capsys.readouterr().err
    for message in ("has not finished", "unfinished training with other data or settings", "resuming after step"):
        assert message in messages


def test_overwriting_is_done_when_asked(here):
    (here / "other.smi").write_text("F\n")
    assert main(["train", "other.smi", "--out", "model", "--overwrite", *BRIEF]) == 0
    assert main(["sample", "model", "-n", "2", "--out", "data.csv", "--overwrite"]) == 0
    assert table(here / "data.csv") == [{"sample": "1", "smiles": "F"}, {"sample": "2", "smiles": "F"}]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train data.csv --out model", "already holds a model"),
        ("train missing.csv --out new", "there is no file missing.csv"),
        ("train data.csv --out data.csv/new", "data.csv is a file"),
        ("train data.csv --out new --minutes 0", "minutes must be"),
        ("train data.csv --out new --coupling best", "unknown coupling 'best'"),
        ("train data.csv --out new --max-nodes 2000", "max-nodes: Input should be less than or equal to 1024"),
        ("train data.csv --out new --class-column kind", "no column 'kind'"),
        ("sample model --out data.csv", "pass --overwrite"),
        ("sample model --out s.g6", "cannot write molecules"),
        ("sample model --out s.csv --class c", "choose from =a, b"),
        ("sample model --out s.csv -n 0", "number of samples"),
        ("sample model --out s.csv --nodes 5000", "from 1 to 1,024"),
        ("sample nowhere --out s.csv", "not a model folder"),
        ("evaluate data.csv --reference model", "folder without .graphml"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(here, capsys, command, message):
    before = {path: path.is_file() and path.read_bytes() for path in here.rglob("*")}
    assert main(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert {path: path.is_file() and path.read_bytes() for path in here.rglob("*")} == before


@pytest.mark.parametrize("name", ["model.json", "weights.safetensors", "schema.json"])
def test_a_damaged_model_is_named(here, capsys, name):
    path = here / "model" / name
    path.write_bytes(path.read_bytes()[:50])
    assert main(["sample", "model", "--out", "s.csv"]) == 1
    assert "damaged" in capsys.readouterr().err


def test_help_loads_nothing_heavy_and_a_missing_extra_is_named(here):
    script = """
import contextlib, sys
from mongeflow.cli import main
with contextlib.suppress(SystemExit):
    main(["train", "--help"])
print(sorted({"numpy", "numba", "pydantic", "torch"} & set(sys.modules)))
sys.modules["rdkit"] = None
sys.exit(main(["train", "data.csv", "--out", "new"]))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "--minutes" in result.stdout and result.stdout.endswith("[]\n")
    assert (result.returncode, result.stderr) == (
        1,
        "mongeflow: rdkit is not installed: run pip install 'mongeflow[chem]'\n",
    )

"""The docs' Python blocks and the example run as written."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest

from mongeflow.cli import main

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["library", "data", "metrics", "training", "own-data"])
def test_the_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(encoding="utf-8"), re.S)
    assert blocks
    exec("\n".join(blocks), {})


@pytest.mark.parametrize(("page", "written"), [("docs/own-data.md", "samples.png"), ("README.md", "zinc.csv")])
def test_the_commands_run(page, written, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("molecules.csv").write_text("smiles,class\nCCO,active\nCCN,active\nCBr,inactive\nCC,inactive\n")
    Path("held_out.csv").write_text("smiles\nCCCO\nCNC\nCCBr\n")
    (block,) = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)
    for line in block.replace("--minutes 10", "--minutes 0.002").replace("-n 1000", "-n 20").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "pip" or main(arguments) == 0
    assert Path(written).exists()
    assert "real data" in capsys.readouterr().out


def test_the_readmes_coupling_brings_each_graph_back_to_its_shuffled_copy():
    (block,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S)
    rng = np.random.default_rng(0)
    edges, nodes = rng.random((4, 6, 6, 1)), rng.random((4, 6, 2))
    edges = edges + edges.swapaxes(1, 2)
    names = {"noise_edges": edges, "noise_nodes": nodes, "edges": edges[::-1, ::-1, ::-1], "nodes": nodes[::-1, ::-1]}
    exec(block, names)
    assert np.array_equal(names["edges"], edges)


def test_the_coupling_lowers_the_loss_of_the_example():
    train = runpy.run_path(str(ROOT / "examples/flow_matching.py"))["train"]
    assert train(coupled=True) < 0.8 * train(coupled=False)

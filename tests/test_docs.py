"""The docs' Python blocks and the example run as written."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from mongeflow.cli import main

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["library", "data", "metrics", "training", "own-data"])
def test_the_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(encoding="utf-8"), re.S)
    assert blocks
    exec("\n".join(blocks), {})


def test_the_commands_for_own_data_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("molecules.csv").write_text("smiles,class\nCCO,active\nCCN,active\nCBr,inactive\nCC,inactive\n")
    (block,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/own-data.md").read_text(encoding="utf-8"), re.S)
    for line in block.replace("--minutes 10", "--minutes 0.002").replace("-n 1000", "-n 20").splitlines():
        assert main(shlex.split(line)[1:]) == 0
    assert Path("samples.png").exists()
    assert "real data" in capsys.readouterr().out


def test_the_coupling_lowers_the_loss_of_the_example():
    train = runpy.run_path(str(ROOT / "examples/flow_matching.py"))["train"]
    assert train(coupled=True) < 0.8 * train(coupled=False)

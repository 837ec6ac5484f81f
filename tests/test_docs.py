"""The docs' Python blocks and the example run as written."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["library", "data", "metrics", "training"])
def test_the_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(encoding="utf-8"), re.S)
    assert blocks
    exec("\n".join(blocks), {})


def test_the_coupling_lowers_the_loss_of_the_example():
    train = runpy.run_path(str(ROOT / "examples/flow_matching.py"))["train"]
    assert train(coupled=True) < 0.8 * train(coupled=False)

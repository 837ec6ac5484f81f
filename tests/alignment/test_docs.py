"""The library's page and its example run as written."""

import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_library_page_runs():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(encoding="utf-8"), re.S)
    assert blocks
    exec("\n".join(blocks), {})


def test_the_coupling_lowers_the_loss_of_the_example():
    train = runpy.run_path(str(ROOT / "examples/flow_matching.py"))["train"]
    assert train(coupled=True) < 0.8 * train(coupled=False)

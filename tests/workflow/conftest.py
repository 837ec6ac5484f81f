import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]


class Project:
    """A copy of the workflow and of the package, which a test may run and change."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("workflow", "profiles", "src"):
            shutil.copytree(ROOT / name, folder / name)
        (folder / "results").mkdir()
        for name in ("Snakefile", "config.yaml", "results/paper.csv"):
            shutil.copy(ROOT / name, folder / name)

    def start(self, *arguments, scale="smoke", **settings):
        (self.folder / "mine.yaml").write_text(yaml.safe_dump({"scale": scale, **settings}))
        return subprocess.Popen(
            [sys.executable, "-m", "snakemake", *arguments, "--cores", "2", "--configfile", "mine.yaml"],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.folder / "src")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, succeeds=True, **settings):
        process = self.start(*arguments, **settings)
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def kill_at(self, pattern, *arguments, **settings):
        """Start a run, kill it with all its jobs once a file matches `pattern`, and unlock the folder."""
        process = self.start(*arguments, **settings)
        while not list(self.folder.glob(pattern)):
            assert process.poll() is None, process.communicate()[0]
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        self.run("--unlock", **settings)

    def planned(self, *targets, **settings):
        """The names of the jobs that a run would start, such as `train.sbm.gw.0`."""
        return set(re.findall(r"log: \S*logs/(\S+)\.log", self.run(*targets, "--dry-run", **settings)))


@pytest.fixture
def fresh(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Every target of the smoke scale. A test leaves it as it found it."""
    project = Project(tmp_path_factory.mktemp("smoke"))
    project.run("all")
    return project

import logging
import multiprocessing
import random
import resource
import time

import numpy as np
import pytest
import torch
from tiny import CATFLOW, EAGER, blocks, molecules, recipe, weights

from mongeflow.training.checkpoints import Checkpoints, run_key
from mongeflow.training.trainer import train

RECIPE = recipe(CATFLOW, {"epochs": 10, "rate": 0.01, "input_noise": 0.5, "fine_tuning": {"epochs": 10}})
STEPS = 60


def checkpoints(folder, chosen=RECIPE):
    """One after every step, so that a kill often meets a write."""
    return Checkpoints(folder, run_key(molecules(), chosen), seconds=0)


def stored_steps(folder):
    return sorted(int(path.stem.split("-")[1]) for path in folder.glob("[!.]*.safetensors"))


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """A forked child may not use its parent's OpenMP threads."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="module")
def unbroken(one_thread):
    return train(molecules(), RECIPE, EAGER)


@pytest.fixture
def resume(unbroken, tmp_path, caplog):
    """Finish the run in `tmp_path`, check it against the unbroken one, and give the log."""

    def finish():
        with caplog.at_level(logging.INFO, "mongeflow"):
            model = train(molecules(), RECIPE, EAGER, checkpoints(tmp_path))
        assert torch.equal(weights(model), weights(unbroken))
        assert np.array_equal(model.losses, unbroken.losses)
        return caplog.text

    return finish


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_kills_at_random_moments_lose_no_checkpoint_and_change_no_weight(tmp_path, resume):
    chance, reached = random.Random(0), 0
    while reached < STEPS - 10:
        arguments = (molecules(), RECIPE, EAGER, checkpoints(tmp_path))
        child = multiprocessing.get_context("fork").Process(target=train, args=arguments)
        child.start()
        while child.is_alive() and max(stored_steps(tmp_path), default=0) <= reached:
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.03))
        child.kill()
        child.join()
        assert child.exitcode in (-9, 0)
        reached = stored_steps(tmp_path)[-1]
        assert len(checkpoints(tmp_path).read()["losses"]) == reached
    assert f"resuming after step {reached} " in resume()


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:100], lambda data: data[:-1], lambda data: data[:-8] + b"garbage!"],
    ids=["empty", "cut in the header", "cut at the end", "overwritten"],
)
def test_a_damaged_checkpoint_costs_one_interval(tmp_path, resume, damage):
    resume()
    newest = max(tmp_path.iterdir())
    newest.write_bytes(damage(newest.read_bytes()))
    log = resume()
    assert "damaged checkpoint" in log
    assert f"resuming after step {STEPS - 1} " in log


def test_a_write_that_finds_no_room_stops_the_run_and_keeps_the_last_checkpoint(tmp_path, resume):
    resume()
    max(tmp_path.iterdir()).unlink()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            train(molecules(), RECIPE, EAGER, checkpoints(tmp_path))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(list(tmp_path.iterdir())) == 1
    assert f"resuming after step {STEPS - 1} " in resume()


def test_other_settings_data_or_code_never_resume_a_checkpoint(tmp_path, resume):
    other = RECIPE.model_copy(update={"coupling": "gw"})
    train(molecules(), other, EAGER, checkpoints(tmp_path, other))
    assert "resuming" not in resume()
    keys = [run_key(molecules(), RECIPE), run_key(blocks(), RECIPE), run_key(molecules(), RECIPE, "new code")]
    assert len(set(keys)) == 3

"""`version_1/` holds what the release with format version 1 stored: a checkpoint, its model and samples."""

import shutil
from pathlib import Path

import numpy as np
import torch
from tiny import EAGER, molecules, recipe, weights

from mongeflow.datasets.graphset import GraphSet
from mongeflow.training.checkpoints import Checkpoints, run_key
from mongeflow.training.sampler import Sampler
from mongeflow.training.trained import TrainedModel
from mongeflow.training.trainer import train

STORED = Path(__file__).parent / "version_1"
RECIPE = recipe({"widths": (4, 4, 4), "feed_forward": (4, 4, 4), "layers": 1}, {"rate": 0.01})


def test_a_version_1_model_gives_its_samples_and_survives_saving(tmp_path):
    stored = TrainedModel.load(STORED / "model")
    stored.save(tmp_path)
    model = TrainedModel.load(tmp_path)
    assert model.recipe == RECIPE
    assert np.array_equal(model.losses, np.load(STORED / "model/losses.npy"))
    samples = Sampler(model, EAGER).sample(10, 3, np.random.default_rng(0))
    for found, expected in zip(samples.groups, GraphSet.load(STORED / "samples.npz").groups, strict=True):
        assert np.array_equal(found.edges, expected.edges)
        assert np.array_equal(found.nodes, expected.nodes)


def test_a_version_1_checkpoint_is_found_and_ends_with_its_model(tmp_path):
    data = molecules()
    checkpoints = Checkpoints(shutil.copytree(STORED / "checkpoints", tmp_path / "copy"), run_key(data, RECIPE))
    assert len(checkpoints.read()["losses"]) == 5
    model = train(data, RECIPE, EAGER, checkpoints)
    torch.testing.assert_close(weights(model), weights(TrainedModel.load(STORED / "model")), atol=2e-3, rtol=0)

import numpy as np
import pytest
import torch
from tiny import BELIEF, CATFLOW, EAGER, blocks, molecules, noise, recipe

from mongeflow.flow.euler import trajectory
from mongeflow.flow.paths import to_device
from mongeflow.settings import Runtime
from mongeflow.training.sampler import Sampler
from mongeflow.training.trainer import Trainer, train

META = torch.device("meta")
CASES = {"velocity": (blocks(labelled=True), recipe()), "endpoint": (molecules(), recipe(CATFLOW))}
CASES["belief"] = molecules(), recipe(BELIEF | {"positions": True}, {"optimiser": "muon", "loss": "joint"})
CASES["belief_velocity"] = blocks(labelled=True), recipe(BELIEF, {"optimiser": "muon", "loss": "joint"})
cases = pytest.mark.parametrize(("data", "chosen"), CASES.values(), ids=CASES)


@cases
def test_steps_stay_on_their_device_and_never_read_from_it(monkeypatch, data, chosen):
    """PyTorch's meta device holds no values, so reading one fails, and so does mixing in a CPU tensor."""
    monkeypatch.setattr("mongeflow.models.runtime.device_of", lambda runtime: META)
    trainer = Trainer(data, chosen, EAGER)
    batches = (trainer.batches(number).map(lambda tensor: tensor.to(META)) for number in range(4))
    for _ in range(4):
        trainer.step(batches)
    *_, end = trajectory(trainer.network, to_device(noise(data.space, 2, 3), META), 2)
    assert end.edges.device == trainer.losses.device == META


@cases
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("runtime", [EAGER, Runtime(compile="always")], ids=["plain", "fast"])
def test_cuda_trains_as_the_cpu_does(data, chosen, runtime):
    runtime = runtime.model_copy(update={"device": "cuda"})
    model = train(data, chosen, runtime)
    np.testing.assert_allclose(model.losses, train(data, chosen, EAGER).losses, rtol=0.05)
    assert len(Sampler(model, runtime).sample(10, 3, np.random.default_rng(0))) == 10


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_asking_for_a_missing_gpu_is_an_error():
    with pytest.raises(ValueError, match="sees no CUDA device"):
        train(blocks(), recipe(), Runtime(device="cuda"))

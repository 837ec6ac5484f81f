import copy
import json
import math
import threading
from collections import Counter

import numpy as np
import pytest
import torch
from tiny import CATFLOW, EAGER, assert_close, blocks, molecules, recipe, weights
from torch.nn.utils import clip_grad_norm_, parameters_to_vector

from mongeflow.datasets.molecules import decode, encode
from mongeflow.datasets.public import QM9_ELEMENTS
from mongeflow.models.runtime import precision_of
from mongeflow.settings import Model, Runtime
from mongeflow.training.batches import Batches, in_background
from mongeflow.training.sampler import Sampler
from mongeflow.training.trained import TrainedModel
from mongeflow.training.trainer import Trainer, train


def test_the_trainer_matches_a_plain_pytorch_loop_through_both_stages():
    training = {"epochs": 4, "accumulation": 2, "rate": 0.01, "clip": 0.5, "weight_decay": 0.1, "ema": 0.3}
    training["fine_tuning"] = {"epochs": 2, "rate": 0.003, "dropout": 0}
    data, chosen = molecules(), recipe(training=training)
    trainer = Trainer(data, chosen, EAGER)
    network, batches, average = copy.deepcopy(trainer.network), trainer.feed(), 0
    for step in range(9):
        if step in (0, 6):
            optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
        optimiser.param_groups[0]["lr"] = 0.01 * (1 + math.cos(math.pi * step / 6)) / 2 if step < 6 else 0.003
        optimiser.zero_grad()
        for batch in (next(batches), next(batches)):
            (trainer.head.loss(network(batch.state, batch.time), batch.source, batch.target) / 2).backward()
        clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        decay = min(0.3, step / (step + 9))
        average = decay * average + (1 - decay) * parameters_to_vector(network.parameters())
    # Adam turns the rounding error of a gradient that is really 0 into a full step, so a few weights differ.
    gaps = (weights(train(data, chosen, EAGER)) - average).abs()
    assert gaps.quantile(0.98) < 1e-5


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_trained_flow_generates_its_training_molecules(precision):
    data, runtime = encode(["C=O", "C#N"], QM9_ELEMENTS).graphs, Runtime(precision=precision, compile="never")
    model = train(data, recipe(training={"epochs": 2000, "batch": 16, "rate": 0.01}), runtime)
    samples = Counter(decode(Sampler(model, runtime).sample(100, 10, np.random.default_rng(0)), QM9_ELEMENTS))
    assert samples["C=O"] > 35
    assert samples["C#N"] > 35


def test_batches_weigh_graphs_equally_and_share_all_but_the_target_between_couplings():
    data = molecules()
    plain, aligned = (Batches(data, recipe(coupling=name)) for name in ("random", "gw+out"))
    sizes = Counter(plain(number).source.nodes.shape[1] for number in range(600))
    for group in data.groups:
        assert sizes[group.size] / 600 == pytest.approx(len(group) / len(data), abs=0.05)
    assert_close(plain(3).source, aligned(3).source)
    assert torch.equal(plain(3).time, aligned(3).time)
    assert torch.equal(plain(3).target.nodes.sum((0, 1)), aligned(3).target.nodes.sum((0, 1)))


def test_input_noise_has_its_scale_and_half_of_the_steps_are_self_conditioned():
    batches = Batches(blocks(), recipe({"self_conditioning": True}, {"input_noise": 0.5}, coupling="random"))
    drawn, scaled = [batches(number) for number in range(200)], []
    for batch in drawn:
        t = batch.time[:, None, None]
        added = batch.state.nodes - (1 - t) * batch.source.nodes - t * batch.target.nodes
        scaled.append(added / (t * (1 - t)))
    assert torch.cat(scaled).std().item() == pytest.approx(0.5, abs=0.02)
    assert np.mean([batch.self_conditioned for batch in drawn]) == pytest.approx(0.5, abs=0.1)


def test_batches_made_in_the_background_are_the_same_and_in_order():
    batches, threads = Batches(molecules(), recipe()), set()

    def make(number):
        threads.add(threading.current_thread())
        return batches(number).map(torch.clone)

    for number, batch in zip(range(12), in_background(make, range(12), workers=2), strict=True):
        assert_close(batch.state, batches(number).state, tolerance=0)
    assert threading.main_thread() not in threads


def test_a_seed_fixes_the_model_and_dropout_acts_in_the_second_stage_only():
    def run(seed, dropout):
        training = {"fine_tuning": {"epochs": 1, "dropout": dropout}, "rate": 0.01}
        return train(molecules(), recipe(CATFLOW, training, seed=seed), EAGER)

    first, without = run(0, 0.5), run(0, 0)
    assert torch.equal(weights(first), weights(run(0, 0.5)))
    assert not torch.equal(weights(first), weights(run(1, 0.5)))
    assert np.array_equal(first.losses[:12], without.losses[:12])
    assert (first.losses[12:] != without.losses[12:]).all()


def test_a_non_finite_loss_stops_with_its_step_and_settings():
    with pytest.raises(FloatingPointError, match=r'the loss is (nan|inf) at step 2 of 40, .*"rate":1e\+?30'):
        train(blocks(), recipe(training={"rate": 1e30}), EAGER)


def test_a_stored_model_samples_the_same_whatever_the_memory_cap(tmp_path):
    model = train(blocks(labelled=True), recipe({"source": "uniform"}), EAGER)
    model.save(tmp_path)
    capped = Sampler(TrainedModel.load(tmp_path), EAGER)
    capped.memory_cap = 1
    first, second = (s.sample(30, 3, np.random.default_rng(0)) for s in (Sampler(model, EAGER), capped))
    assert len(first) == 30
    assert [group.label for group in second.groups] == [0, 1, 2, 3, 4]
    for one, other in zip(first.groups, second.groups, strict=True):
        np.testing.assert_allclose(one.edges, other.edges, atol=1e-5)

    description = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(description | {"version": 99}))
    with pytest.raises(ValueError, match="format version 99"):
        TrainedModel.load(tmp_path)


def test_bfloat16_is_not_chosen_where_it_is_emulated(monkeypatch):
    for native, expected in ((False, torch.float32), (True, torch.bfloat16)):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda native=native: native)
        assert precision_of(Runtime(device="cpu"), Model()) == expected

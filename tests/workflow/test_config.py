import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from tiny import weights

from mongeflow.datasets.catalogue import DATASETS
from mongeflow.datasets.molecules import encode
from mongeflow.datasets.public import GDSS_TEST_LIST_URL
from mongeflow.experiments.config import checked, merged
from mongeflow.experiments.gpus import first_free
from mongeflow.experiments.stages.estimate import probe
from mongeflow.settings import Recipe, Runtime, Training
from mongeflow.training.sampler import Sampler
from mongeflow.training.trainer import Trainer, train

ROOT = Path(__file__).parents[2]


def configured(scale=None, key=None, value=None):
    raw = yaml.safe_load((ROOT / "config.yaml").read_text())
    if scale:
        raw = merged(raw, yaml.safe_load((ROOT / f"workflow/scales/{scale}.yaml").read_text()))
    for part in reversed(key.split(".")) if key else []:
        value = {part: value}
    return checked(merged(raw, value or {}))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("experimets", {}, "experimets: unknown key"),
        ("experiments.sbn", {"like": "sbm"}, "experiments.sbn"),
        ("experiments.sbm.model.layer", 3, "experiments.sbm.model.layer: unknown key"),
        ("experiments.sbm.couplings", ["gw+outer"], "experiments.sbm.couplings.0: unknown coupling 'gw+outer'"),
        ("experiments.sbm.couplings", [], "experiments.sbm.couplings"),
        ("experiments.sbm.seeds", [0, 0], "experiments.sbm.seeds: an entry occurs twice"),
        ("experiments.sbm.training.rate", "fast", "experiments.sbm.training.rate"),
        ("experiments.sbm.training.rate", float("nan"), "experiments.sbm.training.rate"),
        ("experiments.sbm.training.batch", True, "experiments.sbm.training.batch"),
        ("experiments.sbm.model.heads", 5, "heads (5) must divide"),
        ("experiments.sbm.model.rrwp", 5, "model.rrwp needs molecules"),
        ("experiments.sbm.sampling.count", 5000, "experiments.sbm.sampling.count exceeds"),
        ("experiments.zinc.couplings", ["exact"], "exact takes up to 10 nodes"),
        ("experiments.zinc.like", "nothing", "zinc.like must name an experiment"),
        ("experiments.qm9.like", "zinc", "zinc.like must name an experiment that is not like it in turn"),
        ("experiments.rings.sampling.steps", [5], "sampling.steps must be one even number"),
        ("experiments.zinc_short_no_gain.training.rate", 1, "model_of must name an experiment that trains the same"),
        ("experiments.sbm.model.walks", True, "the xey network does not take walks"),
        ("datasets.mine", {"path": "a.g6", "read": {"colum": "x"}}, "datasets.mine.read.colum: unknown key"),
        ("costs.batches.rings", 4, "costs.batches.rings"),
        ("scale", "reference", "scale cannot be 'reference'"),
    ],
)
def test_a_bad_key_or_value_is_named_once(key, value, message):
    with pytest.raises(ValueError, match=re.escape(message)) as caught:
        configured(key=key, value=value)
    assert len(str(caught.value).splitlines()) == 2


def test_numbers_that_arrive_as_text_are_read_and_inherited():
    config = configured(key="experiments.qm9.training.rate", value="1e-4")
    assert config.experiments["zinc_bond_weight"].training.rate == 1e-4


def test_the_paper_scale_has_the_papers_protocol():
    config = configured("paper")
    assert config.data.qm9_test_list == GDSS_TEST_LIST_URL
    long = {"input_noise": 0.5}
    expected = {
        "rings": Training(batch=16, epochs=200),
        "sbm": Training(batch=16, epochs=1000),
        "sbm_conditional": Training(batch=16, epochs=1000),
        "qm9": Training(batch=64, epochs=100),
        "zinc": Training(batch=32, epochs=100),
        "qm9_long": Training(batch=1024, epochs=1000, fine_tuning={"epochs": 50}, **long),
        "zinc_long": Training(batch=128, accumulation=2, epochs=300, bond_weight=5, fine_tuning={"epochs": 30}, **long),
        "zinc_rrwp": Training(batch=32, epochs=100),
        "zinc_bond_weight": Training(batch=32, epochs=100, bond_weight=5, **long),
    }
    for name, training in expected.items():
        experiment = config.experiments[name]
        assert experiment.training == training, name
        assert (experiment.model.input_shift, experiment.model.input_scale, experiment.model.heads) == (0, 1, 8)
        if DATASETS[experiment.dataset].elements:
            assert (experiment.sampling.count, experiment.sampling.repeats) == (10_000, 3)


@pytest.mark.parametrize(("name", "parameters"), [("zinc", 2.8e6), ("qm9_long", 6.0e6), ("zinc_long", 10.8e6)])
def test_the_papers_networks_have_their_size_and_train_and_sample(name, parameters):
    experiment, runtime = configured("paper").experiments[name], Runtime(compile="never")
    data = encode(["CC(N)=O", "OC1CC1"], DATASETS[experiment.dataset].elements).graphs
    short = merged(experiment.training.model_dump(), {"epochs": 2, "batch": 2, "fine_tuning": {"epochs": 1}})
    recipe = Recipe(model=experiment.model, training=short, coupling="gw")
    model = train(data, recipe, runtime)
    assert len(weights(model)) == pytest.approx(parameters, rel=0.1)
    assert (weights(model) != weights(Trainer(data, recipe, runtime).result())).any()
    assert len(Sampler(model, runtime).sample(3, 2, np.random.default_rng(0))) == 3


def test_the_estimate_counts_the_steps_of_the_whole_data_set(monkeypatch):
    monkeypatch.setattr("mongeflow.experiments.stages.estimate.PROBE_SECONDS", 0.05)
    config = configured("smoke", "data.molecules", None)
    estimate = probe(config, config.experiments["qm9"])
    assert estimate.steps == round(8 * 104_665 / 16)
    assert min(estimate) > 0


def test_jobs_get_different_gpus_and_a_freed_one_is_taken_again(tmp_path):
    with first_free(["a", "b"], tmp_path) as first:
        with first_free(["a", "b"], tmp_path) as second:
            assert (first, second) == (0, 1)
        with first_free(["a", "b"], tmp_path) as third:
            assert third == 1

import math

import numpy as np
import pytest
import torch
from fcd_torch import FCD, utils
from scipy.linalg import sqrtm

from mongeflow.datasets.molecules import encode
from mongeflow.datasets.public import ZINC_ELEMENTS, zinc_smiles
from mongeflow.metrics import fcd
from mongeflow.metrics.chemnet import ChemNetStatistics
from mongeflow.metrics.embedding import BATCH, _network, embed
from mongeflow.metrics.molecules import MoleculeReference, molecule_scores

REAL = ["CCO", "CCN", "c1ccccc1", "CC(N)C(=O)O", "CC#N"]


@pytest.fixture
def original(monkeypatch):
    """fcd_torch itself, given back the two calls that recent NumPy and SciPy remove."""
    monkeypatch.setattr(np, "row_stack", np.vstack, raising=False)
    monkeypatch.setattr(utils.linalg, "sqrtm", lambda matrix, disp: (sqrtm(matrix), None))
    return FCD(canonize=False)


@pytest.fixture(scope="module")
def reference():
    return MoleculeReference(ChemNetStatistics.of(REAL), frozenset({"CCO", "CCCC"}))


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5, 6, 29, 340, 344, 345, 348, 349, 350, 400])
def test_embedding_agrees_with_fcd_torch_at_any_length(original, length):
    smiles = [("NC=CO" * 80)[:length], "C" * max(length - 2, 0) + ("Cl" if length > 1 else "O"), "N"]
    np.testing.assert_allclose(embed(smiles), original.get_predictions(smiles), atol=1e-4)


def test_fcd_agrees_with_fcd_torch(original):
    smiles = list(dict.fromkeys(encode(zinc_smiles()[: 2 * BATCH + 20], ZINC_ELEMENTS).smiles))
    real, generated = smiles[: BATCH + 10], smiles[BATCH + 10 :]
    assert fcd(real, generated) == pytest.approx(original(real, generated), rel=1e-4)


def test_embedding_keeps_the_order_across_batches():
    smiles = ["C" * length for length in np.random.default_rng(0).integers(1, 4, BATCH + 9)]
    singles = embed(["C", "CC", "CCC"])
    np.testing.assert_allclose(embed(smiles), singles[[len(text) - 1 for text in smiles]], atol=1e-4)


def test_fcd_sees_distinct_stereo_free_largest_fragments():
    written = ["OCC", "C(O)C", "O.NCC", "C1=CC=CC=C1", "C[C@H](N)C(=O)O", "N#CC.C.C"]
    assert fcd(REAL, [*written, None, "", "not a molecule"]) == pytest.approx(0, abs=1e-4)
    assert fcd(written, REAL) == pytest.approx(0, abs=1e-4)
    assert fcd(REAL, REAL[1:]) > 0.1


def test_a_tie_between_fragments_does_not_depend_on_their_order():
    assert fcd(REAL, ["CN.CO", "CCC"]) == fcd(REAL, ["OC.NC", "CCC"])


def test_scores_of_a_worked_example(reference):
    scores = molecule_scores(["CCO", "OCC", "C.CCO", "CCF", "CCCl.N", None, None, "C(C)(C)(C)(C)C"], reference)
    assert scores.pop("fcd_se") > 0
    assert scores == pytest.approx(
        {
            "validity": 5 / 8,
            "validity_se": math.sqrt(5 / 8 * 3 / 8 / 8),
            "fcd": reference.statistics.distance(ChemNetStatistics.of(["CCO", "CCF", "CCCl"])),
            "uniqueness": 3 / 5,
            "novelty": 2 / 3,
            "connected": 3 / 5,
        },
        rel=1e-4,
    )


def test_earlier_samples_do_not_change_a_score(reference):
    molecule_scores(["CCCO", "CCBr", "C1CC1"], reference)
    samples = ["CCBr", "NCCO", "C1CC1"]
    assert molecule_scores(samples, reference)["fcd"] == pytest.approx(fcd(REAL, samples), rel=1e-4)


@pytest.mark.parametrize(
    ("samples", "defined"),
    [
        ([], {}),
        ([None, None], {"validity": 0, "validity_se": 0}),
        (["CCO", "OCC"], {"validity": 1, "validity_se": 0, "uniqueness": 0.5, "novelty": 0, "connected": 1}),
    ],
)
def test_undefined_scores_are_nan(reference, samples, defined):
    scores = molecule_scores(samples, reference)
    assert len(scores) == 7
    assert {name: value for name, value in scores.items() if not math.isnan(value)} == defined


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="row 1 of the reference"):
        fcd(["CCO", "C(", "CCN"], REAL)
    with pytest.raises(ValueError, match="at least 2 distinct molecules, not 1"):
        fcd(["CCO", "OCC"], REAL)
    with pytest.raises(TypeError, match="not one string"):
        fcd(REAL, "CCO")
    with pytest.raises(TypeError, match="found nan"):
        fcd(REAL, ["CCO", math.nan])


def test_statistics_are_stored_exactly(reference, tmp_path):
    reference.statistics.save(tmp_path / "statistics")
    loaded = ChemNetStatistics.load(tmp_path / "statistics")
    np.testing.assert_array_equal(loaded.mean, reference.statistics.mean)
    np.testing.assert_array_equal(loaded.covariance, reference.statistics.covariance)
    assert loaded.count == len(REAL)


def test_foreign_and_truncated_files_are_refused(reference, tmp_path):
    path = tmp_path / "statistics.npz"
    reference.statistics.save(path)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(ValueError, match="not a complete file"):
        ChemNetStatistics.load(path)
    np.savez(path, version=99)
    with pytest.raises(ValueError, match="format version 99"):
        ChemNetStatistics.load(path)


def test_scoring_leaves_the_random_stream_alone():
    _network.cache_clear()
    before = torch.get_rng_state()
    embed(["C"])
    assert torch.equal(torch.get_rng_state(), before)

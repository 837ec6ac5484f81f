import json
import math
from pathlib import Path

import pandas as pd
import pytest
from rdkit import Chem

import mongeflow as mf
from mongeflow.commands.sampling import PRETRAINED

TABLE = pd.read_csv(Path(__file__).parents[2] / "results/reference/few_step.csv")


@pytest.mark.parametrize(("name", "count"), [("qm9", 1000), ("zinc", 300)])
def test_a_shipped_model_is_the_one_in_the_reference_table(name, count):
    cells = TABLE.query("dataset == @name and steps == 5").set_index("metric")
    molecules = [Chem.MolFromSmiles(smiles) for smiles in mf.sample(name, count) if smiles]
    shares = {
        "validity": len(molecules) / count,
        "connected": sum(len(Chem.GetMolFrags(molecule)) == 1 for molecule in molecules) / len(molecules),
    }
    for metric, share in shares.items():
        expected = cells["mean"][metric]
        assert share == pytest.approx(expected, abs=4 * math.sqrt(expected * (1 - expected) / count))
    assert json.loads((PRETRAINED / name / "model.json").read_bytes())["steps"] == cells["train_steps"]["validity"]
    assert f"{cells['mean']['validity']:.4f}" in (PRETRAINED / name / "README.md").read_text(encoding="utf-8")
    assert (PRETRAINED / name / "weights.safetensors").stat().st_size <= 8e6

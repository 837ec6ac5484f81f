import csv
import subprocess
import sys

import pytest
from rdkit import Chem

from mongeflow.formats import ReadOptions, read, to_smiles
from mongeflow.formats.entries import Entry
from mongeflow.formats.sources import load
from mongeflow.formats.writers import write

WIDE = ["C[Si](C)(C)C", "OB(O)c1ccccc1", "c1cc[se]c1", "[O-2]", "C[N+](C)(C)C", "ClC(Br)I", "[Mg+2]", "C"]


def test_elements_and_charges_come_from_the_data():
    data = read(WIDE)
    assert set(data.schema.elements) == {a.GetSymbol() for text in WIDE for a in Chem.MolFromSmiles(text).GetAtoms()}
    assert data.schema.charges == (-2, 0, 1, 2)
    assert data.smiles["train"] == list(map(Chem.CanonSmiles, WIDE))
    assert sorted(to_smiles(data.graphs["train"], data.schema)) == sorted(data.smiles["train"])
    assert not data.report.rows


@pytest.mark.parametrize(
    ("text", "result", "cause"),
    [
        ("C[C@H](N)O", "CC(N)O", "stereo"),
        ("[13CH3]O", "CO", "isotope"),
        ("[CH3:1]O", "CO", "atom numbers"),
        ("[H]OC", "CO", "explicit hydrogens"),
        ("[Na+].CC(=O)[O-]", "CC(=O)[O-]", "largest fragment"),
        ("C1C", None, "not a valid"),
        ("CC\xe9", None, "not a valid"),
        ("C[CH2]", None, "radical"),
        ("N->[Pt]", None, "unusual bond"),
        ("[Fe+200]", None, "charge"),
        ("*CC", None, "wildcard"),
        ("[HH]", None, "hydrogen"),
        ("C" * 129, None, "more than 128"),
        ("C" * 100_000, None, "more than 128"),
        (None, None, "no SMILES"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_each_rule_is_applied_and_listed(text, result, cause):
    data = read(["CCF", text])
    assert data.smiles["train"] == ["CCF", *filter(None, [result])]
    (((action, found), ((place, _),)),) = data.report.rows.items()
    assert (action, place) == ("changed" if result else "skipped", 2)
    assert cause in found
    assert "Na" not in data.schema.elements


def test_mixtures_can_be_kept_or_skipped():
    smiles = ["CC.O", "C1.C1"]
    assert read(smiles, ReadOptions(mixtures="keep")).smiles["train"] == ["CC.O", "CC"]
    assert read(smiles, ReadOptions(mixtures="skip")).smiles["train"] == ["CC"]


def test_a_requested_split_is_seeded_and_disjoint():
    smiles = ["C" * size for size in range(1, 21)]
    first, again, other = (read(smiles, ReadOptions(holdout=0.2, seed=seed)) for seed in (0, 0, 1))
    assert [len(part) for part in first.smiles.values()] == [12, 4, 4]
    assert sorted(text for part in first.smiles.values() for text in part) == smiles
    assert first.smiles == again.smiles != other.smiles
    for split, graphs in first.graphs.items():
        assert to_smiles(graphs, first.schema) == first.smiles[split]


def test_an_sd_file_from_rdkit(tmp_path):
    with Chem.SDWriter(str(tmp_path / "a.sdf")) as writer:
        for text, label in (("OCC", "x"), ("c1ccccc1[O-]", "y")):
            molecule = Chem.AddHs(Chem.MolFromSmiles(text))
            molecule.SetProp("Class", label)
            writer.write(molecule)
    text = (tmp_path / "a.sdf").read_text()
    (tmp_path / "a.sdf").write_text(text.lstrip() + "broken\n$$$$\n\n", newline="\r\n")
    data = read(tmp_path / "a.sdf")
    assert (data.smiles["train"], data.schema.classes) == (["CCO", "[O-]c1ccccc1"], ("x", "y"))
    lines = {cause: [place for place, _ in rows] for (_, cause), rows in data.report.rows.items()}
    ends = [number for number, line in enumerate(text.lstrip().splitlines(), 1) if line == "$$$$"]
    assert lines == {
        "a record that RDKit does not read": [ends[1] + 1],
        "explicit hydrogens made implicit": [1, ends[0] + 1],
    }


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.smi", "a.txt.gz", "a.sdf", "a.sdf.gz"])
def test_written_samples_come_back_with_their_failures(tmp_path, name):
    smiles = ["", "CCO", "C.C[N+](C)(C)C", ""]
    write(tmp_path / name, [Entry(row, text) for row, text in enumerate(smiles, 1)], read(["C"]).schema)
    entries, _ = load(tmp_path / name, ReadOptions(), samples=True)
    assert [Chem.MolToSmiles(Chem.MolFromSmiles(entry.item) or Chem.Mol()) for entry in entries] == smiles


def test_users_text_stays_text_in_a_spreadsheet(tmp_path):
    labels = ["=1+1", "+x", "-x", "@x", "'=x", "-1"]
    write(tmp_path / "a.csv", [Entry(1, "C", label) for label in labels], read(["C"]).schema)
    with (tmp_path / "a.csv").open() as file:
        assert [row["class"] for row in csv.DictReader(file)] == ["'=1+1", "'+x", "'-x", "'@x", "''=x", "-1"]
    assert set(read(tmp_path / "a.csv").schema.classes) == set(labels)
    read(["C", "=cmd()"]).report.save(tmp_path / "report.csv")
    assert (tmp_path / "report.csv").read_text().splitlines()[1] == "2,skipped,not a valid molecule,'=cmd()"


def test_a_script_without_a_main_guard_reads_in_parallel_and_without_pytorch(tmp_path):
    script = f"""
import sys
from mongeflow.formats import parallel, read, to_smiles
parallel.CHUNK, parallel.BREAK_EVEN, parallel.MOST_WORKERS = 3, 1, 2
data = read({[*WIDE, "?"]})
print(data.smiles["train"], to_smiles(data.graphs["train"], data.schema), data.report.rows, "torch" in sys.modules)
"""
    (tmp_path / "script.py").write_text(script)
    result = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, check=True)
    data = read([*WIDE, "?"])
    expected = data.smiles["train"], to_smiles(data.graphs["train"], data.schema), data.report.rows, False
    assert result.stdout == " ".join(map(str, expected)) + "\n"

import csv
import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from mongeflow.datasets import public
from mongeflow.datasets.extras import packaged_file

PARTS = ("train", "validation", "test")


@pytest.fixture
def test_list(tmp_path):
    """A list in GDSS's format of methane, water and ethane, and its checksum."""
    path = tmp_path / "list.json"
    path.write_text(json.dumps({"valid_idxs": ["000002", "000000", "000006"]}))
    return path, hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The URL of `tmp_path` on a loopback server."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_qm9_agrees_with_a_csv_reader_and_is_partitioned():
    expected = []
    for name in public.QM9_SHA256:
        with packaged_file("qm9pack", name, "workflow").open(newline="") as handle:
            expected += [row["SMILES"] for row in csv.DictReader(handle)]
    assert public.qm9_smiles() == expected
    splits = public.qm9_splits(0)
    assert [len(splits[part]) for part in PARTS] == [104_665, 13_083, 13_083]
    assert sorted(text for part in PARTS for text in splits[part]) == sorted(expected)


def test_zinc_splits_are_seeded_shuffled_and_keep_the_test_rows():
    smiles, first, other = public.zinc_smiles(), public.zinc_splits(0), public.zinc_splits(1)
    assert [len(first[part]) for part in PARTS] == [220_011, 24_445, 5_000]
    assert sorted(text for part in PARTS for text in first[part]) == sorted(smiles)
    assert set(first["test"]) == set(other["test"]) == set(smiles[:5000])
    assert first["test"] != other["test"]
    assert set(first["validation"]) != set(other["validation"])
    assert first == public.zinc_splits(0)


def test_a_downloaded_list_names_rows_from_zero(test_list, served):
    path, checksum = test_list
    splits = public.qm9_splits(0, f"{served}/{path.name}", checksum=checksum)
    assert sorted(splits["test"]) == ["C", "CC", "O"]
    assert not {"C", "CC", "O"} & {*splits["train"], *splits["validation"]}


def test_a_list_is_read_from_a_path(test_list):
    path, checksum = test_list
    assert public.read_test_list(str(path), checksum) == [2, 0, 6]


def test_a_wrong_or_missing_list_is_refused(test_list, served):
    path, checksum = test_list
    for folder in (served, path.parent):
        with pytest.raises(ValueError, match=f"checksum {checksum}, not the expected"):
            public.qm9_splits(0, f"{folder}/{path.name}")
        with pytest.raises(OSError, match=r"cannot read the QM9 test list .*absent\.json"):
            public.qm9_splits(0, f"{folder}/absent.json")


@pytest.mark.parametrize("read", [public.qm9_smiles, public.zinc_smiles])
def test_an_altered_data_file_is_refused(read, tmp_path, monkeypatch):
    (tmp_path / "altered").write_text("CCO\n")
    monkeypatch.setattr(public, "packaged_file", lambda *_, **__: tmp_path / "altered")
    with pytest.raises(ValueError, match="altered has the SHA-256 checksum"):
        read()


def test_a_missing_package_names_its_extra():
    with pytest.raises(ModuleNotFoundError, match=r"absent-package is not installed.*mongeflow\[workflow\]"):
        packaged_file("absent-package", "file", "workflow")

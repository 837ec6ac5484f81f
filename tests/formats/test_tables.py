import gzip

import pytest

from mongeflow.formats import ReadOptions, read
from mongeflow.formats.sources import load

CLEAN = ["CCO", "c1ccccc1", "CC(=O)[O-]", "CC#N"]


def saved(tmp_path, text, name="data.csv"):
    content = text if isinstance(text, bytes) else text.encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return tmp_path / name


def rows(layout):
    return "".join(layout.format(smiles=smiles, row=row) for row, smiles in enumerate(CLEAN))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.smi", rows("{smiles}\n")),
        ("a.smi.gz", rows("{smiles} 2,3-name; no. {row}\n")),
        ("a.smi", rows('{smiles}\t"unclosed {row}\n')),
        ("a.smi", rows("{smiles} CO\n")),
        ("a.smi", "SMILES Name\n" + rows("{smiles} m{row}\n")),
        ("a.txt", rows("{row} {smiles}\r")),
        ("A.CSV", "\ufeffSMILES,x\r\n" + rows("{smiles},1\r\n")),
        ("a.csv", "id;Smiles;logP\n" + rows("{row};{smiles};1,5\n")),
        ("a.csv", "sep=;\nlogP;smiles\n" + rows("1,5;{smiles}\n")),
        ("a.csv", "name\tcanonical_smiles\tsmiles_length\n" + rows("a, b\t{smiles}\t3\n")),
        ("a.csv.gz", "smiles,logP,qed\n" + rows('"{smiles}\n",1.5,0.2\n')),
        ("a.csv", "smiles\n" + rows('"{smiles}\n"\n')),
        ("a.csv", ",smiles\n" + rows("{row},{smiles}\n")),
        ("a.csv", rows("{row},ethyl alcohol,{smiles}\n")),
        ("a.csv", "C series: SMILES export,,\n\n,,\nsmiles,name,toxic\n" + rows("{smiles},x,N\n\n,,\n")),
        ("a.csv", "Our SMILES\nid,SMILES\n" + rows("{row}, {smiles} \n")),
        ("a.csv", "I made these\nsmiles\n" + rows("{smiles}\n")),
        ("a.csv", "Molecule,N\n" + rows("{smiles},{row}\n")),
        ("a.csv", "Drug,Y\n" + rows("{smiles},{row}\n")),
        ("a.tsv", '"smiles"\t"logP"\n' + rows('"{row}"\t"{smiles}"\t1.5\n')),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text):
    assert read(saved(tmp_path, text, name)).smiles["train"] == CLEAN


def test_two_candidate_columns_are_named_with_the_option(tmp_path):
    path = saved(tmp_path, "SMILES1,SMILES2\n" + rows("C,{smiles}\n"))
    with pytest.raises(ValueError, match="SMILES1 and SMILES2: choose one with --column"):
        read(path)
    for column in ("smiles2", 2):
        assert read(path, ReadOptions(column=column)).smiles["train"] == CLEAN
    with pytest.raises(ValueError, match="no column 'x': its columns are SMILES1, SMILES2"):
        read(path, ReadOptions(column="x"))
    with pytest.raises(ValueError, match="column 1 and column 2"):
        read(saved(tmp_path, rows("C,{smiles}\n")))


def test_line_numbers_count_titles_and_cells_of_several_lines(tmp_path):
    report = read(saved(tmp_path, 'Title\nsmiles,x\n"CCO\n",1\n\nC1C,2\n,3\nCC,4\n')).report
    assert report.rows == {
        ("skipped", "above the header"): [(1, "Title")],
        ("skipped", "empty"): [(5, "")],
        ("skipped", "not a valid molecule"): [(6, "C1C")],
        ("skipped", "no SMILES"): [(7, "")],
    }


def test_classes_and_splits(tmp_path):
    text = "smiles,Kind,Split\nC,b,TRAIN\nN,a,train.\nO,a,val\nCC,b,test\nCN,,train\nCO,a,other\nCF,a,b,test\n"
    data = read(saved(tmp_path, text), ReadOptions(class_column="kind"))
    assert data.smiles == {"train": ["C", "N"], "validation": ["O"], "test": ["CC"]}
    assert data.schema.classes == ("a", "b")
    found = {data.schema.elements[g.nodes[0, 0, 0]]: data.schema.classes[g.label] for g in data.graphs["train"].groups}
    assert found == {"C": "b", "N": "a"}
    assert sorted(place for places in data.report.rows.values() for place, _ in places) == [6, 7, 8]
    whole = read(saved(tmp_path, text), ReadOptions(ignore=["split"]))
    assert (len(whole.smiles["train"]), whole.report.remarks) == (7, ["columns not used: Kind, Split"])


def test_classes_that_look_alike_are_remarked_on(tmp_path):
    (remark,) = read(saved(tmp_path, "smiles,class\nC,Active\nN,active\nO,other\n")).report.remarks
    assert "'Active' and 'active'" in remark


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.csv", "sample,smiles\n0,\n1,CCO\n\n2,C1C\n3,\n", ["", "CCO", "C1C", ""]),
        ("a.csv", "smiles\n\nCCO\n\n", ["", "CCO", ""]),
        ("a.csv", "sample,smiles,class\n0,,C\n1,,N\n", ["", ""]),
        ("a.smi", "None\n\nCCO.[Na+]\n", ["None", "", "CCO.[Na+]"]),
    ],
)
def test_failed_samples_keep_their_rows(tmp_path, name, text, expected):
    entries, _ = load(saved(tmp_path, text, name), ReadOptions(), samples=True)
    assert [entry.item for entry in entries] == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "no usable molecule"),
        ("a.csv", "smiles\n", "no usable molecule"),
        ("a.csv", "name\nwater\n", "2 skipped: not a valid molecule"),
        ("a.csv", "smiles\nCCO\n".encode("utf-16"), "not UTF-8"),
        ("a.csv", 'smiles,name\nCCO,x\nCC,"open\nCN,y\n', "quotes of the row on line 3"),
        ("a.xlsx", "", "cannot tell the format"),
        ("a.npz", "CCO", "is not a .npz file"),
    ],
)
def test_unusable_files_say_why(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(saved(tmp_path, content, name))


def test_a_cut_gzip_file_is_not_read_in_part(tmp_path):
    path = saved(tmp_path, rows("{smiles}\n") * 100, "a.smi.gz")
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(ValueError, match="damaged"):
        read(path)

"""SD files, read as the SMILES of their records and written from SMILES."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from mongeflow.alignment import MAX_SIZE
from mongeflow.datasets.extras import needs_extra
from mongeflow.formats.entries import Entry, tags
from mongeflow.formats.options import ReadOptions
from mongeflow.formats.parallel import in_chunks
from mongeflow.formats.report import Report
from mongeflow.formats.text import open_text

with needs_extra("chem"):
    from rdkit import Chem, rdBase

END = "$$$$"
# These stand where the SMILES would, and are not valid as such.
UNREADABLE = "a record that RDKit does not read"
HUGE = f"a record of more than {4 * MAX_SIZE:,} atoms"


def read_sdf(path: Path, options: ReadOptions, report: Report, samples: bool) -> Iterator[Entry]:
    """An entry for each record, at its first line. Hydrogens, isotopes and stereo marks are left to the rules."""
    for entries in in_chunks(partial(_entries, options=options), list(_records(path))):
        for entry in entries:
            if entry.item in (UNREADABLE, HUGE) and not samples:
                report.skip(entry.item, entry.place)
            else:
                yield entry


def _records(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path) as file:
        start = 1
        lines: list[str] = []
        for number, line in enumerate(file, 1):
            if line.strip() == END:
                yield start, _record(lines)
                start, lines = number + 1, []
            else:
                lines.append(line)
        if "".join(lines).strip():
            yield start, _record(lines)


def _record(lines: list[str]) -> str:
    """The record from three lines above its counts line: editors add and remove empty lines there."""
    counts = next((row for row, line in enumerate(lines) if line.rstrip().endswith(("V2000", "V3000"))), 3)
    return "\n" * 3 + "".join(lines[counts:]).rstrip() + f"\n\n{END}\n"


def _entries(records: Sequence[tuple[int, str]], options: ReadOptions) -> list[Entry]:
    entries = []
    with rdBase.BlockLogs():
        for line, record in records:
            supplier = Chem.SDMolSupplier()
            supplier.SetData(record, removeHs=False)
            molecule = next(supplier, None)
            if molecule is None or molecule.GetNumAtoms() > 4 * MAX_SIZE:
                entries.append(Entry(line, UNREADABLE if molecule is None else HUGE))
            else:
                fields = {name: molecule.GetProp(name) for name in molecule.GetPropNames()}
                entries.append(Entry(line, Chem.MolToSmiles(molecule), *tags(fields, options)))
    return entries


def sdf_record(entry: Entry) -> str:
    """The record of a sample, which has no atoms if the sample is invalid."""
    molecule = Chem.MolFromSmiles(entry.item or "") or Chem.Mol()
    molecule.SetProp("_Name", f"sample {entry.place}")
    if entry.label is not None:
        molecule.SetProp("class", entry.label)
    return Chem.SDWriter.GetText(molecule)

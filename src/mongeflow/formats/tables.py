"""SMILES in text files. The first rows show the separator, the header and the column, whatever the suffix."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from mongeflow.datasets.molecules import parse
from mongeflow.formats.entries import Entry, find, tag_names
from mongeflow.formats.options import ReadOptions
from mongeflow.formats.report import Report
from mongeflow.formats.text import from_text, open_text, suffix_of

# In order of preference. None is any white space.
SEPARATORS = ("\t", ";", ",", "|", None)
FIRST_ROWS = 200
LONGEST_PROBE = 2_000

_SMILES_NAME = re.compile(r"smiles", re.IGNORECASE)
_OTHER_NAME = re.compile(r"smi|smile|mol|molecules?|structures?|compounds?|samples?|generated", re.IGNORECASE)

Row = tuple[int, list[str]]


def first_word(cell: str) -> str:
    """A cell's SMILES, without a name after it."""
    return "".join(cell.split(None, 1)[:1])


def read_table(path: Path, options: ReadOptions, report: Report, samples: bool) -> Iterator[Entry]:
    """An entry for each row under the header. Among `samples` an empty row is a failed sample, and is kept."""
    head = max((_Head.of(path, separator) for separator in SEPARATORS), key=_Head.merit)
    if not head.rows:
        return
    start, names = head.header(options)
    column = head.column(names, options.column, path, "--samples-column" if samples else "--column")
    label, split = (None if samples else head.named(names, name) for name in tag_names(options))
    for given, found in ((options.class_column, label), (options.split_column, split)):
        if given and found is None:
            raise ValueError(f"{path} has no column {given!r}: {_listed(names)}")
    unused = [name for number, name in enumerate(names) if name and number not in (column, label, split)]
    if unused and not samples:
        report.remarks.append(f"columns not used: {', '.join(unused)}")
    # In a table of several columns, even a failed sample has its separators.
    blank_is_sample = samples and (head.separator is None or not head.splits())
    for line, cells in _rows(path, head.separator):
        if line <= start:
            if line < start and any(cells):
                report.skip("above the header", line, " ".join(cells))
        elif not any(cells) and not (samples and (len(cells) > 1 or blank_is_sample)):
            report.skip("empty", line)
        elif names and (label, split) != (None, None) and any(cells[len(names) :]):
            report.skip("more cells than the header has", line, " ".join(cells))
        else:
            yield Entry(line, first_word(_cell(cells, column) or ""), _cell(cells, label), _cell(cells, split))


def _cell(cells: list[str], number: int | None) -> str | None:
    if number is None:
        return None
    return from_text(cells[number]) if number < len(cells) else ""


def _rows(path: Path, separator: str | None) -> Iterator[Row]:
    """The first line and the stripped cells of each row."""
    with open_text(path) as file:
        if separator is None:
            yield from enumerate(map(str.split, file), 1)
            return
        # Without `strict`, a quote that is never closed would swallow the rows after it.
        reader, line = csv.reader(map(_trimmed, file), delimiter=separator, skipinitialspace=True, strict=True), 1
        try:
            for cells in reader:
                yield line, list(map(str.strip, cells))
                line = reader.line_num + 1
        except csv.Error as error:
            raise csv.Error(f"check the quotes of the row on line {line} ({error})") from error


def _trimmed(line: str) -> str:
    return line.rstrip(" \n") + "\n"


@lru_cache(maxsize=4096)
def _is_molecule(word: str) -> bool:
    return 0 < len(word) < LONGEST_PROBE and parse(word) is not None


def _listed(names: list[str]) -> str:
    return f"its columns are {', '.join(filter(None, names))}" if names else "it has no header, so give a number"


@dataclass(frozen=True)
class _Head:
    """The first rows that are not empty, as one separator splits them, and the columns of each row's molecules."""

    separator: str | None
    rows: list[Row]
    molecules: list[set[int]]
    counts: Counter[int]

    @classmethod
    def of(cls, path: Path, separator: str | None) -> "_Head":
        rows: list[Row] = []
        with suppress(csv.Error):
            rows.extend(islice((row for row in _rows(path, separator) if any(row[1])), FIRST_ROWS))
        molecules = [{j for j, cell in enumerate(cells) if _is_molecule(first_word(cell))} for _, cells in rows]
        return cls(separator, rows, molecules, Counter(j for found in molecules for j in found))

    def splits(self) -> bool:
        return 2 * sum(len(cells) > 1 for _, cells in self.rows) > len(self.rows)

    def merit(self) -> tuple[bool, int, bool, bool]:
        """The right separator sets the name `smiles` apart, finds the most molecules, and splits the rows."""
        plain = any(cell.lower() == "smiles" for _, cells in self.rows for cell in cells)
        most = max(self.counts.values(), default=0)
        # White space also cuts the word out of a title, and words out of quoted names.
        apart = self.splits() and self.separator is not None
        return plain and apart and most > 0, most, apart, self.separator is None

    def header(self, options: ReadOptions) -> tuple[int, list[str]]:
        """The header's line and names, or 0 and none. It is the last row like one before the molecules begin."""
        given = [name for name in (options.column, *tag_names(options)) if name and not name.isdecimal()]
        best = max(self.counts, key=self.counts.__getitem__, default=None)
        found: tuple[int, list[str]] = (0, [])
        above = 0
        for (line, cells), molecules in zip(self.rows, self.molecules, strict=True):
            if any(self._heads_molecules(cells, number) for number in range(len(cells))) or (
                best not in molecules and any(find(cells, name) for name in given)
            ):
                found = line, cells
            elif best in molecules:
                # One row may be a title that begins like a molecule.
                above += 1
                if found[0] or above > 1:
                    break
        line, names = found
        below = [cells for start, cells in self.rows if start > line]
        # R leaves the column of row names out of the header.
        if names and best and not self.counts[best - 1] and _SMILES_NAME.search(_cell(names, best - 1) or ""):
            names = [""] * all(len(cells) == len(names) + 1 for cells in below) + names
        return line, names

    def _heads_molecules(self, cells: list[str], number: int) -> bool:
        name = cells[number]
        if self.counts[number]:
            return bool(_SMILES_NAME.search(name) or _OTHER_NAME.fullmatch(name))
        alone = self.separator is not None or not self.counts
        return bool(_SMILES_NAME.search(name)) and alone and (name.lower() == "smiles" or not self.counts)

    def named(self, names: list[str], wanted: str | None) -> int | None:
        """The column of that name, or of that number from 1."""
        if wanted is None:
            return None
        if (name := find(names, wanted)) is not None:
            return names.index(name)
        width = max(len(cells) for _, cells in self.rows)
        return int(wanted) - 1 if wanted.isdecimal() and 1 <= int(wanted) <= width else None

    def column(self, names: list[str], wanted: str | None, source: Path, option: str) -> int:
        """The column of the SMILES: the `wanted` one, the one named for them, or the one that holds them."""
        if wanted is not None:
            if (number := self.named(names, wanted)) is None:
                raise ValueError(f"{source} has no column {wanted!r}: {_listed(names)}")
            return number
        by_name = [number for number, name in enumerate(names) if _SMILES_NAME.search(name)]
        most = max(self.counts.values(), default=0)
        by_content = sorted(number for number, count in self.counts.items() if count >= 0.9 * most)
        # After the SMILES of a .smi file comes a name, even if it reads as a molecule.
        if not names and suffix_of(source) == ".smi" and 2 * self.counts[0] >= most:
            return 0
        candidates = [number for number in by_name if self.counts[number]] or by_name or by_content or [0]
        if len(candidates) > 1:
            both = " and ".join(_cell(names, number) or f"column {number + 1}" for number in candidates)
            raise ValueError(f"{source} has SMILES in {both}: choose one with {option}")
        return candidates[0]

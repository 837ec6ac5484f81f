"""Files by their suffix, plain or gzipped, and cells that a spreadsheet keeps as text."""

import gzip
import re
from pathlib import Path
from typing import IO

_FORMULA = re.compile(r"'*(?!-\d+(\.\d+)?\Z)[=+\-@\t\r]")


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def suffix_of(path: Path) -> str:
    """The suffix in lower case, without a last `.gz`."""
    return (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()


def open_bytes(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


def open_text(path: Path) -> IO[str]:
    return gzip.open(path, "rt", encoding="utf-8-sig") if is_gzipped(path) else path.open(encoding="utf-8-sig")


def as_text(cell: str) -> str:
    """The cell, after an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    """The inverse of `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

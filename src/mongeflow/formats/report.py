"""The record of everything that reading skipped or changed."""

import csv
from dataclasses import dataclass, field
from pathlib import Path

from mongeflow.files import atomic
from mongeflow.formats.text import as_text

# A line number, the number of a graph or of a list's item (all from 1), or a file's name.
Place = int | str

SHOWN_PLACES = 5
LONGEST_TEXT = 300


@dataclass
class Report:
    """`rows` has the place and the text of each row under its action and cause. `remarks` are about the whole."""

    source: str
    unit: str = "line"
    rows: dict[tuple[str, str], list[tuple[Place, str]]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def add(self, action: str, cause: str, place: Place, text: str = "") -> None:
        self.rows.setdefault((action, cause), []).append((place, text[:LONGEST_TEXT]))

    def skip(self, cause: str, place: Place, text: str = "") -> None:
        self.add("skipped", cause, place, text)

    def summary(self) -> list[str]:
        """A line for each cause, with its count and its first places, and then the remarks."""
        lines = []
        for (action, cause), rows in self.rows.items():
            places = ", ".join(str(place) for place, _ in rows[:SHOWN_PLACES]) + ", ..." * (len(rows) > SHOWN_PLACES)
            lines.append(f"{len(rows):,} {action}: {cause} ({self.unit}{'s' * (len(rows) > 1)} {places})")
        return lines + self.remarks

    def nothing_left(self, what: str = "usable molecule or graph") -> ValueError:
        return ValueError("; ".join([f"{self.source} has no {what}", *self.summary()]))

    def save(self, path: Path) -> None:
        """Write the full list as CSV."""
        with atomic(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow([self.unit, "action", "cause", "text"])
            writer.writerows(("", "remark", as_text(remark), "") for remark in self.remarks)
            for (action, cause), rows in self.rows.items():
                writer.writerows((as_text(str(place)), action, cause, as_text(text)) for place, text in rows)

"""The result of an evaluation, as a table and as JSON."""

import json
import math
from dataclasses import asdict, dataclass

FORMAT_VERSION = 1

Scores = dict[str, float]

LABELS = {"count": "scored", "reference_count": "reference"}


@dataclass(frozen=True)
class Evaluation:
    """The scores of the `samples`, and as their `floor` those of real data that is not in the reference.

    Where the data is too small for a floor at the samples' counts, `matched` has the samples' scores at the
    floor's. Each has its `count` and `reference_count`. A score that is undefined is NaN, and a note says why.
    """

    samples: Scores
    floor: Scores | None
    matched: Scores | None
    notes: list[str]

    def to_json(self) -> str:
        """NaN, which JSON lacks, becomes null."""
        fields = asdict(self)
        for name in ("samples", "floor", "matched"):
            fields[name] = fields[name] and {k: v if math.isfinite(v) else None for k, v in fields[name].items()}
        return json.dumps({"version": FORMAT_VERSION, **fields}, indent=1)

    def __str__(self) -> str:
        titles = {"samples": self.samples, "samples, as few": self.matched, "real data": self.floor}
        columns = {title: scores for title, scores in titles.items() if scores}
        rows = [["", *columns]]
        for name in self.samples:
            if not name.endswith("_se"):
                rows.append([LABELS.get(name, name), *(_cell(scores, name) for scores in columns.values())])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(lines + [""] * bool(self.notes) + [f"- {note}" for note in self.notes])


def _cell(scores: Scores, name: str) -> str:
    value, error = scores[name], scores.get(f"{name}_se", math.nan)
    if name in LABELS:
        return f"{value:,}"
    if not math.isfinite(value):
        return "-"
    digits = 5 if name.endswith("_mmd") else 3
    return f"{abs(value):.{digits}f}" + (f" +/- {error:.{digits}f}" if math.isfinite(error) else "")

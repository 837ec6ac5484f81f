"""What the workflow hands to a stage."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    """`settings` decide the result, and Snakemake repeats the job when they change."""

    settings: dict[str, Any]
    inputs: list[Path]
    outputs: list[Path]

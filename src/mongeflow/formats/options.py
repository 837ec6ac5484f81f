"""The choices that a user has in how their data is read."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from mongeflow.alignment import MAX_SIZE
from mongeflow.settings import Count, Natural, Real, Settings


class ReadOptions(Settings):
    """`column`, `class_column` and `split_column` name a table's column, an SDF field or a graph's attribute.

    `ignore`, `categorical` and `continuous` name attributes. `holdout` is the share of the data that is drawn
    from the training split, with `seed`, for each of the validation and test splits that the data lacks.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    column: str | None = None
    class_column: str | None = None
    split_column: str | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    continuous: tuple[str, ...] = ()
    mixtures: Literal["largest", "keep", "skip"] = "largest"
    max_nodes: Annotated[Count, Field(le=MAX_SIZE)] = 128
    holdout: Annotated[Real, Field(ge=0, lt=0.5)] = 0.0
    seed: Natural = 0

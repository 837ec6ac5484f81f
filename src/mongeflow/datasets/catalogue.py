"""The built-in data sets, by name."""

from typing import Literal, NamedTuple

from mongeflow.datasets.public import QM9_ELEMENTS, ZINC_ELEMENTS
from mongeflow.datasets.synthetic import RING_SIZE, SBM_SIZE

DatasetName = Literal["rings", "sbm", "sbm_conditional", "qm9", "zinc"]

# Stands where a coupling would, for held-out data that is scored as if it had been generated.
REAL = "real"


class Dataset(NamedTuple):
    """The commonest and the largest node count, and the elements if the graphs are molecules."""

    typical: int
    largest: int
    elements: tuple[str, ...] = ()


DATASETS = {
    "rings": Dataset(RING_SIZE, RING_SIZE),
    "sbm": Dataset(SBM_SIZE, SBM_SIZE),
    "sbm_conditional": Dataset(SBM_SIZE, SBM_SIZE),
    "qm9": Dataset(9, 9, QM9_ELEMENTS),
    "zinc": Dataset(23, 38, ZINC_ELEMENTS),
}

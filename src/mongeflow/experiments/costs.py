"""What the three cost stages share: graphs of one node count, and rows of repeated measurements."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mongeflow.datasets.catalogue import DATASETS
from mongeflow.datasets.graphset import GraphSet, Group
from mongeflow.experiments.usage import seconds


def typical_group(data: GraphSet, dataset: str) -> Group:
    """The graphs of the data set's commonest node count."""
    size = DATASETS[dataset].typical
    for group in data.groups:
        if group.size == size:
            return group
    raise ValueError(f"the {dataset} training set has no graph of {size} nodes: raise data.molecules")


def timings(action: Callable[[], object], repeats: int, unit: float) -> list[float]:
    """The time of each of `repeats` calls in units of `unit` seconds, after one call that is not timed."""
    action()
    return [seconds(action) / unit for _ in range(repeats)]


def row(place: dict[str, Any], metric: str, values: Sequence[float] | np.ndarray) -> dict[str, Any]:
    spread = np.std(values, ddof=1) if len(values) > 1 else np.nan
    return {**place, "metric": metric, "mean": np.mean(values), "std": spread, "runs": len(values)}

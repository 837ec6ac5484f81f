"""How data sets and metrics are named and their numbers written, in tables and figures alike."""

import math
from typing import NamedTuple


class Metric(NamedTuple):
    """`layout` is a format specification. The best cell is marked only for a `ranked` metric."""

    label: str
    layout: str = ".3f"
    ranked: bool = False


DATASET_LABELS = {
    "rings": "Rings",
    "sbm": "SBM",
    "sbm_conditional": "Conditional SBM",
    "qm9": "QM9",
    "zinc": "ZINC",
}

# The ablation's experiments, in order, and the name of each one's row.
ABLATION_ROWS = {
    "zinc_rrwp": "rrwp",
    "zinc_input_noise": "+input_noise",
    "zinc_self_conditioning": "+self_conditioning",
    "zinc_bond_weight": "+bond_weight",
}

# The experiments of the few-step ablation, in order, and how each differs from the recipe.
LEVERS = {
    "qm9_short": "",
    "sbm_short": "",
    "zinc_short": "",
    "zinc_short_small_pool": "pool of one batch",
    "zinc_short_no_walks": "no ring counts",
    "zinc_short_adamw": "AdamW for Muon",
    "zinc_short_mean_loss": "the paper's loss weights",
    "zinc_short_all_times": "times and steps over all of [0, 1]",
    "zinc_short_no_extrapolation": "no extrapolation",
    "zinc_short_no_gain": "no gain",
    "zinc_short_gm": "equivariant",
    "zinc_short_xey": "equivariant, XEy",
}

METRICS = {
    "fgw_nna": Metric("FGW-NNA → 0.5", ranked=True),
    "degree_mmd": Metric("Degree MMD ↓", ranked=True),
    "clustering_mmd": Metric("Clustering MMD ↓", ranked=True),
    "orbit_mmd": Metric("Orbit MMD ↓", ranked=True),
    "validity": Metric("Validity ↑", ".4f", ranked=True),
    "fcd": Metric("FCD ↓", ranked=True),
    "uniqueness": Metric("Unique"),
    "novelty": Metric("Novel"),
    "connected": Metric("Connected"),
    "parameters": Metric("Parameters", ",.0f"),
    "core_minutes": Metric("Core-minutes", ".1f"),
    "ms_per_pair": Metric("ms a pair ↓", ".4f", ranked=True),
    "tightness": Metric("Tightness", ".1%"),
    "pearson": Metric("Pearson", ".2f"),
    "spearman": Metric("Spearman", ".2f"),
    "ms_per_batch": Metric("Coupling ms ↓", ".2f", ranked=True),
    "share_of_step": Metric("Share of a step", ".1%"),
    "forward_ms": Metric("Forward ms", ".2f"),
    "backward_ms": Metric("Backward ms", ".2f"),
    "optimiser_ms": Metric("Optimiser ms", ".2f"),
    "us_per_pair": Metric("µs a pair ↓", ".1f", ranked=True),
    "cost": Metric("Cost ↓", ".2f", ranked=True),
    "saving": Metric("Share of the saving ↑", ".1%", ranked=True),
}


def written(metric: str, mean: float, std: float = math.nan) -> str:
    """`mean ± std`, without whichever of them is undefined."""
    if math.isnan(mean):
        return ""
    return " ± ".join(format(value, METRICS[metric].layout) for value in (mean, std) if not math.isnan(value))

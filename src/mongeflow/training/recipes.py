"""The few-step recipe, fitted to a data set and a time budget."""

import numpy as np

from mongeflow.datasets.graphset import GraphSet, Space
from mongeflow.settings import Model, Recipe, Solver, Training

# The median node count from which graphs are ordered depth first. The search wins on QM9 (9), and loses on ZINC (23).
ORDERED_FROM = 14
# Node pairs in one batch, and features in one pool of an outer assignment.
BATCH_PAIRS, POOL_FEATURES = 17_000, 1_500_000
# Up to each number of minutes: the node width, the layers, a factor on the batch, and the rate.
SIZES = ((1.5, 64, 4, 1, 0.006), (20.0, 96, 6, 1, 0.006), (np.inf, 128, 8, 2, 0.004))
# Steps a minute: on one core, and more than on any device, so that the clock ends a run before its epochs do.
USUAL_PACE, FASTEST_PACE = 1_000, 20_000
MAX_MINUTES = 7 * 24 * 60


def _power_of_two(value: float, low: int, high: int) -> int:
    return int(np.clip(2 ** np.round(np.log2(value)), low, high))


def _solver(space: Space, ordered: bool) -> Solver:
    if not space.categorical:
        return Solver(extrapolation=0.5)
    if space.edge_channels == 2:
        # On plain graphs, a high gain skews the degrees.
        return Solver(horizon=0.65, extrapolation=0.8, gain=1.1)
    return Solver(horizon=0.6, extrapolation=0.8, gain=1.7 if ordered else 1.3)


def few_step(data: GraphSet, *, minutes: float, coupling: str | None = None, seed: int = 0) -> Recipe:
    """The recipe for `minutes` of training. Continuous features should fill about [0,1].

    Larger categorical graphs are numbered depth first, for a network that sees each node's place. All others are
    aligned by `gm+out`, for an equivariant one. Another `coupling` gets a pool that it can afford, and a
    depth-first one gets positions. Nothing else depends on it.
    """
    if not 0 < minutes <= MAX_MINUTES:
        raise ValueError(f"minutes must be above 0 and at most {MAX_MINUTES:,}, not {minutes}")
    if not len(data):
        raise ValueError("the training set has no graphs")
    space = data.space
    sizes = np.repeat([group.size for group in data.groups], [len(group) for group in data.groups])
    pairs = np.mean(sizes**2)
    ordered = space.categorical and bool(np.median(sizes) >= ORDERED_FROM)
    coupling = coupling or ("dfs+out" if ordered else "gm+out")
    _, width, layers, factor, rate = next(size for size in SIZES if minutes <= size[0])
    batch = _power_of_two(factor * BATCH_PAIRS / pairs, 1, 128 if space.categorical else 64)
    if coupling in ("dfs+out", "minibatch_ot"):
        # A pool that holds most of a small data set would tie each graph to one region of the source.
        pool = _power_of_two(min(POOL_FEATURES / (pairs * space.edge_channels), len(data) / 8), batch, 512)
    else:
        pool = min(batch, 16 if pairs <= 128 else 8)

    pair = 16 + 8 * ((space.edge_channels + 3) // 8)
    source = (
        {"source": "gaussian"} if space.categorical else {"source": "centred", "input_shift": 0.5, "input_scale": 4}
    )
    model = Model.model_validate(
        {
            "network": "belief",
            "widths": (width, pair),
            "feed_forward": (2 * width, 2 * pair),
            "layers": layers,
            "heads": 4,
            "time_embedding": 16,
            "walks": True,
            "positions": ordered or coupling.startswith("dfs"),
            **source,
        }
    )
    training = Training(
        minutes=minutes,
        epochs=min(minutes, 1000) * FASTEST_PACE * batch / len(data),
        batch=batch,
        rate=rate,
        warm_up=0.01,
        weight_decay=0.04,
        clip=0.01,
        ema=0.99,
        optimiser="muon",
        loss="joint",
        horizon=0.65 if space.categorical else 1.0,
        pool=pool,
        node_weight=2.0 * space.node_channels if ordered else 6.0 if space.categorical else 1.0,
    )
    return Recipe(model=model, training=training, coupling=coupling, seed=seed, solver=_solver(space, ordered))


def few_step_for_steps(data: GraphSet, *, steps: int, coupling: str, seed: int, positions: bool) -> Recipe:
    """The recipe for a comparison, in which every coupling gets the same network and the same number of steps."""
    recipe = few_step(data, minutes=min(steps / USUAL_PACE, MAX_MINUTES), coupling=coupling, seed=seed)
    budget = {"minutes": None, "epochs": steps * recipe.training.batch / len(data)}
    model, training = (
        recipe.model.model_copy(update={"positions": positions}),
        recipe.training.model_copy(update=budget),
    )
    return recipe.model_copy(update={"model": model, "training": training})

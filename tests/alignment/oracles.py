"""Random graphs, and the formulas of the method written out plainly in float64."""

import itertools

import numpy as np
from scipy.optimize import linear_sum_assignment

from mongeflow import Graphs, Weights

WEIGHTS = Weights()


def mirrored(values):
    upper = values * np.triu(np.ones(values.shape[1:3], values.dtype), 1)[:, :, None]
    return upper + upper.transpose(0, 2, 1, 3)


def random_graphs(rng, count, size, channels=2, features=3, dtype=np.float64):
    edges = mirrored(rng.normal(size=(count, size, size, channels)).astype(dtype))
    return Graphs(edges, rng.normal(size=(count, size, features)).astype(dtype) if features else None)


def random_pair(seed, *shape, **options):
    rng = np.random.default_rng(seed)
    return random_graphs(rng, *shape, **options), random_graphs(rng, *shape, **options)


def one_hot_graphs(rng, count, size):
    edges = np.eye(4)[rng.choice(4, (count, size, size), p=[0.7, 0.2, 0.07, 0.03])]
    return Graphs(mirrored(edges), np.eye(3)[rng.integers(3, size=(count, size))])


def circulants(count, size, offsets=(1,)):
    """Featureless regular graphs: rings by default."""
    edges = sum(np.roll(np.eye(size), offset, axis=1) for offset in offsets)
    return Graphs(np.tile((edges + edges.T)[None, :, :, None], (count, 1, 1, 1)))


def shuffled(graphs, rng):
    return graphs.relabel(rng.permuted(np.tile(np.arange(graphs.size), (len(graphs), 1)), axis=1))


def is_permutation(values):
    values = np.asarray(values)
    return (np.sort(values, axis=-1) == np.arange(values.shape[-1])).all()


def pair_cost(source, a, target, b, orders, weights=WEIGHTS):
    """The cost of source graph a against target graph b under one permutation, or under each of several."""
    orders = np.asarray(orders)
    moved = np.asarray(target.edges[b], np.float64)[orders[..., :, None], orders[..., None, :]]
    cost = weights.edge * np.square(np.asarray(source.edges[a]) - moved).sum(axis=(-1, -2, -3))
    if source.nodes is not None:
        gaps = np.asarray(source.nodes[a]) - np.asarray(target.nodes[b], np.float64)[orders]
        cost = cost + weights.node * np.square(gaps).mean(axis=-1).sum(axis=-1)
    return cost


def costs(source, target, permutation=None, weights=WEIGHTS):
    if permutation is None:
        permutation = [np.arange(source.size)] * len(source)
    return np.array([pair_cost(source, b, target, b, order, weights) for b, order in enumerate(permutation)])


def brute_force(source, a, target, b, weights=WEIGHTS):
    return pair_cost(source, a, target, b, list(itertools.permutations(range(source.size))), weights).min()


def packed(graphs, b, weights=WEIGHTS):
    """(N,N,C): the paper's weighted tensor."""
    parts = [np.sqrt(weights.edge) * np.asarray(graphs.edges[b], np.float64)]
    if graphs.nodes is not None:
        nodes = np.sqrt(weights.node / graphs.nodes.shape[2]) * np.asarray(graphs.nodes[b], np.float64)
        parts.append(np.eye(graphs.size)[:, :, None] * nodes[:, None])
    return np.concatenate(parts, axis=2)


def frank_wolfe(first, second, iterations=10):
    """The paper's solver on the full tensor of |E_ik - F_jl|^2. It returns the last plan and its value."""
    n = len(first)
    loss = np.square(first[:, None, :, None] - second[None, :, None, :]).sum(axis=-1).reshape(n * n, n * n)
    plan = np.full(n * n, 1 / n**2)
    for _ in range(iterations):
        gradient = 2 * loss @ plan
        direction = np.eye(n)[linear_sum_assignment(gradient.reshape(n, n))[1]].ravel() / n - plan
        slope, curvature = gradient @ direction, direction @ loss @ direction
        plan = plan + (np.clip(-slope / (2 * curvature), 0, 1) if curvature > 0 else 1) * direction
    return plan.reshape(n, n), plan @ loss @ plan

"""Other ways to align a pair of graphs, which the benchmark times and the tests compare against."""

import numpy as np
import ot
from scipy.optimize import linear_sum_assignment, quadratic_assignment

from mongeflow import Graphs, Weights

WEIGHTS = Weights()
ITERATIONS = 10


def _weighted(graphs: Graphs, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """Float64 edges (B,Ce,N,N) and nodes (B,N,Cv), times the roots of their weights."""
    edges = np.ascontiguousarray(np.asarray(graphs.edges, dtype=np.float64).transpose(0, 3, 1, 2))
    if graphs.nodes is None:
        return np.sqrt(weights.edge) * edges, np.zeros((len(graphs), graphs.size, 1))
    nodes = np.asarray(graphs.nodes, dtype=np.float64)
    return np.sqrt(weights.edge) * edges, np.sqrt(weights.node / nodes.shape[2]) * nodes


def frank_wolfe(
    e: np.ndarray, f: np.ndarray, x: np.ndarray, y: np.ndarray, iterations: int
) -> tuple[np.ndarray, float]:
    """The plan and the GW value for weighted edges `e`, `f` (Ce,N,N) and nodes `x`, `y` (N,Cv).

    It takes one gradient and one `ot.emd` an iteration, and stops once a step gains nothing.
    """
    n = len(x)
    mass, similarity = np.full(n, 1 / n), x @ y.T
    plan = np.full((n, n), 1 / n**2)
    gradient = (e @ plan @ f).sum(axis=0) + similarity * plan
    constant = (np.vdot(e, e) + np.vdot(f, f) + np.vdot(x, x) + np.vdot(y, y)) / n**2
    for _ in range(iterations):
        vertex = ot.emd(mass, mass, gradient.max() - gradient, center_dual=False, check_marginals=False)
        direction = vertex - plan
        change = (e @ direction @ f).sum(axis=0) + similarity * direction
        slope, curvature = np.vdot(gradient, direction), np.vdot(change, direction)
        step = min(max(-slope / curvature, 0.0), 1.0) if curvature < 0 else 1.0
        if step * (2 * slope + step * curvature) <= 1e-12 * constant:
            break
        plan += step * direction
        gradient += step * change
    return plan, float(constant - 2 * np.vdot(gradient, plan))


def _rounded(plans: list[np.ndarray] | np.ndarray) -> np.ndarray:
    return np.array([linear_sum_assignment(plan, maximize=True)[1] for plan in plans])


def numpy_gw(source: Graphs, target: Graphs, weights: Weights = WEIGHTS) -> np.ndarray:
    """(B,N): the paper's `gw` in NumPy."""
    (e, x), (f, y) = _weighted(source, weights), _weighted(target, weights)
    return _rounded([frank_wolfe(*pair, ITERATIONS)[0] for pair in zip(e, f, x, y, strict=True)])


def numpy_gw_out(source: Graphs, target: Graphs, pool: int = 8) -> Graphs:
    """The coupled target of the paper's `gw+out` in NumPy."""
    (e, x), (f, y) = _weighted(source, WEIGHTS), _weighted(target, WEIGHTS)
    index = np.arange(len(source))
    for start in range(0, len(source), pool):
        members = index[start : start + pool].copy()
        table = [[frank_wolfe(e[a], f[b], x[a], y[b], 5)[1] for b in members] for a in members]
        index[members] = members[linear_sum_assignment(table)[1]]
    chosen = target.take(index)
    return chosen.relabel(numpy_gw(source, chosen))


def _node_costs(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(B,N,N): squared distances of node features, over N to keep their weight against a plan's edges."""
    return np.square(x[:, :, None] - y[:, None]).sum(axis=3) / x.shape[1]


def pot_fused(source: Graphs, target: Graphs) -> np.ndarray:
    """(B,N): POT's fused GW at 10 iterations, on one edge channel."""
    (e, x), (f, y) = _weighted(source, WEIGHTS), _weighted(target, WEIGHTS)
    mass = np.full(source.size, 1 / source.size)
    return _rounded(
        [
            ot.gromov.fused_gromov_wasserstein(m, a[0], b[0], mass, mass, symmetric=True, max_iter=ITERATIONS)
            for m, a, b in zip(_node_costs(x, y), e, f, strict=True)
        ]
    )


def pot_batch(source: Graphs, target: Graphs) -> np.ndarray:
    """(B,N): POT's batched proximal solver at 10 iterations, on one edge channel."""
    (e, x), (f, y) = _weighted(source, WEIGHTS), _weighted(target, WEIGHTS)
    result = ot.batch.solve_gromov_batch(
        e[:, 0], f[:, 0], M=_node_costs(x, y), alpha=0.5, symmetric=True, max_iter=ITERATIONS
    )
    return _rounded(result.plan)


def scipy_faq(source: Graphs, target: Graphs) -> np.ndarray:
    """(B,N): SciPy's `quadratic_assignment` with its defaults, on one edge channel.

    It has no node term, so one node channel goes on the diagonal, where it has the right cost.
    """
    (e, x), (f, y) = _weighted(source, WEIGHTS), _weighted(target, WEIGHTS)
    first, second = (edges[:, 0] + nodes * np.eye(source.size) for edges, nodes in ((e, x), (f, y)))
    return np.array(
        [quadratic_assignment(a, b, options={"maximize": True}).col_ind for a, b in zip(first, second, strict=True)]
    )

"""Check graphs, and lay them out for the vector kernels.

A graph becomes two float32 arrays whose rows are padded with zeros to W, a multiple of the vector width:
`edges` (N*Ce, W), with feature c of edge (i,k) at [i*Ce + c, k], and `nodes` (Cv+Ce, W). They are weighted,
centred and scaled to about 1 in float64 first, so that float32 is enough whatever the scale and offset.
A row of `facts` holds the scale, the sum of squares after scaling, and each edge channel's mean.
"""

import math

import numpy as np
from numpy import ndarray

from mongeflow.alignment.kernels.jit import kernel, routine, summing
from mongeflow.alignment.kernels.simd import LANES, at, fma, load, put, splat, total

SCALE, SQUARES, MEANS = range(3)
# Below this a square underflows, so a measured magnitude may be too small to divide by.
TINY = 1e-150


@kernel
def aligned(count: int) -> ndarray:
    """`count` uninitialised floats that start on a cache line, so that no vector straddles two."""
    buffer = np.empty(count + LANES, np.float32)
    start = (LANES - np.int64(buffer.ctypes.data) // 4 % LANES) % LANES
    return buffer[start : start + count]


def allocate(edges: ndarray, nodes: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """Room for the edges, nodes and facts of a batch."""
    count, size, _, channels = edges.shape
    width = -(-size // LANES) * LANES
    shapes = (count, size * channels, width), (count, nodes.shape[2] + channels, width)
    edge_planes, node_planes = (aligned(math.prod(shape)).reshape(shape) for shape in shapes)
    return edge_planes, node_planes, np.empty((count, MEANS + channels))


@summing
def _magnitude(values: ndarray) -> float:
    """The root mean square of a flat array."""
    squares = 0.0
    for i in range(len(values)):
        squares += np.float64(values[i]) * values[i]
    return math.sqrt(squares / max(len(values), 1))


@kernel
def survey(edges: ndarray, nodes: ndarray, limit: float, tolerance: float, magnitudes: ndarray) -> tuple[int, int]:
    """Fill in `magnitudes`. Return the first bad graph or -1, and its fault: 0 edges, 1 nodes, 2 symmetry."""
    count, size, _, channels = edges.shape
    flat_edges, flat_nodes = (
        edges.reshape(count, size * size * channels),
        nodes.reshape(count, size * nodes.shape[2]),
    )
    for b in range(count):
        magnitudes[b, 0], magnitudes[b, 1] = _magnitude(flat_edges[b]), _magnitude(flat_nodes[b])
        for part in range(2):
            if not magnitudes[b, part] <= limit:
                return b, part
        allowed, symmetric = tolerance * magnitudes[b, 0], True
        for c in range(channels):
            for i in range(size):
                for k in range(i):
                    symmetric &= abs(edges[b, i, k, c] - edges[b, k, i, c]) <= allowed
        if not symmetric:
            return b, 2
    return -1, 0


@routine
def clear(plane: ndarray) -> None:
    for row in range(plane.shape[0]):
        for j in range(0, plane.shape[1], LANES):
            put(plane, row, j, splat(0.0))


@routine
def _squares(plane: ndarray) -> float:
    result = 0.0
    for j in range(0, plane.shape[1], LANES):
        sums = splat(0.0)
        for row in range(plane.shape[0]):
            sums = fma(load(plane, row, j), load(plane, row, j), sums)
        result += total(sums)
    return result


@kernel
def arrange(
    edges: ndarray,
    nodes: ndarray,
    sizes: ndarray,
    magnitudes: ndarray,
    edge_weight: float,
    node_weight: float,
    relaxed: bool,
    edge_planes: ndarray,
    node_planes: ndarray,
    facts: ndarray,
) -> None:
    """Lay out a batch.

    The GW relaxation (`relaxed`) is unchanged only by a shift of a whole channel, diagonal included. The
    cost of a permutation allows more: the edge diagonal moves to the node channels, and all are centred.
    """
    channels, features = edges.shape[3], nodes.shape[2]
    edge_root, node_root = math.sqrt(edge_weight), math.sqrt(node_weight)
    for b in range(len(edges)):
        n, edge_plane, node_plane = sizes[b], edge_planes[b], node_planes[b]
        clear(edge_plane)
        clear(node_plane)
        edge_size, node_size = max(magnitudes[b, 0], TINY), max(magnitudes[b, 1], TINY)
        largest = max(edge_root * edge_size, node_root * node_size, TINY)
        scale = math.ldexp(1.0, math.frexp(largest)[1])
        edge_factor, node_factor = edge_root / scale, node_root / scale
        for c in range(channels):
            whole = trace = 0.0
            for i in range(n):
                row = 0.0
                for k in range(i):
                    row += edges[b, i, k, c]
                whole += 2 * row
                trace += edges[b, i, i, c]
            mean = (whole + trace) / max(n * n, 1) if relaxed else whole / max(n * (n - 1), 1)
            facts[b, MEANS + c] = edge_root * mean
            for i in range(n):
                for k in range(i + 1):
                    value = (edges[b, i, k, c] - mean) * edge_factor
                    put(edge_plane, i * channels + c, k, value)
                    put(edge_plane, k * channels + c, i, value)
                if not relaxed:
                    put(edge_plane, i * channels + c, i, 0.0)
                    put(node_plane, features + c, i, (edges[b, i, i, c] - trace / n) * edge_factor)
        for c in range(features):
            mean = 0.0
            if not relaxed:
                for i in range(n):
                    mean += nodes[b, i, c]
            for i in range(n):
                put(node_plane, c, i, (nodes[b, i, c] - mean / n) * node_factor)
        facts[b, SCALE], facts[b, SQUARES] = scale, _squares(edge_plane) + _squares(node_plane)


@routine
def degrees(edges: ndarray, channels: int, n: int, sums: ndarray) -> None:
    """sums[c,i]: node i's weighted degree in channel c."""
    for c in range(channels):
        for j in range(0, n, LANES):
            degree = splat(0.0)
            for k in range(n):
                degree = degree + load(edges, k * channels + c, j)
            put(sums, c, j, degree)


@routine
def inner_products(first: ndarray, second: ndarray, count: int, n: int, products: ndarray) -> None:
    """products[i,j] = sum of first[c,i] * second[c,j] over the first `count` rows c."""
    for j in range(0, n, LANES):
        for i in range(n):
            sums = splat(0.0)
            for c in range(count):
                sums = fma(at(first, c, i), load(second, c, j), sums)
            put(products, i, j, sums)

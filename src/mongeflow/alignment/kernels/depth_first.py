"""Depth-first orders that run from one far end of a graph to the other, and take side branches on the way."""

import numpy as np

from mongeflow.alignment.kernels.jit import kernel, routine


@routine
def _farthest(
    links: np.ndarray, size: int, start: int, ties: np.ndarray, distance: np.ndarray, queue: np.ndarray
) -> int:
    """Fill in each node's `distance` from `start`, or -1 outside its component, and return the farthest node."""
    for node in range(size):
        distance[node] = -1
    distance[start], queue[0] = 0, start
    head, tail, best = 0, 1, start
    while head < tail:
        node = queue[head]
        head += 1
        if distance[node] + ties[node] > distance[best] + ties[best]:
            best = node
        for other in range(size):
            if links[node, other] and distance[other] < 0:
                distance[other], queue[tail] = distance[node] + 1, other
                tail += 1
    return best


@routine
def _next(links: np.ndarray, size: int, node: int, seen: np.ndarray, priority: np.ndarray, ties: np.ndarray) -> int:
    """The unseen neighbour of the highest priority, then of the highest link, or -1."""
    best, highest = -1, (-np.inf, 0.0)
    for other in range(size):
        if links[node, other] and not seen[other]:
            rank = (priority[other], links[node, other] + ties[other])
            if rank > highest:
                best, highest = other, rank
    return best


@kernel
def depth_first(links: np.ndarray, sizes: np.ndarray, ties: np.ndarray, orders: np.ndarray) -> None:
    """Fill `orders` (B,N) from `links` (B,N,N), which are whole numbers and 0 for no edge.

    Breadth-first sweeps find two far ends of each component. The walk starts at one, and prefers the neighbour
    farthest from the other, then the one with the fewest edges. `ties` (B,N), in [0,1), settle the rest.
    """
    width = links.shape[1]
    distance, stack = np.empty(width, np.int64), np.empty(width, np.int64)
    seen, priority = np.empty(width, np.bool_), np.empty(width)
    for b in range(len(links)):
        graph, size, placed = links[b], sizes[b], 0
        seen[:] = False
        while placed < size:
            anywhere = np.where(seen[:size], -1.0, ties[b, :size]).argmax()
            start = _farthest(graph, size, anywhere, ties[b], distance, stack)
            end = _farthest(graph, size, start, ties[b], distance, stack)
            _farthest(graph, size, end, ties[b], distance, stack)
            for node in range(size):
                priority[node] = distance[node] * size - np.count_nonzero(graph[node, :size])
            node, depth = start, 0
            while node >= 0:
                seen[node], orders[b, placed], stack[depth] = True, node, node
                placed, depth, node = placed + 1, depth + 1, -1
                while depth and node < 0:
                    node = _next(graph, size, stack[depth - 1], seen, priority, ties[b])
                    depth -= node < 0

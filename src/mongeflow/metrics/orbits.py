"""The 15 node orbits of the connected graphs on 2 to 4 nodes (Przulj 2007), numbered as in ORCA."""

import numpy as np


def orbit_totals(adjacency: np.ndarray) -> np.ndarray:
    """(B,15): each orbit's count, summed over the nodes of the simple graphs `adjacency` (B,N,N).

    Copies of each shape are counted from degrees and common neighbours. Subtracting those that lie inside a
    denser shape on the same nodes leaves the induced copies, and each of them adds a fixed number of nodes
    to each of its orbits.
    """
    linked = adjacency.astype(np.float64)
    degree = linked.sum(2)
    common = linked @ linked * (1 - np.eye(linked.shape[1]))
    triangles_at = (common * linked).sum(2) / 2
    common_pairs = common * (common - 1) / 2

    triangle = triangles_at.sum(1) / 3
    wedge = (degree * (degree - 1) / 2).sum(1) - 3 * triangle
    clique = _cliques(linked)
    diamond = (common_pairs * linked).sum((1, 2)) / 2 - 6 * clique
    square = common_pairs.sum((1, 2)) / 4 - diamond - 3 * clique
    paw = (triangles_at * (degree - 2)).sum(1) - 4 * diamond - 12 * clique
    star = (degree * (degree - 1) * (degree - 2) / 6).sum(1) - paw - 2 * diamond - 4 * clique
    all_paths = np.einsum("bi,bij,bj->b", degree - 1, linked, degree - 1) / 2 - 3 * triangle
    path = all_paths - 4 * square - 2 * paw - 6 * diamond - 12 * clique

    orbits = [degree.sum(1), 2 * wedge, wedge, 3 * triangle, 2 * path, 2 * path, 3 * star, star, 4 * square]
    return np.stack([*orbits, paw, 2 * paw, paw, 2 * diamond, 2 * diamond, 4 * clique], axis=1)


def _cliques(linked: np.ndarray) -> np.ndarray:
    """(B,): the 4-cliques, each found as a triangle among the earlier neighbours of its last node."""
    cliques = np.zeros(len(linked))
    for node in range(3, linked.shape[1]):
        earlier = np.flatnonzero(linked[:, node, :node].any(0))
        member = linked[:, node, earlier]
        among = linked[:, earlier[:, None], earlier] * member[:, :, None] * member[:, None, :]
        cliques += (among @ among * among).sum((1, 2)) / 6
    return cliques

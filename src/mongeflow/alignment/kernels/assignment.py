"""The linear assignment problem, by shortest augmenting paths (Jonker and Volgenant), vectorised."""

import numpy as np
from numpy import ndarray

from mongeflow.alignment.kernels.jit import routine
from mongeflow.alignment.kernels.simd import (
    LANES,
    at,
    bits,
    greatest,
    lanes,
    least,
    load,
    maximum,
    minimum,
    put,
    splat,
    where,
)

# The rows of the float and of the integer workspace.
PRICE, DISTANCE, FLOAT_ROWS = range(3)
COLUMN, OWNER, PARENT, TAG, OPEN, INTEGER_ROWS = range(6)
CLOSED = 2**31 - 1
FAR = np.float32(1e30)


@routine
def reset_prices(n: int, floats: ndarray) -> None:
    """Forget the duals. The padding gets a price that no row can afford."""
    for j in range(0, n, LANES):
        put(floats, PRICE, j, where(lanes() + j < n, 0.0, FAR))


@routine
def assign(gain: ndarray, n: int, floats: ndarray, integers: ndarray) -> None:
    """Set integers[COLUMN] to the permutation s that maximises sum gain[i, s(i)].

    The column prices in floats[PRICE] carry over, which makes the next, similar problem quick.
    One integer minimum finds the nearest column: its key is the distance's bit pattern, with the lowest bits
    replaced by a tag that holds the column's number and ranks free columns first.
    """
    taken = LANES
    while taken < n:
        taken *= 2
    upper = -2 * taken
    for j in range(0, n, LANES):
        put(integers, TAG, j, where(lanes() + j < n, lanes() + j, CLOSED))
        put(integers, OWNER, j, splat(-1))

    for start in range(n):
        profits = splat(-FAR)
        for j in range(0, n, LANES):
            profits = maximum(profits, load(gain, start, j) - load(floats, PRICE, j))
        level, keys = greatest(profits), splat(CLOSED)
        for j in range(0, n, LANES):
            distance = maximum(level - (load(gain, start, j) - load(floats, PRICE, j)), 0.0)
            tags = load(integers, TAG, j)
            put(floats, DISTANCE, j, distance)
            put(integers, PARENT, j, splat(start))
            put(integers, OPEN, j, tags)
            keys = minimum(keys, bits(distance) & upper | tags)
        key, reach = least(keys), np.float32(0)

        while key & taken:
            column = key & (taken - 1)
            row = at(integers, OWNER, column)
            reach = max(reach, at(floats, DISTANCE, column))
            level, keys = reach + (at(gain, row, column) - at(floats, PRICE, column)), splat(CLOSED)
            for j in range(0, n, LANES):
                # No path is shorter than `reach`, even after rounding, so closed columns keep their parents.
                through = maximum(level - (load(gain, row, j) - load(floats, PRICE, j)), reach)
                distance = load(floats, DISTANCE, j)
                put(integers, PARENT, j, where(through < distance, row, load(integers, PARENT, j)))
                distance = minimum(through, distance)
                tags = where(lanes() + j == column, CLOSED, load(integers, OPEN, j))
                put(floats, DISTANCE, j, distance)
                put(integers, OPEN, j, tags)
                keys = minimum(keys, bits(distance) & upper | tags)
            key = least(keys)

        column = key & (taken - 1)
        reach = at(floats, DISTANCE, column)
        for j in range(0, n, LANES):
            put(floats, PRICE, j, load(floats, PRICE, j) + maximum(reach - load(floats, DISTANCE, j), 0.0))
            put(integers, TAG, j, load(integers, TAG, j) | where(lanes() + j == column, splat(taken), 0))
        while True:
            row = at(integers, PARENT, column)
            freed = at(integers, COLUMN, row)
            put(integers, OWNER, column, row)
            put(integers, COLUMN, row, column)
            if row == start:
                break
            column = freed

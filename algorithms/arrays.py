"""Array types, and the index arithmetic that replaces loops over ragged data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Geometries = NDArray[np.object_]
Bounds = tuple[float, float, float, float]
"""West, south, east, north."""


def ragged_range(counts: Integers) -> tuple[Integers, Integers]:
    """For item i, `counts[i]` entries: the item that each belongs to, and its position within the item.

    >>> [part.tolist() for part in ragged_range(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - np.repeat(np.cumsum(counts) - counts, counts)


def widened(bounds: Bounds, margin_m: float) -> Bounds:
    west, south, east, north = bounds
    return west - margin_m, south - margin_m, east + margin_m, north + margin_m


def bounds_of(xy: Floats) -> Bounds:
    (west, south), (east, north) = xy.min(axis=0), xy.max(axis=0)
    return float(west), float(south), float(east), float(north)

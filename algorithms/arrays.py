"""Array types, and the index arithmetic that replaces loops over ragged data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Complexes = NDArray[np.complex128]
Mask = NDArray[np.bool_]
Geometries = NDArray[np.object_]
Bounds = tuple[float, float, float, float]
"""West, south, east, north."""

_RIM = np.array([(x, y) for y in range(9) for x in range(9) if {x, y} & {0, 8}]) / 8


def ragged_range(counts: Integers) -> tuple[Integers, Integers]:
    """For item i, `counts[i]` entries: the item that each belongs to, and its position within the item.

    >>> [part.tolist() for part in ragged_range(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    # Not np.repeat, which keeps the other threads waiting.
    ends, total = np.cumsum(counts), int(counts.sum())
    owner = np.cumsum(np.bincount(ends, minlength=total + 1)[:total])
    return owner, np.arange(total) - (ends - counts)[owner]


def batches(count: int, length: int) -> list[slice]:
    """Slices that cover `count` items, each of at most `length` and at least one."""
    return [slice(start, min(start + max(1, length), count)) for start in range(0, count, max(1, length))]


def as_complex(xy: Floats) -> Complexes:
    """x + iy. Turning and comparing directions is then one product."""
    return np.ascontiguousarray(xy, dtype=float).view(np.complex128)[:, 0]


def widened(bounds: Bounds, margin_m: float) -> Bounds:
    west, south, east, north = bounds
    return west - margin_m, south - margin_m, east + margin_m, north + margin_m


def bounds_of(xy: Floats) -> Bounds:
    x, y = xy.T
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())


def touching(boxes: Floats, bounds: Bounds) -> Mask:
    """Of rows of west, south, east and north."""
    west, south, east, north = boxes.T
    return (west <= bounds[2]) & (east >= bounds[0]) & (south <= bounds[3]) & (north >= bounds[1])


def outline(bounds: Bounds) -> Floats:
    """Points along the rim of a box, close enough to trace it in another projection."""
    return np.multiply(bounds[:2], 1 - _RIM) + np.multiply(bounds[2:], _RIM)


def groups_of(labels: Integers) -> list[Integers]:
    """The positions of each distinct label, in the labels' order.

    >>> [group.tolist() for group in groups_of(np.array([7, 2, 7]))]
    [[1], [0, 2]]
    """
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def group_means(labels: Integers, values: Floats, count: int = 0) -> Floats:
    """The mean of the known values of each label from 0 up, and NaN where it has none.

    >>> group_means(np.array([0, 0, 0, 1]), np.array([1, 3, np.nan, np.nan])).tolist()
    [2.0, nan]
    """
    known = np.bincount(labels, np.isfinite(values), count)
    return np.bincount(labels, np.nan_to_num(values), count) / np.where(known > 0, known, np.nan)


def clusters(xy: Floats | Integers, side: float) -> list[Integers]:
    """The positions of the points in each square of a fixed lattice."""
    square = np.floor(xy / side).astype(np.int64)
    return groups_of((square[:, 0] << 32) + square[:, 1])


def compact_groups(xy: Floats, most: int, widest: float = np.inf) -> list[Integers]:
    """The positions of the points, halved along the longer side until no group has too many or is too wide."""
    groups: list[Integers] = []
    pending = [np.arange(len(xy))] if len(xy) else []
    while pending:
        members = pending.pop()
        spread = np.ptp(xy[members], axis=0)
        along = xy[members, spread.argmax()]
        if spread.max() > widest:
            is_low = along < along.min() + spread.max() / 2
            pending += [members[is_low], members[~is_low]]
        elif len(members) > most:
            pending += np.array_split(members[np.argsort(along, kind="stable")], 2)
        else:
            groups.append(members)
    return groups

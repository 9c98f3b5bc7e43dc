"""The solver's staggered cells. Arrays are (up, along the wind, across the wind), in single precision.

A `Faces` holds one array for each axis, one entry longer along that axis than the cells are.
"""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import dia_matrix

from ..arrays import Floats

Faces = list[Floats]

UP, ALONG, ACROSS = AXES = (0, 1, 2)
CELL_M = 5.0
WINDOW_STEP_M = 8 * CELL_M
"""A window's sides are multiples of this, so that its cells can be joined in pairs and swept in runs."""
LEVELS_M = np.array([0, 2, 4, 8, 14, 22, 32, 46, 66, 100], np.float32)[:, None, None]
STREET_LAYER = 1
"""2 to 4 m above the ground."""
THICKNESS_M = np.diff(LEVELS_M, axis=0)
HEIGHT_M = LEVELS_M[:-1] + THICKNESS_M / 2
VOLUME_M3 = THICKNESS_M * CELL_M**2
FACE_AREA_M2: Faces = [np.full_like(LEVELS_M, CELL_M**2), THICKNESS_M * CELL_M, THICKNESS_M * CELL_M]
SPACING_M: Faces = [
    np.diff(HEIGHT_M, axis=0, prepend=LEVELS_M[:1], append=LEVELS_M[-1:]),
    np.full_like(HEIGHT_M, CELL_M),
    np.full_like(HEIGHT_M, CELL_M),
]
"""From the centre on one side of a face to the centre on the other."""


def part(values: Floats, axis: int, start: int | None, stop: int | None) -> Floats:
    return values[(slice(None),) * axis + (slice(start, stop),)]


def before(values: Floats, axis: int) -> Floats:
    return part(values, axis, None, -1)


def after(values: Floats, axis: int) -> Floats:
    return part(values, axis, 1, None)


def between(values: Floats, axis: int) -> Floats:
    return 0.5 * (before(values, axis) + after(values, axis))


def extended(values: Floats, axis: int) -> Floats:
    """With the first and the last entry repeated."""
    return np.concatenate([part(values, axis, None, 1), values, part(values, axis, -1, None)], axis)


def on_faces(values: Floats, axis: int) -> Floats:
    return between(extended(values, axis), axis)


def coarsened(values: Floats, factor: int) -> Floats:
    """The mean over squares of `factor` entries in the last two axes."""
    return mean_of_runs(mean_of_runs(values, values.ndim - 2, factor), values.ndim - 1, factor)


def mean_of_runs(values: Floats, axis: int, length: int) -> Floats:
    # Adding strided views is several times faster than a mean over a short axis.
    runs = [values[(slice(None),) * axis + (slice(start, None, length),)] for start in range(length)]
    return sum(runs[1:], runs[0]) / length


def net_inflow(flows: Faces) -> Floats:
    up, along, across = (before(flow, axis) - after(flow, axis) for axis, flow in enumerate(flows))
    return along + up + across


def sent(forward: Faces, backward: Faces) -> Floats:
    """For each cell, the sum of the weights with which it sends through its six faces."""
    up, along, across = (after(forward[axis], axis) + before(backward[axis], axis) for axis in AXES)
    return along + up + across


def passed_on(weights: Faces, axis: int, scale: Floats, is_forward: bool) -> Floats:
    """What each cell sends to one neighbour: `scale` times the face's weight. What passes the outer faces is lost."""
    shares = (after if is_forward else before)(weights[axis], axis) * scale
    shares[(slice(None),) * axis + (-1 if is_forward else 0,)] = 0
    return shares


def sending_matrix(shares: Mapping[int, Floats]) -> dia_matrix:
    """By which each entry sends a share of itself to the entry a given number of places on."""
    diagonals = np.stack(list(shares.values())).reshape(len(shares), -1)
    return dia_matrix((diagonals, [-places for places in shares]), shape=(diagonals.shape[1],) * 2)

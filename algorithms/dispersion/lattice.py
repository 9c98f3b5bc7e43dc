"""The solver's staggered cells. Arrays are (along the wind, up, across the wind), in single precision.

A `Faces` holds one array for each axis, one entry longer along that axis than the cells are.
"""

import numpy as np
from scipy.sparse import dia_matrix

from ..arrays import Floats

Faces = list[Floats]

ALONG, UP, ACROSS = AXES = (0, 1, 2)
CELL_M = 5.0
WINDOW_STEP_M = 8 * CELL_M
"""A window's sides are multiples of this, so that its cells can be joined in pairs and swept in runs."""
LEVELS_M = np.array([0, 2, 4, 8, 14, 22, 32, 46, 66, 100], np.float32)[:, None]
STREET_LAYER = 1
"""2 to 4 m above the ground."""
THICKNESS_M = np.diff(LEVELS_M, axis=0)
HEIGHT_M = LEVELS_M[:-1] + THICKNESS_M / 2
VOLUME_M3 = THICKNESS_M * CELL_M**2
FACE_AREA_M2: Faces = [THICKNESS_M * CELL_M, np.full_like(LEVELS_M, CELL_M**2), THICKNESS_M * CELL_M]
SPACING_M: Faces = [
    np.full_like(HEIGHT_M, CELL_M),
    np.diff(HEIGHT_M, axis=0, prepend=LEVELS_M[:1], append=LEVELS_M[-1:]),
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
    """The mean over squares of `factor` entries in the first and the last axis."""
    return mean_of_runs(mean_of_runs(values, 0, factor), values.ndim - 1, factor)


def mean_of_runs(values: Floats, axis: int, length: int) -> Floats:
    # Adding strided views is several times faster than a mean over a short axis.
    runs = [values[(slice(None),) * axis + (slice(start, None, length),)] for start in range(length)]
    return sum(runs[1:], runs[0]) / length


def net_inflow(flows: Faces) -> Floats:
    along, up, across = (before(flow, axis) - after(flow, axis) for axis, flow in enumerate(flows))
    return along + up + across


def sent(forward: Faces, backward: Faces) -> Floats:
    """For each cell, the sum of the weights with which it sends through its six faces."""
    along, up, across = (after(forward[axis], axis) + before(backward[axis], axis) for axis in AXES)
    return along + up + across


def exchange_matrix(forward: Faces, backward: Faces, scale: Floats, kept: Floats | None = None) -> dia_matrix:
    """The matrix by which each cell sends `scale` times a face's weight to the neighbour behind that face.

    What passes the outermost faces is lost. `kept`, times `scale`, is the main diagonal.
    """
    _, layers, columns = scale.shape
    diagonals, offsets = ([], []) if kept is None else ([kept * scale], [0])
    for axis, stride in enumerate((layers * columns, columns, 1)):
        onward, back = after(forward[axis], axis) * scale, before(backward[axis], axis) * scale
        part(onward, axis, -1, None)[:] = 0
        part(back, axis, None, 1)[:] = 0
        diagonals += [onward, back]
        offsets += [-stride, stride]
    return dia_matrix((np.reshape(diagonals, (len(offsets), -1)), offsets), shape=(scale.size, scale.size))

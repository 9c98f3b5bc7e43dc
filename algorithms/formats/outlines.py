"""Cells of heights as polygons."""

import numpy as np
import shapely

from ..arrays import Floats, groups_of
from ..grid import Grid
from .simulation import Outlines


def outlines_of(heights_m: Floats, grid: Grid) -> Outlines:
    """One polygon for each patch of cells with the same height, to the nearest 0.1 m. Zero and NaN are no patch."""
    steps = np.pad(np.round(np.nan_to_num(heights_m) * 10).astype(int), ((0, 0), (1, 1)))
    row, column = np.nonzero(np.diff(steps, axis=1))
    step = steps[row, column + 1]
    runs = np.flatnonzero(step > 0)
    # In whole cells, so that neighbouring boxes meet exactly.
    boxes = shapely.box(column[runs], -row[runs] - 1, column[runs + 1], -row[runs])
    groups = groups_of(step[runs])
    patches, group = shapely.get_parts(
        np.array([shapely.union_all(boxes[own]) for own in groups], object), return_index=True
    )
    polygons = shapely.transform(shapely.simplify(patches, 0), lambda xy: xy * grid.cell_m + (grid.west, grid.north))
    return Outlines(polygons, np.array([step[runs[own[0]]] / 10 for own in groups])[group])

"""Values at receptors, on a lattice or scattered, as a grid."""

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import QhullError, cKDTree

from ..arrays import Floats, as_complex, bounds_of, group_means, groups_of
from ..errors import InputError
from ..grid import Grid
from ..limits import MAX_IMPORTED_CELLS, require_at_most
from .simulation import Choice

_MOST_DEFAULT_CELLS_ACROSS = 1000
_LEAST_FILLED_SHARE = 0.3


def gridded(xy: Floats, heights_m: Floats, values: Floats, choice: Choice, file_name: str) -> tuple[Grid, Floats]:
    """Rows at one place are averaged, over time and over the chosen heights."""
    known = np.isfinite(values + heights_m)
    if not known.any():
        raise InputError(f"'{file_name}' holds no values.")
    xy, heights_m, values = xy[known], heights_m[known], values[known]
    place = np.unique(as_complex(xy.round(2) + 0.0), return_inverse=True)[1]
    kept = np.ones(len(place), bool)
    if np.abs(heights_m - group_means(place, heights_m)[place]).max() > 1e-3:
        for rows in groups_of(place):
            kept[rows] = choice.within_heights(heights_m[rows])
    x, y, mean = (group_means(place[kept], column[kept]) for column in (*xy.T, values))
    places = np.column_stack([x, y])
    if choice.cell_m is None and (lattice := _lattice(places)):
        cells = np.full(lattice.shape, np.nan)
        cells[lattice.locate(places)[:2]] = mean
        return lattice, cells
    return _interpolated(places, mean, choice, file_name)


def _lattice(places: Floats) -> Grid | None:
    """The square cells that have the receptors at their centres, if there are such."""
    steps = [np.diff(np.unique(axis.round(2))) for axis in places.T]
    if not all(map(len, steps)):
        return None
    spans = np.ptp(places, axis=0)
    cell_m = float(spans[0] / round(spans[0] / steps[0].min()))
    cells = (places - places.min(axis=0)) / cell_m
    if np.abs(cells - cells.round()).max() > 0.02 or len(places) < _LEAST_FILLED_SHARE * np.prod(spans / cell_m + 1):
        return None
    if abs(steps[1].min() / cell_m - 1) > 0.02:
        return None
    columns, rows = (cells.max(axis=0).round() + 1).astype(int).tolist()
    return Grid(float(places[:, 0].min() - cell_m / 2), float(places[:, 1].max() + cell_m / 2), cell_m, rows, columns)


def _interpolated(places: Floats, values: Floats, choice: Choice, file_name: str) -> tuple[Grid, Floats]:
    origin = places.mean(axis=0)
    try:
        surface = LinearNDInterpolator(places - origin, values)
    except (QhullError, ValueError) as error:
        raise InputError(
            f"The receptors of '{file_name}' are too few, or lie on one line, so they make no map."
        ) from error
    spacing_m = np.percentile(cKDTree(places).query(places, [2])[0], 25)
    default_m = float(f"{max(spacing_m / 2, np.ptp(places, axis=0).max() / _MOST_DEFAULT_CELLS_ACROSS):.1g}")
    grid = Grid.around(bounds_of(places), choice.cell_m or default_m)
    require_at_most(grid.size, MAX_IMPORTED_CELLS, "Cells in the map", "Choose larger cells.")
    choice.notes.append(
        f"'{file_name}': {len(places):,} receptors are interpolated linearly onto {grid.cell_m:g} m cells."
    )
    return grid, surface(grid.centres() - origin).reshape(grid.shape)

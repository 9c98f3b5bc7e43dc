"""What people breathe. A street-level map has no values in buildings, so residents get the nearest open ground's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import ndimage

from ..arrays import Floats, Integers, bounds_of, compact_groups, widened
from ..errors import InputError
from ..grid import Grid
from ..overview import Overview
from ..progress import Progress, silent
from ..rasters import Raster
from ..workers import run_in_order
from .population import Population

OUTDOORS_M = 100.0
"""A place that is farther than this from any value has none."""
_TILE_CELLS = 1024
_CURVE_STEPS = 200


@dataclass(frozen=True, eq=False)
class Exposure:
    mean: float
    highest: float
    area_m2: float
    people: float
    people_unmapped: float
    """Within the map's extent, but far from any value."""
    weighted_mean: float
    area_above_m2: Floats
    people_above: Floats
    """For each limit."""
    curve: Floats
    """(level or people at that level or above, step)"""
    overview: Overview


def assess_exposure(
    concentration: Raster,
    population: Population | None,
    limits: Sequence[float] = (),
    background: float = 0.0,
    progress: Progress = silent,
) -> Exposure:
    grid, above = concentration.grid, np.array(limits, dtype=float)[:, None]
    tiles, overview = grid.tiles(_TILE_CELLS), Overview(grid, 1)
    jobs = (partial(_read_tile, concentration, population, tile) for tile in tiles)
    totals, exceeding, highest, steps = np.zeros(5), np.zeros((2, len(above))), -np.inf, []
    for tile, (values, breathed, people) in zip(tiles, run_in_order(jobs, len(tiles), progress), strict=True):
        overview.add(tile, values[None] + background)
        known, housed = values[np.isfinite(values)] + background, np.isfinite(breathed)
        levels, counts = breathed[housed] + background, people[housed]
        totals += np.array([len(known), known.sum(), counts.sum(), people[~housed].sum(), levels @ counts])
        exceeding += (known > above).sum(axis=1), (levels > above) @ counts
        highest = float(known.max(initial=highest))
        steps.append(_in_steps(levels, counts))
    cells, level_sum, people_sum, unmapped, dose = totals.tolist()
    if not cells:
        raise InputError("The concentration map has no values.")
    if population and not people_sum:
        raise InputError("Nobody lives on the map. Check the population's field, and each layer's coordinate system.")
    levels, counts = _in_steps(*np.hstack(steps))
    return Exposure(
        mean=level_sum / cells,
        highest=float(highest),
        area_m2=cells * grid.cell_m**2,
        people=people_sum if population else np.nan,
        people_unmapped=unmapped,
        weighted_mean=dose / people_sum if population else np.nan,
        area_above_m2=exceeding[0] * grid.cell_m**2,
        people_above=exceeding[1] if population else np.full(len(above), np.nan),
        curve=np.stack([levels, np.cumsum(counts[::-1])[::-1]]),
        overview=overview,
    )


def at_receptors(concentration: Raster, xy: Floats) -> Floats:
    """The value at each point, or for one in a building, that of the nearest open ground. NaN off the map."""
    whole, values = concentration.grid, np.full(len(xy), np.nan)
    on_map = np.flatnonzero(whole.locate(xy)[2])
    for members in compact_groups(xy[on_map], len(xy), _TILE_CELLS * whole.cell_m):
        points = xy[on_map[members]]
        window = whole.part_over(widened(bounds_of(points), whole.cell_m))
        values[on_map[members]] = _outdoors(concentration, window, *window.locate(points)[:2])[1]
    return values


def _read_tile(concentration: Raster, population: Population | None, tile: Grid) -> tuple[Floats, Floats, Floats]:
    """The map, and for each cell where anyone lives, the value outdoors and the people."""
    people = population.on(tile) if population else np.zeros(tile.shape)
    row, column = np.nonzero(people > 0)
    return *_outdoors(concentration, tile, row, column), people[row, column]


def _outdoors(concentration: Raster, tile: Grid, row: Integers, column: Integers) -> tuple[Floats, Floats]:
    """The map, and for some of its cells, the nearest value."""
    margin = tile.cells_for(OUTDOORS_M) if len(row) else 0
    padded = tile.padded(margin).shared_with(concentration.grid) or tile
    own_rows, own_columns = padded.slices_of(tile)
    row, column = row + own_rows.start, column + own_columns.start
    values = concentration.read(padded)
    is_gap, cell = np.isnan(values), row * padded.columns + column
    breathed = values.take(cell)
    if np.isnan(breathed).any() and not is_gap.all():
        nearest = ndimage.distance_transform_edt(is_gap, return_distances=False, return_indices=True)
        near_row, near_column = nearest.reshape(2, -1).take(cell, axis=1)
        is_near = (near_row - row) ** 2 + (near_column - column) ** 2 <= max(OUTDOORS_M / tile.cell_m, 1) ** 2
        breathed = np.where(is_near, values[near_row, near_column], np.nan)
    return values[own_rows, own_columns], breathed


def _in_steps(levels: Floats, counts: Floats) -> Floats:
    """(level or people, step): the people in a few hundred narrow classes, rising."""
    people, edges = np.histogram(levels, _CURVE_STEPS, weights=counts)
    return np.stack([(edges[:-1] + edges[1:]) / 2, people])[:, people > 0]

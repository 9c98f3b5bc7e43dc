"""A grid or a set of points worked piece by piece, each with the part of the scene within its reach."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial

import numpy as np

from .arrays import Floats, bounds_of, compact_groups, widened
from .grid import Grid
from .progress import Progress, silent
from .scene import Scene
from .workers import Result, run_in_order

_POINTS_IN_JOB = 1000
_POINT_MARGIN_M = 20.0


def over_tiles(
    work: Callable[[Scene, Grid], Result],
    scene: Scene,
    tiles: list[Grid],
    reach_m: float,
    progress: Progress = silent,
    executor: Executor | None = None,
    ahead: int = 0,
) -> Iterator[tuple[Grid, Result]]:
    """Each tile with its result. `work` gets only the part of the scene within reach of the tile."""
    jobs = (partial(work, scene.within(widened(tile.bounds, reach_m + 2 * tile.cell_m)), tile) for tile in tiles)
    return zip(tiles, run_in_order(jobs, len(tiles), progress, executor, ahead), strict=True)


def over_points(
    work: Callable[[Scene, Floats], Floats], scene: Scene, xy: Floats, reach_m: float, progress: Progress = silent
) -> Floats:
    """(band, point) from `work` on groups of neighbouring points, each with the part of the scene within its reach."""
    groups = compact_groups(xy, _POINTS_IN_JOB) or [np.zeros(0, int)]
    near = (
        scene.within(widened(bounds_of(xy[rows]), reach_m + _POINT_MARGIN_M)) if len(rows) else scene for rows in groups
    )
    jobs = (partial(work, part, xy[rows]) for part, rows in zip(near, groups, strict=True))
    return np.hstack(list(run_in_order(jobs, len(groups), progress)))[:, np.argsort(np.concatenate(groups))]


def mosaic(grid: Grid, tiles: Iterable[tuple[Grid, Floats]]) -> Floats:
    """Tiles of (band, row, column) as one array, for a grid small enough to hold."""
    whole = np.empty((0, *grid.shape), np.float32)
    for tile, bands in tiles:
        if not len(whole):
            whole = np.full((len(bands), *grid.shape), np.nan, bands.dtype)
        whole[(slice(None), *grid.slices_of(tile))] = bands
    return whole

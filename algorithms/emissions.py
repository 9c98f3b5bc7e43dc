"""Emissions of lines, points and polygons, laid on a grid with no mass lost."""

from collections.abc import Iterator
from concurrent.futures import Executor

import numpy as np

from .arrays import Floats
from .grid import Grid
from .progress import Progress, silent
from .scene import Scene, Sources
from .spatial.shapes import Lines, Shapes, shapes_of
from .tiling import over_tiles

UG_S_PER_KG_H = 1e9 / 3600
_TILE_CELLS = 512


def emitting_shapes(sources: Sources) -> tuple[Shapes, Floats]:
    """The shapes, and for each the kg/h of a point, of a metre of line or of a square metre of polygon."""
    shapes = shapes_of(sources)
    emissions = np.zeros(len(sources)) if sources.emissions is None else sources.emissions
    if isinstance(shapes, Lines):
        return shapes, emissions[shapes.owner] / 1000
    return shapes, emissions[shapes.owner] / np.bincount(shapes.owner, shapes.sizes)[shapes.owner]


def emission_per_cell(sources: Sources, grid: Grid) -> Floats:
    """kg/h in each cell.

    >>> import shapely
    >>> road = Sources(np.array([shapely.LineString([(0, 5), (15, 5)])]), np.array([2.0]))
    >>> emission_per_cell(road, Grid(0, 10, 10, 1, 2)).round(6).tolist()
    [[0.02, 0.01]]
    """
    shapes, rates = emitting_shapes(sources)
    amounts = shapes.deposit(rates[None], grid)[0]
    return np.maximum(amounts, 0, out=amounts)


def emission_map(
    sources: Sources, grid: Grid, progress: Progress = silent, executor: Executor | None = None
) -> Iterator[tuple[Grid, Floats]]:
    return over_tiles(_emission_tile, Scene(roads=sources), grid.tiles(_TILE_CELLS), 0, progress, executor)


def _emission_tile(scene: Scene, tile: Grid) -> Floats:
    return emission_per_cell(scene.require_roads(), tile)[None]

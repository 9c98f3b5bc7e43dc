"""A north-up raster grid in ground metres."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .arrays import Bounds, Floats, Integers, Mask, batches
from .errors import InputError
from .limits import MAX_CELLS, MIN_CELL_M, require_at_most

NODATA = -9999.0
"""What stands for NaN in the rasters that AirForm writes."""

# A share of one cell. Extents typed or stored as text miss a whole number of cells by about this much.
_SNAP = 1e-3
_CELLS_IN_STRIP = 200_000


def cells_to_cover(distance_m: float, cell_m: float) -> int:
    return math.ceil(distance_m / cell_m - 1e-9)


@dataclass(frozen=True)
class Grid:
    """Square cells. Row 0 is the northernmost.

    >>> Grid.over((0, 0, 100, 45), 10)
    Grid(west=0, north=45, cell_m=10, rows=5, columns=10)
    """

    west: float
    north: float
    cell_m: float
    rows: int
    columns: int

    @classmethod
    def over(cls, bounds: Bounds, cell_m: float) -> Grid:
        """The grid that starts at the north-west corner of `bounds` and covers them."""
        if not cell_m >= MIN_CELL_M:
            raise InputError(f"The cell size is {cell_m:g} m. Choose at least {MIN_CELL_M} m.")
        if not all(map(math.isfinite, bounds)):
            raise InputError("The extent is empty or lies outside its coordinate system. Choose another extent.")
        west, south, east, north = bounds
        rows, columns = (max(1, math.ceil(side / cell_m - _SNAP)) for side in (north - south, east - west))
        require_at_most(rows * columns, MAX_CELLS, "Cells in the grid", "Choose larger cells or a smaller extent.")
        return cls(west, north, cell_m, rows, columns)

    @classmethod
    def around(cls, bounds: Bounds, cell_m: float) -> Grid:
        """The grid on multiples of `cell_m` that has a cell for every point of `bounds`, their rim included."""
        loose = cls.over(bounds, cell_m)
        west, south, east, north = (side / loose.cell_m for side in bounds)
        corners = math.floor(west), math.ceil(south) - 1, math.floor(east) + 1, math.ceil(north)
        return cls.over((corners[0] * cell_m, corners[1] * cell_m, corners[2] * cell_m, corners[3] * cell_m), cell_m)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @property
    def bounds(self) -> Bounds:
        return self.west, self.north - self.rows * self.cell_m, self.west + self.columns * self.cell_m, self.north

    @property
    def x(self) -> Floats:
        """The easting of each column's centre."""
        return self.west + (np.arange(self.columns) + 0.5) * self.cell_m

    @property
    def y(self) -> Floats:
        """The northing of each row's centre."""
        return self.north - (np.arange(self.rows) + 0.5) * self.cell_m

    def centres(self, wanted: Mask | None = None) -> Floats:
        """The (x, y) of every cell centre, or of the wanted ones, row after row."""
        if wanted is not None:
            row, column = np.nonzero(wanted)
            return np.column_stack([self.x[column], self.y[row]])
        return np.column_stack([np.tile(self.x, self.rows), np.repeat(self.y, self.columns)])

    def to_cells(self, xy: Floats) -> tuple[Floats, Floats]:
        """Fractional (row, column). The first cell spans 0 to 1."""
        return (self.north - xy[:, 1]) / self.cell_m, (xy[:, 0] - self.west) / self.cell_m

    def locate(self, xy: Floats) -> tuple[Integers, Integers, Mask]:
        """The row and column of each point, and whether it is on the grid. Points off the grid get cell (0, 0)."""
        row, column = self.to_cells(xy)
        inside = (row >= 0) & (row < self.rows) & (column >= 0) & (column < self.columns)
        return np.where(inside, row, 0).astype(np.intp), np.where(inside, column, 0).astype(np.intp), inside

    def cells_for(self, distance_m: float) -> int:
        return cells_to_cover(distance_m, self.cell_m)

    def window(self, row: int, column: int, rows: int, columns: int) -> Grid:
        return Grid(self.west + column * self.cell_m, self.north - row * self.cell_m, self.cell_m, rows, columns)

    def part_over(self, bounds: Bounds) -> Grid:
        """The window of this grid that covers its share of `bounds`, and at least one cell."""
        row, column = self.to_cells(np.reshape(bounds, (2, 2)))
        top, left = (
            int(np.clip(math.floor(c + _SNAP), 0, n - 1)) for c, n in ((row[1], self.rows), (column[0], self.columns))
        )
        bottom, right = min(math.ceil(row[0] - _SNAP), self.rows), min(math.ceil(column[1] - _SNAP), self.columns)
        return self.window(top, left, max(1, bottom - top), max(1, right - left))

    def shared_with(self, other: Grid) -> Grid | None:
        """The cells that a grid on the same lattice has too, if there are any."""
        rows, columns = self.slices_of(other)
        top, left = max(rows.start, 0), max(columns.start, 0)
        height, width = min(rows.stop, self.rows) - top, min(columns.stop, self.columns) - left
        return self.window(top, left, height, width) if height > 0 and width > 0 else None

    def padded(self, cells: int) -> Grid:
        return self.window(-cells, -cells, self.rows + 2 * cells, self.columns + 2 * cells)

    def subdivided(self, factor: int) -> Grid:
        return Grid(self.west, self.north, self.cell_m / factor, self.rows * factor, self.columns * factor)

    def slices_of(self, window: Grid) -> tuple[slice, slice]:
        """Where a window of this grid lies in this grid's arrays."""
        row, column = round((self.north - window.north) / self.cell_m), round((window.west - self.west) / self.cell_m)
        return slice(row, row + window.rows), slice(column, column + window.columns)

    def strips(self) -> list[Grid]:
        """Runs of whole rows, for work with no halo. Most files are stored so, and a strip stays in the cache."""
        runs = batches(self.rows, _CELLS_IN_STRIP // self.columns)
        return [self.window(rows.start, 0, rows.stop - rows.start, self.columns) for rows in runs]

    def tiles(self, side: int, step: int = 1) -> list[Grid]:
        """Windows of about equal size that cover the grid row after row.

        They are at most `side` cells wide, before that is rounded up to a multiple of `step`.
        """
        height, width = (math.ceil(length / math.ceil(length / side) / step) * step for length in self.shape)
        return [
            self.window(row, column, min(height, self.rows - row), min(width, self.columns - column))
            for row in range(0, self.rows, height)
            for column in range(0, self.columns, width)
        ]

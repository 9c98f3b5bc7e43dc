"""Rasters as the science sees them: read a window at a time, in the scene's frame, with NaN for nodata."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Integers, clusters, outline
from .grid import Grid
from .rasterize import sum_points

_MOST_SAMPLES_ACROSS_CELL = 8
_SAMPLES_AT_ONCE = 1500
_WINDOW_CELLS = 1024


class Raster(ABC):
    """One band. A subclass gives access to its own cells, and must be safe to read from several threads."""

    @property
    @abstractmethod
    def grid(self) -> Grid:
        """The band's own cells if `is_native`, or else cells of about their size over the same ground."""

    @abstractmethod
    def window(self, rows: slice, columns: slice) -> Floats:
        """The band's own cells. The slices lie within `shape`."""

    @property
    def is_native(self) -> bool:
        return True

    @property
    def shape(self) -> tuple[int, int]:
        return self.grid.shape

    def to_cells(self, xy: Floats) -> tuple[Floats, Floats]:
        """Fractional (row, column) among the band's own cells."""
        return self.grid.to_cells(xy)

    def from_cells(self, row: Floats, column: Floats) -> Floats:
        grid = self.grid
        return np.column_stack([grid.west + column * grid.cell_m, grid.north - row * grid.cell_m])

    def at(self, xy: Floats) -> Floats:
        """The value under each point."""
        values = np.full(len(xy), np.nan)
        row, column = self.to_cells(xy)
        inside = np.flatnonzero((row >= 0) & (row < self.shape[0]) & (column >= 0) & (column < self.shape[1]))
        cells = np.column_stack([row[inside], column[inside]]).astype(np.intp)
        for members in clusters(cells, _WINDOW_CELLS):
            own_row, own_column = cells[members].T
            rows, columns = _span(own_row), _span(own_column)
            values[inside[members]] = self.window(rows, columns)[own_row - rows.start, own_column - columns.start]
        return values

    def read(self, grid: Grid) -> Floats:
        """The mean over each cell of any grid."""
        values = np.full(grid.shape, np.nan)
        if self._is_aligned(grid):
            rows, columns = self._clipped(*self.grid.slices_of(grid))
            if rows.start < rows.stop and columns.start < columns.stop:
                common = self.grid.window(
                    rows.start, columns.start, rows.stop - rows.start, columns.stop - columns.start
                )
                values[grid.slices_of(common)] = self.window(rows, columns)
            return values
        ratio = grid.cell_m / self.grid.cell_m
        factor = 1 if ratio < 0.5 else min(2 * max(1, round(ratio)), _MOST_SAMPLES_ACROSS_CELL)
        for tile in grid.tiles(_SAMPLES_AT_ONCE // factor):
            fine = tile.subdivided(factor)
            values[grid.slices_of(tile)] = block_mean(self.at(fine.centres()).reshape(fine.shape), factor)
        return values

    def amounts(self, grid: Grid) -> Floats:
        """For a band of amounts per cell, such as kg/h or people: the amount in each cell of any grid. None is lost."""
        if self._is_aligned(grid):
            values = self.read(grid)
            values[np.isnan(values)] = 0
            return values
        rows, columns = self._clipped(*(_span(np.floor(at).astype(int)) for at in self.to_cells(outline(grid.bounds))))
        amounts = np.zeros(grid.shape)
        if rows.start >= rows.stop or columns.start >= columns.stop:
            return amounts
        values = self.window(rows, columns)
        row, column = np.nonzero(np.nan_to_num(values))
        factor = int(np.clip(2 * np.ceil(self.grid.cell_m / grid.cell_m - 1e-6), 2, 200))
        offsets = (np.arange(factor) + 0.5) / factor
        shares = np.repeat(values[row, column] / factor**2, factor)
        for down in offsets:
            across = (column[:, None] + columns.start + offsets).ravel()
            amounts += sum_points(self.from_cells(np.repeat(row + rows.start + down, factor), across), shares, grid)
        return amounts

    def _is_aligned(self, grid: Grid) -> bool:
        corners = np.array(self.grid.to_cells(np.reshape(grid.bounds, (2, 2))))
        on_lines = np.abs(corners - np.round(corners)).max() < 1e-3
        return self.is_native and bool(on_lines) and abs(grid.cell_m / self.grid.cell_m - 1) < 1e-3

    def _clipped(self, rows: slice, columns: slice) -> tuple[slice, slice]:
        height, width = self.shape
        return slice(max(rows.start, 0), min(rows.stop, height)), slice(max(columns.start, 0), min(columns.stop, width))


@dataclass(frozen=True, eq=False)
class ArrayRaster(Raster):
    """A raster held in memory."""

    cells: Grid
    values: Floats

    @property
    def grid(self) -> Grid:
        return self.cells

    def window(self, rows: slice, columns: slice) -> Floats:
        return self.values[rows, columns]


def block_mean(values: Floats, factor: int) -> Floats:
    """The mean of the known values in each square of `factor` cells, over the last two axes.

    >>> block_mean(np.array([[1.0, 3.0], [np.nan, 5.0]]), 2).tolist()
    [[3.0]]
    """
    if factor == 1:
        return values
    *bands, rows, columns = values.shape
    blocks = values.reshape(*bands, rows // factor, factor, columns // factor, factor)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(blocks, axis=(-3, -1)) / np.isfinite(blocks).sum(axis=(-3, -1)))


def _span(indices: Integers) -> slice:
    return slice(int(indices.min()), int(indices.max()) + 1)

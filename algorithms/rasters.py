"""Rasters as the science sees them: read a window at a time, in the scene's frame, with NaN for nodata."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .arrays import Floats, Integers, clusters, outline
from .grid import Grid
from .rasterize import sum_points

_MOST_SAMPLES_ACROSS_CELL = 8
_SAMPLES_AT_ONCE = 1500
_WINDOW_CELLS = 1024
# Over this distance, one map projection is an affine image of another to within a millimetre.
_STRAIGHT_M = 100.0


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
    def is_upright(self) -> bool:
        """Whether its rows and columns follow the frame's axes. The cells need not be square."""
        return self.is_native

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
        return self._at_cells(*self.to_cells(xy))

    def read(self, grid: Grid) -> Floats:
        """The mean over each cell of any grid. A cell under half the band's own size takes the value at its centre."""
        if self._is_aligned(grid):
            common = self.grid.shared_with(grid)
            values = np.empty(grid.shape) if common and common.shape == grid.shape else np.full(grid.shape, np.nan)
            for strip in common.strips() if common else ():
                values[grid.slices_of(strip)] = self.window(*self.grid.slices_of(strip))
            return values
        values = np.full(grid.shape, np.nan)
        ratio = grid.cell_m / self.grid.cell_m
        if self.is_upright and ratio >= 0.5:
            for tile, down, own, across in self._overlaps(grid):
                total, area = (down @ part @ across.T for part in (np.nan_to_num(own), np.isfinite(own).astype(float)))
                values[grid.slices_of(tile)] = total / np.where(area > 0, area, np.nan)
            return values
        factor = 1 if ratio < 0.5 else min(2 * max(1, round(ratio)), _MOST_SAMPLES_ACROSS_CELL)
        for tile in grid.tiles(_SAMPLES_AT_ONCE // factor):
            fine = tile.subdivided(factor)
            samples = self._at_cells(*self._cells_under(fine)).reshape(fine.shape)
            values[grid.slices_of(tile)] = block_mean(samples, factor)
        return values

    def viewed(self, grid: Grid) -> Floats:
        """As `read`, but not to be changed: the band's own cells are neither copied nor given more precision."""
        if self._is_aligned(grid) and (common := self.grid.shared_with(grid)) and common.shape == grid.shape:
            return self.window(*self.grid.slices_of(grid))
        return self.read(grid)

    def amounts(self, grid: Grid) -> Floats:
        """For a band of amounts per cell, such as kg/h or people: the amount in each cell of any grid. None is lost."""
        if self._is_aligned(grid):
            values = self.read(grid)
            values[np.isnan(values)] = 0
            return values
        if not self.is_upright:
            return self._scattered_amounts(grid)
        amounts = np.zeros(grid.shape)
        for tile, down, own, across in self._overlaps(grid):
            amounts[grid.slices_of(tile)] = down @ np.nan_to_num(own) @ across.T
        return amounts

    def _at_cells(self, row: Floats, column: Floats) -> Floats:
        values = np.full(len(row), np.nan)
        inside = np.flatnonzero((row >= 0) & (row < self.shape[0]) & (column >= 0) & (column < self.shape[1]))
        if not len(inside):
            return values
        rows, columns = row[inside].astype(np.intp), column[inside].astype(np.intp)
        is_compact = np.ptp(rows) * np.ptp(columns) <= max(_WINDOW_CELLS**2, len(inside))
        groups: list[Any] = [slice(None)] if is_compact else clusters(np.column_stack([rows, columns]), _WINDOW_CELLS)
        for members in groups:
            down, across = _span(rows[members]), _span(columns[members])
            window = self.window(down, across)
            values[inside[members]] = window[rows[members] - down.start, columns[members] - across.start]
        return values

    def _cells_under(self, grid: Grid) -> tuple[Floats, Floats]:
        """`to_cells` of every centre. Only a lattice of them is transformed, which is the slow part."""
        step = int(_STRAIGHT_M / grid.cell_m)
        if self.is_upright or step < 4:
            return self.to_cells(grid.centres())
        down, across = (_interpolation(count, step) for count in grid.shape)
        corner = (step - 1) * grid.cell_m / 2
        nodes = Grid(grid.west - corner, grid.north + corner, step * grid.cell_m, down.shape[1], across.shape[1])
        row, column = ((down @ at.reshape(nodes.shape) @ across.T).ravel() for at in self.to_cells(nodes.centres()))
        return row, column

    def _overlaps(self, grid: Grid) -> Iterator[tuple[Grid, Any, Floats, Any]]:
        """For each tile on the band: its own cells, between the shares of their rows and columns in the tile's."""
        for tile in grid.tiles(max(1, int(_WINDOW_CELLS * min(1, self.grid.cell_m / grid.cell_m)))):
            (bottom, top), (left, right) = self.to_cells(np.reshape(tile.bounds, (2, 2)))
            rows, down = _shares(np.linspace(top, bottom, tile.rows + 1), self.shape[0])
            columns, across = _shares(np.linspace(left, right, tile.columns + 1), self.shape[1])
            if down.nnz and across.nnz:
                yield tile, down, self.window(rows, columns), across

    def _scattered_amounts(self, grid: Grid) -> Floats:
        rows, columns = self._clipped(*(_span(np.floor(at).astype(int)) for at in self.to_cells(outline(grid.bounds))))
        amounts = np.zeros(grid.shape)
        if rows.start >= rows.stop or columns.start >= columns.stop:
            return amounts
        values = self.window(rows, columns)
        row, column = np.nonzero(np.nan_to_num(values))
        factor = int(np.clip(2 * np.ceil(self.grid.cell_m / grid.cell_m - 1e-6), 2, 200))
        offsets = (np.arange(factor) + 0.5) / factor
        shares = np.repeat(values[row, column].astype(float) / factor**2, factor)
        for down in offsets:
            across = (column[:, None] + columns.start + offsets).ravel()
            amounts += sum_points(self.from_cells(np.repeat(row + rows.start + down, factor), across), shares, grid)
        return amounts

    def _is_aligned(self, grid: Grid) -> bool:
        own, (west, south, east, north) = self.grid, grid.bounds
        offsets_m = west - own.west, east - own.west, own.north - south, own.north - north
        on_lines = all(abs(math.remainder(offset_m / own.cell_m, 1)) < 1e-3 for offset_m in offsets_m)
        return self.is_native and on_lines and abs(grid.cell_m / own.cell_m - 1) < 1e-3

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


def _shares(edges: Floats, size: int) -> tuple[slice, Any]:
    """The own cells that lie between the edges, and the share of each of them in each interval."""
    first, last = int(np.clip(np.floor(edges[0]), 0, size)), int(np.clip(np.ceil(edges[-1]), 0, size))
    cuts = np.union1d(np.clip(edges, first, last), np.clip(np.arange(first, last + 1), edges[0], edges[-1]))
    lengths, middles = np.diff(cuts), (cuts[1:] + cuts[:-1]) / 2
    # A sliver from rounding would give a value to a cell that lies wholly on nodata.
    real = (lengths > 1e-6) & (middles > max(first, edges[0])) & (middles < min(last, edges[-1]))
    places = np.searchsorted(edges, middles[real]) - 1, middles[real].astype(int) - first
    return slice(first, last), sparse.csr_matrix((lengths[real], places), (len(edges) - 1, max(1, last - first)))


def _interpolation(count: int, step: int) -> Any:
    """The weights that give `count` values linearly from every `step`-th."""
    node, offset = np.divmod(np.arange(count), step)
    weights = np.concatenate([1 - offset / step, offset / step])
    return sparse.csr_matrix((weights, (np.tile(np.arange(count), 2), np.concatenate([node, node + 1]))))

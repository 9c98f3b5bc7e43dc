"""Rasters as the science sees them: read a window at a time, in the scene's frame, with NaN for nodata."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .arrays import Floats
from .grid import Grid


class Raster(Protocol):
    """One band. Safe to read from several threads."""

    @property
    def grid(self) -> Grid:
        """The band's own cells, or the nearest to them in the scene's frame."""

    def read(self, grid: Grid) -> Floats:
        """The band on any grid: the value under each centre, or the mean where the grid is coarser."""

    def at(self, xy: Floats) -> Floats:
        """The value under each point."""


@dataclass(frozen=True)
class ArrayRaster:
    """A raster held in memory."""

    grid: Grid
    values: Floats

    def read(self, grid: Grid) -> Floats:
        if grid == self.grid:
            return self.values
        factor = max(1, round(grid.cell_m / self.grid.cell_m))
        fine = grid.subdivided(factor)
        return block_mean(self.at(fine.centres()).reshape(fine.shape), factor)

    def at(self, xy: Floats) -> Floats:
        row, column, inside = self.grid.locate(xy)
        return np.where(inside, self.values[row, column], np.nan)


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

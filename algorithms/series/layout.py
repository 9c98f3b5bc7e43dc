"""Where a series' cells are."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bounds, Floats, Mask
from ..errors import InputError
from ..grid import Grid
from ..modelfile import check


@dataclass(frozen=True)
class Layout:
    """The archive's own raster, in its own units. Maps are never resampled, so cells may be degrees, and oblong."""

    west: float
    north: float
    cell_width: float
    cell_height: float
    rows: int
    columns: int
    crs: str = ""

    def __post_init__(self) -> None:
        is_placed = np.isfinite([self.west, self.north, self.cell_width, self.cell_height]).all()
        check(is_placed and min(self.cell_width, self.cell_height, self.rows, self.columns) > 0, "it has no cells")

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @property
    def bounds(self) -> Bounds:
        east, south = self.from_unit_grid(np.array([self.columns, -self.rows], float)).tolist()
        return self.west, south, east, self.north

    @property
    def unit_grid(self) -> Grid:
        """The same cells as squares of side 1. `on_unit_grid` moves points there."""
        return Grid(0.0, 0.0, 1.0, self.rows, self.columns)

    def on_unit_grid(self, xy: Floats) -> Floats:
        return (xy - [self.west, self.north]) / [self.cell_width, self.cell_height]

    def from_unit_grid(self, xy: Floats) -> Floats:
        return xy * [self.cell_width, self.cell_height] + [self.west, self.north]

    def is_aligned_with(self, other: Layout) -> bool:
        corners = self.on_unit_grid(np.reshape(other.bounds, (2, 2))).ravel()
        return self.shape == other.shape and np.allclose(corners, self.unit_grid.bounds, rtol=0, atol=0.01)

    def part_over(self, bounds: Bounds) -> tuple[Layout, tuple[slice, slice]]:
        """The cells that cover `bounds`, and where they lie in this layout's arrays."""
        west, south, east, north = self.on_unit_grid(np.reshape(bounds, (2, 2))).ravel().tolist()
        if not (east > 0 and west < self.columns and south < 0 and north > -self.rows):
            raise InputError("The extent lies outside the maps. Choose another, or leave it out.")
        part = self.unit_grid.part_over((west, south, east, north))
        x, y = self.from_unit_grid(np.array([part.west, part.north])).tolist()
        return replace(self, west=x, north=y, rows=part.rows, columns=part.columns), self.unit_grid.slices_of(part)


def on_raster(values: Floats, has_value: Mask) -> Floats:
    """From (map, cell) to (map, row, column), with NaN for nodata."""
    rasters = np.full((len(values), *has_value.shape), np.nan, np.float32)
    for raster, cells in zip(rasters, values, strict=True):
        raster[has_value] = cells
    return rasters

"""Where the data ends. Beyond it, the ground is unknown, not open."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage

from ..arrays import Floats, Geometries, batches, widened
from ..grid import Grid
from ..rasterize import covered, line_segments
from ..scene import Layer
from ..spatial.circles import interpolate_points
from ..spatial.shapes import Lines

WIDEST_GAP_M = 500.0
"""A park or river up to this wide counts as mapped. A wider gap counts as missing data."""
_FINEST_CELL_M = 10.0
_MOST_CELLS_ACROSS = 700
_SMALL_FOOTPRINT_M = 50.0
_FOOTPRINTS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Cover:
    grid: Grid
    depths_m: Floats
    """The distance from each cell to the edge of the data, and 0 outside it."""

    @classmethod
    def estimated(cls, layer: Layer) -> Cover:
        """The layer's features, with the gaps between them closed."""
        if not len(layer):
            return cls(Grid(0, 0, 1, 1, 1), np.zeros((1, 1)))
        grid = _grid_for(layer, WIDEST_GAP_M)
        if shapely.get_dimensions(layer.geometries[0]) == 2:
            # Closing the gaps fills in a small footprint from its corners.
            large = layer.geometries[(layer.boxes[:, 2:] - layer.boxes[:, :2]).max(axis=1) > _SMALL_FOOTPRINT_M]
            occupied = covered(large, grid)
            for rows in batches(len(layer), _FOOTPRINTS_AT_ONCE):
                occupied[grid.locate(shapely.get_coordinates(layer.geometries[rows]))[:2]] = True
        else:
            lines = Lines(line_segments(layer.geometries))
            occupied = lines.deposit(np.ones((1, len(lines.owner))), grid)[0] > 0
        gap_cells = max(WIDEST_GAP_M / 2 / grid.cell_m, 1)
        far_from_data = ndimage.distance_transform_edt(~occupied) > gap_cells
        depths = ndimage.distance_transform_edt(~far_from_data) - gap_cells
        return cls(grid, np.maximum(depths, 0) * grid.cell_m)

    @classmethod
    def of_area(cls, polygons: Geometries) -> Cover:
        """Ground that the user says is mapped."""
        grid = _grid_for(Layer(polygons), 0)
        inside = covered(polygons, grid)
        return cls(grid, np.maximum(ndimage.distance_transform_edt(inside) - 0.5, 0) * grid.cell_m)

    def depth_m(self, xy: Floats) -> Floats:
        return interpolate_points(self.depths_m[None], self.grid, xy)[0]


def _grid_for(layer: Layer, margin_m: float) -> Grid:
    west, south, east, north = layer.bounds
    cell_m = _FINEST_CELL_M * np.ceil(max(east - west, north - south, 1) / _MOST_CELLS_ACROSS / _FINEST_CELL_M)
    return Grid.around(widened(layer.bounds, margin_m + 3 * cell_m), float(cell_m))

"""The shape of the street around each cell, as the wind meets it."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import ndimage

from .arrays import Floats, Mask, widened
from .grid import Grid
from .rasterize import paint
from .scene import Scene
from .weather import downwind_vector

SIGHT_M = 100.0
"""A building farther away than this counts as none: the distance is then SIGHT_M, and the height 0."""
WIDEST_COURTYARD_M = 150.0
_STREET_AXES = 8


class Streets:
    """Each quantity is worked out when it is first asked for. Distances run between cell centres."""

    def __init__(self, scene: Scene, grid: Grid, wind_from_deg: float | None) -> None:
        self._scene, self._grid, self._wind_from_deg = scene, grid, wind_from_deg or 0.0
        self._margin = grid.cells_for(WIDEST_COURTYARD_M) + 1
        self._padded = grid.padded(self._margin)
        self._inner = self._padded.slices_of(grid)

    @property
    def building_height(self) -> Floats:
        return self._heights[self._inner]

    @property
    def canopy_height(self) -> Floats:
        if self._scene.trees is None:
            return np.zeros(self._grid.shape)
        trees = self._scene.trees.within(widened(self._grid.bounds, self._grid.cell_m))
        return paint(trees.edges, trees.heights_m, self._grid)

    @property
    def nearest_distance(self) -> Floats:
        return np.minimum(np.hypot(*self._to_nearest), SIGHT_M)

    @property
    def nearest_height(self) -> Floats:
        south, east = (np.round(offset / self._grid.cell_m).astype(int) for offset in self._to_nearest)
        return self._heights_at(south, east, self.nearest_distance < SIGHT_M)

    @property
    def nearest_direction(self) -> Floats:
        """Degrees clockwise from upwind. NaN inside a building, and where none is in sight."""
        south, east = self._to_nearest
        direction = (np.degrees(np.arctan2(east, -south)) - self._wind_from_deg) % 360
        return np.where((self.nearest_distance > 0) & (self.nearest_distance < SIGHT_M), direction, np.nan)

    @property
    def nearest_upwindness(self) -> Floats:
        """The cosine of that direction: 1 if the nearest building is upwind, -1 if downwind, 0 with none."""
        return np.nan_to_num(np.cos(np.radians(self.nearest_direction))).round(6)

    @property
    def upwind_distance(self) -> Floats:
        return self._upwind[0]

    @property
    def upwind_height(self) -> Floats:
        return self._upwind[1]

    @property
    def downwind_distance(self) -> Floats:
        return self._downwind[0]

    @property
    def downwind_height(self) -> Floats:
        return self._downwind[1]

    @property
    def height_to_width(self) -> Floats:
        """The mean height of the two walls over the narrowest width between them. 0 where a side is open."""
        return self._canyon[0]

    @property
    def crosswind(self) -> Floats:
        """1 where the wind blows square across the street, and 0 where it blows along it or there is no street."""
        return self._canyon[1]

    @property
    def courtyard(self) -> Floats:
        return self._is_courtyard.astype(np.float32)

    @property
    def street(self) -> Floats:
        return ((self.building_height == 0) & ~self._is_courtyard).astype(np.float32)

    @cached_property
    def _heights(self) -> Floats:
        buildings = self._scene.require_buildings().within(self._padded.bounds)
        return paint(buildings.edges, buildings.heights_m.astype(np.float32), self._padded)

    @cached_property
    def _is_built(self) -> Mask:
        return self._heights > 0

    @cached_property
    def _is_courtyard(self) -> Mask:
        """Open ground that is walled in and not too wide. The limit keeps the answer the same in every tile."""
        regions = ndimage.label(~self._is_built)[0]
        sides = [max(rows.stop - rows.start, cols.stop - cols.start) for rows, cols in ndimage.find_objects(regions)]
        return np.array([False, *(side < self._margin for side in sides)])[regions[self._inner]]

    @cached_property
    def _to_nearest(self) -> tuple[Floats, Floats]:
        """Metres south and east."""
        if not self._is_built.any():
            return np.full(self._grid.shape, SIGHT_M), np.zeros(self._grid.shape)
        nearest = ndimage.distance_transform_edt(~self._is_built, return_distances=False, return_indices=True)
        south, east = nearest[(slice(None), *self._inner)] - np.indices(self._grid.shape) - self._margin
        return south * self._grid.cell_m, east * self._grid.cell_m

    @cached_property
    def _upwind(self) -> tuple[Floats, Floats]:
        return self._first_wall(self._wind_from_deg)

    @cached_property
    def _downwind(self) -> tuple[Floats, Floats]:
        return self._first_wall(self._wind_from_deg + 180)

    @cached_property
    def _canyon(self) -> tuple[Floats, Floats]:
        narrowest = np.full(self._grid.shape, np.inf, np.float32)
        height, crosswind = np.zeros_like(narrowest), np.zeros_like(narrowest)
        for bearing in np.arange(_STREET_AXES) * 180 / _STREET_AXES:
            (near, near_height), (far, far_height) = self._first_wall(bearing), self._first_wall(bearing + 180)
            # A wall lies, on average, half a step before the first cell that is found inside it.
            width = near + far - np.float32(self._grid.cell_m)
            narrower = (near_height > 0) & (far_height > 0) & (width > 0) & (width < narrowest)
            np.copyto(narrowest, width, where=narrower)
            np.copyto(height, (near_height + far_height) / 2, where=narrower)
            crosswind[narrower] = abs(np.cos(np.radians(bearing - self._wind_from_deg)))
        return height / narrowest, crosswind.round(6)

    def _first_wall(self, bearing_deg: float) -> tuple[Floats, Floats]:
        """The distance to the first building on a compass bearing, and its height."""
        steps = self._grid.cells_for(SIGHT_M)
        away_east, away_north = downwind_vector(bearing_deg)
        south, east = (np.round(np.arange(steps + 1) * share).astype(int) for share in (away_north, -away_east))
        kind: Any = np.min_scalar_type(steps)
        built, (rows, columns) = self._is_built.view(np.uint8), self._grid.shape
        closeness, seen = np.zeros((rows, columns), kind), np.empty((rows, columns), kind)
        for step in range(steps):
            top, left = self._margin + south[step], self._margin + east[step]
            np.multiply(built[top : top + rows, left : left + columns], kind.type(steps - step), out=seen)
            np.maximum(closeness, seen, out=closeness)
        step_taken = (steps - closeness).astype(np.intp)
        distances = np.minimum(np.arange(steps + 1) * self._grid.cell_m, SIGHT_M).astype(np.float32)
        return distances[step_taken], self._heights_at(south[step_taken], east[step_taken], closeness > 0)

    def _heights_at(self, south: Any, east: Any, found: Mask) -> Floats:
        rows, columns = (np.arange(length) + self._margin for length in self._grid.shape)
        cell = (rows[:, None] + south) * self._padded.columns + (columns + east)
        return self._heights.take(cell, mode="clip") * found

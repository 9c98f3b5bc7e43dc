"""One window's solve, and its fields read at points."""

from functools import cached_property

import numpy as np

from ..arrays import Floats, bounds_of, widened
from ..grid import Grid
from .canopy import SUBCELLS, Ground
from .constants import Constants
from .distant import DISTANT_CELL_M, distant_ug_m3
from .lattice import STREET_LAYER, coarsened
from .layout import Layout
from .street import street_of

_FAINT_WIND_M_S = 0.5
_PATCH_MARGIN_M = 20.0
"""No reading looks farther at the ground, even 8 m upstream or through the blur of a wall."""


class Solution:
    """Its `ground` is that of the `patch` of the window that will be read."""

    def __init__(self, layout: Layout, constants: Constants, patch: Grid) -> None:
        inside = layout.within(layout.window)
        self.window, self.patch, whole = layout.window, patch, Ground.of(inside)
        self.street = street_of(inside, whole, constants)
        self.distant_ug_m3 = distant_ug_m3(layout)
        subcells = self.window.subdivided(SUBCELLS).slices_of(patch.subdivided(SUBCELLS))
        self.ground = Ground(*(values[subcells] for values in whole))
        self.heights_m = coarsened(whole.heights_m, SUBCELLS)
        """The mean of each cell, with open ground as zero."""
        self.open_share = whole.open_share(STREET_LAYER)


class Probe:
    """Reads a solution at `places`, which are in the frame where the wind comes from the north."""

    def __init__(self, solution: Solution, places: Floats) -> None:
        self.solution, self.places = solution, places

    @classmethod
    def of(cls, layout: Layout, constants: Constants, places: Floats) -> "Probe":
        patch = layout.window.part_over(widened(bounds_of(places), _PATCH_MARGIN_M))
        return cls(Solution(layout, constants, patch), places)

    def cells(self, values: Floats) -> Floats:
        """From one layer of cells."""
        return self._from_cells(values)

    def subcells(self, values: Floats) -> Floats:
        return _Interpolation(self.solution.patch.subdivided(SUBCELLS), self.places)(values)

    @cached_property
    def concentration_ug_m3(self) -> Floats:
        from_distant = _Interpolation(Grid.over(self.solution.window.bounds, DISTANT_CELL_M), self.places)
        return self.cells(self.solution.street.near_ug_m3) + from_distant(self.solution.distant_ug_m3)

    @cached_property
    def wind_m_s(self) -> Floats:
        """(x or y, place) at street level. Undisturbed, it blows towards falling y."""
        street = self.solution.street
        return np.array([self.cells(street.across_m_s), -self.cells(street.along_m_s)])

    @cached_property
    def speed_m_s(self) -> Floats:
        return np.sqrt(self.wind_m_s[0] ** 2 + self.wind_m_s[1] ** 2)

    def upstream(self, distance_m: float) -> "Probe":
        """Against the local wind. Where that dies down, so does the distance."""
        return Probe(self.solution, self.places - distance_m * (self.wind_m_s / (self.speed_m_s + _FAINT_WIND_M_S)).T)

    @cached_property
    def _from_cells(self) -> "_Interpolation":
        # Weighting by open share keeps the empty insides of buildings out of the values beside a wall.
        return _Interpolation(self.solution.window, self.places, self.solution.open_share + 1e-3)


class _Interpolation:
    """From a grid's values to some places, bilinear between the four nearest centres."""

    def __init__(self, grid: Grid, places: Floats, cell_weights: Floats | None = None) -> None:
        row, column = (
            (at - 0.5).clip(0, size - 1.001) for at, size in zip(grid.to_cells(places), grid.shape, strict=True)
        )
        top, left = row.astype(np.intp), column.astype(np.intp)
        down, right = (row - top).astype(np.float32), (column - left).astype(np.float32)
        self._cells = (top * grid.columns + left) + np.array([0, 1, grid.columns, grid.columns + 1])[:, None]
        self._weights = (np.array([1 - down, down])[:, None] * np.array([1 - right, right])).reshape(4, -1)
        if cell_weights is not None:
            self._weights *= cell_weights.take(self._cells, mode="clip")
            self._weights /= self._weights.sum(axis=0)

    def __call__(self, values: Floats) -> Floats:
        corners = values.astype(np.float32, copy=False).take(self._cells, mode="clip")
        return np.multiply(corners, self._weights, out=corners).sum(axis=0)

"""One window's solve, and its fields read at points."""

import numpy as np
from scipy.sparse import csr_matrix

from ..arrays import Floats
from ..grid import Grid
from .canopy import SUBCELLS, Canopy, Layout
from .constants import Constants
from .distant import DISTANT_CELL_M, distant_ug_m3
from .flow import solve_flow
from .lattice import STREET_LAYER
from .transport import solve_transport


class Solution:
    def __init__(self, layout: Layout, window: Grid, constants: Constants) -> None:
        self.window = window
        self.canopy = Canopy.of(layout, window)
        self.flow = solve_flow(self.canopy, constants)
        self.near_ug_m3 = solve_transport(self.canopy, self.flow, constants)
        """On the lattice, from the roads inside the window."""
        self.distant_ug_m3 = distant_ug_m3(layout, window)


class Probe:
    """Reads a solution at `places`, which are in the frame where the wind comes from the north."""

    def __init__(self, solution: Solution, places: Floats) -> None:
        self.solution, self.places = solution, places
        window = solution.window
        # Weighting by open share keeps the empty insides of buildings out of the values beside a wall.
        self._cells = _interpolation(window, places, solution.canopy.open_cells[:, STREET_LAYER] + 1e-3)
        self._subcells = _interpolation(window.subdivided(SUBCELLS), places)
        self.distant_ug_m3 = _interpolation(Grid.over(window.bounds, DISTANT_CELL_M), places) @ solution.distant_ug_m3.ravel()
        self.concentration_ug_m3 = self.cells(solution.near_ug_m3[:, STREET_LAYER]) + self.distant_ug_m3

    def cells(self, values: Floats) -> Floats:
        """The values of one layer of cells."""
        return self._cells @ values.ravel()

    def subcells(self, values: Floats) -> Floats:
        return self._subcells @ values.ravel()


def _interpolation(grid: Grid, places: Floats, cell_weights: Floats | None = None) -> csr_matrix:
    """The matrix from a grid's values to the places, bilinear between the four nearest centres."""
    row, column = (np.clip(at - 0.5, 0, size - 1.001) for at, size in zip(grid.to_cells(places), grid.shape, strict=True))
    top, left = row.astype(np.int32), column.astype(np.int32)
    down, right = (row - top).astype(np.float32), (column - left).astype(np.float32)
    cells = (top * grid.columns + left) + np.array([0, 1, grid.columns, grid.columns + 1], np.int32)[:, None]
    weights = np.array([(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right])
    if cell_weights is not None:
        weights *= cell_weights.ravel()[cells]
        weights /= weights.sum(axis=0)
    starts = np.arange(0, cells.size + 1, 4, np.int32)
    return csr_matrix((weights.T.ravel(), cells.T.ravel(), starts), shape=(len(places), grid.size))

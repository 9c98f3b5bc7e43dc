"""What roads beyond a block's window add to it: Gaussian plumes over open ground, on coarse cells.

Without them, a value would depend on how far its block happens to reach upwind.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats
from ..grid import Grid
from ..rasterize import sum_lengths
from .layout import ROAD_REACH_M, Layout

DISTANT_CELL_M = 20.0
_FADES_FROM_M = 600.0
_ROWS = round(ROAD_REACH_M / DISTANT_CELL_M)
PLUME_SPREAD = 1 / 3
"""To each side, as a share of the reach. Little of a plume lies farther out."""
_COLUMNS = int(_ROWS * PLUME_SPREAD)


def distant_ug_m3(layout: Layout) -> Floats:
    """On the window's cells of `DISTANT_CELL_M`, the concentration from the roads outside it."""
    inside = Grid.over(layout.window.bounds, DISTANT_CELL_M)
    around = inside.window(-_ROWS, -_COLUMNS, inside.rows + _ROWS, inside.columns + 2 * _COLUMNS)
    emissions_ug_s = sum_lengths(layout.roads.segments, layout.roads.values, around)
    emissions_ug_s[around.slices_of(inside)] = 0
    downwind_m = np.arange(_ROWS, 0, -1)[:, None] * DISTANT_CELL_M
    across_m = np.arange(-_COLUMNS, _COLUMNS + 1) * DISTANT_CELL_M
    fade = np.clip((ROAD_REACH_M - np.hypot(downwind_m, across_m)) / (ROAD_REACH_M - _FADES_FROM_M), 0, 1)
    kernel = plume_s_m3(downwind_m, across_m) * fade
    return np.einsum("ijkl,kl->ij", sliding_window_view(emissions_ug_s[:-1], kernel.shape), kernel)


def plume_s_m3(downwind_m: Floats, across_m: Floats) -> Floats:
    """Street-level concentration for each unit of emission. It follows the solver's own plume over open ground."""
    width_m = 0.53 * downwind_m**0.78
    crosswind_sum_s_m2 = 3.25 / (downwind_m + 30)
    return crosswind_sum_s_m2 * np.exp(-0.5 * (across_m / width_m) ** 2) / (math.sqrt(2 * math.pi) * width_m)

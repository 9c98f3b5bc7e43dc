"""Buildings and roads as the solver sees them: the open share of each cell and face, and each cell's emission."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from ..arrays import Floats
from ..rasterize import paint, sum_lengths
from .lattice import (
    ACROSS,
    ALONG,
    CELL_M,
    HEIGHT_M,
    LEVELS_M,
    STREET_LAYER,
    THICKNESS_M,
    Faces,
    between,
    coarsened,
    extended,
    mean_of_runs,
)
from .layout import Layout

SUBCELLS = 4
"""Walls are drawn this many times finer than the solver's cells."""
SUBCELL_M = CELL_M / SUBCELLS
_ROAD_SPREAD_M = 1.5


class Ground(NamedTuple):
    """On subcells, (along, across)."""

    heights_m: Floats
    emissions_ug_s: Floats

    @classmethod
    def of(cls, layout: Layout) -> "Ground":
        subcells = layout.window.subdivided(SUBCELLS)
        heights_m = paint(layout.walls, layout.heights_m.astype(np.float32), subcells)
        on_centre_lines = sum_lengths(layout.roads, layout.emissions_ug_m_s, subcells).astype(np.float32)
        return cls(heights_m, gaussian_filter(on_centre_lines, _ROAD_SPREAD_M / SUBCELL_M))


@dataclass(frozen=True)
class Canopy:
    ground: Ground
    open_cells: Floats
    open_faces: Faces

    @classmethod
    def of(cls, ground: Ground) -> "Canopy":
        return cls(ground, *_openings(ground.heights_m))

    def emissions_ug_s(self, lowest_layer_share: float) -> Floats:
        """Each cell's emission. That of a road under a building comes out at the roof."""
        emissions = np.zeros_like(self.open_cells)
        is_covered = self.ground.heights_m > 0
        in_the_open = coarsened(np.where(is_covered, 0, self.ground.emissions_ug_s), SUBCELLS) * SUBCELLS**2
        emissions[:, 0] = lowest_layer_share * in_the_open
        emissions[:, STREET_LAYER] = (1 - lowest_layer_share) * in_the_open
        row, column = np.nonzero(is_covered & (self.ground.emissions_ug_s > 0))
        layer = np.searchsorted(HEIGHT_M[:, 0], self.ground.heights_m[row, column])
        below_top = layer < len(THICKNESS_M)
        row, layer, column = row[below_top], layer[below_top], column[below_top]
        np.add.at(emissions, (row // SUBCELLS, layer, column // SUBCELLS), self.ground.emissions_ug_s[row, column])
        return emissions


def _openings(heights_m: Floats) -> tuple[Floats, Faces]:
    is_open = np.clip((LEVELS_M[1:] - heights_m[:, None, :]) / THICKNESS_M, 0, 1)
    across_rows = mean_of_runs(is_open, ACROSS, SUBCELLS)
    along_columns = mean_of_runs(is_open, ALONG, SUBCELLS)
    # A roof in the lower half of a layer leaves the face above it wide open.
    tops = coarsened(np.minimum(2 * is_open, 1), SUBCELLS)
    faces = [
        between(extended(across_rows, ALONG), ALONG)[::SUBCELLS].copy(),
        np.concatenate([np.zeros_like(tops[:, :1]), tops], axis=1),
        between(extended(along_columns, ACROSS), ACROSS)[:, :, ::SUBCELLS].copy(),
    ]
    return mean_of_runs(across_rows, ALONG, SUBCELLS), faces

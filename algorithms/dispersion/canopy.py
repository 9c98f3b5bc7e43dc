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
    coarsened,
    part,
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
        heights_m = paint(layout.walls.segments, layout.walls.values.astype(np.float32), subcells)
        on_centre_lines = sum_lengths(layout.roads.segments, layout.roads.values, subcells).astype(np.float32)
        return cls(heights_m, gaussian_filter(on_centre_lines, _ROAD_SPREAD_M / SUBCELL_M))

    def open_share(self, layer: int) -> Floats:
        """Of each of the solver's cells in one layer."""
        thickness_m = THICKNESS_M[layer].item()
        return coarsened((LEVELS_M[layer + 1] - self.heights_m).clip(0, thickness_m), SUBCELLS) / thickness_m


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
        emissions[0] = lowest_layer_share * in_the_open
        emissions[STREET_LAYER] = (1 - lowest_layer_share) * in_the_open
        row, column = np.nonzero(is_covered & (self.ground.emissions_ug_s > 0))
        layer = np.searchsorted(HEIGHT_M.ravel(), self.ground.heights_m[row, column])
        below_top = layer < len(THICKNESS_M)
        row, layer, column = row[below_top], layer[below_top], column[below_top]
        np.add.at(emissions, (layer, row // SUBCELLS, column // SUBCELLS), self.ground.emissions_ug_s[row, column])
        return emissions


def _openings(heights_m: Floats) -> tuple[Floats, Faces]:
    rows, columns = (length // SUBCELLS for length in heights_m.shape)
    by_subcell = heights_m.reshape(rows, SUBCELLS, columns, SUBCELLS).transpose(1, 3, 0, 2).copy()
    # (layer, row within the cell, column within the cell, along, across)
    thickness_m = THICKNESS_M[:, None, None]
    open_m = LEVELS_M[1:, None, None] - by_subcell
    open_m.clip(0, thickness_m, out=open_m)
    in_rows, in_outer_columns = open_m.sum(axis=2), open_m[:, :, :: SUBCELLS - 1].sum(axis=1)
    # A roof in the lower half of a layer leaves the face above it wide open.
    tops = open_m.clip(0, thickness_m / 2, out=open_m).sum(axis=(1, 2)) / (THICKNESS_M / 2 * SUBCELLS**2)
    faces = [np.concatenate([np.zeros_like(tops[:1]), tops])]
    for axis, sums in ((ALONG, in_rows), (ACROSS, in_outer_columns)):
        first, last = sums[:, 0], sums[:, -1]
        sides = np.concatenate([part(first, axis, None, 1), last], axis)
        sides += np.concatenate([first, part(last, axis, -1, None)], axis)
        faces.append(sides / (THICKNESS_M * 2 * SUBCELLS))
    return in_rows.sum(axis=1) / (THICKNESS_M * SUBCELLS**2), faces

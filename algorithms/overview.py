"""A small copy of a map that arrives in tiles, for pictures."""

import math

import numpy as np

from .arrays import Floats
from .grid import Grid

_MOST_CELLS_ACROSS = 700


class Overview:
    def __init__(self, whole: Grid, bands: int) -> None:
        self._whole, self._step = whole, math.ceil(max(whole.shape) / _MOST_CELLS_ACROSS)
        rows, columns = (math.ceil(length / self._step) for length in whole.shape)
        self.grid = Grid(whole.west, whole.north, whole.cell_m * self._step, rows, columns)
        self.bands = np.full((bands, rows, columns), np.nan, np.float32)

    def add(self, tile: Grid, bands: Floats) -> None:
        (rows, columns), step = self._whole.slices_of(tile), self._step
        kept = bands[:, -rows.start % step :: step, -columns.start % step :: step]
        top, left = math.ceil(rows.start / step), math.ceil(columns.start / step)
        self.bands[:, top : top + kept.shape[1], left : left + kept.shape[2]] = kept

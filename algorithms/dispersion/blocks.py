"""A city as overlapping blocks that are solved one by one and blended.

The blocks are aligned with the wind and anchored to the origin of the scene's frame. So a value depends on the place
alone, whatever extent was asked for, and an edit changes nothing beyond `REACH_M`.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from threading import BoundedSemaphore

import numpy as np
import shapely

from ..arrays import Floats, Integers, Mask, bounds_of, clusters
from ..edits import Edits
from ..grid import Grid
from ..progress import checkpoint
from ..rasterize import covered, joined_boxes
from ..scene import Scene
from ..workers import run_all, thread_count
from .constants import Constants
from .distant import DISTANT_CELL_M, PLUME_SPREAD
from .lattice import CELL_M
from .layout import ROAD_REACH_M, Layout, turned
from .solution import Probe

_STRIDE_M = 400.0
_BLEND_M = 40.0
_UPWIND_MARGIN_M = 160.0
_MARGIN_M = 80.0
_WIDEST_LAYOUT_M = 5000.0
"""Blocks this close together share one drawing of the walls. Scattered ones would hold a whole city's."""
_HALF_M = (_STRIDE_M + _BLEND_M) / 2
_ACROSS_WINDOW_M = math.hypot(2 * _HALF_M + _UPWIND_MARGIN_M, 2 * _HALF_M + _MARGIN_M)
"""From a place in a block to the farthest corner of its window."""

_SMEAR_M = 2.5 * DISTANT_CELL_M
"""How much farther the coarse cells of the distant plumes can carry a road's effect."""
REACH_M = max(ROAD_REACH_M, _ACROSS_WINDOW_M) + _SMEAR_M

# On an executor, each tile has threads of its own. This keeps memory from growing with the product.
_solving = BoundedSemaphore(thread_count())

Reading = Callable[[Probe], Floats]


def read_at(readings: Sequence[Reading], scene: Scene, xy: Floats, wind_from_deg: float) -> Floats:
    """An array of (reading, point)."""

    def read_block(centre: Floats, members: Integers) -> Floats:
        window = _window_of(centre)
        with _solving:
            checkpoint()
            layout = (shared or Layout.of(scene, window, wind_from_deg)).within(window, ROAD_REACH_M)
            probe = Probe.of(layout, Constants(), places.take(members, axis=0))
            x, y = (np.clip((_HALF_M - np.abs(probe.places[:, i] - centre[i])) / _BLEND_M, 0, 1) for i in (0, 1))
            return np.array([read(probe) for read in readings], np.float32) * (x * y).astype(np.float32)

    places, values = turned(xy, wind_from_deg), np.zeros((len(readings), len(xy)), np.float32)
    if not (blocks := _blocks_over(places)):
        return values
    corners = np.reshape([_window_of(centre).bounds for centre, _ in blocks], (-1, 2))
    is_compact = np.ptp(corners, axis=0).max() <= _WIDEST_LAYOUT_M
    shared = Layout.of(scene, Grid.over(bounds_of(corners), CELL_M), wind_from_deg) if is_compact else None
    # After an edit, the fullest blocks are those to solve anew, so they start first.
    order = np.argsort([-len(members) for _, members in blocks])
    results = run_all([partial(read_block, *blocks[index]) for index in order])
    for (_, members), place in zip(blocks, np.argsort(order), strict=True):
        for band, part in zip(values, results[place], strict=True):
            band[members] = band.take(members) + part
    return values


def reached_by(edits: Edits, grid: Grid, wind_from_deg: float) -> Mask:
    """The cells of the blocks whose windows hold an edit, and those in the plume of an edited road."""
    window, turn = np.array(_window_of(np.zeros(2)).bounds), partial(turned, wind_from_deg=wind_from_deg)
    form, roads = (shapely.bounds(shapely.transform(geometries, turn)) for geometries in (edits.form, edits.roads))
    boxes = np.vstack([form, roads])
    first, last = np.ceil((boxes[:, :2] - window[2:]) / _STRIDE_M), np.floor((boxes[:, 2:] - window[:2]) / _STRIDE_M)
    blocks = np.unique(np.hstack([first * _STRIDE_M - _HALF_M, last * _STRIDE_M + _HALF_M]), axis=0)
    plumes = roads + ROAD_REACH_M * np.array([-PLUME_SPREAD, -1, PLUME_SPREAD, 0]) + _SMEAR_M * np.array([-1, -1, 1, 1])
    held = joined_boxes(np.vstack([blocks, plumes]))
    return covered(shapely.transform(held, partial(turned, wind_from_deg=-wind_from_deg)), grid)


def _window_of(centre: Floats) -> Grid:
    (x, y), half_m = centre, _HALF_M + _MARGIN_M
    return Grid.over((x - half_m, y - half_m, x + half_m, y + _HALF_M + _UPWIND_MARGIN_M), CELL_M)


def _blocks_over(places: Floats) -> list[tuple[Floats, Integers]]:
    """The centre of each block that holds a point, and the points that it holds. A point lies in up to four."""
    (x, spans_x), (y, spans_y) = (_blocks_along(places[:, axis]) for axis in (0, 1))
    held = {(0, 0): np.arange(len(places)), (0, 1): spans_y, (1, 0): spans_x}
    held[1, 1] = np.intersect1d(spans_x, spans_y, assume_unique=True)
    indices = np.vstack([np.column_stack([x[own] + east, y[own] + north]) for (east, north), own in held.items()])
    members = np.concatenate(list(held.values()))
    return [(indices[group[0]] * _STRIDE_M, members[group]) for group in clusters(indices, 1)]


def _blocks_along(at: Floats) -> tuple[Floats, Integers]:
    """The first block that holds each coordinate, and the positions of those that the next block holds too."""
    first, last = (np.floor((at + side) / _STRIDE_M + 0.5) for side in (-_BLEND_M / 2, _BLEND_M / 2))
    return first, np.flatnonzero(last > first)

"""A city as overlapping blocks that are solved one by one and blended.

The blocks are aligned with the wind and anchored to the origin of the scene's frame. So a value depends on the place
alone, whatever extent was asked for, and an edit changes nothing beyond `REACH_M`.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from threading import BoundedSemaphore

import numpy as np

from ..arrays import Floats, Integers, bounds_of, widened
from ..grid import Grid
from ..rasterize import Segments, line_segments
from ..scene import Scene
from ..tiling import run_in_order, thread_count
from ..weather import downwind_vector
from .canopy import Layout
from .constants import Constants
from .distant import DISTANT_REACH_M
from .lattice import CELL_M
from .solution import Probe, Solution

_STRIDE_M = 400.0
_BLEND_M = 40.0
_UPWIND_MARGIN_M = 160.0
_MARGIN_M = 80.0
_HALF_M = (_STRIDE_M + _BLEND_M) / 2
_UG_M_S_PER_KG_KM_H = 1e9 / 1000 / 3600

REACH_M = max(DISTANT_REACH_M, math.hypot(2 * _HALF_M + _UPWIND_MARGIN_M, 2 * _HALF_M + _MARGIN_M)) + 50

# Tiles run on threads, and so do the blocks of each tile. This keeps memory from growing with the product.
_solving = BoundedSemaphore(thread_count())

Reading = Callable[[Probe], Floats]


def read_at(readings: Sequence[Reading], scene: Scene, xy: Floats, wind_from_deg: float, constants: Constants) -> Floats:
    """An array of (reading, point)."""
    values = np.zeros((len(readings), len(xy)), np.float32)
    if not len(xy):
        return values
    layout = turned_layout(scene.within(widened(bounds_of(xy), REACH_M)), wind_from_deg)
    places = turned(xy, wind_from_deg)
    blocks = _blocks_over(places)
    jobs = (partial(_read_block, readings, layout, places, centre, members, constants) for centre, members in blocks)
    for (_, members), weighted in zip(blocks, run_in_order(jobs, len(blocks)), strict=True):
        values[:, members] += weighted
    return values


def turned(xy: Floats, wind_from_deg: float) -> Floats:
    """Points turned about the origin until the wind comes from the north.

    >>> turned(np.array([[10.0, 0.0]]), 90).tolist()
    [[0.0, 10.0]]
    """
    east, north = downwind_vector(wind_from_deg)
    return np.column_stack([east * xy[:, 1] - north * xy[:, 0], -east * xy[:, 0] - north * xy[:, 1]])


def turned_layout(scene: Scene, wind_from_deg: float) -> Layout:
    def turn(segments: Segments) -> Segments:
        return Segments(turned(segments.start, wind_from_deg), turned(segments.end, wind_from_deg), segments.owner)

    walls = lines = Segments(np.empty((0, 2)), np.empty((0, 2)), np.empty(0, np.intp))
    heights_m = emissions = np.empty(0)
    if scene.buildings is not None:
        walls, heights_m = turn(scene.buildings.edges), scene.buildings.heights_m
    if scene.roads is not None and scene.roads.emissions is not None:
        lines, emissions = turn(line_segments(scene.roads.geometries)), scene.roads.emissions
    return Layout(walls, heights_m, lines, emissions * _UG_M_S_PER_KG_KM_H)


def _blocks_over(places: Floats) -> list[tuple[Floats, Integers]]:
    """The centre of each block that holds a point, and the points that it holds. A point lies in up to four."""
    first, last = (np.floor((places + side) / _STRIDE_M + 0.5).astype(np.int64) for side in (-_BLEND_M / 2, _BLEND_M / 2))
    corner = first.min(axis=0)
    width = int(last[:, 1].max() - corner[1]) + 1
    keys, points = [], []
    for step in ((0, 0), (0, 1), (1, 0), (1, 1)):
        held = np.flatnonzero((first[:, 0] + step[0] <= last[:, 0]) & (first[:, 1] + step[1] <= last[:, 1]))
        index = first[held] + step - corner
        keys.append(index[:, 0] * width + index[:, 1])
        points.append(held)
    key = np.concatenate(keys)
    order = np.argsort(key, kind="stable")
    distinct, starts = np.unique(key[order], return_index=True)
    centres = (np.column_stack(np.divmod(distinct, width)) + corner) * _STRIDE_M
    return list(zip(centres, np.split(np.concatenate(points)[order], starts[1:]), strict=True))


def _read_block(
    readings: Sequence[Reading], layout: Layout, places: Floats, centre: Floats, members: Integers, constants: Constants
) -> Floats:
    x, y = centre
    half_m = _HALF_M + _MARGIN_M
    window = Grid.over((x - half_m, y - half_m, x + half_m, y + _HALF_M + _UPWIND_MARGIN_M), CELL_M)
    with _solving:
        probe = Probe(Solution(layout, window, constants), places[members])
        ramps = np.clip((_HALF_M - np.abs(probe.places - centre)) / _BLEND_M, 0, 1)
        return np.array([read(probe) for read in readings], np.float32) * (ramps[:, 0] * ramps[:, 1]).astype(np.float32)

"""A scene's walls and roads, turned until the wind comes from the north and blows down the rows of a `Grid`."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bounds, Floats, as_complex, bounds_of, outline, touching, widened
from ..emissions import UG_S_PER_KG_H
from ..features.road_weights import road_weights
from ..grid import Grid
from ..rasterize import Segments, line_segments
from ..scene import Scene
from ..weather import downwind_vector

ROAD_REACH_M = 800.0
"""Roads farther away than this belong to the background."""
_TURNED_BOX_M = 40.0
"""A turned building's box reaches beyond its own. With this margin, a block gets the same walls from any tile."""


class Strokes(NamedTuple):
    """Walls or roads."""

    segments: Segments
    values: Floats
    """For each building or road."""
    boxes: Floats
    """(side, segment): west, south, east and north of what the segment is kept or dropped with."""

    @classmethod
    def of(cls, segments: Segments, values: Floats, wind_from_deg: float, in_one_piece: bool) -> Strokes:
        start, end = turned(segments.start, wind_from_deg), turned(segments.end, wind_from_deg)
        low, high = np.minimum(start, end).T.copy(), np.maximum(start, end).T.copy()
        if in_one_piece:
            firsts = np.flatnonzero(np.diff(segments.owner, prepend=-1))
            low, high = np.minimum.reduceat(low, firsts, axis=1), np.maximum.reduceat(high, firsts, axis=1)
            low, high = low.take(segments.owner, axis=1), high.take(segments.owner, axis=1)
        return cls(Segments(start, end, segments.owner), values, np.vstack([low, high]))

    def within(self, bounds: Bounds) -> Strokes:
        rows = np.flatnonzero(touching(self.boxes.T, bounds))
        return Strokes(self.segments.take(rows), self.values, self.boxes.take(rows, axis=1))


@dataclass(frozen=True)
class Layout:
    window: Grid
    walls: Strokes
    """With heights in metres."""
    roads: Strokes
    """With emissions in ug/(m s)."""

    @classmethod
    def of(cls, scene: Scene, window: Grid, wind_from_deg: float) -> Layout:
        """At least the buildings in a window of the turned frame, and the roads within reach of it."""
        bounds = bounds_of(turned(outline(window.bounds), -wind_from_deg))
        buildings = scene.require_buildings().within(widened(bounds, _TURNED_BOX_M))
        roads = scene.require_roads().within(widened(bounds, ROAD_REACH_M))
        emissions_ug_m_s = road_weights(roads, "emitted", "") * UG_S_PER_KG_H
        return cls(
            window,
            Strokes.of(buildings.edges, buildings.heights_m, wind_from_deg, in_one_piece=True),
            Strokes.of(line_segments(roads.geometries), emissions_ug_m_s, wind_from_deg, in_one_piece=False),
        )

    def within(self, window: Grid, road_reach_m: float = 0.0) -> Layout:
        """With only the buildings and the stretches of road whose boxes touch a part of the window."""
        return Layout(window, self.walls.within(window.bounds), self.roads.within(widened(window.bounds, road_reach_m)))

    def digest(self) -> bytes:
        """The same for the same walls and roads, in whatever order, and wherever the window lies."""
        corner, digest = complex(self.window.west, self.window.north), hashlib.sha256(repr(self.window.shape).encode())
        for (start, end, owner), values, _ in (self.walls, self.roads):
            first, second, own = as_complex(start) - corner, as_complex(end) - corner, values[owner]
            # Any one number that tells rows apart puts them in an order, and much sooner than a sort by each column.
            order = np.argsort(((first + np.e * second) * (1 + np.pi * 1j)).real + own)
            digest.update(len(order).to_bytes(8, "little"))
            for column in (first, second, own):
                digest.update(column.take(order).data)
        return digest.digest()


def turned(xy: Floats, wind_from_deg: float) -> Floats:
    """Points turned about the origin until the wind comes from the north.

    >>> turned(np.array([[10.0, 1.0]]), 90).tolist()
    [[-1.0, 10.0]]
    """
    east, north = downwind_vector(wind_from_deg)
    return np.column_stack([east * xy[:, 1] - north * xy[:, 0], -east * xy[:, 0] - north * xy[:, 1]])

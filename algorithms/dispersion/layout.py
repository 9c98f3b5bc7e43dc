"""A scene's walls and roads, turned until the wind comes from the north and blows down the rows of a `Grid`."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers, bounds_of, outline, widened
from ..emissions import UG_S_PER_KG_H
from ..features.road_weights import road_weights
from ..grid import Grid
from ..rasterize import Segments, line_segments
from ..scene import Scene
from ..weather import downwind_vector

ROAD_REACH_M = 800.0
"""Roads farther away than this belong to the background."""


@dataclass(frozen=True)
class Layout:
    window: Grid
    walls: Segments
    heights_m: Floats
    roads: Segments
    emissions_ug_m_s: Floats

    @classmethod
    def of(cls, scene: Scene, window: Grid, wind_from_deg: float) -> "Layout":
        """The buildings in a window of the turned frame, and the roads within reach of it."""

        def turn(segments: Segments) -> Segments:
            return Segments(turned(segments.start, wind_from_deg), turned(segments.end, wind_from_deg), segments.owner)

        bounds = bounds_of(turned(outline(window.bounds), -wind_from_deg))
        buildings = scene.require_buildings().within(bounds)
        roads = scene.require_roads().within(widened(bounds, ROAD_REACH_M))
        emissions_ug_m_s = road_weights(roads, "emitted", "") * UG_S_PER_KG_H
        walls, lines = turn(buildings.edges), turn(line_segments(roads.geometries))
        return cls(window, walls, buildings.heights_m, lines, emissions_ug_m_s)

    def within(self, window: Grid) -> "Layout":
        """With only the buildings and the stretches of road whose boxes touch a part of the window."""
        walls = self.walls.take(_touching(self.walls, self.walls.owner, window))
        roads = self.roads.take(_touching(self.roads, np.arange(len(self.roads.owner)), window))
        return Layout(window, walls, self.heights_m, roads, self.emissions_ug_m_s)

    def digest(self) -> bytes:
        """The same for the same walls and roads, in whatever order, and wherever the window lies."""
        corner, digest = (self.window.west, self.window.north), hashlib.sha256(repr(self.window.shape).encode())
        for (start, end, owner), values in ((self.walls, self.heights_m), (self.roads, self.emissions_ug_m_s)):
            rows = np.column_stack([start - corner, end - corner, values[owner]])
            digest.update(len(rows).to_bytes(8, "little") + rows[np.lexsort(rows.T)].tobytes())
        return digest.digest()


def _touching(segments: Segments, group: Integers, window: Grid) -> Integers:
    """The segments of the groups whose boxes touch the window."""
    low, high = np.minimum(segments.start, segments.end), np.maximum(segments.start, segments.end)
    reaches = np.hstack([high >= window.bounds[:2], low <= window.bounds[2:]])
    return np.flatnonzero(np.all([np.bincount(group, side) > 0 for side in reaches.T], axis=0)[group])


def turned(xy: Floats, wind_from_deg: float) -> Floats:
    """Points turned about the origin until the wind comes from the north.

    >>> turned(np.array([[10.0, 1.0]]), 90).tolist()
    [[-1.0, 10.0]]
    """
    east, north = downwind_vector(wind_from_deg)
    return np.column_stack([east * xy[:, 1] - north * xy[:, 0], -east * xy[:, 0] - north * xy[:, 1]])

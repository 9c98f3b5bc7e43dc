"""A scene's walls and roads, turned until the wind comes from the north and blows down the rows of a `Grid`."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, bounds_of, outline, widened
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
        return cls(turn(buildings.edges), buildings.heights_m, turn(line_segments(roads.geometries)), emissions_ug_m_s)


def turned(xy: Floats, wind_from_deg: float) -> Floats:
    """Points turned about the origin until the wind comes from the north.

    >>> turned(np.array([[10.0, 1.0]]), 90).tolist()
    [[-1.0, 10.0]]
    """
    east, north = downwind_vector(wind_from_deg)
    return np.column_stack([east * xy[:, 1] - north * xy[:, 0], -east * xy[:, 0] - north * xy[:, 1]])

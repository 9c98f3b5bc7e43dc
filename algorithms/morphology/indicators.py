"""The seven indicators (Harbin paper, table 3), from sums that are gathered in circles, on grids or in zones."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers, bounds_of, widened
from ..grid import Grid
from ..rasterize import line_segments
from ..scene import Buildings, Scene
from ..spatial.circles import overlaps, sums_at, sums_on
from ..spatial.shapes import Areas, Lines
from .counts import height_moments_on
from .walls import Walls, Winds, exposed_walls

# So that a wall on a zone's border belongs to the zone that holds its building.
_INWARD_M = 1e-4


class Morphology(ABC):
    """`indicator(name)` has a leading axis of radii, and then one of places. Each sum is gathered once, when needed."""

    def __init__(self, scene: Scene, ground_m2: Floats) -> None:
        self._scene, self._ground_m2 = scene, ground_m2

    def indicator(self, name: str, winds: Winds = None) -> Floats:
        if name == "RD":
            roads = Lines(line_segments(self._scene.require_roads().geometries))
            return 1000 * self._line_sums(roads, np.ones(len(roads.owner))) / self._ground_m2
        if not len(self._buildings):
            return np.zeros(self._ground_m2.shape)
        if name == "FAI":
            return (
                100
                * np.maximum(self._wall_sums(exposed_walls(self._buildings, self._footprints, winds)), 0)
                / self._ground_m2
            )
        if name in ("BD", "PR"):
            area, _, floor_area = self._area_sums
            return (100 * area if name == "BD" else floor_area) / self._ground_m2
        count, heights, squares, tallest = self._height_moments
        if name == "BVD":
            return 100 * _divided(self._area_sums[1], tallest) / self._ground_m2
        mean = _divided(heights, count)
        variance = _divided(squares, count) - mean**2
        # Below this, a variance is what rounding leaves of equal heights.
        return mean if name == "AH" else np.sqrt(np.where(variance > 1e-7, variance, 0))

    @property
    def _buildings(self) -> Buildings:
        return self._scene.require_buildings()

    @cached_property
    def _footprints(self) -> Areas:
        return Areas(self._buildings)

    @property
    def _area_weights(self) -> Floats:
        return np.stack([np.ones(len(self._buildings)), self._buildings.heights_m, self._buildings.floors])

    @property
    @abstractmethod
    def _area_sums(self) -> Floats:
        """Footprint area, volume and floor area."""

    @property
    @abstractmethod
    def _height_moments(self) -> Floats:
        """Over the buildings that touch: count, sum of heights, sum of their squares, and the greatest."""

    @abstractmethod
    def _line_sums(self, lines: Lines, weights: Floats) -> Floats: ...

    def _wall_sums(self, walls: Walls) -> Floats:
        return self._line_sums(*walls)


class AtPoints(Morphology):
    """Exact, in true circles."""

    def __init__(self, scene: Scene, xy: Floats, radii_m: Sequence[float]) -> None:
        ground_m2 = np.broadcast_to(np.pi * np.square(radii_m)[:, None], (len(radii_m), len(xy)))
        super().__init__(scene.within(widened(bounds_of(xy), max(radii_m) + 1)), ground_m2)
        self._xy, self._radii_m = xy, radii_m

    @cached_property
    def _sums(self) -> Floats:
        sums, weights, heights = np.zeros((7, *self._ground_m2.shape)), self._area_weights, self._buildings.heights_m
        powers = heights ** np.arange(3)[:, None]
        for radius, sites, shapes, sizes, touches in overlaps(self._footprints, self._xy, self._radii_m):
            sums[:3, radius, sites] = weights[:, shapes] @ sizes.T
            sums[3:6, radius, sites] = powers[:, shapes] @ touches.T
            sums[6, radius, sites] = (touches * heights[shapes]).max(axis=1, initial=0)
        return sums

    @property
    def _area_sums(self) -> Floats:
        return self._sums[:3]

    @property
    def _height_moments(self) -> Floats:
        return self._sums[3:]

    def _line_sums(self, lines: Lines, weights: Floats) -> Floats:
        return sums_at(lines, weights[None], self._xy, self._radii_m)[:, 0]


class OnGrid(Morphology):
    """At every cell centre."""

    def __init__(self, scene: Scene, grid: Grid, radii_m: Sequence[float]) -> None:
        ground_m2 = np.broadcast_to(np.pi * np.square(radii_m)[:, None, None], (len(radii_m), *grid.shape))
        super().__init__(scene.within(widened(grid.bounds, 1.1 * max(radii_m) + grid.cell_m)), ground_m2)
        self._grid, self._radii_m = grid, radii_m

    @cached_property
    def _area_sums(self) -> Floats:
        return np.maximum(sums_on(self._footprints, self._area_weights, self._grid, self._radii_m), 0).swapaxes(0, 1)

    @cached_property
    def _height_moments(self) -> Floats:
        heights_m = self._buildings.heights_m
        return np.stack([height_moments_on(self._footprints, heights_m, self._grid, r) for r in self._radii_m], axis=1)

    def _line_sums(self, lines: Lines, weights: Floats) -> Floats:
        return sums_on(lines, weights[None], self._grid, self._radii_m)[:, 0]


class InZones(Morphology):
    """A polygon takes the circle's place. The axis of radii has one entry."""

    def __init__(self, scene: Scene, zones: Geometries) -> None:
        super().__init__(scene, shapely.area(zones)[None])
        self._zones = zones

    @cached_property
    def _touching(self) -> tuple[Integers, Integers, Geometries]:
        return self._clipped(self._buildings.geometries)

    @cached_property
    def _area_sums(self) -> Floats:
        zone, building, parts = self._touching
        return np.stack(
            [self._per_zone(zone, shapely.area(parts) * weights[building]) for weights in self._area_weights]
        )

    @cached_property
    def _height_moments(self) -> Floats:
        zone, building, _ = self._touching
        heights, tallest = self._buildings.heights_m[building], np.zeros(self._ground_m2.shape)
        np.maximum.at(tallest[0], zone, heights)
        return np.stack([*(self._per_zone(zone, heights**power) for power in range(3)), tallest])

    def _line_sums(self, lines: Lines, weights: Floats, shift: Floats | float = 0.0) -> Floats:
        zone, line, parts = self._clipped(
            shapely.linestrings(np.stack([lines.start + shift, lines.end + shift], axis=1))
        )
        return self._per_zone(zone, shapely.length(parts) * weights[line])

    def _wall_sums(self, walls: Walls) -> Floats:
        east, north = ((walls.lines.end - walls.lines.start) / walls.lines.sizes[:, None]).T
        return self._line_sums(*walls, _INWARD_M * np.column_stack([-north, east]))

    def _clipped(self, geometries: Geometries) -> tuple[Integers, Integers, Geometries]:
        """Pairs of a zone and a geometry that touch, with the part inside. Only those on the border are cut."""
        tree = shapely.STRtree(geometries)
        (zone, item), (outer, inner) = (
            tree.query(self._zones, "intersects"),
            tree.query(self._zones, "contains_properly"),
        )
        on_border = ~np.isin(zone * len(geometries) + item, outer * len(geometries) + inner)
        parts = geometries[item]
        parts[on_border] = shapely.intersection(parts[on_border], self._zones[zone[on_border]])
        return zone, item, parts

    def _per_zone(self, zone: Integers, amounts: Floats) -> Floats:
        return np.bincount(zone, amounts, len(self._zones))[None]


def _divided(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)

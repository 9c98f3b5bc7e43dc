"""The seven indicators (Harbin paper, table 3), from sums that are gathered in circles, on grids or in zones."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers, bounds_of, widened
from ..grid import Grid
from ..rasterize import line_segments
from ..scene import Buildings, Scene
from ..spatial.circles import overlaps, sums_at, sums_on
from ..spatial.shapes import Areas, Lines
from ..workers import run_all
from .counts import height_moments_on
from .walls import Walls, Winds, exposed_walls

# So that a wall on a zone's border belongs to the zone that holds its building.
_INWARD_M = 1e-4

Values = dict[str, Floats]
"""By name, each with a leading axis of radii, and then those of the places."""


class Morphology(ABC):
    def __init__(self, scene: Scene, ground_m2: Floats) -> None:
        self._scene, self._ground_m2 = scene, ground_m2

    def indicators(self, names: Collection[str], winds: Winds = None) -> Values:
        """The sums that they need are gathered once, and side by side."""
        wanted, jobs = set(names), list[Callable[[], Values]]()
        if wanted - {"RD"} and len(self._buildings):
            jobs += [partial(self._of_walls, self._footprints, winds)] if "FAI" in wanted else []
            of_areas, of_heights = bool(wanted & {"BD", "PR", "BVD"}), bool(wanted & {"AH", "SDBH", "BVD"})
            jobs += self._footprint_jobs(of_areas, of_heights) if of_areas or of_heights else []
        parts = run_all([*jobs, self._of_roads] if "RD" in wanted else jobs)
        values = defaultdict[str, Floats](partial(np.zeros_like, self._ground_m2))
        for name in {name for part in parts for name in part}:
            values[name] = np.concatenate([part.pop(name) for part in reversed(parts) if name in part])
        if "BVD" in wanted:
            values["BVD"] = _divided(values["volume"], values["tallest"])
        return {name: values[name] for name in names}

    @property
    def _buildings(self) -> Buildings:
        return self._scene.require_buildings()

    @cached_property
    def _footprints(self) -> Areas:
        """Asked for before the jobs start, or each would make its own."""
        return Areas(self._buildings)

    @property
    def _area_weights(self) -> Floats:
        return np.stack([np.ones(len(self._buildings)), self._buildings.heights_m, self._buildings.floors])

    def _of_roads(self) -> Values:
        roads = Lines(line_segments(self._scene.require_roads().geometries))
        return {"RD": 1000 * self._line_sums(roads, np.ones(len(roads.owner))) / self._ground_m2}

    def _of_walls(self, footprints: Areas, winds: Winds) -> Values:
        frontal_m2 = self._wall_sums(exposed_walls(self._buildings, footprints, winds))
        return {"FAI": 100 * np.maximum(frontal_m2, 0) / self._ground_m2}

    def _of_areas(self, sums: Floats) -> Values:
        """From footprint area, volume and floor area."""
        area, volume, floor_area = np.maximum(sums, 0) / self._ground_m2
        return {"BD": 100 * area, "volume": 100 * volume, "PR": floor_area}

    def _of_heights(self, moments: Floats) -> Values:
        """From the buildings that touch: their count, sum of heights, sum of squared heights, and the greatest."""
        count, heights, squares, tallest = moments
        mean = _divided(heights, count)
        variance = _divided(squares, count) - mean**2
        # Below this, a variance is what rounding leaves of equal heights.
        values = {"AH": mean, "SDBH": np.sqrt(np.where(variance > 1e-7, variance, 0)), "tallest": tallest}
        return {name: part.astype(self._ground_m2.dtype) for name, part in values.items()}

    @abstractmethod
    def _footprint_jobs(self, of_areas: bool, of_heights: bool) -> list[Callable[[], Values]]:
        """Jobs that share out the radii go from the last to the first, as the widest takes longest."""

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

    def _footprint_jobs(self, of_areas: bool, of_heights: bool) -> list[Callable[[], Values]]:
        return [partial(self._of_footprints, self._footprints)]

    def _of_footprints(self, footprints: Areas) -> Values:
        sums, weights, heights = np.zeros((7, *self._ground_m2.shape)), self._area_weights, self._buildings.heights_m
        powers = heights ** np.arange(3)[:, None]
        for radius, sites, shapes, sizes, touches in overlaps(footprints, self._xy, self._radii_m):
            sums[:3, radius, sites] = weights[:, shapes] @ sizes.T
            sums[3:6, radius, sites] = powers[:, shapes] @ touches.T
            sums[6, radius, sites] = (touches * heights[shapes]).max(axis=1, initial=0)
        return self._of_areas(sums[:3]) | self._of_heights(sums[3:])

    def _line_sums(self, lines: Lines, weights: Floats) -> Floats:
        return sums_at(lines, weights[None], self._xy, self._radii_m)[:, 0]


class OnGrid(Morphology):
    """At every cell centre, in single precision."""

    def __init__(self, scene: Scene, grid: Grid, radii_m: Sequence[float]) -> None:
        circles_m2 = (np.pi * np.square(radii_m)).astype(np.float32)
        ground_m2 = np.broadcast_to(circles_m2[:, None, None], (len(radii_m), *grid.shape))
        super().__init__(scene.within(widened(grid.bounds, 1.1 * max(radii_m) + grid.cell_m)), ground_m2)
        self._grid, self._radii_m = grid, radii_m

    def _footprint_jobs(self, of_areas: bool, of_heights: bool) -> list[Callable[[], Values]]:
        footprints = self._footprints

        def areas() -> Values:
            return self._of_areas(sums_on(footprints, self._area_weights, self._grid, self._radii_m).swapaxes(0, 1))

        def heights(radius_m: float) -> Values:
            moments = height_moments_on(footprints, self._buildings.heights_m, self._grid, radius_m)
            return self._of_heights(moments[:, None])

        return [*[areas] * of_areas, *(partial(heights, radius_m) for radius_m in self._radii_m[::-1] if of_heights)]

    def _line_sums(self, lines: Lines, weights: Floats) -> Floats:
        return sums_on(lines, weights[None], self._grid, self._radii_m)[:, 0]


class InZones(Morphology):
    """A polygon takes the circle's place. The axis of radii has one entry."""

    def __init__(self, scene: Scene, zones: Geometries) -> None:
        super().__init__(scene, shapely.area(zones)[None])
        self._zones = zones

    def _footprint_jobs(self, of_areas: bool, of_heights: bool) -> list[Callable[[], Values]]:
        return [self._of_footprints]

    def _of_footprints(self) -> Values:
        zone, building, parts = self._clipped(self._buildings.geometries)
        areas, heights, tallest = shapely.area(parts), self._buildings.heights_m[building], np.zeros(len(self._zones))
        np.maximum.at(tallest, zone, heights)
        sums = np.stack([self._per_zone(zone, areas * weights[building]) for weights in self._area_weights])
        moments = np.stack([*(self._per_zone(zone, heights**power) for power in range(3)), tallest[None]])
        return self._of_areas(sums) | self._of_heights(moments)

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
    return np.divide(top, bottom, out=np.zeros_like(top, np.result_type(top, np.float32)), where=bottom > 0)

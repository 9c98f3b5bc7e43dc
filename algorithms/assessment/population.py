"""Where people live, as a count in each cell of any grid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Floats, Geometries
from ..emissions import emission_per_cell
from ..errors import InputError
from ..grid import Grid
from ..rasters import Raster
from ..scene import Buildings, Sources


@dataclass(frozen=True, eq=False)
class Residents:
    """People at points, or spread evenly over polygons. They are laid on a grid as emissions are, with none lost."""

    homes: Sources

    @classmethod
    def of(cls, places: Geometries, people: Floats) -> Residents:
        return cls(Sources(places, people))

    @classmethod
    def by_floor_area(cls, buildings: Buildings, floor_area_each_m2: float) -> Residents:
        return cls.of(buildings.geometries, shapely.area(buildings.geometries) * buildings.floors / floor_area_each_m2)

    @classmethod
    def housed(cls, zones: Geometries, people: Floats, buildings: Buildings) -> Residents:
        """Each zone's people, shared among its buildings by floor area. A zone with no building keeps them."""
        zone, building = shapely.STRtree(buildings.geometries).query(zones, "intersects")
        parts = shapely.intersection(buildings.geometries[building], zones[zone])
        floor_m2 = shapely.area(parts) * buildings.floors[building]
        # Buffering by nothing drops the lines and points where a building only touches a zone.
        zone, parts, floor_m2 = zone[floor_m2 > 0], shapely.buffer(parts[floor_m2 > 0], 0), floor_m2[floor_m2 > 0]
        totals = np.bincount(zone, floor_m2, len(zones))
        shared = people[zone] * floor_m2 / totals[zone]
        return cls.of(np.concatenate([parts, zones[totals == 0]]), np.concatenate([shared, people[totals == 0]]))

    def on(self, grid: Grid) -> Floats:
        return emission_per_cell(self.homes.within(grid.bounds), grid)


@dataclass(frozen=True, eq=False)
class Census:
    """A raster of people in each of its own cells, or of people per square kilometre."""

    raster: Raster
    is_density: bool = False

    def on(self, grid: Grid) -> Floats:
        people = (
            np.nan_to_num(self.raster.read(grid)) * grid.cell_m**2 / 1e6
            if self.is_density
            else self.raster.amounts(grid)
        )
        if people.min() < 0:
            raise InputError("The population raster holds negative values. If they stand for nodata, set them as such.")
        return people


Population = Residents | Census

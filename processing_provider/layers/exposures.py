"""The maps, people and receptors of an exposure assessment."""

from dataclasses import replace

import numpy as np
import shapely

from ...algorithms.arrays import Bounds, Floats, Geometries
from ...algorithms.assessment.applicable_limits import applicable_limits, described
from ...algorithms.assessment.population import Census, Population, Residents
from ...algorithms.assessment.standards import PERIODS, POLLUTANTS, STANDARDS
from ...algorithms.cleaning.geometry import POINTS, POLYGONS, repair
from ...algorithms.errors import InputError
from ...algorithms.model import Quantity
from ...algorithms.rasters import Raster
from ...algorithms.scene import Buildings, Layer
from ..job import Job
from .frame import Frame
from .raster_output import quantity_of
from .rasters import RasterSource
from .scenes import SceneReader
from .vectors import Vector

_PLANS = {"plan_a": "Plan A", "plan_b": "Plan B"}
_POPULATION_NAMES = ("population", "people", "residents", "inhabitants", "pop")


class ExposureInputs:
    def __init__(self, job: Job) -> None:
        self._job, self._source = job, RasterSource.of(job, "INPUT")
        self._census = RasterSource.optional(job, "POPULATION_RASTER")
        self._zones, self._buildings = Vector.optional(job, "ZONES"), Vector.optional(job, "BUILDINGS")
        self.receptors = Vector.optional(job, "RECEPTORS")
        given = (self._source, self._census, self._zones, self._buildings, self.receptors)
        placed = [layer.placed for layer in given if layer]
        self.frame = Frame.choose(placed, job.context.transformContext(), any_north=True)
        self.background = job.optional_number("BACKGROUND")

    @property
    def maps(self) -> dict[str, Raster]:
        """The band that was asked for. By default the first, or both plans of a comparison."""
        source = self._source
        bands = {source.band_name(band): band for band in range(1, source.band_count + 1)}
        if not self._job.given("BAND") and set(_PLANS) <= set(bands):
            return {label: source.band(self.frame, bands[name]) for name, label in _PLANS.items()}
        return {source.name: source.band(self.frame, self._job.integer("BAND") or 1)}

    def quantity_and_limits(self) -> tuple[Quantity, dict[str, float]]:
        job, source = self._job, self._source
        pollutant, averaging = job.choice("POLLUTANT"), job.choice("AVERAGING")
        declared = Quantity(
            pollutant * (pollutant in POLLUTANTS),
            "ug/m3",
            averaging * (averaging in PERIODS),
            job.flag("HAS_BACKGROUND"),
        )
        quantity = described(quantity_of(source), declared, source.name)
        if self.background is not None:
            if quantity.includes_background:
                raise InputError(f"'{source.name}' already includes the background. Adding one would count it twice.")
            quantity = replace(quantity, includes_background=True)
            job.notes.append(f"A background of {self.background:g} {quantity.unit} is added to the map.")
        standard = job.choice("STANDARD")
        if standard == "none":
            return quantity, {}
        if job.given("BAND") and source.band_name(job.integer("BAND")) in ("change", "form", "traffic"):
            raise InputError(f"That band of '{source.name}' is a change, and cannot be held against a limit.")
        standards = [standard] if standard in STANDARDS else list(STANDARDS)
        return quantity, applicable_limits(quantity, standards, job.choice("PERIOD"), source.name)

    def population(self) -> Population | None:
        job = self._job
        if self._census and (self._zones or self._buildings):
            raise InputError("Give the population as a raster, or as zones or buildings, but not both.")
        if self._census:
            return Census(self._census.band(self.frame), job.flag("POPULATION_IS_DENSITY"))
        bounds = self._source.band(self.frame).grid.bounds
        if self._zones:
            places, people = self._counted(self._zones, bounds)
            if self._buildings is None or not shapely.get_dimensions(places).any():
                return Residents.of(places, people)
            # A zone's people are shared among all of its buildings, those off the map too.
            return Residents.housed(places, people, self._homes(self._buildings, Layer(places).bounds))
        if self._buildings is None:
            return None
        job.notes.append(f"People are assumed from floor area, at {job.number('FLOOR_AREA_EACH'):g} m2 each.")
        return Residents.by_floor_area(self._homes(self._buildings, bounds), job.number("FLOOR_AREA_EACH"))

    def receptor_places(self) -> tuple[Floats, list[str]]:
        """Where each is, and what the report calls it."""
        if self.receptors is None:
            return np.empty((0, 2)), []
        table, field = self.receptors.table, self.receptors.find("name", "site", "label")
        names = table.texts(field).tolist() if field else [""] * len(table)
        numbered = [name or f"Feature {number}" for name, number in zip(names, table.row_numbers, strict=True)]
        return self.receptors.xy(self.frame), numbered

    def _homes(self, buildings: Vector, bounds: Bounds) -> Buildings:
        return SceneReader(self._job, self.frame, {"BUILDINGS": buildings}).read(bounds).require_buildings()

    def _counted(self, zones: Vector, bounds: Bounds) -> tuple[Geometries, Floats]:
        field = self._job.text("POPULATION_FIELD") or zones.find(*_POPULATION_NAMES)
        if not field:
            raise InputError(f"Choose the field of '{zones.name}' that counts its people.")
        table, shapes = zones.read(self.frame, [field], bounds)
        people = table.numbers(field)
        table.refuse(field, people < 0, "is a negative number of people.")
        dimension = POLYGONS if (shapely.get_dimensions(shapes) == POLYGONS).any() else POINTS
        places, rows = repair(shapes, dimension, zones.name, self._job.notes)
        return places, np.nan_to_num(people[rows])

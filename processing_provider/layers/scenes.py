"""From a job's layers to a Scene in ground metres."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from ...algorithms.arrays import Bounds, Floats, widened
from ...algorithms.cleaning.buildings import clean_buildings, clean_trees
from ...algorithms.cleaning.geometry import LINES, POINTS, POLYGONS
from ...algorithms.cleaning.heights import HeightRules
from ...algorithms.cleaning.sources import (
    clean_land_cover,
    clean_sources,
    emissions_from_traffic,
    with_assumed_emissions,
)
from ...algorithms.covariates import band_covariate
from ...algorithms.errors import InputError, LimitError
from ...algorithms.features import registry
from ...algorithms.features.feature import Need
from ...algorithms.grid import Grid
from ...algorithms.model import Model
from ...algorithms.rasters import Raster
from ...algorithms.scene import Buildings, LandCover, Scene, Sources, Trees
from ...algorithms.tables.table import Table, simplified
from ..job import Job
from ..shared import HEIGHT_UNITS_M, HOURS_COUNTED
from .extents import read_extent
from .frame import Crs, Frame, Placed
from .rasters import RasterSource
from .vectors import Vector

HEIGHT_NAMES = ("height", "height_m", "building_height")
FLOORS_NAMES = ("floors", "building:levels", "levels", "storeys", "num_floors")
CLASS_NAMES = ("highway", "fclass", "road_class")

_VECTORS = ("BUILDINGS", "ROADS", "TREES", "LAND_COVER", "POINT_SOURCES", "AREA_SOURCES")
_OTHER_SOURCES = {
    "points": ("POINT_SOURCES", "POINT_EMISSION_FIELD", POINTS),
    "areas": ("AREA_SOURCES", "AREA_EMISSION_FIELD", POLYGONS),
}
# Features just out of reach still settle overlaps, missing heights and where the data ends.
_CONTEXT_M = 600.0


@dataclass
class SceneReader:
    """Reads the scene parameters of a job. `vectors` may be swapped for other layers that share their settings."""

    job: Job
    frame: Frame
    vectors: dict[str, Vector]
    rasters: list[RasterSource] = field(default_factory=list)
    extent: Placed | None = None
    needs_heights: bool = True
    plan: str = ""
    """The ending of the field parameters that, where given, take the place of the usual ones."""

    @classmethod
    def of(cls, job: Job, others: Sequence[Placed] = (), preferred: Crs | None = None) -> SceneReader:
        """`others` are the job's further inputs. The extent, or else the first of them, is where the work is."""
        vectors = {name: vector for name in _VECTORS if (vector := Vector.optional(job, name))}
        rasters = RasterSource.several(job, "RASTERS")
        aids = [
            raster
            for name in ("SURFACE", "TERRAIN", "BACKGROUND_RASTER")
            if (raster := RasterSource.optional(job, name))
        ]
        inputs = [
            *(vector.placed for vector in vectors.values()),
            *others,
            *(raster.placed for raster in rasters + aids),
        ]
        extent = read_extent(job, inputs)
        focus = extent or next(iter(others), None)
        if preferred is not None and preferred.isValid() and any(placed.crs.isValid() for placed in inputs):
            inputs.insert(0, Placed("model", preferred, None))
        return cls(job, Frame.choose(inputs, job.context.transformContext(), focus), vectors, rasters, extent)

    @classmethod
    def for_model(cls, job: Job, model: Model, others: Sequence[Placed] = ()) -> SceneReader:
        """A model that knows places is applied in its own frame, where that is true to the ground."""
        reader = cls.of(job, others, Crs(model.crs) if model.fitted.uses_coordinates else None)
        reader.needs_heights = Need.BUILDINGS in registry.needs(model.features)
        return reader

    @property
    def has_layers(self) -> bool:
        return bool(self.vectors or self.rasters)

    def without_features(self) -> Scene:
        """The scene's layers and fields alone: enough to name what is missing before any work starts."""
        first_note = len(self.job.notes)
        headers = {name: vector.without_rows() for name, vector in self.vectors.items()}
        scene = replace(self, vectors=headers).read(None)
        del self.job.notes[first_note:]
        return scene

    def read(self, bounds: Bounds | None, reach_m: float = 0.0) -> Scene:
        """The scene within reach of `bounds`. With no bounds, within reach of the first layer."""
        first_note = len(self.job.notes)
        window = bounds and widened(bounds, reach_m + _CONTEXT_M)
        buildings = self._buildings(window)
        if window is None and buildings:
            window = widened(buildings.bounds, reach_m + _CONTEXT_M)
        scene = Scene(
            buildings,
            self._roads(window),
            self._trees(window),
            self._sources(window),
            self._land_cover(window),
            self._covariates(),
        )
        return replace(scene, notes=tuple(self.job.notes[first_note:]))

    def read_on_grid(self, reach_m: float, default_cell_m: float | None = None) -> tuple[Scene, Grid]:
        """With the job's EXTENT and CELL_SIZE. The default extent is that of the buildings, roads or first raster."""
        if self.job.given("EXTENT"):
            grid = self.grid(None, default_cell_m)
            return self.read(grid.bounds, reach_m), grid
        # A cell size that no extent could take is refused before a city is read.
        self.grid((0, 0, 0, 0), default_cell_m)
        scene = self.read(None, reach_m)
        extents = [
            layer.bounds for layer in (scene.buildings, scene.roads, scene.land_cover, *scene.sources.values()) if layer
        ]
        extents += [raster.grid.bounds for raster in scene.rasters.values()]
        return scene, self.grid(extents[0] if extents else None, default_cell_m)

    def grid(self, data_bounds: Bounds | None, default_cell_m: float | None = None) -> Grid:
        asked = self.extent
        bounds = self.frame.bounds(asked.bounds, asked.crs) if asked and asked.bounds else data_bounds
        if bounds is None:
            raise InputError("The layers are empty or missing, so there is no area to map. Give layers or an extent.")
        cell_m = (
            self.job.number("CELL_SIZE") if self.job.given("CELL_SIZE") else default_cell_m or _round_cell_m(bounds)
        )
        try:
            return Grid.over(bounds, cell_m) if asked and self.frame.is_own(asked.crs) else Grid.around(bounds, cell_m)
        except LimitError as error:
            span = f"{(bounds[2] - bounds[0]) / 1000:,.0f} by {(bounds[3] - bounds[1]) / 1000:,.0f} km"
            stray = "" if asked else " A stray feature may lie far from the rest."
            raise LimitError(f"{error} The area spans {span}.{stray}") from None

    def window_of(self, whole: Grid) -> Grid:
        """The cells of a raster that the job's EXTENT covers."""
        if not self.job.given("EXTENT"):
            return Grid.over(whole.bounds, whole.cell_m)
        row, column = whole.to_cells(np.reshape(self.grid(None, whole.cell_m).bounds, (2, 2)))
        return whole.window(round(row[1]), round(column[0]), round(row[0] - row[1]), round(column[1] - column[0]))

    def emitters(self, vector: Vector) -> Sources:
        """Sources of any one dimension, from the job's emission or traffic field."""
        fields = self.job.text("EMISSION_FIELD"), self.job.text("TRAFFIC_FIELD")
        if not any(fields):
            raise InputError(f"Choose an emission field or a traffic field of '{vector.name}'.")
        table, shapes = vector.read(self.frame, fields, self.grid(None).bounds if self.extent else None)
        if fields[1] and (shapely.get_dimensions(shapes) % 2 == 0).any():
            raise InputError(f"Traffic gives the emissions of lines, and '{vector.name}' holds points or polygons.")
        return clean_sources(shapes, self._emissions(table, fields[0]), None, None, None, vector.name, self.job.notes)

    def _field(self, parameter: str) -> str:
        return self.job.text(parameter + self.plan) or self.job.text(parameter)

    def _emissions(self, table: Table, emission_field: str, class_field: str = "") -> Floats | None:
        """From the emission field, else traffic times the emission factor, else the road class."""
        job, emissions = self.job, None
        for name in filter(None, (emission_field, job.text("TRAFFIC_FIELD"))):
            values = _amounts(table, name)
            if name != emission_field:
                hours, factor = HOURS_COUNTED[job.choice("TRAFFIC_PERIOD")], job.number("EMISSION_FACTOR")
                values = emissions_from_traffic(values, hours, factor)
                job.notes.append(f"'{table.name}': traffic in '{name}' is taken to emit {factor:g} g/km a vehicle.")
            emissions = values if emissions is None else np.where(np.isnan(emissions), values, emissions)
        if class_field and (emissions is None or np.isnan(emissions).any()):
            return with_assumed_emissions(emissions, table.texts(class_field), table.name, job.notes)
        return emissions

    def _buildings(self, window: Bounds | None) -> Buildings | None:
        job, vector = self.job, self.vectors.get("BUILDINGS")
        if vector is None:
            return None
        surface, terrain = (
            RasterSource.of(job, name).band(self.frame) if job.given(name) else None for name in ("SURFACE", "TERRAIN")
        )
        fields = self._field("HEIGHT_FIELD"), self._field("FLOORS_FIELD")
        if not any(fields) and surface is None and self.needs_heights:
            fields = vector.find(*HEIGHT_NAMES), vector.find(*FLOORS_NAMES)
            job.notes += [
                f"'{vector.name}': no field was chosen for the heights, so '{name}' is used." for name in fields if name
            ]
        spare_floors = vector.find(*FLOORS_NAMES) if fields[0] and not fields[1] else ""
        fields = fields[0], fields[1] or spare_floors
        table, footprints = vector.read(self.frame, fields, window)
        heights, floors = (table.cells(name) if name else None for name in fields)
        if not self.needs_heights:
            heights = np.ones(len(table)).tolist()
        unit_m = HEIGHT_UNITS_M[job.choice("HEIGHT_UNIT")]
        storey_m, assumed_m = job.number("STOREY_HEIGHT"), job.optional_number("ASSUMED_HEIGHT")
        rules = HeightRules(unit_m, storey_m, assumed_m, surface, terrain, floors_only_fill=bool(spare_floors))
        return clean_buildings(footprints, heights, floors, rules, vector.name, job.notes, job.progress(0, 0))

    def _roads(self, window: Bounds | None) -> Sources | None:
        job, vector = self.job, self.vectors.get("ROADS")
        if vector is None:
            return None
        emission, road_class = self._field("EMISSION_FIELD"), job.text("ROAD_CLASS_FIELD")
        counts = list(dict.fromkeys(filter(None, (job.text("TRAFFIC_FIELD"), *job.texts("COUNT_FIELDS")))))
        if not (emission or road_class or counts) and job.algorithm.parameterDefinition("ROAD_CLASS_FIELD"):
            road_class = vector.find(*CLASS_NAMES)
        table, lines = vector.read(self.frame, (emission, road_class, *counts), window)
        classes, traffic = (
            table.texts(road_class) if road_class else None,
            {name: _amounts(table, name) for name in counts},
        )
        return clean_sources(
            lines, self._emissions(table, emission, road_class), classes, traffic, LINES, vector.name, job.notes
        )

    def _trees(self, window: Bounds | None) -> Trees | None:
        job, vector = self.job, self.vectors.get("TREES")
        if vector is None:
            return None
        height = job.text("TREE_HEIGHT_FIELD") or vector.find(*HEIGHT_NAMES)
        table, shapes = vector.read(self.frame, [height], window)
        unit_m = HEIGHT_UNITS_M[job.choice("HEIGHT_UNIT")]
        return clean_trees(shapes, table.cells(height) if height else None, unit_m, vector.name, job.notes)

    def _sources(self, window: Bounds | None) -> dict[str, Sources]:
        sources = {}
        for kind, (parameter, field_parameter, dimension) in _OTHER_SOURCES.items():
            if vector := self.vectors.get(parameter):
                name = self.job.text(field_parameter)
                table, shapes = vector.read(self.frame, [name], window)
                emissions = _amounts(table, name) if name else np.ones(len(table))
                sources[kind] = clean_sources(shapes, emissions, None, None, dimension, vector.name, self.job.notes)
        return sources

    def _land_cover(self, window: Bounds | None) -> LandCover | None:
        vector, name = self.vectors.get("LAND_COVER"), self.job.text("LAND_COVER_FIELD")
        if vector is None:
            return None
        table, polygons = vector.read(self.frame, [name], window)
        classes = table.texts(name) if name else np.full(len(table), "any")
        return clean_land_cover(polygons, classes, vector.name, self.job.notes)

    def _covariates(self) -> dict[str, Raster]:
        bands: dict[str, Raster] = {}
        wanted = {simplified(name) for name in self.job.text("RASTER_BANDS").split(",")} - {""}
        for source in self.rasters:
            before = len(bands)
            for band in range(1, source.band_count + 1):
                label = "" if source.band_count == 1 else source.band_name(band) or f"band{band}"
                if label and wanted and simplified(label) not in wanted:
                    continue
                name = band_covariate(source.name, label)
                if name in bands:
                    raise InputError(f"Two rasters are named '{name}'. Rename one: they are matched by name.")
                bands[name] = source.band(self.frame, band)
            if len(bands) == before:
                raise InputError(f"'{source.name}' has none of the bands {self.job.text('RASTER_BANDS')}.")
        return bands


def _amounts(table: Table, name: str) -> Floats:
    values = table.numbers(name)
    table.refuse(name, values < 0, "is negative.")
    return values


def _round_cell_m(bounds: Bounds) -> float:
    """The finest round size that gives at most about 500 cells along the longer side."""
    longest_m = max(bounds[2] - bounds[0], bounds[3] - bounds[1])
    return next(
        (cell_m for cell_m in (5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0) if longest_m <= 500 * cell_m), 1000.0
    )

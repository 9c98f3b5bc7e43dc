"""The cleaned input of one job, in one frame of ground metres."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import shapely
from numpy.typing import NDArray

from .arrays import Bounds, Floats, Geometries, Integers, Mask, bounds_of, touching
from .errors import InputError
from .grid import Grid
from .rasterize import Segments, paint, polygon_edges
from .rasters import Raster

_Layer = TypeVar("_Layer", bound="Layer")


@dataclass(frozen=True, eq=False)
class Layer:
    """Valid, non-empty 2-D geometries. Subclasses add columns with one entry for each."""

    geometries: Geometries

    def __len__(self) -> int:
        return len(self.geometries)

    @cached_property
    def boxes(self) -> Floats:
        return np.asarray(shapely.bounds(self.geometries)).reshape(-1, 4)

    @cached_property
    def edges(self) -> Segments:
        """The edges of the layer's polygons."""
        return polygon_edges(self.geometries)

    @property
    def bounds(self) -> Bounds:
        return bounds_of(self.boxes.reshape(-1, 2))

    def take(self: _Layer, rows: Integers | Mask) -> _Layer:
        def pick(column: Any) -> Any:
            if isinstance(column, Mapping):
                return {name: values[rows] for name, values in column.items()}
            return None if column is None else column[rows]

        return replace(self, **{column.name: pick(getattr(self, column.name)) for column in fields(self)})

    def within(self: _Layer, bounds: Bounds) -> _Layer:
        """The whole features whose boxes touch `bounds`."""
        is_near = touching(self.boxes, bounds)
        if is_near.all():
            return self
        part = self.take(is_near)
        # Spares each tile the measuring of its geometries.
        vars(part)["boxes"] = self.boxes[is_near]
        return part


@dataclass(frozen=True, eq=False)
class Buildings(Layer):
    """Footprints that do not overlap, with positive heights."""

    heights_m: Floats
    floors: Floats


@dataclass(frozen=True, eq=False)
class Trees(Layer):
    """Crowns as polygons."""

    heights_m: Floats


@dataclass(frozen=True, eq=False)
class Sources(Layer):
    """Roads or other emitters."""

    emissions: Floats | None = None
    """kg/(km h) for a line, and kg/h for a point or a whole polygon."""
    classes: NDArray[np.str_] | None = None
    traffic: Mapping[str, Floats] = field(default_factory=dict)
    """Vehicle counts, by the name of their field."""


@dataclass(frozen=True, eq=False)
class LandCover(Layer):
    classes: NDArray[np.str_]


@dataclass(frozen=True, eq=False)
class Scene:
    """A part that is None was not given. A part of length 0 was given, and is empty here."""

    buildings: Buildings | None = None
    roads: Sources | None = None
    trees: Trees | None = None
    sources: Mapping[str, Sources] = field(default_factory=dict)
    """Emitters other than roads, by the name of their layer."""
    land_cover: LandCover | None = None
    rasters: Mapping[str, Raster] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What was repaired, dropped or filled in, as sentences for the log and the report."""

    def open_ground(self, grid: Grid) -> Mask:
        """The cells whose centres are in no building."""
        if self.buildings is None:
            return np.ones(grid.shape, bool)
        near = self.buildings.within(grid.bounds)
        return paint(near.edges, near.heights_m, grid) == 0

    def nearest_open_cells(self, xy: Floats, cell_m: float) -> tuple[Floats, Mask]:
        """For each point, the nearest open cell centre among the nine around it, and whether there is one.

        A receptor on a facade often falls in a cell that counts as building.
        """
        steps = np.array([(east, north) for east in (0, -1, 1) for north in (0, -1, 1)])
        cell = np.column_stack([np.floor(xy[:, 0] / cell_m), np.ceil(xy[:, 1] / cell_m) - 1])
        centres = (cell[:, None] + 0.5 + steps) * cell_m
        distances = np.hypot(*(centres - xy[:, None]).T).T
        if self.buildings is not None:
            points = shapely.points(centres.reshape(-1, 2))
            distances.flat[shapely.STRtree(self.buildings.geometries).query(points, "within")[0]] = np.inf
        return centres[np.arange(len(xy)), distances.argmin(axis=1)], np.isfinite(distances).any(axis=1)

    def with_no_trees_as_bare(self) -> Scene:
        """For work in which leaving out the trees means that there are none."""
        return self if self.trees is not None else replace(self, trees=Trees(np.empty(0, object), np.empty(0)))

    def require_buildings(self) -> Buildings:
        if self.buildings is None:
            raise InputError("This job needs a buildings layer.")
        return self.buildings

    def require_roads(self) -> Sources:
        if self.roads is None:
            raise InputError("This job needs a roads layer.")
        return self.roads

    def within(self, bounds: Bounds) -> Scene:
        """The features that touch `bounds`: all that a tile's worker needs."""

        def cut(layer: _Layer | None) -> _Layer | None:
            return None if layer is None else layer.within(bounds)

        return replace(
            self,
            buildings=cut(self.buildings),
            roads=cut(self.roads),
            trees=cut(self.trees),
            sources={name: layer.within(bounds) for name, layer in self.sources.items()},
            land_cover=cut(self.land_cover),
        )

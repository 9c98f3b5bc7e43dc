"""The cleaned input of one job, in one frame of ground metres."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import shapely
from numpy.typing import NDArray

from .arrays import Bounds, Floats, Geometries, Integers, Mask
from .rasterize import Segments, polygon_edges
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
        (west, south), (east, north) = self.boxes[:, :2].min(axis=0), self.boxes[:, 2:].max(axis=0)
        return float(west), float(south), float(east), float(north)

    def take(self: _Layer, rows: Integers | Mask) -> _Layer:
        def pick(column: Any) -> Any:
            if isinstance(column, Mapping):
                return {name: values[rows] for name, values in column.items()}
            return None if column is None else column[rows]

        return replace(self, **{column.name: pick(getattr(self, column.name)) for column in fields(self)})

    def within(self: _Layer, bounds: Bounds) -> _Layer:
        """The whole features whose boxes touch `bounds`."""
        west, south, east, north = self.boxes.T
        touching = (west <= bounds[2]) & (east >= bounds[0]) & (south <= bounds[3]) & (north >= bounds[1])
        return self if touching.all() else self.take(touching)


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

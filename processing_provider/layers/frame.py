"""The one frame of ground metres that a job works in."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from qgis.core import (  # type: ignore[attr-defined]
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsGeometry,
    QgsRectangle,
)

from ...algorithms.arrays import Bounds, Floats, Geometries, Mask, bounds_of, outline
from ...algorithms.errors import InputError

Crs = QgsCoordinateReferenceSystem
WGS84 = "EPSG:4326"

# A projection serves as it is where it is as true as UTM is within its own zones.
_SCALE_TOLERANCE = 0.002
_NORTH_TOLERANCE_DEG = 3.5
_NEAR_ORIGIN_M, _NEAR_ORIGIN_DEG = 20_000.0, 0.2
_EQUATOR_M, _ECCENTRICITY_SQUARED = 6378137.0, 0.00669438


class Placed(NamedTuple):
    """Where an input says that it is."""

    name: str
    crs: Crs
    bounds: Bounds | None
    sample: Floats | None = None
    """Some of its points. One stray feature moves the middle of the bounds, but not their median."""


@dataclass(frozen=True)
class Frame:
    crs: Crs
    """Not valid where no input has a coordinate system, and the coordinates are taken as metres."""
    context: QgsCoordinateTransformContext

    @classmethod
    def choose(
        cls,
        inputs: Sequence[Placed],
        context: QgsCoordinateTransformContext,
        focus: Placed | None = None,
        any_north: bool = False,
    ) -> Frame:
        """The first input's system that is true to the ground at the focus, or else the UTM zone there."""
        for placed in filter(None, (*inputs, focus)):
            _require_plausible(placed, inputs)
        lacking = [placed.name for placed in inputs if not placed.crs.isValid()]
        if len(lacking) == len(inputs):
            return cls(Crs(), context)
        if lacking:
            raise InputError(
                f"'{lacking[0]}' has no coordinate system, and other layers do. Assign it its own. For the x and y "
                "of a plain table, choose it among the advanced parameters."
            )
        located = [(placed, placed.bounds) for placed in (focus, *inputs) if placed and placed.bounds]
        if not located:
            return cls(inputs[0].crs, context)
        focus, bounds = located[0]
        points = focus.sample if focus.sample is not None and len(focus.sample) else np.reshape(bounds, (2, 2))
        centre = np.median(points, axis=0, keepdims=True)
        if _is_drawing(bounds, focus.crs) and all(placed.crs == focus.crs for placed in inputs):
            return cls(focus.crs, context)
        longitude, latitude = _transformed(centre, focus.crs, focus.crs.toGeographicCrs(), context)[0]
        if not np.isfinite(longitude + latitude):
            raise InputError(f"'{focus.name}' lies outside its coordinate system. Check that it has the right one.")
        own = (cls(placed.crs, context) for placed in inputs)
        frame = next((frame for frame in own if frame.is_true_at(longitude, latitude, any_north)), None)
        if frame is None:
            longitude, latitude = _transformed(centre, focus.crs, Crs(WGS84), context)[0]
            zone = int((np.nan_to_num(longitude) + 180) // 6) % 60 + 1
            frame = cls(Crs(f"EPSG:{(32600 if latitude >= 0 else 32700) + zone}"), context)
        for placed in inputs:
            if np.isnan(frame.points_in(frame.points(centre, focus.crs), placed.crs)).any():
                raise InputError(
                    f"QGIS cannot transform '{placed.name}' to {frame.crs.authid()} here. Check its coordinate system."
                )
        return frame

    @property
    def name(self) -> str:
        """Text from which `Crs` builds the frame's system again."""
        return epsg_code(self.crs) or self.crs.toWkt()

    def is_true_at(self, longitude: float, latitude: float, any_north: bool = False) -> bool:
        """Whether a unit is a metre on the ground there, and up is north."""
        step, sine = 1e-3, math.sin(math.radians(latitude))
        prime_m = _EQUATOR_M / math.sqrt(1 - _ECCENTRICITY_SQUARED * sine**2)
        meridian_m = prime_m * (1 - _ECCENTRICITY_SQUARED) / (1 - _ECCENTRICITY_SQUARED * sine**2)
        # In the system's own datum: a shift of datum changes no scale, and may need a grid that is not installed.
        degrees = np.array([[longitude, latitude], [longitude + step, latitude], [longitude, latitude + step]])
        here, east, north = self.points(degrees, self.crs.toGeographicCrs())
        ground_m = np.array([prime_m * math.cos(math.radians(latitude)), meridian_m]) * math.radians(step)
        jacobian = np.column_stack([east - here, north - here]) / ground_m
        if not np.isfinite(jacobian).all() or np.linalg.det(jacobian) <= 0:
            return False
        turned_deg = abs(math.degrees(math.atan2(jacobian[0, 1], jacobian[1, 1])))
        is_to_scale = np.abs(np.linalg.svd(jacobian, compute_uv=False) - 1).max() <= _SCALE_TOLERANCE
        return bool(is_to_scale) and (any_north or turned_deg <= _NORTH_TOLERANCE_DEG)

    def is_own(self, crs: Crs) -> bool:
        return not self.crs.isValid() or not crs.isValid() or crs == self.crs

    def points(self, xy: Floats, crs: Crs) -> Floats:
        """Into the frame. A point that cannot be transformed becomes NaN."""
        return xy if self.is_own(crs) else _transformed(xy, crs, self.crs, self.context)

    def points_in(self, xy: Floats, crs: Crs) -> Floats:
        return xy if self.is_own(crs) else _transformed(xy, self.crs, crs, self.context)

    def geometries(self, geometries: Geometries, crs: Crs) -> Geometries:
        return geometries if self.is_own(crs) else shapely.transform(geometries, lambda xy: self.points(xy, crs))

    def bounds(self, bounds: Bounds, crs: Crs) -> Bounds:
        return bounds_of(self.points(outline(bounds), crs))

    def bounds_in(self, bounds: Bounds, crs: Crs) -> Bounds:
        return bounds_of(self.points_in(outline(bounds), crs))


def epsg_code(crs: Crs) -> str:
    """Such as "EPSG:3067", or an empty text. Another authority's code may be known to this QGIS alone."""
    return crs.authid() if crs.authid().startswith("EPSG") else ""


def bounds_from(rectangle: QgsRectangle) -> Bounds | None:
    bounds = rectangle.xMinimum(), rectangle.yMinimum(), rectangle.xMaximum(), rectangle.yMaximum()
    return None if rectangle.isNull() or not all(map(math.isfinite, bounds)) else bounds


def unplaced(xy: Floats, crs: Crs) -> Mask:
    """The points at 0, 0 among others that are far from it: what a failed geocoding or an empty cell leaves."""
    at_origin = ~xy.any(axis=1)
    near = _NEAR_ORIGIN_DEG if crs.isGeographic() else _NEAR_ORIGIN_M
    return at_origin & ~(np.abs(xy[~at_origin]) < near).all(axis=1).any() & ~at_origin.all()


def _is_drawing(bounds: Bounds, crs: Crs) -> bool:
    """A drawing in local metres that was given the project's system, and so lies at its origin."""
    return crs.mapUnits() == Qgis.DistanceUnit.Meters and max(map(abs, bounds)) < _NEAR_ORIGIN_M


def _require_plausible(placed: Placed, inputs: Sequence[Placed]) -> None:
    if placed.bounds is None:
        return
    west, south, east, north = placed.bounds
    if placed.crs.isGeographic():
        if abs(west + east) / 2 > 361 or abs(south + north) / 2 > 91:
            raise InputError(
                f"'{placed.name}' is labelled as degrees, but holds larger numbers. Assign its true system."
            )
        return
    could_be_degrees = max(abs(west), abs(east)) <= 361 and max(abs(south), abs(north)) <= 91
    is_tiny = 0 < max(east - west, north - south) < 1.5 and (west, south) != (0, 0)
    origin = shapely.Point(0, 0)
    others_are_far = any(
        other.bounds and other.crs == placed.crs and shapely.box(*other.bounds).distance(origin) > _NEAR_ORIGIN_M
        for other in inputs
    )
    if could_be_degrees and (is_tiny or others_are_far):
        raise InputError(
            f"'{placed.name}' seems to be in degrees, but is labelled as metres or not at all. "
            "Assign its true coordinate system, probably EPSG:4326."
        )


def _transformed(xy: Floats, source: Crs, target: Crs, context: QgsCoordinateTransformContext) -> Floats:
    """As one line string, so that QGIS applies the project's datum choices to all points in a single call."""
    if not len(xy):
        return xy
    line = QgsGeometry()
    line.fromWkb(struct.pack("<BII", 1, 2, len(xy)) + np.ascontiguousarray(xy, "<f8").tobytes())
    try:
        line.transform(QgsCoordinateTransform(source, target, context))
    except QgsCsException:
        if len(xy) == 1:
            return np.full((1, 2), np.nan)
        return np.vstack([_transformed(half, source, target, context) for half in np.array_split(xy, 2)])
    moved = np.frombuffer(line.asWkb().data(), "<f8", offset=9).reshape(-1, 2)
    return np.where(np.isfinite(moved), moved, np.nan)

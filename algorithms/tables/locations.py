"""Where the rows of a plain table are, from its own columns."""

from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Geometries
from .table import Table

LONGITUDE_NAMES = ("longitude", "lon", "long", "lng", "WGS84 λ E")
LATITUDE_NAMES = ("latitude", "lat", "WGS84 φ N")
EASTING_NAMES = ("x", "easting", "x_coord", "x_m")
NORTHING_NAMES = ("y", "northing", "y_coord", "y_m")
WKT_NAMES = ("wkt", "geometry", "geom")
LOCATION_NAMES = (*LONGITUDE_NAMES, *LATITUDE_NAMES, *EASTING_NAMES, *NORTHING_NAMES, *WKT_NAMES)


class Locations(NamedTuple):
    geometries: Geometries
    """None where a row has no location."""
    in_degrees: bool
    columns: tuple[str, ...]


def locations_in(table: Table) -> Locations | None:
    if text := table.find(*WKT_NAMES):
        texts = table.texts(text)
        geometries = shapely.from_wkt(np.array([text or None for text in texts.tolist()], object), on_invalid="ignore")
        table.refuse(text, shapely.is_missing(geometries) & (texts != ""), "is not a geometry such as POINT (1 2).")
        return Locations(geometries, False, (text,))
    for across, up, in_degrees in ((LONGITUDE_NAMES, LATITUDE_NAMES, True), (EASTING_NAMES, NORTHING_NAMES, False)):
        if (x_name := table.find(*across)) and (y_name := table.find(*up)):
            x, y = (table.coordinates(name, 360 if in_degrees else np.inf) for name in (x_name, y_name))
            table.refuse(y_name, in_degrees & (np.abs(y) > 90), "is not a latitude.")
            table.refuse(x_name, in_degrees & (np.abs(x) > 360), "is not a longitude.")
            known, geometries = np.isfinite(x + y), np.full(len(x), None, object)
            geometries[known] = shapely.points(x[known], y[known])
            return Locations(geometries, in_degrees, (x_name, y_name))
    return None

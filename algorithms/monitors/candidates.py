"""The predictors that are worth trying, given what the user has. The buffers are those of the ESCAPE study."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..arrays import Floats
from ..covariates import rasters_for, split_date
from ..learning.dataset import COORDINATES
from ..morphology.names import INDICATORS
from ..scene import LandCover, Scene, Sources
from ..tables.table import named
from .readings import Readings

_ROAD_RADII_M = (25, 50, 100, 300, 500, 1000)
_WIDE_RADII_M = (100, 300, 500, 1000, 5000)
_RASTER_RADII_M = (100, 500, 2000)
_EMISSION_SCALES_M = (16, 64)
_MOST_ROAD_CLASSES = 8
_MOST_COVER_CLASSES = 12

REACH_M = float(max(_WIDE_RADII_M))


def candidate_names(scene: Scene, readings: Readings, radii_m: Sequence[float]) -> list[str]:
    names = [f"value:{name}" for name in readings.values] + _of_conditions(readings)
    if readings.xy is None:
        return names
    if scene.buildings is not None:
        indicators = [name.replace("FAI", "FAImean") for name in INDICATORS if name != "RD"]
        names += [f"{name}_{radius:g}" for radius in radii_m for name in indicators]
    if scene.roads is not None:
        names += [f"RD_{radius:g}" for radius in sorted({*radii_m, *_ROAD_RADII_M})] + _of_roads(scene.roads, readings)
    for kind in scene.sources:
        names += [f"sources_{radius}:{kind}" for radius in _WIDE_RADII_M]
        names += [f"source_distance:{kind}"] * (kind == "points")
    if scene.land_cover is not None:
        classes = _commonest(scene.land_cover, shapely.area(scene.land_cover.geometries), _MOST_COVER_CLASSES)
        names += [f"cover_{radius}:{name}" for name in classes for radius in _WIDE_RADII_M]
    has_layers = len(names) > len(readings.values) + len(_of_conditions(readings)) or scene.rasters
    return list(dict.fromkeys([*names, *_of_rasters(scene, readings), *(COORDINATES if has_layers else ())]))


def _of_conditions(readings: Readings) -> list[str]:
    averaging = readings.averaging
    return [
        *["wind_speed"] * (readings.wind_speed_m_s is not None),
        *["wind_east", "wind_north"] * (readings.wind_from_deg is not None),
        *["hour_sine", "hour_cosine"] * (averaging == "hour"),
        *["weekend"] * (averaging in ("hour", "day")),
        *["season_sine", "season_cosine"] * (averaging != "year"),
    ]


def _of_roads(roads: Sources, readings: Readings) -> list[str]:
    names = ["road_near", "road_distance"]
    classes = _commonest(roads, shapely.length(roads.geometries), _MOST_ROAD_CLASSES)
    for name in filter(None, classes if len(classes) > 1 else ()):
        names += [f"road_near:{name}", f"road_distance:{name}", *(f"road_{radius}:{name}" for radius in _ROAD_RADII_M)]
    for name in roads.traffic:
        names += [f"traffic_near:{name}", *(f"traffic_{radius}:{name}" for radius in _ROAD_RADII_M)]
    if roads.emissions is not None:
        names += [f"emission_gauss_{scale}" for scale in _EMISSION_SCALES_M]
        # Emissions that are traffic times a factor would only repeat the traffic loads.
        names += [f"emitted_{radius}" for radius in _ROAD_RADII_M if not roads.traffic]
        names += [f"emission_upwind_{_EMISSION_SCALES_M[-1]}"] * (readings.wind_from_deg is not None)
    return names


def _of_rasters(scene: Scene, readings: Readings) -> list[str]:
    names = []
    for covariate in dict.fromkeys(name if readings.times is None else split_date(name)[0] for name in scene.rasters):
        cell_m = scene.rasters[rasters_for(covariate, scene.rasters)[0]].grid.cell_m
        names += [f"value:{covariate}"] * (named(readings.values, covariate) is None)
        names += [f"mean_{radius}:{covariate}" for radius in _RASTER_RADII_M if radius >= 1.5 * cell_m]
    return names


def _commonest(layer: Sources | LandCover, sizes: Floats, most: int) -> list[str]:
    if layer.classes is None or not len(layer):
        return []
    classes, position = np.unique(layer.classes, return_inverse=True)
    return sorted(classes[np.argsort(-np.bincount(position, sizes), kind="stable")[:most]].tolist())

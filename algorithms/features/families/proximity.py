"""How close roads and sources are.

`road_distance`, `road_distance:primary` and `source_distance:points` are metres to the nearest. `road_near`,
`road_near:primary` and `traffic_near:AADT` add up all road within 300 m, so that one long straight road at d metres
gives about its weight / sqrt(d^2 + 5^2).
"""

import re
from collections.abc import Sequence

import numpy as np
import shapely

from ...arrays import Floats, Geometries, bounds_of, widened
from ...rasterize import line_segments
from ...scene import Scene
from ...spatial.line_integrals import integrate_lines
from ...spatial.shapes import Lines
from ...weather import Situation
from ..feature import Feature, Need, PointFamily
from ..road_weights import road_weights

_NAME = re.compile(r"(road_distance|road_near)(:.+)?|(source_distance|traffic_near):.+", re.DOTALL)
_NEAR_M = 300.0
_SOFTENING_M = 5.0
_FARTHEST_M = {"road": 500.0, "source": 3000.0}


class Proximity(PointFamily):
    def describe(self, name: str) -> Feature | None:
        if not _NAME.fullmatch(name):
            return None
        kind, measure, subject = _parts(name)
        what = {
            "road": f"'{subject}' road" if subject else "road",
            "traffic": f"traffic '{subject}'",
            "source": f"source of {subject}",
        }[kind]
        needs = {
            "road": (Need.ROADS, *[Need.ROAD_CLASSES] * bool(subject)),
            "traffic": (Need.ROADS, Need.TRAFFIC),
            "source": (Need.SOURCES,),
        }[kind]
        if measure == "distance":
            return Feature(name, f"Distance to the nearest {what}", "m", needs, _FARTHEST_M[kind], subject, -1)
        return Feature(
            name, f"Nearness of {what}", "vehicles/m" if kind == "traffic" else "1/m", needs, _NEAR_M, subject, 1
        )

    def at_points(self, names: Sequence[str], scene: Scene, xy: Floats, situation: Situation) -> Sequence[Floats]:
        values = {name: _distance(scene, xy, *_parts(name)[::2]) for name in names if _parts(name)[1] == "distance"}
        if near := [name for name in names if name not in values]:
            roads = scene.require_roads().within(widened(bounds_of(xy), _NEAR_M))
            lines = Lines(line_segments(roads.geometries))
            weights = np.stack([road_weights(roads, *_parts(name)[::2])[lines.owner] for name in near])
            values |= zip(near, integrate_lines(lines, weights, xy, _NEAR_M, _inverse_square), strict=True)
        return [values[name] for name in names]


def _parts(name: str) -> tuple[str, str, str]:
    head, _, subject = name.partition(":")
    kind, _, measure = head.partition("_")
    return kind, measure, subject


def _inverse_square(across: Floats, begin: Floats, end: Floats) -> Floats:
    distance = np.hypot(across, _SOFTENING_M)
    return (np.arctan(end / distance) - np.arctan(begin / distance)) / (np.pi * distance)


def _distance(scene: Scene, xy: Floats, kind: str, subject: str) -> Floats:
    farthest_m = _FARTHEST_M[kind]
    layer = (scene.sources[subject] if kind == "source" else scene.require_roads()).within(
        widened(bounds_of(xy), farthest_m)
    )
    targets: Geometries = (
        layer.geometries if kind == "source" else layer.geometries[road_weights(layer, kind, subject) > 0]
    )
    distances = np.full(len(xy), farthest_m)
    if len(targets):
        (point, _), found = shapely.STRtree(targets).query_nearest(
            shapely.points(xy), return_distance=True, all_matches=False
        )
        distances[point] = np.minimum(found, farthest_m)
    return distances


FAMILY = Proximity()

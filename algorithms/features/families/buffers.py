"""Amounts within a circle, as land-use regression uses them.

`road_100:primary` is metres of road of a class, `traffic_100:AADT` vehicle-metres, `emitted_100` the roads' kg/h,
`sources_1000:points` the emission of other sources, and `cover_300:park` the share of a land-cover class.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from ...arrays import Bounds, Floats, bounds_of, widened
from ...emissions import emitting_shapes
from ...grid import Grid
from ...scene import Scene
from ...spatial.circles import sums_at, sums_on
from ...spatial.shapes import Shapes, shapes_of
from ...weather import Situation
from ..feature import NUMBER, Family, Feature, Need
from ..road_weights import road_weights

_NAME = re.compile(rf"(?:(road|traffic|sources|cover)_{NUMBER}:(.*)|(emitted)_{NUMBER})", re.DOTALL)
_KINDS = {
    "road": ("Length of '{}' road", "m", (Need.ROADS, Need.ROAD_CLASSES), 1),
    "traffic": ("Traffic load of '{}'", "vehicles m", (Need.ROADS, Need.TRAFFIC), 1),
    "emitted": ("Road emission", "kg/h", (Need.ROADS, Need.EMISSIONS), 1),
    "sources": ("Emission of {}", "-", (Need.SOURCES,), 1),
    "cover": ("Share of land cover '{}'", "%", (Need.LAND_COVER,), 0),
}


class Buffers(Family):
    def describe(self, name: str) -> Feature | None:
        if not _NAME.fullmatch(name):
            return None
        kind, radius_m, subject = _parts(name)
        label, unit, needs, sign = _KINDS[kind]
        return Feature(name, f"{label.format(subject)} within {radius_m:g} m", unit, needs, radius_m, subject, sign)

    def on_grid(self, names: Sequence[str], scene: Scene, grid: Grid, situation: Situation) -> Sequence[Floats]:
        return _evaluate(
            names, scene, grid.bounds, grid.shape, lambda shapes, weights, radii: sums_on(shapes, weights, grid, radii)
        )

    def at_points(self, names: Sequence[str], scene: Scene, xy: Floats, situation: Situation) -> Sequence[Floats]:
        return _evaluate(
            names, scene, bounds_of(xy), (len(xy),), lambda shapes, weights, radii: sums_at(shapes, weights, xy, radii)
        )


def _parts(name: str) -> tuple[str, float, str]:
    head, _, subject = name.partition(":")
    kind, _, radius = head.partition("_")
    return kind, float(radius), subject


def _evaluate(
    names: Sequence[str],
    scene: Scene,
    bounds: Bounds,
    shape: tuple[int, ...],
    gather: Callable[[Shapes, Floats, Sequence[float]], Floats],
) -> list[Floats]:
    """Features of one layer are gathered together, since finding what lies in each circle is most of the work."""
    by_layer: defaultdict[tuple[str, str], list[tuple[str, float, str]]] = defaultdict(list)
    for kind, radius_m, subject in map(_parts, names):
        layer = kind if kind in ("sources", "cover") else "road"
        by_layer[layer, subject if kind == "sources" else ""].append((kind, radius_m, subject))
    values = {}
    for (layer, _), wanted in by_layer.items():
        radii = sorted({radius_m for _, radius_m, _ in wanted})
        bands = list(dict.fromkeys((kind, subject) for kind, _, subject in wanted))
        weighted = _weighted(scene.within(widened(bounds, 1.1 * radii[-1])), layer, bands)
        sums = np.maximum(gather(*weighted, radii), 0) if weighted else np.zeros((len(radii), len(bands), *shape))
        for kind, radius_m, subject in wanted:
            scale = 100 / (np.pi * radius_m**2) if kind == "cover" else 1
            values[kind, radius_m, subject] = scale * sums[radii.index(radius_m), bands.index((kind, subject))]
    return [values[_parts(name)] for name in names]


def _weighted(scene: Scene, layer: str, bands: list[tuple[str, str]]) -> tuple[Shapes, Floats] | None:
    if layer == "sources":
        shapes, rates = emitting_shapes(scene.sources[bands[0][1]])
        return shapes, rates[None]
    if layer == "cover":
        cover = scene.land_cover
        return (
            (shapes_of(cover), np.stack([cover.classes == name for _, name in bands]).astype(float)) if cover else None
        )
    roads = scene.require_roads()
    shapes = shapes_of(roads)
    return shapes, np.stack([road_weights(roads, *band)[shapes.owner] for band in bands])


FAMILY = Buffers()

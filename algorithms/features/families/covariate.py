"""Values that the user supplies. `value:elevation` is a field, a weather column or a raster of that name, and
`mean_500:elevation` is the raster's mean within 500 m."""

import re
from collections.abc import Sequence

import numpy as np

from ...arrays import Floats, bounds_of, compact_groups, widened
from ...covariates import raster_at
from ...grid import Grid
from ...rasters import Raster
from ...scene import Scene
from ...spatial.circles import disc_sums, interpolate_points
from ...tables.table import named
from ...weather import Situation
from ..feature import NUMBER, Feature, Need, PointFamily

_NAME = re.compile(rf"(?:value|mean_{NUMBER}):(.+)", re.DOTALL)
_CELLS_IN_RADIUS = 6
_LATTICE_CELLS = 150


class Covariate(PointFamily):
    def describe(self, name: str) -> Feature | None:
        if not (match := _NAME.fullmatch(name)):
            return None
        radius, subject = match.groups()
        if radius is None:
            return Feature(name, subject, "-", (Need.VALUE,), subject=subject)
        return Feature(name, f"Mean {subject} within {radius} m", "-", (Need.RASTER,), subject=subject)

    def at_points(self, names: Sequence[str], scene: Scene, xy: Floats, situation: Situation) -> Sequence[Floats]:
        return [_evaluate(name, scene, xy, situation) for name in names]


def _evaluate(name: str, scene: Scene, xy: Floats, situation: Situation) -> Floats:
    head, _, subject = name.partition(":")
    value = named(situation.values, subject) if head == "value" else None
    raster = None if value is not None else raster_at(subject, scene.rasters, situation.time)
    if raster is None:
        return np.full(len(xy), np.nan if value is None else value)
    return scene.rasters[raster].at(xy) if head == "value" else _mean_around(scene.rasters[raster], xy, float(head[5:]))


def _mean_around(raster: Raster, xy: Floats, radius_m: float) -> Floats:
    """Interpolated from a fixed lattice, so that a site and the map's cell at the same place agree."""
    cell_m, means = radius_m / _CELLS_IN_RADIUS, np.empty(len(xy))

    def sums_and_counts(cells: Grid) -> Floats:
        values = raster.read(cells)
        return np.stack([np.nan_to_num(values), np.isfinite(values)])

    for rows in compact_groups(xy, len(xy), _LATTICE_CELLS * cell_m):
        lattice = Grid.around(widened(bounds_of(xy[rows]), cell_m), cell_m)
        total, count = interpolate_points(disc_sums(sums_and_counts, lattice, [radius_m])[0], lattice, xy[rows])
        means[rows] = total / np.where(count > 0.5, count, np.nan)
    return means


FAMILY = Covariate()

"""Features from a 3-D solve of the wind and of road emissions among the buildings. All are for 3 m/s at 10 m."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ...arrays import Floats, Mask
from ...dispersion import readings
from ...dispersion.blocks import REACH_M, Reading, reached_by, read_at
from ...edits import Edits
from ...errors import InputError
from ...grid import Grid
from ...scene import Scene
from ...weather import Situation
from ..feature import Feature, Need, PointFamily


class _Entry(NamedTuple):
    label: str
    unit: str
    read: Reading
    sign: int = 0


CONCENTRATION, NEARBY = "dispersion", "dispersion_nearby_30"

_ENTRIES = {
    CONCENTRATION: _Entry(
        "Road emissions carried round the buildings", "ug/m3", lambda probe: probe.concentration_ug_m3, sign=1
    ),
    NEARBY: _Entry(
        "Carried road emissions within about 30 m", "ug/m3", partial(readings.nearby_ug_m3, scale_m=30), sign=1
    ),
    "dispersion_fresh_3": _Entry("Fresh exhaust 3 m upstream", "-", partial(readings.fresh_share, distance_m=3)),
    "dispersion_fresh_8": _Entry("Fresh exhaust 8 m upstream", "-", partial(readings.fresh_share, distance_m=8)),
    "dispersion_upstream_3": _Entry("Dirtier air 3 m upstream", "-", partial(readings.upstream_share, distance_m=3)),
    "shelter_speed": _Entry("Wind speed in the street", "m/s", lambda probe: probe.speed_m_s),
    "shelter_speed_10": _Entry("Wind speed within about 10 m", "m/s", partial(readings.nearby_speed_m_s, scale_m=10)),
    "shelter_deflection": _Entry("Wind turned aside by buildings", "m/s", lambda probe: abs(probe.wind_m_s[0])),
    "shelter_wall_2": _Entry("Built share within about 2 m", "-", partial(readings.wall_share, scale_m=2)),
    "shelter_built_15": _Entry("Built share within about 15 m", "-", partial(readings.built_share, scale_m=15)),
    "shelter_height_15": _Entry("Built height within about 15 m", "m", partial(readings.mean_height_m, scale_m=15)),
}

MODEL_FEATURES = tuple(_ENTRIES)
RATIO_FEATURES = tuple(name for name in _ENTRIES if name not in (CONCENTRATION, NEARBY))
"""Those that do not change when all emissions are scaled."""

_NEEDS = (Need.BUILDINGS, Need.ROADS, Need.EMISSIONS, Need.WIND_DIRECTION)


class Dispersion(PointFamily):
    def describe(self, name: str) -> Feature | None:
        entry = _ENTRIES.get(name)
        return None if entry is None else Feature(name, entry.label, entry.unit, _NEEDS, REACH_M, sign=entry.sign)

    def at_points(self, names: Sequence[str], scene: Scene, xy: Floats, situation: Situation) -> Sequence[Floats]:
        return list(read_at([_ENTRIES[name].read for name in names], scene, xy, _direction(situation)))

    def reached(self, names: Sequence[str], edits: Edits, grid: Grid, situation: Situation) -> Mask:
        return reached_by(edits, grid, _direction(situation))


def _direction(situation: Situation) -> float:
    if situation.wind_from_deg is None:
        raise InputError("The dispersion features need a wind direction.")
    return situation.wind_from_deg


FAMILY = Dispersion()

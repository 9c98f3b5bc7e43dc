"""The wind, the clock and the coordinates. Directions and times go round, so each is a pair of features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...arrays import Floats
from ...scene import Scene
from ...tables.times import calendar_of
from ...weather import Situation
from ..feature import Feature, Need, PointFamily

CONDITIONS = {
    feature.name: feature
    for feature in (
        Feature("wind_speed", "Wind speed", "m/s", (Need.WIND_SPEED,), sign=-1),
        Feature("wind_east", "How easterly the wind is", "-", (Need.WIND_DIRECTION,)),
        Feature("wind_north", "How northerly the wind is", "-", (Need.WIND_DIRECTION,)),
        Feature("hour_sine", "Morning against evening", "-", (Need.TIME,)),
        Feature("hour_cosine", "Night against day", "-", (Need.TIME,)),
        Feature("season_sine", "April against October", "-", (Need.TIME,)),
        Feature("season_cosine", "January against July", "-", (Need.TIME,)),
        Feature("weekend", "Weekend", "-", (Need.TIME,)),
        Feature("x", "Easting", "m", ()),
        Feature("y", "Northing", "m", ()),
    )
}


class Conditions(PointFamily):
    def describe(self, name: str) -> Feature | None:
        return CONDITIONS.get(name)

    def at_points(self, names: Sequence[str], scene: Scene, xy: Floats, situation: Situation) -> Sequence[Floats]:
        weather = situation.wind_from_deg, situation.wind_speed_m_s, np.array([situation.time], "datetime64[s]")
        return [np.broadcast_to(condition(name, xy, *weather), len(xy)) for name in names]


def condition(name: str, xy: Any, wind_from_deg: Any, wind_speed_m_s: Any, times: Any) -> Floats:
    """For one situation, or for arrays with an entry a row. A wind with no direction leans neither way."""
    match name:
        case "wind_speed":
            return np.asarray(wind_speed_m_s, dtype=float)
        case "wind_east" | "wind_north":
            return np.nan_to_num((np.sin if name == "wind_east" else np.cos)(np.radians(wind_from_deg)))
        case "x" | "y":
            return xy[:, "xy".index(name)]
    return calendar_of(times)[name]


FAMILY = Conditions()

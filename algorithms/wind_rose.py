"""A year of wind, from an hourly weather table or a table of frequencies, reduced to a few situations."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from .arrays import Floats
from .errors import InputError
from .tables.clocks import clock_in
from .tables.speed_classes import by_speed_class
from .tables.table import Table, simplified

CALM_M_S = 0.5
"""A slower wind is a calm. It has no direction, and dilutes as a wind of this speed does."""

DIRECTION_NAMES = (
    *("wind_direction", "wind_from_deg", "wind_from", "wind_dir", "wind_direction_deg", "wind_direction_10m"),
    *("wdir", "wd", "drct", "direction", "dir", "sector"),
)
SPEED_NAMES = (
    *("wind_speed", "wind_speed_m_s", "wind_speed_10m", "wind_speed_km_h", "wind_speed_knots", "wind_speed_mph"),
    *("speed_ms", "wspd", "wspm", "ws", "sknt", "speed"),
)
FREQUENCY_NAMES = (
    "frequency",
    "freq",
    "share",
    "percent",
    "percentage",
    "probability",
    "weight",
    "hours",
    "count",
    "%",
)

_COMPASS_POINTS = 16
_FASTEST_M_S = 75.0
_SPEED_CLASSES_M_S = (1.5, 3.0, 6.0)


def speed_field_of(table: Table) -> str | None:
    """In a table of winds: the field with a usual name, or else the one that speaks of a speed."""
    if usual := table.find(*SPEED_NAMES):
        return usual
    others = [name for name in table.columns if re.search("speed|velocity", name, re.IGNORECASE)]
    if len(others) > 1:
        raise InputError(f"'{table.name}' has several fields that could be the wind speed. Name one wind_speed.")
    return others[0] if others else None


def wind_speeds(table: Table, column: str) -> Floats:
    speeds = table.speeds(column)
    table.refuse(column, speeds > _FASTEST_M_S, "is not a wind speed in m/s. Name another unit, as in speed (km/h).")
    return speeds


@dataclass(frozen=True, eq=False)
class WindRose:
    from_deg: Floats
    """NaN for a calm or variable wind."""
    speeds_m_s: Floats | None
    shares: Floats

    @classmethod
    def of(cls, table: Table, direction_field: str = "", speed_field: str = "", frequency_field: str = "") -> WindRose:
        """Fields that are not named are looked for under their usual names. With no frequency, rows count equally."""
        direction = table.require(*([direction_field] if direction_field else DIRECTION_NAMES))
        if not (speed_field or frequency_field):
            table = by_speed_class(table, direction)
        speed = table.require(speed_field) if speed_field else speed_field_of(table)
        from_deg, speeds = _directions(table, direction), wind_speeds(table, speed) if speed else None
        shares = _frequencies(table, frequency_field, from_deg, {direction, speed})
        is_calm = np.isin(np.char.lower(table.texts(direction)), ("calm", "calms", "c"))
        known = np.isfinite(from_deg) | is_calm
        if speeds is None:
            table.notes.append(f"'{table.name}' has no wind speeds.")
        else:
            is_calm |= speeds < CALM_M_S
            speeds = np.where(is_calm, CALM_M_S, speeds)
            known = np.isfinite(speeds)
        known &= shares > 0
        if not known.any():
            raise InputError(f"'{table.name}' has no row with a usable wind.")
        if not (is_calm | np.isfinite(from_deg))[known].any():
            raise InputError(f"'{table.name}' has no wind direction in '{direction}'.")
        shares = shares[known] / shares[known].sum()
        table.notes.append(
            f"'{table.name}': {known.sum():,} of {len(table):,} rows have a usable wind. "
            f"{is_calm[known].sum():,} are calm ({shares[is_calm[known]].sum():.0%} of the time)."
        )
        return cls(np.where(is_calm, np.nan, from_deg)[known], None if speeds is None else speeds[known], shares)

    def sectors(self, count: int, by_speed: bool = False) -> list[tuple[float, float | None, float]]:
        """(direction, speed, share) of each sector that has wind. Calms are spread evenly over all sectors.

        The speed is the harmonic mean, which is exact for a concentration that falls as 1 / speed.
        With `by_speed`, each sector is split further into classes of speed.
        """
        has_direction = np.isfinite(self.from_deg)
        centres = np.unique(self.from_deg[has_direction])
        surrounds = len(centres) >= 8 and _is_evenly_spread(centres)
        if len(centres) > max(count, _COMPASS_POINTS) or not (surrounds or has_direction.all()):
            centres = np.arange(count) * 360 / count
        apart = np.abs((np.nan_to_num(self.from_deg)[:, None] - centres + 180) % 360 - 180)
        member = (apart <= apart.min(axis=1, keepdims=True) + 1e-9) | ~has_direction[:, None]
        shares = member / member.sum(axis=1, keepdims=True) * self.shares[:, None]
        speeds = np.ones(len(shares)) if self.speeds_m_s is None else self.speeds_m_s
        speed_class = np.digitize(speeds, _SPEED_CLASSES_M_S if by_speed else ())
        return [
            (float(centre), None if self.speeds_m_s is None else share / float(own[rows] @ (1 / speeds[rows])), share)
            for centre, own in zip(centres, shares.T, strict=True)
            for rows in (speed_class == value for value in np.unique(speed_class))
            if (share := float(own[rows].sum()))
        ]


def _directions(table: Table, column: str) -> Floats:
    degrees = table.directions(column)
    distinct = np.unique(degrees[np.isfinite(degrees)])
    if len(distinct) >= (4 if simplified(column) == "sector" else 8) and distinct.max() <= 36:
        raise InputError(
            f"'{table.name}', field '{column}' goes no higher than {distinct.max():g}, so it seems to hold the numbers "
            "of sectors, tens of degrees or radians. Give degrees or compass points."
        )
    return degrees


def _frequencies(table: Table, field: str, from_deg: Floats, taken: set[str | None]) -> Floats:
    if column := (table.require(field) if field else table.find(*FREQUENCY_NAMES)):
        shares = table.numbers(column, percent_sign=True)
        table.refuse(column, shares < 0, "is a negative frequency.")
        return shares
    centres = np.unique(from_deg[np.isfinite(from_deg)])
    others = [name for name in table.columns if name not in taken and name != "fid" and _holds_numbers(table, name)]
    # Counting the rows of a rose equally would make every direction as likely as the others.
    if others and len(centres) >= 4 and _is_evenly_spread(centres) and clock_in(table) is None:
        raise InputError(
            f"'{table.name}' looks like a wind rose. Choose its frequency field, or name it frequency: is it "
            f"'{others[0]}'? If all rows count equally, remove the other fields."
        )
    return np.ones(len(table))


def _holds_numbers(table: Table, name: str) -> bool:
    return any(re.fullmatch(r"[\d.,% ]+", str(cell)) for cell in table.columns[name][:20])


def _is_evenly_spread(centres_deg: Floats) -> bool:
    return bool(np.ptp(np.diff(centres_deg, append=centres_deg[0] + 360)) <= 1)

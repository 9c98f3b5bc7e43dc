"""A year of wind, from an hourly weather table or a table of frequencies, reduced to a few situations."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Floats
from .errors import InputError
from .tables.table import Table

CALM_M_S = 0.5
"""A slower wind is a calm. It has no direction, and dilutes as a wind of this speed does."""

DIRECTION_NAMES = (
    "wind_direction",
    "wind_from_deg",
    "wind_from",
    "wind_dir",
    "wdir",
    "wd",
    "direction",
    "dir",
    "sector",
)
SPEED_NAMES = ("wind_speed", "wind_speed_m_s", "speed_ms", "wspd", "wspm", "ws", "speed")
FREQUENCY_NAMES = ("frequency", "freq", "share", "percent", "weight", "hours", "count")

_COMPASS_POINTS = 16
_FASTEST_M_S = 75.0
_SPEED_CLASSES_M_S = (1.5, 3.0, 6.0)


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
        speed = table.require(speed_field) if speed_field else table.find(*SPEED_NAMES)
        frequency = table.require(frequency_field) if frequency_field else table.find(*FREQUENCY_NAMES)
        from_deg, speeds = table.directions(direction), table.numbers(speed) if speed else None
        shares = table.numbers(frequency, percent_sign=True) if frequency else np.ones(len(table))
        if frequency:
            table.refuse(frequency, shares < 0, "is a negative frequency.")
        is_calm = np.isin(np.char.lower(table.texts(direction)), ("calm", "c"))
        known = np.isfinite(from_deg) | is_calm
        if speed and speeds is not None:
            table.refuse(speed, (speeds < 0) | (speeds > _FASTEST_M_S), "is not a wind speed in m/s.")
            is_calm |= speeds < CALM_M_S
            speeds = np.where(is_calm, CALM_M_S, speeds)
            known = np.isfinite(speeds)
        known &= shares > 0
        if not known.any():
            raise InputError(f"'{table.name}' has no row with a usable wind.")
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
        surrounds = len(centres) >= 8 and np.ptp(np.diff(centres, append=centres[0] + 360)) < 1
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

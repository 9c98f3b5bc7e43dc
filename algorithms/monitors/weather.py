"""A table of weather and background, joined to readings by time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from ..arrays import Floats, Mask
from ..errors import InputError
from ..tables.clocks import clock_in
from ..tables.table import Table, named
from ..tables.times import NO_YEAR, PERIODS, Times, coarsest, period_of
from ..weather import Situation
from .readings import Readings, numeric_fields


@dataclass(frozen=True, eq=False)
class Weather:
    name: str
    rows: Readings
    times: Times

    @classmethod
    def of(cls, table: Table, time_field: str = "", fields: Sequence[str] = (), hour_ending: bool = False) -> Weather:
        """With no `fields`, every numeric field that is not a clock or a row number."""
        clock = clock_in(table, time_field, hour_ending)
        if clock is None or np.isnat(clock.times).all():
            raise InputError(f"'{table.name}' has no times. Choose its time field, or name that field time.")
        times = clock.times
        rows = Readings(np.zeros(len(table))).with_fields(table, fields or numeric_fields(table, clock.columns))
        return cls(table.name, rows.take(~np.isnat(times)), times[~np.isnat(times)])

    def joined(self, readings: Readings, averaging: str, notes: list[str]) -> Readings:
        """Each reading gets the mean weather of its period. The reading's own fields come first."""
        if readings.times is None:
            raise InputError(f"Joining '{self.name}' needs a time field.")
        found, weather = self._at(readings.times, averaging)
        if not found.all():
            notes.append(f"{(~found).sum():,} of {len(found):,} rows have no weather in '{self.name}'.")

        def matched(own: Floats | None, column: Floats | None) -> Floats | None:
            return own if own is not None or column is None else np.where(found, column, np.nan)

        added = {
            name: np.where(found, column, np.nan)
            for name, column in weather.values.items()
            if named(readings.values, name) is None
        }
        return replace(
            readings,
            wind_from_deg=matched(readings.wind_from_deg, weather.wind_from_deg),
            wind_speed_m_s=matched(readings.wind_speed_m_s, weather.wind_speed_m_s),
            values={**added, **readings.values},
            units={**{name: unit for name, unit in weather.units.items() if name in added}, **readings.units},
        )

    def situation_at(self, time: datetime, averaging: str) -> Situation:
        _, row = self._at(np.array([time], "datetime64[s]"), averaging)
        direction, speed = (
            None if column is None else float(column[0]) for column in (row.wind_from_deg, row.wind_speed_m_s)
        )
        return Situation(direction, speed, time, {name: float(column[0]) for name, column in row.values.items()})

    def _at(self, times: Times, averaging: str) -> tuple[Mask, Readings]:
        own = period_of(self.times) if len(self.times) > 1 else "h"
        unit = coarsest(own, PERIODS.get(averaging, "h"))
        wanted, known = (side.astype(f"datetime64[{unit}]").astype(np.int64) for side in (times, self.times))
        if unit == "M" and any((side < np.datetime64(str(NO_YEAR + 1))).any() for side in (times, self.times)):
            wanted, known = wanted % 12, known % 12
        periods, group = np.unique(known, return_inverse=True)
        position = np.minimum(np.searchsorted(periods, wanted), len(periods) - 1)
        found = periods[position] == wanted
        if not found.any():
            raise InputError(
                f"'{self.name}' runs from {self.times.min()} to {self.times.max()}, and holds none of the times "
                "asked for."
            )
        return found, self.rows.averaged(group).take(position)

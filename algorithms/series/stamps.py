"""When a map or a row is: a time, or for an undated run, a step number."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers, Mask
from ..errors import InputError
from ..tables.clocks import clock_at
from ..tables.table import Table
from ..tables.times import NO_YEAR, PERIODS, Times, parse_time, period_ends, period_name, period_of

STEP_ORIGIN = np.datetime64("2000-01-01T00", "s")
"""Step n is kept as hour n after this, so that undated maps sort, match and play as dated ones do."""

_HOUR = np.timedelta64(3600, "s")
_STEP = re.compile(r"\d{1,5}", re.ASCII)
_LAST_NUMBER = re.compile(r"(?:^|[\W_]|\b(?:t|h|hour|step|band|map))(\d{1,5})\D*$", re.ASCII | re.IGNORECASE)
_TIME_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?:[-_ T]*h?(\d\d)(?:[-_.:h]?(\d\d)(?:[-_.:]?(\d\d))?)?(?!k?m))?"
    r"(?!\d)",
    re.ASCII,
)
_SECONDS_IN = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}


@dataclass(frozen=True, eq=False)
class Stamps:
    times: Times
    """NaT where it is not known."""
    is_dated: bool

    def __len__(self) -> int:
        return len(self.times)

    @classmethod
    def of_steps(cls, steps: Floats) -> Stamps:
        return cls(STEP_ORIGIN + (steps * 3600).astype("timedelta64[s]"), False)

    @classmethod
    def of_column(cls, table: Table, field: str, hour_ending: bool) -> Stamps:
        texts = table.texts(field)
        if all(_STEP.fullmatch(text) for text in texts if text) and not table.find("date"):
            return cls.of_steps(np.array([text or "nan" for text in texts], dtype=float))
        times = clock_at(table, field, hour_ending).times
        table.refuse(field, times < np.datetime64(str(NO_YEAR + 1)), "has no year. Write it as 2024-01-31 13:00.")
        return cls(times, True)

    @classmethod
    def of_names(cls, names: Sequence[str]) -> Stamps:
        """From the names of bands or files: their times, or if none has one, the numbers that they end in."""
        times = np.array([time_in(name) for name in names], "datetime64[s]")
        if not np.isnat(times).all():
            return cls(times, True)
        found = [_LAST_NUMBER.search(name) for name in names]
        steps = np.array([match[1] if match else "nan" for match in found], dtype=float)
        return cls.of_steps(steps if len(np.unique(steps)) == len(steps) else np.full(len(steps), np.nan))

    @property
    def known(self) -> Mask:
        return ~np.isnat(self.times)

    @property
    def period(self) -> str:
        """numpy's unit for what each stamp stands for: D for days, h for hours."""
        return period_of(self.times) if self.is_dated and self.known.sum() > 1 else "h"

    @property
    def averaging(self) -> str:
        """hour, day, month or year. Empty for steps."""
        return period_name(self.period) if self.is_dated else ""

    @property
    def span(self) -> str:
        first, last = Stamps(np.sort(self.times[self.known])[[0, -1]], self.is_dated).labels()
        return f"from {first} to {last}".replace("T", " ")

    def take(self, rows: Integers | slice) -> Stamps:
        return Stamps(self.times[rows], self.is_dated)

    def shifted_to_start(self) -> Stamps:
        """For times that mark the end of their hour."""
        return Stamps(self.times - _HOUR * self.is_dated, self.is_dated)

    def labels(self) -> list[str]:
        """Names from which `of_names` reads the stamps back."""
        if self.is_dated:
            return ["no time" if np.isnat(time) else str(time) for time in self.times]
        return ["no time" if np.isnan(step) else f"step {step:g}" for step in (self.times - STEP_ORIGIN) / _HOUR]

    def ends(self, averaging: str) -> Times:
        """The end of each stamp's period, or the next stamp if that comes sooner."""
        unit = PERIODS.get(averaging, "h")
        # An hour may begin at any minute.
        ends = self.times + _HOUR if unit == "h" else period_ends(self.times, unit)
        starts = np.append(np.unique(self.times[self.known]), np.datetime64("NaT", "s"))
        following = starts[np.minimum(np.searchsorted(starts, self.times, "right"), len(starts) - 1)]
        return np.where(following < ends, following, ends)


def time_in(name: str) -> np.datetime64:
    """
    >>> [str(time_in(name)) for name in ("pm25_20220108_0300", "no2 2022-01-08T24", "20220108_10m", "run_12")]
    ['2022-01-08T03:00:00', '2022-01-09T00:00:00', '2022-01-08T00:00:00', 'NaT']
    """
    day_first, month_first = parse_time(name, True), parse_time(name, False)
    # A short name such as "12" or "2022" would pass for a month or a year.
    if len(name) >= 7 and day_first and day_first == month_first:
        return np.datetime64(day_first, "s")
    match = _TIME_IN_NAME.search(name)
    return np.datetime64(match and parse_time(match[1] + "".join(match.groups("00")[2:]), True), "s")


def times_since(offsets: Floats, units: str, calendar: str, source: str) -> Times | None:
    """A NetCDF time axis, or None if its units name no origin.

    >>> str(times_since(np.array([1.5]), "days since 2022-1-8 00:00:0.0", "", "maps.nc")[0])
    '2022-01-09T12:00:00'
    """
    unit, since, origin = units.strip().lower().partition(" since ")
    if not since:
        return None
    start = parse_time(re.sub(r":(\d)(?!\d)", r":0\1", origin.upper()), False)
    seconds = _SECONDS_IN.get(unit.removesuffix("s"))
    if not start or not seconds or calendar.lower() not in ("", "standard", "gregorian", "proleptic_gregorian"):
        raise InputError(
            f"'{source}' counts time in '{units}' {calendar}. AirForm reads seconds, minutes, hours or days since a "
            "date of the ordinary calendar."
        )
    # To the minute, since fractions of a day in single precision miss the hour by seconds.
    return np.datetime64(start, "s") + (np.round(offsets * seconds / 60) * 60).astype("timedelta64[s]")

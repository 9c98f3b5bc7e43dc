"""A table's predictor fields, and the columns of numbers that the methods see."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Floats, Integers, Mask
from ..errors import InputError
from ..formats.units import require_unit
from ..limits import require_at_most
from ..modelfile import check
from ..pollutants import pollutant_in
from ..tables.table import Table, bare_name, bracketed_unit, is_called
from ..tables.times import calendar_of
from ..wind_rose import CALM_M_S, DIRECTION_NAMES, SPEED_NAMES
from .stamps import Stamps

MAX_FIELDS = 200

_CALENDAR_GROUPS = (0, 0, 1, 1, 2)
_LEAST_STATION_CORRELATION = 0.3
_WEATHER_WORDS = re.compile(
    r"(?<![a-z])(t|te?mp|temperature|rh|humidity|dewp?|wind|ws|wspm|speed|pres|pressure|clouds?|rain|precipitation"
    r"|radiation|solar|mixing|blh|pbl|stability|hour|traffic)(?![a-z]|\d\d)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Fields:
    """The columns are one for each of `names`, two for the wind direction, and then those of the calendar."""

    names: tuple[str, ...]
    stations: tuple[str, ...]
    """Those of `names` that are concentrations, and so set a map's level."""
    direction: str
    speed: str
    time: str
    is_dated: bool
    hour_ending: bool
    units: Mapping[str, str] = field(default_factory=dict)
    """From the training table's row of units. A unit in brackets is part of the field's name."""

    def __post_init__(self) -> None:
        check({*self.stations, self.speed} <= {*self.names, ""}, "its fields do not fit together")
        check(0 < len(self.read) <= MAX_FIELDS, "it has no fields, or too many")

    @classmethod
    def choose(
        cls, table: Table, predictors: Sequence[str], direction: str, time: str, is_dated: bool, hour_ending: bool
    ) -> Fields:
        """A wind direction or speed with a usual name is recognised. No field is a station yet."""
        names = [name for name in dict.fromkeys(map(table.require, predictors)) if not (is_dated and name == time)]
        among = replace(table, columns=dict.fromkeys(names, ()))
        direction = table.require(direction) if direction else among.find(*DIRECTION_NAMES) or ""
        if not names and not direction:
            raise InputError("Choose at least one predictor field, such as a station or the wind speed.")
        require_at_most(len({*names, direction} - {""}), MAX_FIELDS, "Predictor fields", "Choose fewer.")
        plain = tuple(name for name in names if name != direction)
        speed = among.find(*SPEED_NAMES)
        units = {name: unit for name in plain if (unit := table.units.get(name))}
        return cls(plain, (), direction, speed if speed and speed in plain else "", time, is_dated, hour_ending, units)

    @property
    def read(self) -> tuple[str, ...]:
        """Every field that a table must hold."""
        return self.names + (self.direction,) * bool(self.direction)

    @property
    def read_width(self) -> int:
        """How many columns come before the calendar."""
        return len(self.names) + 2 * bool(self.direction)

    @property
    def groups(self) -> Integers:
        """For each column, its place in `read`. The calendar's hour, season and weekend follow."""
        calendar = [len(self.read) + group for group in _CALENDAR_GROUPS] * self.is_dated
        return np.array([*range(len(self.read)), *[len(self.names)] * bool(self.direction), *calendar])

    @property
    def is_station(self) -> Mask:
        """For each column."""
        return np.isin(self.groups, [self.names.index(name) for name in self.stations])

    @property
    def is_direction(self) -> Mask:
        """For each column."""
        return (self.groups >= len(self.names)) & (self.groups < len(self.read))

    @property
    def described(self) -> str:
        roles = {
            "Stations": self.stations,
            "Wind direction": self.read[len(self.names) :],
            "Other predictors": [name for name in self.names if name not in self.stations],
        }
        return " ".join(f"{role}: {listed(names) or 'none'}." for role, names in roles.items())

    def readings(self, table: Table) -> Floats:
        """The columns before the calendar, with NaN where a value is missing or a station has no field."""
        absent = [name for name in self.stations if not self._column(table, name)]
        if len(absent) == len(self.stations):
            # A table with none of the stations is the wrong table, and is refused below.
            absent = []
        if absent:
            table.notes.append(f"'{table.name}' has no field for {listed(absent)}, so they count as missing.")
        columns = {
            name: np.full(len(table), np.nan) if name in absent else self._values(table, name) for name in self.names
        }
        if not self.direction:
            return np.column_stack(list(columns.values()))
        angle = np.radians(table.directions(self.direction))
        is_calm = np.char.lower(table.texts(self.direction)) == "calm"
        if self.speed:
            is_calm |= columns[self.speed] < CALM_M_S
        return np.column_stack([*columns.values(), *(np.where(is_calm, 0, side(angle)) for side in (np.sin, np.cos))])

    def columns(self, readings: Floats, stamps: Stamps) -> Floats:
        if not self.is_dated:
            return readings
        times = stamps.times if stamps.is_dated else np.full(len(stamps), "NaT", "datetime64[s]")
        return np.column_stack([readings, *calendar_of(times).values()])

    def missing(self, columns: Floats) -> Mask:
        """(row, field of `read`)."""
        return np.isnan(columns[:, : len(self.read)])

    def without(self, dropped: Sequence[str]) -> Fields:
        names, stations = (
            tuple(name for name in group if name not in dropped) for group in (self.names, self.stations)
        )
        direction, speed = ("" if name in dropped else name for name in (self.direction, self.speed))
        return replace(self, names=names, stations=stations, direction=direction, speed=speed)

    def with_stations(self, readings: Floats, levels: Floats, given: Sequence[str]) -> Fields:
        """Unless they are given, stations are the fields that rise with the maps' `levels` and are not weather."""
        columns = zip(self.names, readings.T, strict=False)
        found = (name for name, values in columns if (name in given if given else _is_station(name, values, levels)))
        return replace(self, stations=tuple(found))

    def _column(self, table: Table, name: str) -> str | None:
        """It may have another unit after its name, unless the brackets tell fields apart, as in 'no2 (north)'."""
        column, bare = table.find(name), bare_name(name)
        if column or sum(is_called(own, bare) for own in self.read) > 1:
            return column
        column = table.find(bare)
        return column if column and table.unit(column) else None

    def _values(self, table: Table, name: str) -> Floats:
        """In the unit of training. Only the wind speed is converted."""
        column = self._column(table, name) or table.require(name)
        if name == self.speed:
            return table.numbers(column) * table.speed_unit_m_s(column)
        learnt, given = self.units.get(name, ""), table.units.get(column, "")
        # Brackets that both names share say nothing, and may not even hold a unit.
        if column != name:
            learnt, given = learnt or bracketed_unit(name), given or bracketed_unit(column)
        require_unit(table, column, given, learnt)
        if bool(learnt) != bool(given):
            where = "training" if learnt else f"'{table.name}'"
            table.notes.append(
                f"'{name}' has the unit '{learnt or given}' only in {where}. Its values are not converted."
            )
        return table.numbers(column)


def _is_station(name: str, values: Floats, levels: Floats) -> bool:
    known = np.isfinite(values)
    values, levels = values[known], levels[known]
    if not len(values) or np.percentile(values, 10) < 0 or not values.mean() > 0:
        return False
    if pollutant_in(name):
        return True
    if _WEATHER_WORDS.search(name):
        return False
    if not np.ptp(values) or not np.ptp(levels):
        return False
    ranks = [np.searchsorted(np.sort(series), series).astype(float) for series in (values, levels)]
    return bool(np.corrcoef(np.array(ranks))[0, 1] > _LEAST_STATION_CORRELATION)


def listed(names: Sequence[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)

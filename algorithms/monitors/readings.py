"""Rows of a table of sites: where, when, in what weather, and what was measured."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from ..arrays import Floats, Integers, Mask, group_means
from ..errors import InputError
from ..learning.dataset import labels_of
from ..tables.locations import EASTING_NAMES, LATITUDE_NAMES, LONGITUDE_NAMES, NORTHING_NAMES
from ..tables.numbers import is_missing, parse_number
from ..tables.table import Table, is_called, simplified
from ..tables.times import PERIODS, Times, coarsest, period_ends, period_name, period_of
from ..wind_rose import CALM_M_S, DIRECTION_NAMES, SPEED_NAMES

_MOST_CATEGORIES = 30
_NOT_PREDICTORS = (
    *("fid", "id", "no", "objectid", "index", "site", "station", "year", "month", "day", "hour", "minute"),
    *(*EASTING_NAMES, *NORTHING_NAMES, *LONGITUDE_NAMES, *LATITUDE_NAMES),
)
# Locations closer than this are one site.
_SAME_PLACE_M = 1.0


@dataclass(frozen=True, eq=False)
class Readings:
    """Every array has one entry a row. A part that is None was not given."""

    target: Floats
    xy: Floats | None = None
    sites: Integers | None = None
    times: Times | None = None
    wind_from_deg: Floats | None = None
    wind_speed_m_s: Floats | None = None
    values: Mapping[str, Floats] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    """Of the values, from their table's row of units."""

    def __len__(self) -> int:
        return len(self.target)

    @property
    def averaging(self) -> str:
        """The period that one row stands for, as far as the times tell."""
        return "year" if self.times is None else period_name(period_of(self.times))

    def take(self, rows: Integers | Mask) -> Readings:
        parts = {part.name: getattr(self, part.name) for part in fields(self) if part.name not in ("values", "units")}
        taken: dict[str, Any] = {name: None if part is None else part[rows] for name, part in parts.items()}
        return replace(self, **taken, values={name: column[rows] for name, column in self.values.items()})

    def with_fields(self, table: Table, names: Iterable[str]) -> Readings:
        """Wind fields are known by their names. A field of categories gives one 0/1 value for each, as `type=urban`."""
        readings, values = self, dict(self.values)
        columns = [table.require(name) for name in names]
        chosen = replace(table, columns={name: table.columns[name] for name in columns})
        direction, speed = chosen.find(*DIRECTION_NAMES), chosen.find(*SPEED_NAMES)
        for name in columns:
            if name == direction:
                readings = replace(readings, wind_from_deg=table.directions(name))
            elif name == speed:
                readings = replace(readings, wind_speed_m_s=table.speeds(name))
            elif is_categorical(table, name):
                values |= _indicators(table, name)
            else:
                values[name] = table.numbers(name)
        if readings.wind_from_deg is not None and readings.wind_speed_m_s is not None:
            is_calm = readings.wind_speed_m_s < CALM_M_S
            readings = replace(readings, wind_from_deg=np.where(is_calm, np.nan, readings.wind_from_deg))
        units = {name: unit for name in columns if name in values and (unit := table.units.get(name))}
        return replace(readings, values=values, units={**self.units, **units})

    def averaged(self, group: Integers) -> Readings:
        """One row for each label. Directions are averaged as vectors."""
        first = np.unique(group, return_index=True)[1]
        mean = partial(group_means, group)
        angles = None if self.wind_from_deg is None else np.radians(self.wind_from_deg)
        return replace(
            self.take(first),
            target=mean(self.target),
            wind_from_deg=None
            if angles is None
            else np.degrees(np.arctan2(mean(np.sin(angles)), mean(np.cos(angles)))) % 360,
            wind_speed_m_s=None if self.wind_speed_m_s is None else mean(self.wind_speed_m_s),
            values={name: mean(column) for name, column in self.values.items()},
        )


def read_measured(
    table: Table,
    xy: Floats | None,
    target: str,
    site: str,
    times: Times | None,
    predictors: Iterable[str],
    notes: list[str],
) -> Readings:
    """The rows that have a value, and a location and time where the table gives those."""
    readings = Readings(table.numbers(target), xy, None, times).with_fields(table, predictors)
    known = {"value": np.isfinite(readings.target)}
    known |= {} if xy is None else {"location": np.isfinite(xy).all(axis=1)}
    known |= {} if times is None else {"time": ~np.isnat(times)}
    for what, has in known.items():
        if not has.any():
            raise InputError(f"No row of '{table.name}' has a {what}{f' in {target!r}' * (what == 'value')}.")
        if not has.all():
            notes.append(f"'{table.name}': {(~has).sum():,} of {len(has):,} rows have no {what}, and were left out.")
    kept = np.all(list(known.values()), axis=0)
    names = np.char.lower(table.names(site))[kept] if site else None
    readings = readings.take(kept)
    return replace(readings, sites=site_labels(readings.xy, names))


def site_labels(xy: Floats | None, names: NDArray[np.str_] | None) -> Integers | None:
    """Rows are one site if they share a name or a location."""
    places = None if xy is None else labels_of(*np.round(xy / _SAME_PLACE_M).T)
    if names is None or places is None:
        return places if names is None else labels_of(names)
    named = np.flatnonzero(names != "")
    links = places[named], places.max() + 1 + labels_of(names[named])
    size = int(links[1].max(initial=places.max())) + 1
    graph = sparse.coo_matrix((np.ones(len(named)), links), (size, size))
    return labels_of(csgraph.connected_components(graph, directed=False)[1][places])


def aggregated(readings: Readings, period: str, completeness: float, notes: list[str]) -> Readings:
    """Means for each site and period that has at least the share `completeness` of its readings."""
    if readings.times is None:
        raise InputError(f"Averaging to a {period} needs a time field.")
    if coarsest(own := PERIODS[readings.averaging], PERIODS[period]) != PERIODS[period]:
        raise InputError(f"Each reading stands for a whole {period_name(own)}, so they cannot be averaged by {period}.")
    sites = np.zeros(len(readings), int) if readings.sites is None else readings.sites
    starts, ends = readings.times.astype(f"datetime64[{PERIODS[period]}]"), period_ends(readings.times, PERIODS[period])
    group = labels_of(sites, starts)
    moments = readings.times.astype(f"datetime64[{period_of(readings.times)}]")
    order = np.lexsort((moments, sites))
    gaps = np.diff(moments[order].astype(np.int64))[np.diff(sites[order]) == 0]
    step = np.median(gaps[gaps > 0]) if (gaps > 0).any() else 1
    expected = (ends.astype(moments.dtype) - starts.astype(moments.dtype)).astype(np.int64) / step
    distinct = np.unique(labels_of(sites, moments), return_index=True)[1]
    complete = np.bincount(group[distinct]) >= completeness * expected[np.unique(group, return_index=True)[1]] - 1e-9
    if not complete.any():
        raise InputError(f"No site has a {period} with {completeness:.0%} of its readings. Lower the completeness.")
    notes.append(
        f"{complete.sum():,} site-{period}s were kept, and {(~complete).sum():,} under {completeness:.0%} complete "
        "were left out."
    )
    return replace(readings, times=starts.astype("datetime64[s]")).averaged(group).take(complete)


def numeric_fields(table: Table, taken: Iterable[str]) -> list[str]:
    """The fields that could be predictors: not those taken, nor words, row numbers, clocks or coordinates."""
    skipped = {simplified(name) for name in (*taken, *_NOT_PREDICTORS)}
    names = [
        name
        for name in table.columns
        if simplified(name) not in skipped and not re.fullmatch(r"field_\d+|.*_id", name.lower())
    ]
    filled = [name for name in names if not all(cell is None or is_missing(str(cell)) for cell in table.columns[name])]
    return [name for name in filled if is_called(name, *DIRECTION_NAMES) or not is_categorical(table, name)]


def is_categorical(table: Table, name: str) -> bool:
    """Whether most of the distinct values are words. A stray word among numbers is an error, not a category."""
    texts = {str(cell).strip().casefold() for cell in set(table.cells(name))}
    known = [text for text in texts - {"true", "false", "inf", "-inf"} if not is_missing(text)]
    return 2 * sum(parse_number(text, ".") is None and parse_number(text, ",") is None for text in known) > len(known)


def _indicators(table: Table, name: str) -> dict[str, Floats]:
    texts = np.char.lower(table.names(name))
    categories = [text for text in np.unique(texts) if not is_missing(text)]
    if len(categories) > _MOST_CATEGORIES:
        raise InputError(
            f"'{table.name}', field '{name}' holds {len(categories)} different texts, so it cannot be a predictor."
        )
    return {f"{name}={category}": (texts == category).astype(float) for category in categories}

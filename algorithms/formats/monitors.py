"""Monitoring exports, wide or long, as one table with a row for each site and time."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ..arrays import Floats, Geometries, Integers
from ..errors import InputError
from ..learning.dataset import labels_of
from ..limits import MAX_ROWS, require_at_most
from ..monitors.readings import is_categorical
from ..pollutants import pollutant_in
from ..tables.locations import Locations, locations_in
from ..tables.sheets import Row, as_table
from ..tables.table import Table, simplified
from ..tables.times import TIME_NAMES, Times, parse_time
from ..wind_rose import DIRECTION_NAMES, SPEED_NAMES

SITE_NAMES = (
    "site",
    "station",
    "site_id",
    "station_id",
    "station_code",
    "site_code",
    "Kod stacji",
    "site_name",
    "station_name",
    "code",
    "location",
    "name",
)
_POLLUTANT_NAMES = ("pollutant", "parameter", "species", "Wskaźnik")
_CLOCK_PARTS = ("year", "month", "day", "hour")
_NOT_VALUES = re.compile(r"(status|unit|units|flag|no|nr|id|fid)( \(\d+\))?|field_\d+", re.IGNORECASE)
_TITLE_ROWS = 30


@dataclass(frozen=True, eq=False)
class Monitors:
    sites: NDArray[np.str_]
    times: Times | None
    columns: Mapping[str, NDArray[Any]]
    locations: Locations | None = None
    """With a geometry for each row."""

    @classmethod
    def stacked(cls, parts: Sequence[Monitors]) -> Monitors:
        require_at_most(sum(len(part.sites) for part in parts), MAX_ROWS, "Readings", "Import fewer files at a time.")

        def joined(pieces: Sequence[Any], blank: Any) -> Any:
            return np.concatenate(
                [np.full(len(p.sites), blank) if own is None else own for own, p in zip(pieces, parts, strict=True)]
            )

        names = dict.fromkeys(name for part in parts for name in part.columns)
        times = [part.times for part in parts]
        located = next((part.locations for part in parts if part.locations), None)
        return cls(
            np.concatenate([part.sites for part in parts]),
            None if all(own is None for own in times) else joined(times, np.datetime64("NaT", "s")),
            {name: joined([part.columns.get(name) for part in parts], np.nan) for name in names},
            located
            and located._replace(geometries=joined([p.locations and p.locations.geometries for p in parts], None)),
        )

    @property
    def notes(self) -> list[str]:
        missing = {
            name: int(np.isnan(column).sum()) for name, column in self.columns.items() if column.dtype.kind == "f"
        }
        gaps = [
            f"{count:,} of {len(self.sites):,} values of '{name}' are missing."
            for name, count in missing.items()
            if count
        ]
        return [f"{len(self.sites):,} rows from {len(np.unique(self.sites)):,} sites.", *gaps]

    def take(self, rows: Integers) -> Monitors:
        return Monitors(
            self.sites[rows],
            None if self.times is None else self.times[rows],
            {name: column[rows] for name, column in self.columns.items()},
            self.locations and self.locations._replace(geometries=self.locations.geometries[rows]),
        )

    def placed(self, stations: Stations, notes: list[str]) -> Monitors:
        names, position = np.unique(self.sites, return_inverse=True)
        points = np.array([stations.points.get(simplified(name)) for name in names.tolist()], object)
        if (lost := shapely.is_missing(points)).all():
            raise InputError(f"'{stations.name}' lists none of the sites, such as '{names[0]}'.")
        if lost.any():
            notes.append(f"'{stations.name}' gives no location for: {', '.join(names[lost])}.")
        return replace(self, locations=Locations(points[position], stations.in_degrees, ()))

    def wide(self, field: str, notes: list[str]) -> dict[str, Any]:
        """A row for each time and a column for each site. A field that all sites share, such as weather, stays."""
        if self.times is None:
            raise InputError("The table by time needs a time in the readings.")
        numeric = Table("the readings", {name: () for name, own in self.columns.items() if own.dtype.kind == "f"}, ())
        field = (
            numeric.require(field)
            if field
            else next((n for n in numeric.columns if pollutant_in(n)), next(iter(numeric.columns)))
        )
        notes.append(f"The table by time holds '{field}'.")
        (times, moment), (sites, site) = (np.unique(own, return_inverse=True) for own in (self.times, self.sites))

        def spread(values: Floats) -> Floats:
            cell, size = moment * len(sites) + site, len(times) * len(sites)
            count = np.bincount(cell, np.isfinite(values), size)
            return (np.bincount(cell, np.nan_to_num(values), size) / np.where(count > 0, count, np.nan)).reshape(
                len(times), -1
            )

        columns: dict[str, Any] = {
            "time": times,
            **dict(zip(sites.tolist(), spread(self.columns[field]).T, strict=True)),
        }
        for name in numeric.columns:
            values = spread(self.columns[name])
            low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
            if name != field and not (high > low).any():
                columns.setdefault(name, low)
        return columns


@dataclass(frozen=True, eq=False)
class Stations:
    name: str
    points: Mapping[str, shapely.Geometry]
    """By every name and code that the list gives a station, simplified."""
    in_degrees: bool

    @classmethod
    def of(cls, table: Table, geometries: Geometries, in_degrees: bool) -> Stations:
        keys = [found for name in (*SITE_NAMES, "Stary Kod stacji", "id") if (found := table.find(name))] or list(
            table.columns
        )[:1]
        points: dict[str, shapely.Geometry] = {}
        for key in reversed(keys):
            points |= {
                simplified(name): point
                for name, point in zip(table.texts(key).tolist(), geometries, strict=True)
                if name and point
            }
        return cls(table.name, points, in_degrees)


@dataclass(frozen=True)
class Layout:
    """What the user says about the files. Whatever is empty is worked out."""

    site_field: str = ""
    time_field: str = ""
    hour_ending: bool = False
    stations: Stations | None = None


def read_monitors(path: Path, rows: Sequence[Row], layout: Layout, notes: list[str]) -> Monitors:
    title = " ".join(str(cell) for row in rows[:_TITLE_ROWS] for cell in row.cells)
    if not layout.hour_ending and re.search(r"hour[ -]ending|24:00|Kod stanowiska", title, re.IGNORECASE):
        notes.append(
            f"The times of '{path.name}' seem to mark the end of each hour. They are kept as written: see the setting."
        )
    first_dated = next((index for index, row in enumerate(rows[:_TITLE_ROWS]) if _is_date(str(row.cells[0]))), 0)
    above = {simplified(str(row.cells[0])): row for row in rows[:first_dated]}
    if len(above) > 1 and any(simplified(name) in above for name in SITE_NAMES):
        monitors = _with_sites_above(path, above, rows[first_dated:], layout)
    else:
        table = as_table(path, rows, (layout.site_field, layout.time_field, *SITE_NAMES, *TIME_NAMES, *_CLOCK_PARTS))
        monitors = _plain(table, path.stem, layout)
    if not any(column.dtype.kind == "f" for column in monitors.columns.values()) or not len(monitors.sites):
        raise InputError(f"'{path.name}' holds no readings.")
    if monitors.times is not None and (untimed := np.isnat(monitors.times)).any():
        notes.append(f"'{path.name}': {untimed.sum():,} readings have no time, and were left out.")
        return monitors.take(np.flatnonzero(~untimed))
    return monitors


def _is_date(text: str) -> bool:
    return len(text) >= 8 and any(parse_time(text, day_first) for day_first in (True, False))


def _with_sites_above(path: Path, above: Mapping[str, Row], body: Sequence[Row], layout: Layout) -> Monitors:
    """Rows above the data name each column's site, pollutant and place, as in the exports of GIOS and UK-AIR."""
    width = max(len(row.cells) for row in body[:_TITLE_ROWS])

    def labels(*keys: str) -> list[str] | None:
        row = next((above[simplified(key)] for key in keys if simplified(key) in above), None)
        return row and [*(str(cell).strip() for cell in row.cells), *[""] * width][:width]

    header = labels(*TIME_NAMES) or ["time", *(labels(*_POLLUTANT_NAMES) or ["value"] * width)[1:]]
    table = as_table(path, [Row(0, header), *body], header)
    times, taken = _times(table, layout)
    sites, place = labels(*SITE_NAMES) or [], [labels(name) for name in ("longitude", "latitude")]
    by_site: dict[int, dict[str, Floats]] = {}
    for index, column in enumerate(table.columns):
        owner = max((own for own in range(1, index + 1) if sites[own]), default=0)
        if owner and column not in taken and not _NOT_VALUES.fullmatch(column):
            by_site.setdefault(sites.index(sites[owner], 1), {})[pollutant_in(header[index]) or header[index]] = (
                table.numbers(column)
            )
    parts = []
    for owner, columns in by_site.items():
        locations = None
        if place[0] and place[1]:
            locations = locations_in(
                Table(path.name, {"longitude": [place[0][owner]], "latitude": [place[1][owner]]}, [1])
            )
        locations = locations and locations._replace(geometries=np.repeat(locations.geometries, len(table)))
        parts.append(Monitors(np.full(len(table), sites[owner]), times, columns, locations))
    if not parts:
        raise InputError(f"'{path.name}' names no site above its columns.")
    return Monitors.stacked(parts)


def _plain(table: Table, file_stem: str, layout: Layout) -> Monitors:
    (times, taken), locations = _times(table, layout), locations_in(table)
    site = table.require(layout.site_field) if layout.site_field else table.find(*SITE_NAMES)
    skipped = {site, *taken, *(locations.columns if locations else ())}
    columns = {
        name: _column(table, name) for name in table.columns if name not in skipped and not _NOT_VALUES.fullmatch(name)
    }
    if site:
        return _pivoted(Monitors(table.texts(site), times, columns, locations), table)
    if locations:
        return Monitors(
            np.char.add("site ", (labels_of(shapely.to_wkt(locations.geometries).astype(str)) + 1).astype(str)),
            times,
            columns,
            locations,
        )
    by_site: dict[str, dict[str, NDArray[Any]]] = {}
    for name in list(columns):
        if found := _station_column(name, columns, layout.stations):
            by_site.setdefault(found[0], {})[found[1]] = columns[name]
    used = {id(values) for own in by_site.values() for values in own.values()}
    shared = {name: values for name, values in columns.items() if id(values) not in used}
    return Monitors.stacked(
        [Monitors(np.full(len(table), name), times, own | shared) for name, own in (by_site or {file_stem: {}}).items()]
    )


def _station_column(
    name: str, columns: Mapping[str, NDArray[Any]], stations: Stations | None
) -> tuple[str, str] | None:
    """The site and quantity of a wide table's column: `s01`, `pm25_s01` or `s01_pm25`."""
    if stations is None:
        is_site = columns[name].dtype.kind == "f" and not any(map(pollutant_in, columns)) and not _is_wind(name)
        return (name, "value") if is_site else None
    head, _, rest = name.partition("_")
    start, _, tail = name.rpartition("_")
    options = (name, "value"), (rest, head), (tail, start), (head, rest), (start, tail)
    return next((option for option in options if simplified(option[0]) in stations.points), None)


def _is_wind(name: str) -> bool:
    return simplified(name) in map(simplified, (*DIRECTION_NAMES, *SPEED_NAMES))


def _column(table: Table, name: str) -> NDArray[Any]:
    if name == table.find(*DIRECTION_NAMES):
        return table.directions(name)
    return table.texts(name).astype(object) if is_categorical(table, name) else table.numbers(name)


def _pivoted(monitors: Monitors, table: Table) -> Monitors:
    """A table with a pollutant column and a value column gets a column for each pollutant."""
    pollutant, value = table.find(*_POLLUTANT_NAMES), table.find("value")
    if not (pollutant and value):
        return monitors
    group = labels_of(monitors.sites, *(() if monitors.times is None else (monitors.times.astype(np.int64),)))
    names, values, columns = table.texts(pollutant), table.numbers(value), {}
    for name in np.unique(names).tolist():
        own = (names == name) & np.isfinite(values)
        count = np.bincount(group, own)
        columns[name] = np.bincount(group, np.where(own, values, 0)) / np.where(count > 0, count, np.nan)
    return replace(monitors.take(np.unique(group, return_index=True)[1]), columns=columns)


def _times(table: Table, layout: Layout) -> tuple[Times | None, list[str]]:
    """From one field, from a date and a clock, or from year, month, day and hour. Also the fields that were used."""
    date, clock = table.find("date"), table.find("time", "hour")
    single = table.require(layout.time_field) if layout.time_field else table.find(*TIME_NAMES)
    if date and clock and single in (date, clock) and all(len(text) <= 11 for text in table.texts(clock)[:50]):
        used = [date, clock]
        texts = [
            f"{day} {hour}{':00' * hour.isdigit()}".strip() for day, hour in zip(*map(table.texts, used), strict=True)
        ]
    elif single:
        return table.times(single, layout.hour_ending), [single]
    elif used := [found for name in _CLOCK_PARTS if (found := table.find(name))]:
        texts = [
            "-".join(parts[:3]) + "".join(f" {hour}:00" for hour in parts[3:])
            for parts in zip(*map(table.texts, used), strict=True)
        ]
    else:
        return None, []
    name = " + ".join(used)
    return replace(table, columns={name: texts}).times(name, layout.hour_ending), used

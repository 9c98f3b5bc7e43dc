"""A table with one header row: long, with a site in each row, or wide, with a column for each site."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ...arrays import group_means
from ...learning.dataset import labels_of
from ...monitors.readings import is_categorical
from ...pollutants import pollutant_in
from ...tables.clocks import clock_in
from ...tables.locations import locations_in
from ...tables.table import Table, is_called, simplified
from ...wind_rose import DIRECTION_NAMES, SPEED_NAMES
from ..units import in_micrograms
from .layout import POLLUTANT_NAMES, Layout, is_bookkeeping
from .records import Monitors
from .stations import SITE_NAMES, Stations


def read_plain(table: Table, file_stem: str, layout: Layout, notes: list[str]) -> Monitors:
    clock, locations = clock_in(table, layout.time_field, layout.hour_ending), locations_in(table)
    site, times = _site_field(table, layout), clock and clock.times
    taken = {site, *(clock.columns if clock else ()), *(locations.columns if locations else ())}
    names = [name for name in table.columns if name not in taken and not is_bookkeeping(name)]
    columns = dict(_column(table, name) for name in names if not _is_row_number(table, name))
    if site:
        sites = table.names(site)
    elif locations:
        labels = labels_of(shapely.to_wkt(locations.geometries).astype(str))
        sites = np.char.add("site ", (labels + 1).astype(str))
    elif by_site := _columns_by_site(columns, layout.stations):
        return Monitors.stacked([Monitors(np.full(len(table), name), times, own) for name, own in by_site.items()])
    else:
        sites = np.full(len(table), file_stem)
    return _by_pollutant(Monitors(sites, times, columns, locations), table, notes)


def _site_field(table: Table, layout: Layout) -> str | None:
    if layout.site_field:
        return table.require(layout.site_field)
    if usual := table.find(*SITE_NAMES):
        return usual
    # An id that only counts the rows names no site, unless the list of stations knows them all.
    own = table.find("id")
    is_listed = own and layout.stations and all(name in layout.stations for name in set(table.names(own).tolist()))
    return own if own and (is_listed or not _is_row_number(table, own)) else None


def _is_row_number(table: Table, name: str) -> bool:
    """By its values, as 'No' is also nitric oxide."""
    if simplified(name) not in ("no", "id") or name == "NO":
        return False
    texts = table.texts(name)
    return bool(np.char.isdecimal(texts).all() and (np.diff(texts.astype(float)) == 1).all())


def _column(table: Table, name: str) -> tuple[str, NDArray[Any]]:
    if is_called(name, *DIRECTION_NAMES):
        return name, table.directions(name)
    if is_called(name, *SPEED_NAMES) and table.speed_unit_m_s(name) != 1 and _is_only_speed(table):
        return "wind_speed", table.speeds(name)
    return name, table.texts(name).astype(object) if is_categorical(table, name) else table.numbers(name)


def _is_only_speed(table: Table) -> bool:
    return sum(is_called(name, *SPEED_NAMES) for name in table.columns) == 1


def _columns_by_site(
    columns: Mapping[str, NDArray[Any]], stations: Stations | None
) -> dict[str, dict[str, NDArray[Any]]]:
    """For a wide table. A column that belongs to no site, such as the weather, goes to them all."""
    numeric = [name for name, values in columns.items() if values.dtype.kind == "f"]
    owners = {name: found for name in numeric if stations and (found := _listed(name, stations))}
    if not owners and not any(pollutant_in(name) or simplified(name) == "value" for name in columns):
        owners = {name: (name, "value") for name in numeric if not is_called(name, *DIRECTION_NAMES, *SPEED_NAMES)}
    # The sites that the list lacks, where their columns are named like the others.
    quantities = {quantity for _, quantity in owners.values()}
    for name in numeric:
        for head, tail in _halves(name):
            if quantities & {head, tail}:
                owners.setdefault(name, (tail, head) if head in quantities else (head, tail))
    by_site: dict[str, dict[str, NDArray[Any]]] = {}
    for name in filter(owners.__contains__, numeric):
        by_site.setdefault(owners[name][0], {})[owners[name][1]] = columns[name]
    shared = {name: values for name, values in columns.items() if name not in owners}
    return {site: own | shared for site, own in by_site.items()}


def _listed(column: str, stations: Stations) -> tuple[str, str] | None:
    """The site and quantity of a column named s01, pm25_s01 or s01_pm25."""
    halves = _halves(column)
    options = (column, "value"), *((tail, head) for head, tail in halves), *halves
    return next((option for option in options if option[0] in stations), None)


def _halves(column: str) -> list[tuple[str, str]]:
    return [(column[: gap.start()], column[gap.end() :]) for gap in re.finditer(r"[\s_:-]+", column)]


def _by_pollutant(monitors: Monitors, table: Table, notes: list[str]) -> Monitors:
    """A table with a pollutant column and a value column gets a column for each pollutant, in ug/m3."""
    pollutant, value, unit = (
        table.find(*POLLUTANT_NAMES),
        table.find("value", "concentration"),
        table.find("unit", "units"),
    )
    if not (pollutant and value and len(table)):
        return monitors
    group = labels_of(monitors.sites, *(() if monitors.times is None else (monitors.times.astype(np.int64),)))
    species, values = table.texts(pollutant), table.numbers(value)
    units = table.texts(unit) if unit else np.full(len(table), "")
    converted: dict[str, NDArray[Any]] = {}
    for name, own_unit in dict.fromkeys(zip(species.tolist(), units.tolist(), strict=True)):
        factor, result = in_micrograms(own_unit, name, notes) if own_unit else (1.0, "ug/m3")
        label = (name or value) + ("" if result == "ug/m3" else f" ({result})")
        rows = (species == name) & (units == own_unit)
        converted.setdefault(label, np.full(len(table), np.nan))[rows] = factor * values[rows]
    first = np.unique(group, return_index=True)[1]
    # What a site's rows at one time agree on, such as the type of the site or the weather.
    common = {
        name: column[first]
        for name, column in monitors.columns.items()
        if name not in (pollutant, value) and (column[first][group].astype(str) == column.astype(str)).all()
    }
    means = {name: group_means(group, column) for name, column in converted.items()}
    return replace(
        monitors.take(first), columns=means | {name: own for name, own in common.items() if name not in means}
    )

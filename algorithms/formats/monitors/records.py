"""Readings with a row for each site and time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ...arrays import Integers, group_means
from ...errors import InputError
from ...limits import MAX_ROWS, require_at_most
from ...pollutants import pollutant_in
from ...tables.locations import Locations
from ...tables.table import Table, simplified
from ...tables.times import Times
from .stations import Stations

_MOST_CELLS_BY_TIME = 10 * MAX_ROWS


@dataclass(frozen=True, eq=False)
class Monitors:
    sites: NDArray[np.str_]
    times: Times | None
    columns: Mapping[str, NDArray[Any]]
    locations: Locations | None = None
    """With a geometry for each row."""

    @classmethod
    def stacked(cls, parts: Sequence[Monitors]) -> Monitors:
        """Columns of one name become one, whatever their case and punctuation."""
        require_at_most(sum(len(part.sites) for part in parts), MAX_ROWS, "Readings", "Import fewer files at a time.")
        located = [part.locations for part in parts if part.locations]
        if len({locations.in_degrees for locations in located}) > 1:
            raise InputError("Some files give longitude and latitude, and others x and y. Import them apart.")

        def joined(pieces: Sequence[Any], blank: Any) -> Any:
            sizes = (len(part.sites) for part in parts)
            return np.concatenate(
                [np.full(n, blank) if own is None else own for own, n in zip(pieces, sizes, strict=True)]
            )

        times, points = [part.times for part in parts], [part.locations and part.locations.geometries for part in parts]
        columns = _in_one_spelling([part.columns for part in parts])
        names = dict.fromkeys(name for own in columns for name in own)
        return cls(
            np.concatenate([part.sites for part in parts]),
            None if all(own is None for own in times) else joined(times, np.datetime64("NaT", "s")),
            {name: joined([own.get(name) for own in columns], np.nan) for name in names},
            located[0]._replace(geometries=joined(points, None)) if located else None,
        )

    @property
    def numeric(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.dtype.kind == "f"]

    @property
    def notes(self) -> list[str]:
        rows, missing = len(self.sites), {name: int(np.isnan(self.columns[name]).sum()) for name in self.numeric}
        gaps = [f"{count:,} of {rows:,} values of '{name}' are missing." for name, count in missing.items() if count]
        return [f"{rows:,} rows from {len(np.unique(self.sites)):,} sites.", *gaps]

    def take(self, rows: Integers) -> Monitors:
        return Monitors(
            self.sites[rows],
            None if self.times is None else self.times[rows],
            {name: column[rows] for name, column in self.columns.items()},
            self.locations and self.locations._replace(geometries=self.locations.geometries[rows]),
        )

    def placed(self, stations: Stations, notes: list[str]) -> Monitors:
        names, position = np.unique(self.sites, return_inverse=True)
        points = np.array([stations.point_of(name) for name in names.tolist()], object)
        if (lost := shapely.is_missing(points)).all():
            raise InputError(f"'{stations.name}' lists none of the sites, such as '{names[0]}'.")
        if lost.any():
            notes.append(f"'{stations.name}' gives no location for: {', '.join(names[lost])}.")
        return replace(self, locations=Locations(points[position], stations.in_degrees, ()))

    def wide(self, field: str, notes: list[str]) -> dict[str, Any]:
        """A row for each time and a column for each site. A field that all sites share, such as weather, stays."""
        if self.times is None:
            raise InputError("The table by time needs a time in the readings.")
        usual = next(filter(pollutant_in, self.numeric), self.numeric[0])
        field = Table("the readings", dict.fromkeys(self.numeric, ()), ()).require(field or usual)
        notes.append(f"The table by time holds '{field}'.")
        (times, moment), (sites, site) = (np.unique(own, return_inverse=True) for own in (self.times, self.sites))
        cell, size = moment * len(sites) + site, len(times) * len(sites)
        require_at_most(size, _MOST_CELLS_BY_TIME, "Times by sites", "Leave out the table by time.")
        by_site = group_means(cell, self.columns[field], size).reshape(len(times), -1)
        columns: dict[str, Any] = {"time": times, **dict(zip(sites.tolist(), by_site.T, strict=True))}
        for name in self.numeric:
            values = group_means(cell, self.columns[name], size).reshape(len(times), -1)
            low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
            if name != field and not (high > low).any():
                columns.setdefault(name, low)
        return columns


def _in_one_spelling(tables: Sequence[Mapping[str, NDArray[Any]]]) -> list[dict[str, NDArray[Any]]]:
    """Each name as it is first spelled, unless one table holds both spellings."""
    first: dict[str, str] = {}
    spelled = []
    for columns in tables:
        own = {first.setdefault(simplified(name), name): values for name, values in columns.items()}
        spelled.append(own if len(own) == len(columns) else dict(columns))
    return spelled

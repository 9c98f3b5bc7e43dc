"""A list of stations, in which a site is found by any of its names and codes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import shapely

from ...arrays import Geometries
from ...errors import InputError
from ...tables.table import Table, simplified

SITE_NAMES = (
    *("site", "station", "site_id", "station_id", "station_code", "site_code", "Kod stacji"),
    *("site_name", "station_name", "code", "location", "location_name", "name"),
)
_OTHER_KEYS = ("Stary Kod stacji", "id")


@dataclass(frozen=True, eq=False)
class Stations:
    name: str
    indexes: Sequence[Mapping[str, set[shapely.Geometry]]]
    """One for each field that names the stations. Each name is there as it is written, and simplified."""
    in_degrees: bool

    @classmethod
    def of(cls, table: Table, geometries: Geometries, in_degrees: bool, site_field: str = "") -> Stations:
        fields = [found for name in (site_field, *SITE_NAMES, *_OTHER_KEYS) if name and (found := table.find(name))]
        indexes = []
        for field in dict.fromkeys(fields or table.columns):
            index: dict[str, set[shapely.Geometry]] = {}
            for name, point in zip(table.names(field).tolist(), geometries, strict=True):
                for key in _keys(name) if point else ():
                    index.setdefault(key, set()).add(point)
            indexes.append(index)
        return cls(table.name, indexes, in_degrees)

    def __contains__(self, site: str) -> bool:
        return bool(self._candidates(site))

    def point_of(self, site: str) -> shapely.Geometry | None:
        points = self._candidates(site)
        if len(points) > 1:
            raise InputError(f"'{self.name}' gives '{site}' {len(points)} different locations. Keep one.")
        return next(iter(points), None)

    def _candidates(self, site: str) -> set[shapely.Geometry]:
        return next((index[key] for key in _keys(site) for index in self.indexes if key in index), set())


def _keys(name: str) -> list[str]:
    """The exact name first, as 1-12 and 11-2 differ only in their punctuation."""
    return [f"={name}", simplified(name)] if simplified(name) else []

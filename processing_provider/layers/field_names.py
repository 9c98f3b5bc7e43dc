"""The names and texts that a vector format can hold without harm."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from typing import Any

from qgis.core import Qgis, QgsField, QgsFields

from ...algorithms.errors import InputError
from ..job import Job

_SHAPEFILE, _SHAPEFILE_NAME_BYTES, _MOST_SHAPEFILE_FIELDS = "ESRI Shapefile", 10, 255
_GEOMETRY_AND_KEY = {"GPKG": ("geom", "fid"), "SQLite": ("geometry", "ogc_fid"), "CSV": ("wkt", "")}
# The text that each format would run as a formula. In XLSX, text is always text.
FORMULAS = {"CSV": re.compile(r"[=@\t\r]|[+-](?![\d.,]*(e[+-]?\d+)?$)", re.IGNORECASE), "ODS": re.compile("of:=")}


def reserved_names(driver: str, kind: Qgis.WkbType, columns: Mapping[str, Any]) -> list[str]:
    """The names that the format keeps for itself."""
    geometry, key = _GEOMETRY_AND_KEY.get(driver, ("", ""))
    reserved = [geometry] if geometry and kind != Qgis.WkbType.NoGeometry else []
    # A field of that name becomes the key, so it must hold distinct whole numbers.
    own = next((cells for name, cells in columns.items() if key and name.lower() == key), ())
    is_key = all(type(cell) is int and cell >= 0 for cell in own) and len(set(own)) == len(own)
    return reserved if is_key else [*reserved, key]


def renamed(job: Job, wanted: Sequence[QgsField], driver: str, reserved: Sequence[str]) -> QgsFields:
    """With names that the format can hold, and that differ in more than case."""
    if driver == _SHAPEFILE and len(wanted) > _MOST_SHAPEFILE_FIELDS:
        raise InputError(f"A Shapefile holds {_MOST_SHAPEFILE_FIELDS} fields, not {len(wanted)}. Choose a GeoPackage.")
    longest = _SHAPEFILE_NAME_BYTES if driver == _SHAPEFILE else None
    names = free_names(reserved, (guarded(field.name(), driver) for field in wanted), longest)
    fields = QgsFields()
    for field, name in zip(wanted, names, strict=True):
        job.note([f"The field '{field.name()}' is written as '{name}'."] if name != field.name() else [])
        field.setName(name)
        fields.append(field)
    return fields


def free_names(taken: Iterable[str], wanted: Iterable[str], most_bytes: int | None) -> Sequence[str]:
    used, names = {name.casefold() for name in taken}, []
    for name in wanted:
        for ending in chain([""], (f"_{number}" for number in count(2))):
            free = name.encode()[: most_bytes and most_bytes - len(ending)].decode(errors="ignore").rstrip() + ending
            if free.casefold() not in used:
                break
        used.add(free.casefold())
        names.append(free)
    return names


def guarded(cell: Any, driver: str) -> Any:
    """A spreadsheet would run text that starts like a formula. The apostrophe keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and driver in FORMULAS and FORMULAS[driver].match(cell) else cell

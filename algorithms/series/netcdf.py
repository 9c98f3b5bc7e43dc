"""Which maps a NetCDF file holds, and when each is."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import InputError
from ..formats.palm import NetCdf
from ..tables.table import named
from ..tables.times import Times
from .fields import listed
from .stamps import times_since


@dataclass(frozen=True, eq=False)
class Variable:
    """Of (time, y, x), (time, level, y, x) or just (y, x). As a raster it has a band for each time and level."""

    name: str
    unit: str
    level_count: int
    times: Times | None

    @classmethod
    def find(cls, file: NetCdf, wanted: str) -> Variable:
        ranks = {name: len(axes) for name, axes in file.dimensions.items()}
        is_series = any(rank in (3, 4) for rank in ranks.values())
        names = {name: name for name, rank in ranks.items() if rank in ((3, 4) if is_series else (2,))}
        if not names:
            raise InputError(f"'{file.name}' has no variable that is a map.")
        name = named(names, wanted) if wanted else next(iter(names)) if len(names) == 1 else None
        if name is None:
            raise InputError(f"Choose the variable of '{file.name}' that holds the maps. It has {listed(list(names))}.")
        axes = file.dimensions[name]
        if any(_times(file, axis) is not None for axis in axes[int(is_series) :]):
            raise InputError(f"'{name}' of '{file.name}' has the axes {listed(axes)}, and maps need time, y, x.")
        level_count = len(file.read(name, 0)) if len(axes) == 4 else 1
        return cls(name, str(file.attributes(name)["units"] or ""), level_count, _times(file, axes[0]))


def _times(file: NetCdf, axis: str) -> Times | None:
    if file.dimensions.get(axis) != (axis,):
        return None
    attributes = file.attributes(axis)
    return times_since(file.read(axis), attributes["units"] or "", attributes.get("calendar", ""), file.name)

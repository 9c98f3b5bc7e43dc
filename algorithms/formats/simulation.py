"""What a simulator's file gives, and which part of it a user wants."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Geometries, Mask
from ..errors import InputError
from ..grid import Grid
from ..model import Quantity
from ..tables.table import Table, simplified
from ..tables.times import Times, is_date

RANKED = "ranked"
"""The averaging of a map whose cells each come from another hour."""


class Outlines(NamedTuple):
    polygons: Geometries
    heights_m: Floats


@dataclass(frozen=True, eq=False)
class Simulation:
    grid: Grid
    bands: Mapping[tuple[str, str], Floats]
    """By name and unit."""
    quantity: Quantity | None = None
    """None where the bands are not concentrations."""
    buildings: Outlines | None = None
    trees: Outlines | None = None

    @classmethod
    def of_concentration(cls, grid: Grid, values: Floats, quantity: Quantity) -> Simulation:
        return cls(grid, {(quantity.pollutant or "concentration", quantity.unit): values}, quantity)


@dataclass(frozen=True)
class Choice:
    variable: str = ""
    first_time: str = ""
    last_time: str = ""
    """Dates, or for PALM, seconds from the start of the run. Empty means no limit."""
    lowest_m: float = 1.0
    highest_m: float = 4.0
    level_m: float | None = None
    """The thickness of PALM's levels, for output that only numbers them."""
    cell_m: float | None = None
    notes: list[str] = field(default_factory=list)

    def one_of(self, options: Iterable[str], file_name: str, usual: str = "") -> str:
        """The variable asked for. With none asked for, the only one or the `usual` one."""
        names, wanted = list(dict.fromkeys(options)), simplified(self.variable or usual)
        matches = [
            name for name in names if wanted in map(simplified, (name, *name.split("|"), name.partition("_")[2]))
        ]
        if not self.variable and len(names) == 1:
            return names[0]
        if not wanted or len(matches) != 1:
            raise InputError(f"Choose one variable of '{file_name}': {', '.join(names)}.")
        return matches[0]

    def within_dates(self, times: Times, file_name: str) -> Mask:
        first, last = Table("The chosen times", {"time": [self.first_time, self.last_time]}, [1, 2]).times("time")
        if self.last_time and ":" not in self.last_time:
            # A day, a month or a year counts to its end.
            unit: Any = "D" if is_date(self.last_time) else "Y" if len(self.last_time) == 4 else "M"
            last = last.astype(f"datetime64[{unit}]") + np.timedelta64(1, unit) - np.timedelta64(1, "s")
        return self.kept_times(~(times < first) & ~(times > last), times, file_name)

    def require_no_times(self, file_name: str) -> None:
        if self.first_time or self.last_time:
            raise InputError(f"'{file_name}' holds one map, with no times to choose from. Leave the times empty.")

    def kept_times(self, kept: Mask, times: Times | Floats, file_name: str) -> Mask:
        if not kept.any():
            raise InputError(
                f"'{file_name}' runs from {times.min()} to {times.max()}, and holds none of the chosen times."
            )
        chosen = np.unique(times[kept])
        self.notes.append(f"'{file_name}': the mean of {len(chosen):,} times, from {chosen[0]} to {chosen[-1]}.")
        return kept

    def within_heights(self, heights_m: Floats) -> Mask:
        """Along the first axis: the levels in the chosen range, or else the nearest. NaN is no level."""
        apart = np.nan_to_num(np.maximum(self.lowest_m - heights_m, heights_m - self.highest_m), nan=np.inf)
        nearest = np.maximum(apart.min(axis=0), 0)
        note = f"Where no level lies {self.lowest_m:g} to {self.highest_m:g} m above the ground, the nearest is used."
        if (np.isfinite(nearest) & (nearest > 0)).any() and note not in self.notes:
            self.notes.append(note)
        return (apart <= nearest) & np.isfinite(apart)


def averaging_of(hours: float) -> str:
    """The name of the period that a mean over so many hours stands for, if it has one."""
    periods = {"hour": (0, 1), "day": (24, 24), "month": (28 * 24, 31 * 24), "year": (0.75 * 8760, np.inf)}
    return next((name for name, (least, most) in periods.items() if least <= hours <= most), "")

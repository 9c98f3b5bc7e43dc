"""The maps that a model gives for the rows of a table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Integers, Mask, batches
from ..errors import InputError
from ..limits import require_at_most
from ..progress import Progress, silent
from ..tables.table import Table
from ..tables.times import TIME_NAMES, Times
from .fields import listed
from .layout import on_raster
from .model import SeriesModel
from .stamps import Stamps
from .surrogate import Hours

MAX_HOURS = 200_000

_VALUES_AT_ONCE = 8_000_000
_NAMED_IN_NOTE = 5


@dataclass(frozen=True, eq=False)
class Forecast:
    """It holds a short code for each row. Maps are drawn from the codes when they are asked for."""

    model: SeriesModel
    stamps: Stamps
    hours: Hours
    is_missing: Mask
    """(row, field that is read)."""

    @classmethod
    def of(cls, model: SeriesModel, table: Table, time_field: str = "", hour_ending: bool | None = None) -> Forecast:
        """What is filled in or flagged is added to the table's notes. By default, times are read as in training."""
        if not len(table):
            raise InputError(f"'{table.name}' has no rows.")
        require_at_most(len(table), MAX_HOURS, f"Rows in '{table.name}'", "Predict a few years at a time.")
        fields = model.fields
        readings = fields.readings(table)
        time = table.require(time_field) if time_field else table.find(fields.time, *TIME_NAMES)
        if time:
            stamps = Stamps.of_column(table, time, fields.hour_ending if hour_ending is None else hour_ending)
            table.refuse(time, ~stamps.known, "is not a time. Give every row one.")
        else:
            stamps = Stamps.of_steps(np.arange(1.0, len(table) + 1))
        hours = model.surrogate.encode(fields.columns(readings, stamps))
        forecast = cls(model, stamps, hours, fields.missing(readings))
        table.notes.extend(forecast._notes(table.name))
        return forecast

    def __len__(self) -> int:
        return len(self.stamps)

    @property
    def ends(self) -> Times:
        """When each row's map stops being the current one."""
        return self.stamps.ends(self.model.quantity.averaging if self.stamps.is_dated else "hour")

    def values(self, rows: Integers | slice, cells: slice = slice(None)) -> Floats:
        """(row, cell)."""
        return self.model.surrogate.decode(self.hours.codes[rows], cells)

    def rasters(self, progress: Progress = silent) -> Iterator[tuple[int, Floats]]:
        """A few maps at a time as (map, row, column), each batch with the number of its first row."""
        for rows in batches(len(self), _VALUES_AT_ONCE // self.model.layout.size):
            progress(rows.start / len(self))
            yield rows.start, on_raster(self.values(rows), self.model.has_value)

    def flags(self) -> dict[str, Any]:
        """Columns that say how far to trust each row's map."""
        read, hours = np.array(self.model.fields.read), self.hours
        return {
            "band": np.arange(1, len(self) + 1),
            "time": self.stamps.labels(),
            "in_range": hours.in_range.astype(int),
            "distance": hours.dissimilarity,
            "outside": [", ".join(read[row[: len(read)]]) for row in hours.is_outside],
            "missing": [", ".join(read[row]) for row in self.is_missing],
        }

    @property
    def verdict(self) -> str:
        gappy, unlike = self.is_missing.any(axis=1).sum(), (~self.hours.in_range).sum()
        return f"Rows predicted: {len(self):,}. With a missing reading: {gappy:,}. Unlike any in training: {unlike:,}."

    def _notes(self, table_name: str) -> Iterator[str]:
        fields, hours, averaging = self.model.fields, self.hours, self.model.quantity.averaging
        if fields.is_dated and not self.stamps.is_dated:
            yield f"'{table_name}' has no dates, so the hour and the season are estimated from the readings."
        if averaging and self.stamps.is_dated and len(self) > 1 and self.stamps.averaging != averaging:
            yield f"The model learnt from a map for each {averaging}, and the rows of '{table_name}' are not spaced so."
        if repeated := len(self) - len(np.unique(self.stamps.times)):
            yield f"{repeated:,} rows repeat an earlier row's time. Each has its own map, and counts in the summaries."
        if self.is_missing.any():
            names = listed(np.array(fields.read)[self.is_missing.any(axis=0)].tolist())
            yield f"{self._some(self.is_missing.any(axis=1))} lack a reading of {names}. It is estimated from the rest."
        if hours.is_blank.any():
            yield f"{self._some(hours.is_blank)} have no reading at all. Their maps are only typical ones."
        if not hours.in_range.all():
            yield f"{self._some(~hours.in_range)} are unlike any in training. Expect larger errors there."

    def _some(self, which: Mask) -> str:
        rows = np.flatnonzero(which)
        named = ", ".join(self.stamps.take(rows[:_NAMED_IN_NOTE]).labels()) + " ..." * (len(rows) > _NAMED_IN_NOTE)
        return f"{len(rows):,} of {len(self):,} rows ({named})"

"""Statistics over time for each cell, from maps that are drawn a few at a time and never kept."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Floats, Integers, groups_of
from ..errors import InputError
from ..progress import Progress, silent
from ..tiling import run_in_order
from .forecast import Forecast
from .layout import on_raster

# Air-quality law counts a day only if it has three quarters of its hours.
_LEAST_HOURS_IN_DAY = 18
_LEAST_SHARE_OF_YEAR = 0.75
_LEAST_ROWS_IN_BATCH = 240
_VALUES_IN_JOB = 4_000_000
_HOUR = np.timedelta64(1, "h")


@dataclass(frozen=True)
class Wanted:
    """The mean and the maximum are always given."""

    percentile: float | None = None
    hour_limit: float | None = None
    day_limit: float | None = None


class Summaries:
    def __init__(self, forecast: Forecast, wanted: Wanted, notes: list[str]) -> None:
        self._forecast, self._wanted, stamps = forecast, wanted, forecast.stamps
        averaging = forecast.model.quantity.averaging or "hour"
        if wanted.hour_limit is not None and averaging != "hour":
            raise InputError(f"The model gives a map for each {averaging}, so it cannot count hours above a limit.")
        if wanted.day_limit is not None and not (stamps.is_dated and averaging in ("hour", "day")):
            raise InputError("Counting days above a limit needs rows with dates, and a model of hours or days.")
        self._hours = ((forecast.ends - stamps.times) / _HOUR).astype(np.float32)
        self._days = groups_of(stamps.times.astype("datetime64[D]").astype(np.int64))
        self._span_h = float((forecast.ends.max() - stamps.times.min()) / _HOUR)
        if self._hours.sum() < self._span_h:
            notes.append(
                f"The rows cover {self._hours.sum() / self._span_h:.1%} of their span. Summaries count only them."
            )
        short = sum(not self._is_whole(day) for day in self._days)
        if wanted.day_limit is not None and short:
            if short == len(self._days):
                raise InputError(
                    f"No day has {_LEAST_HOURS_IN_DAY} hours of rows, so days above a limit cannot be counted."
                )
            notes.append(
                f"{short:,} of {len(self._days):,} days have under {_LEAST_HOURS_IN_DAY} hours, and are not counted."
            )

    @property
    def bands(self) -> list[tuple[str, str]]:
        """Pairs of a name and a unit."""
        wanted, unit = self._wanted, self._forecast.model.quantity.unit
        optional = [
            ("percentile", wanted.percentile, unit),
            ("hours_above", wanted.hour_limit, "h"),
            ("days_above", wanted.day_limit, "d"),
        ]
        named = [(f"{name}_{value:g}", own_unit) for name, value, own_unit in optional if value is not None]
        return [("mean", unit), ("maximum", unit), *named]

    @property
    def averaging(self) -> str:
        """The period that the mean stands for, if it is a day or a year."""
        is_covered = self._forecast.stamps.is_dated and self._hours.sum() >= _LEAST_SHARE_OF_YEAR * self._span_h
        return {1: "day", 365: "year", 366: "year"}.get(round(self._span_h / 24), "") if is_covered else ""

    def rasters(self, progress: Progress = silent) -> Floats:
        """(band, row, column)."""
        model, count = self._forecast.model, len(self._forecast)
        kept = 0 if self._wanted.percentile is None else _Tail.size_for(self._wanted.percentile, count)
        batches = self._batches(max(kept, _LEAST_ROWS_IN_BATCH))
        step = max(1, _VALUES_IN_JOB // (kept + max(sum(map(len, days)) for days in batches)))
        jobs = [partial(self._of_cells, slice(at, at + step), batches) for at in range(0, model.cell_count, step)]
        return on_raster(np.hstack(list(run_in_order(jobs, len(jobs), progress))), model.has_value)

    def _is_whole(self, day: Integers) -> bool:
        return bool(self._hours[day].sum() >= _LEAST_HOURS_IN_DAY)

    def _batches(self, least_rows: int) -> list[list[Integers]]:
        """Runs of whole days."""
        rows_before = np.cumsum([0, *map(len, self._days[:-1])])
        return [[self._days[day] for day in run] for run in groups_of(rows_before // least_rows)]

    def _of_cells(self, cells: slice, batches: list[list[Integers]]) -> Floats:
        wanted, count = self._wanted, len(self._forecast)
        width = len(range(self._forecast.model.cell_count)[cells])
        total, hours_above, days_above = np.zeros((3, width))
        highest = np.full(width, -np.inf)
        tail = None if wanted.percentile is None else _Tail(wanted.percentile, count, width)
        for days in batches:
            rows = np.concatenate(days)
            values = self._forecast.values(rows, cells)
            np.maximum(highest, values.max(axis=0), out=highest)
            if tail:
                tail.add(values)
            if wanted.hour_limit is not None:
                hours_above += self._hours[rows] @ (values > wanted.hour_limit).astype(np.float32)
            for day, own in zip(
                days, np.split(values, np.cumsum([len(day) for day in days[:-1]], dtype=int)), strict=True
            ):
                day_total = own.sum(axis=0)
                total += day_total
                if wanted.day_limit is not None and self._is_whole(day):
                    days_above += day_total > wanted.day_limit * len(day)
        counts = [
            band
            for band, limit in ((hours_above, wanted.hour_limit), (days_above, wanted.day_limit))
            if limit is not None
        ]
        return np.stack([total / count, highest, *([tail.percentile()] if tail else []), *counts])


class _Tail:
    """An exact percentile of a stream, from the values beyond it: 177 of a year's hours for the 98th."""

    def __init__(self, percentile: float, count: int, width: int) -> None:
        self._sign, self._size = np.float32(1 if percentile >= 50 else -1), self.size_for(percentile, count)
        self._rank = max(percentile, 100 - percentile) / 100 * (count - 1)
        self._kept = np.empty((width, 0), np.float32)

    @staticmethod
    def size_for(percentile: float, count: int) -> int:
        return count - math.floor(max(percentile, 100 - percentile) / 100 * (count - 1))

    def add(self, values: Floats) -> None:
        merged = np.empty((len(self._kept), self._kept.shape[1] + len(values)), np.float32)
        merged[:, len(values) :] = self._kept
        np.multiply(values.T, self._sign, out=merged[:, : len(values)])
        dropped = max(0, merged.shape[1] - self._size)
        merged.partition(dropped, axis=1)
        self._kept = merged[:, dropped:]

    def percentile(self) -> Floats:
        """Between the two nearest values, as numpy's default is."""
        nearest = np.sort(self._kept, axis=1)[:, :2]
        return self._sign * (nearest[:, 0] + self._rank % 1 * (nearest[:, -1] - nearest[:, 0]))

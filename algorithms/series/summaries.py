"""Statistics over time for each cell, from maps that are drawn a few at a time and never kept."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Integers, batches, groups_of
from ..errors import InputError
from ..progress import Progress, silent, stage
from ..workers import run_all
from .forecast import Forecast
from .layout import on_raster
from .methods.boosting import BoostedMaps
from .percentiles import RunningPercentile

# A day or a year counts only with three quarters of its hours, as it does for monitors.
_LEAST_COVER = 0.75
_LEAST_ROWS_IN_RUN = 240
_VALUES_IN_JOB = 2_500_000
_VALUES_IN_LONE_JOB = 24_000_000
_HOUR = np.timedelta64(1, "h")


@dataclass(frozen=True)
class Wanted:
    """The mean and the maximum are always given."""

    percentile: float | None = None
    hour_limit: float | None = None
    day_limit: float | None = None


class Summaries:
    def __init__(self, forecast: Forecast, wanted: Wanted, notes: list[str]) -> None:
        self._forecast, self._wanted, times = forecast, wanted, forecast.stamps.times
        self._hours = ((forecast.ends - times) / _HOUR).astype(np.float32)
        self._days = groups_of(times.astype("datetime64[D]").astype(np.int64))
        self._span_h = float((forecast.ends.max() - times.min()) / _HOUR)
        self._cover = float(self._hours.sum(dtype=float)) / self._span_h
        self._require_countable()
        notes.extend(self._notes())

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
        is_covered = self._forecast.stamps.is_dated and self._cover >= _LEAST_COVER
        return {1: "day", 365: "year", 366: "year"}.get(round(self._span_h / 24), "") if is_covered else ""

    def rasters(self, progress: Progress = silent) -> Floats:
        """(band, row, column)."""
        model, percentile = self._forecast.model, self._wanted.percentile
        kept = 0 if percentile is None else RunningPercentile(percentile, len(self._forecast), 0).size
        runs = self._runs_of_days(max(kept, _LEAST_ROWS_IN_RUN))
        held = kept + max(sum(map(len, days)) for days in runs)
        if isinstance(model.surrogate.method, BoostedMaps):
            # Trees cost as much for a few cells as for all, so they get a few large blocks, one after the other.
            blocks = batches(model.cell_count, _VALUES_IN_LONE_JOB // held)
            shares = pairwise(np.linspace(0, 1, len(blocks) + 1))
            parts = [
                self._of_cells(cells, runs, stage(progress, *own)) for cells, own in zip(blocks, shares, strict=True)
            ]
        else:
            jobs = [partial(self._of_cells, cells, runs) for cells in batches(model.cell_count, _VALUES_IN_JOB // held)]
            parts = run_all(jobs, progress)
        return on_raster(np.hstack(parts), model.has_value)

    def _require_countable(self) -> None:
        averaging = self._forecast.model.quantity.averaging or "hour"
        if self._wanted.hour_limit is not None and averaging != "hour":
            raise InputError(f"The model gives a map for each {averaging}, so it cannot count hours above a limit.")
        if self._wanted.day_limit is not None:
            if not (self._forecast.stamps.is_dated and averaging in ("hour", "day")):
                raise InputError("Counting days above a limit needs rows with dates, and a model of hours or days.")
            if not any(map(self._is_whole, self._days)):
                raise InputError("No day has rows for 18 of its hours, so days above a limit cannot be counted.")

    def _notes(self) -> Iterator[str]:
        if self._cover < 0.9995:
            yield f"The rows cover {self._cover:.1%} of their span. The summaries count only them."
        short = sum(not self._is_whole(day) for day in self._days)
        if short and self._wanted.day_limit is not None:
            yield f"{short:,} of {len(self._days):,} days have rows for under 18 hours, and are not counted as above."

    def _is_whole(self, day: Integers) -> bool:
        return bool(round(float(self._hours[day].sum()), 2) >= 24 * _LEAST_COVER)

    def _runs_of_days(self, rows_in_run: int) -> list[list[Integers]]:
        rows_before = np.cumsum([0, *map(len, self._days[:-1])])
        return [[self._days[day] for day in run] for run in groups_of(rows_before // rows_in_run)]

    def _of_cells(self, cells: slice, runs: list[list[Integers]], progress: Progress = silent) -> Floats:
        wanted, count, width = self._wanted, len(self._forecast), cells.stop - cells.start
        (total, hours_above, days_above), highest = np.zeros((3, width)), np.full(width, -np.inf)
        percentile = None if wanted.percentile is None else RunningPercentile(wanted.percentile, count, width)
        for done, days in enumerate(runs):
            progress(done / len(runs))
            rows = np.concatenate(days)
            values = self._forecast.values(rows, cells)
            np.maximum(highest, values.max(axis=0), out=highest)
            if percentile:
                percentile.add(values)
            if wanted.hour_limit is not None:
                hours_above += np.einsum("i,ij->j", self._hours[rows], values > wanted.hour_limit)
            for day, end in zip(days, np.cumsum([len(day) for day in days]), strict=True):
                day_total = values[end - len(day) : end].sum(axis=0)
                total += day_total
                if wanted.day_limit is not None and self._is_whole(day):
                    days_above += day_total > wanted.day_limit * len(day)
        bands = [total / count, highest, *([percentile.result()] if percentile else [])]
        counts = (hours_above, wanted.hour_limit), (days_above, wanted.day_limit)
        return np.stack(bands + [above for above, limit in counts if limit is not None])

"""A job's INPUT as rows with a place and a time."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ...algorithms.arrays import Floats, bounds_of
from ...algorithms.errors import InputError
from ...algorithms.features import registry
from ...algorithms.features.feature import Need
from ...algorithms.formats.units import require_units
from ...algorithms.model import Model
from ...algorithms.monitors.predicting import fields_wanted
from ...algorithms.monitors.readings import Readings, numeric_fields, read_measured
from ...algorithms.prediction import Prediction
from ...algorithms.scene import Scene
from ...algorithms.tables.clocks import Clock, clock_in
from ...algorithms.tables.times import Times
from ..job import Job
from ..shared import is_hour_ending
from .conditions import read_weather
from .scenes import SceneReader
from .vectors import Vector


class Sites:
    def __init__(self, job: Job, model: Model | None = None) -> None:
        self._job = job
        expected = [*map(job.text, ("TARGET_FIELD", "SITE_FIELD", "TIME_FIELD")), *job.texts("PREDICTOR_FIELDS")]
        self.vector = Vector.of(job, "INPUT", expected)
        placed = [self.vector.placed] if self.vector.is_located else []
        self.reader = SceneReader.for_model(job, model, placed) if model else SceneReader.of(job, placed)
        if self.reader.has_layers and not placed:
            raise InputError(
                f"'{self.vector.name}' has no geometry or coordinates, so the other layers cannot be used."
            )

    @cached_property
    def xy(self) -> Floats | None:
        """NaN where a row has no location."""
        return self.vector.xy(self.reader.frame) if self.vector.is_located else None

    @property
    def times(self) -> Times | None:
        field = self._job.text("TIME_FIELD")
        clock = self._clock(field) if field else None
        return clock and clock.times

    def measured(self, predictors: Iterable[str] = ()) -> Readings:
        job = self._job
        target, site = job.text("TARGET_FIELD"), job.text("SITE_FIELD")
        return read_measured(self.vector.table, self.xy, target, site, self.times, predictors, job.notes)

    def predictor_fields(self) -> list[str]:
        job, table = self._job, self.vector.table
        taken = [table.require(name) for name in map(job.text, ("TARGET_FIELD", "SITE_FIELD", "TIME_FIELD")) if name]
        chosen = [table.require(name) for name in job.texts("PREDICTOR_FIELDS")]
        if taken[0] in chosen:
            raise InputError(f"'{taken[0]}' is the concentration, so it cannot also be a predictor.")
        if not (chosen or self.reader.has_layers or job.given("WEATHER")):
            chosen = numeric_fields(table, taken)
            job.notes.append(f"No predictors were chosen, so these fields are tried: {', '.join(chosen) or 'none'}.")
        return chosen

    def rows_for(self, prediction: Prediction) -> Readings:
        """The rows with what the model reads from them, and from the weather table."""
        table, weather, times = self.vector.table, read_weather(self._job, prediction.model), self.times
        require_units(table, prediction.model.units)
        needs_time = weather or self.reader.rasters or Need.TIME in registry.needs(prediction.model.features)
        if times is None and needs_time and prediction.situation.time is None and (clock := self._clock()):
            # A year alone would pass for its January.
            times = None if clock.columns == (table.find("year"),) else clock.times
        rows = Readings(np.zeros(len(table)), self.xy, None, times).with_fields(table, fields_wanted(prediction, table))
        return (
            weather.joined(rows, prediction.model.quantity.averaging, self._job.notes)
            if weather and times is not None
            else rows
        )

    def _clock(self, field: str = "") -> Clock | None:
        return clock_in(self.vector.table, field, is_hour_ending(self._job, "TIME_MARKS"))

    def scene(self, reach_m: float) -> Scene:
        located = np.empty((0, 2)) if self.xy is None else self.xy[np.isfinite(self.xy).all(axis=1)]
        return self.reader.read(bounds_of(located), reach_m) if len(located) else self.reader.without_features()

"""The model, weather and background of a prediction."""

import re
from dataclasses import replace
from datetime import datetime

from ...algorithms.errors import InputError
from ...algorithms.formats.units import require_units
from ...algorithms.model import Model, built_in_model
from ...algorithms.modelfile import load_model
from ...algorithms.monitors.weather import Weather
from ...algorithms.prediction import Prediction
from ...algorithms.tables.clocks import CLOCK_PARTS
from ...algorithms.tables.table import Table
from ...algorithms.tables.times import TIME_NAMES
from ...algorithms.weather import Situation
from ...algorithms.wind_rose import DIRECTION_NAMES, FREQUENCY_NAMES, SPEED_NAMES, WindRose
from ..job import Job
from ..shared import is_hour_ending
from .frame import Crs, Frame
from .rasters import RasterSource
from .vectors import Vector


def read_model(job: Job) -> Model:
    return load_model(job.input_file("MODEL"), Model) if job.given("MODEL") else built_in_model()


def read_rose(job: Job) -> WindRose | None:
    fields = [job.text(f"WIND_{part}_FIELD") for part in ("DIRECTION", "SPEED", "FREQUENCY")]
    vector = Vector.optional(job, "WIND_TABLE", (*fields, *DIRECTION_NAMES, *SPEED_NAMES, *FREQUENCY_NAMES))
    if vector and job.given("WIND_DIRECTION"):
        job.notes.append("The wind table is used, and the single wind direction is not.")
    return WindRose.of(vector.table, *fields) if vector else None


def read_weather(job: Job, model: Model | None = None) -> Weather | None:
    vector = Vector.optional(job, "WEATHER", (job.text("WEATHER_TIME_FIELD"), *TIME_NAMES, *CLOCK_PARTS))
    if vector is None:
        return None
    require_units(vector.table, model.units if model else {})
    return Weather.of(
        vector.table,
        job.text("WEATHER_TIME_FIELD"),
        job.texts("WEATHER_FIELDS"),
        is_hour_ending(job, "WEATHER_TIME_MARKS"),
    )


def read_prediction(job: Job, model: Model, frame: Frame, trust: bool) -> Prediction:
    if model.fitted.uses_coordinates and Crs(model.crs) != frame.crs:
        model = replace(model, fitted=model.fitted.elsewhere())
        job.notes.append("This is not the city that the model was trained in, so its map of residuals is left out.")
    raster = RasterSource.optional(job, "BACKGROUND_RASTER")
    if raster and job.given("BACKGROUND"):
        raise InputError("Give a background value or a background raster, not both.")
    background = raster.band(frame) if raster else job.optional_number("BACKGROUND")
    rose, sectors = read_rose(job), job.integer("SECTORS")
    prediction = Prediction(model, _situation(job, model), rose, sectors, background, job.flag("TO_NO2"), trust)
    job.note(prediction.notes)
    return prediction


def _situation(job: Job, model: Model) -> Situation:
    """What is typed comes before what the weather table holds for that time."""
    time: datetime | None = Table(job.label("TIME"), {"time": [job.text("TIME")]}, [1]).times("time")[0].item()
    weather = read_weather(job, model)
    known = weather.situation_at(time, model.quantity.averaging) if weather and time else Situation()
    direction, speed = job.optional_number("WIND_DIRECTION"), job.optional_number("WIND_SPEED")
    return Situation(
        known.wind_from_deg if direction is None else direction % 360,
        known.wind_speed_m_s if speed is None else speed,
        time,
        {**known.values, **_typed_values(job)},
    )


def _typed_values(job: Job) -> dict[str, float]:
    pairs = [pair.rpartition("=") for pair in re.split(r"[;\n]", job.text("VALUES")) if pair.strip()]
    if not all(name.strip() for name, _, _ in pairs):
        raise InputError(f"{job.label('VALUES')}: write them as temperature=5; humidity=80.")
    table = Table(job.label("VALUES"), {name.strip(): [value] for name, _, value in pairs}, [1])
    return {name: float(table.numbers(name)[0]) for name in table.columns}

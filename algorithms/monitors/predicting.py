"""A model applied to the rows of a table, each with its own fields, time and weather."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..features import registry
from ..features.edges import Edges
from ..features.feature import Need
from ..prediction import Prediction
from ..progress import Progress, silent
from ..scene import Scene
from ..tables.table import Table, named
from ..wind_rose import DIRECTION_NAMES, SPEED_NAMES
from .readings import Readings
from .rows import features_of_rows, typical_situation


def fields_wanted(prediction: Prediction, table: Table) -> list[str]:
    """The table's fields that the model reads. A wind that is given for all rows comes before their own."""
    features = [registry.describe(name) for name in prediction.model.features]
    found = [table.find(f.subject, f.subject.partition("=")[0]) for f in features if Need.VALUE in f.needs]
    given, needs = prediction.situations[0][0], registry.needs(prediction.model.features)
    if Need.WIND_DIRECTION in needs and given.wind_from_deg is None:
        found.append(table.find(*DIRECTION_NAMES))
    if (Need.WIND_SPEED in needs or prediction.model.wind_speed_m_s) and given.wind_speed_m_s is None:
        found.append(table.find(*SPEED_NAMES))
    return list(dict.fromkeys(filter(None, found)))


def require_for_rows(prediction: Prediction, scene: Scene, readings: Readings) -> None:
    situation = typical_situation(readings, prediction.model.features, prediction.situations[0][0])
    replace(prediction, situation=situation, rose=None).require(scene, one_time=readings.times is None)


def predict_rows(prediction: Prediction, scene: Scene, readings: Readings, progress: Progress = silent) -> Floats:
    """(band, row). A row with no location gets NaN, unless the model needs none."""
    require_for_rows(prediction, scene, readings)
    model = prediction.model
    usable = np.ones(len(readings), bool)
    if readings.xy is not None and np.isfinite(readings.xy).any():
        usable = np.isfinite(readings.xy).all(axis=1)
    if readings.times is not None and Need.TIME in registry.needs(model.features):
        usable &= ~np.isnat(readings.times)
    bands, rows = np.full((prediction.band_count, len(readings)), np.nan), readings.take(usable)
    if not len(rows):
        return bands
    if model.cell_m is None or rows.xy is None:
        bands[:, usable] = _by_features(prediction, scene, rows, progress)
    else:
        bands[:, usable] = _by_winds(prediction, scene, rows, rows.xy, progress)
    return bands


def _by_features(prediction: Prediction, scene: Scene, rows: Readings, progress: Progress) -> Floats:
    xy, names = np.zeros((len(rows), 2)) if rows.xy is None else rows.xy, prediction.model.features
    mean = np.zeros((prediction.band_count, len(rows)))
    for situation, share in prediction.situations:

        def filled(own: Floats | None, given: float | None) -> Floats | None:
            return own if own is not None or given is None else np.full(len(rows), given)

        typed = {
            name: np.full(len(rows), value)
            for name, value in situation.values.items()
            if named(rows.values, name) is None
        }
        times = (
            rows.times
            if rows.times is not None or situation.time is None
            else np.full(len(rows), situation.time, "datetime64[s]")
        )
        own = replace(
            rows,
            wind_from_deg=filled(rows.wind_from_deg, situation.wind_from_deg),
            wind_speed_m_s=filled(rows.wind_speed_m_s, situation.wind_speed_m_s),
            times=times,
            values={**typed, **rows.values},
        )
        mean += share * prediction.estimate(features_of_rows(names, scene, own, progress), xy, own.wind_speed_m_s)
    return prediction.finished_at(mean, xy, Edges.of(names, scene))


def _by_winds(prediction: Prediction, scene: Scene, rows: Readings, xy: Floats, progress: Progress) -> Floats:
    """A model of maps, once for each wind that the rows name."""
    winds = np.column_stack(
        [np.full(len(rows), -1.0) if own is None else own for own in (rows.wind_from_deg, rows.wind_speed_m_s)]
    )
    bands = np.full((prediction.band_count, len(rows)), np.nan)
    for direction, speed in np.unique(winds[np.isfinite(winds).all(axis=1)], axis=0).tolist():
        own, situation = (winds == (direction, speed)).all(axis=1), prediction.situation
        situation = situation if direction < 0 else replace(situation, wind_from_deg=direction)
        situation = situation if speed < 0 else replace(situation, wind_speed_m_s=speed)
        bands[:, own] = replace(prediction, situation=situation).at_points(scene, xy[own], progress)
    return bands

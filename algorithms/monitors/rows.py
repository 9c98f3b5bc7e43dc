"""Features for rows that each have their own place, time and weather. Nothing is computed twice for one site."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Floats, Integers, groups_of
from ..covariates import raster_at
from ..errors import InputError
from ..features import registry
from ..features.families.conditions import CONDITIONS, condition
from ..features.feature import Need
from ..learning.dataset import labels_of
from ..progress import Progress, silent, stage
from ..scene import Scene
from ..tables.table import named
from ..tiling import over_points
from ..weather import Situation
from .readings import Readings

_SECTOR_DEG = 15


def features_of_rows(names: Sequence[str], scene: Scene, readings: Readings, progress: Progress = silent) -> Floats:
    """(row, feature)"""
    features = np.empty((len(readings), len(names)), np.float32)
    mapped: defaultdict[tuple[bool, str], list[int]] = defaultdict(list)
    for column, name in enumerate(names):
        feature = registry.describe(name)
        given = own_value(readings, feature.subject) if Need.VALUE in feature.needs else None
        if name in CONDITIONS:
            given = condition(name, readings.xy, readings.wind_from_deg, readings.wind_speed_m_s, readings.times)
        if given is not None:
            features[:, column] = given
        else:
            is_raster = Need.VALUE in feature.needs or Need.RASTER in feature.needs
            mapped[Need.WIND_DIRECTION in feature.needs, feature.subject if is_raster else ""].append(column)
    for index, ((follows_wind, covariate), columns) in enumerate(mapped.items()):
        if readings.xy is None:
            raise InputError(f"'{names[columns[0]]}' is read from layers, and the rows have no location.")
        cases = _by_wind(readings) if follows_wind else _by_raster(readings, scene, covariate)
        for done, (rows, situation) in enumerate(cases):
            part = stage(progress, *((index + (done + step) / len(cases)) / len(mapped) for step in (0, 1)))
            features[np.ix_(rows, columns)] = _at_places(
                [names[c] for c in columns], scene, readings.xy[rows], situation, part
            )
    return features


def own_value(readings: Readings, name: str) -> Floats | None:
    """A category that none of the rows has is 0 in all of them."""
    value, (field, is_category, _) = named(readings.values, name), name.partition("=")
    if (
        value is None
        and is_category
        and any(key.casefold().startswith(f"{field.casefold()}=") for key in readings.values)
    ):
        return np.zeros(len(readings))
    return value


def typical_situation(readings: Readings, names: Sequence[str], base: Situation) -> Situation:
    """`base`, with a stand-in for whatever the rows supply themselves. For naming the inputs that are missing."""
    subjects = [registry.describe(name).subject for name in names]
    return replace(
        base,
        wind_from_deg=base.wind_from_deg if readings.wind_from_deg is None else 0.0,
        wind_speed_m_s=base.wind_speed_m_s if readings.wind_speed_m_s is None else 1.0,
        time=base.time if readings.times is None or not len(readings) else readings.times[0].item(),
        values={**base.values, **{name: 0.0 for name in subjects if own_value(readings, name) is not None}},
    )


def _at_places(names: list[str], scene: Scene, xy: Floats, situation: Situation | None, progress: Progress) -> Floats:
    if situation is None:
        return np.full((len(xy), len(names)), np.nan)
    place = labels_of(*xy.T)
    places = xy[np.unique(place, return_index=True)[1]]
    columns = over_points(partial(_columns_first, names, situation), scene, places, registry.reach_m(names), progress)
    return columns.T[place]


def _columns_first(names: list[str], situation: Situation, scene: Scene, xy: Floats) -> Floats:
    return registry.at_points(names, scene, xy, situation).T


def _by_wind(readings: Readings) -> list[tuple[Integers, Situation | None]]:
    """Calms have no upwind, and count as missing."""
    directions = np.full(len(readings), np.nan) if readings.wind_from_deg is None else readings.wind_from_deg
    if len(np.unique(directions)) > 360 // _SECTOR_DEG:
        directions = np.round(directions / _SECTOR_DEG) * _SECTOR_DEG % 360
    groups = groups_of(labels_of(np.nan_to_num(directions, nan=-1)))
    return [(rows, None if np.isnan(directions[rows[0]]) else Situation(float(directions[rows[0]]))) for rows in groups]


def _by_raster(readings: Readings, scene: Scene, covariate: str) -> list[tuple[Integers, Situation | None]]:
    if not covariate or readings.times is None:
        return [(np.arange(len(readings)), Situation())]
    times, moment = np.unique(readings.times, return_inverse=True)
    raster = np.array([raster_at(covariate, scene.rasters, time) or "" for time in times.tolist()])[moment]
    groups = groups_of(labels_of(raster))
    return [(rows, Situation(time=readings.times[rows[0]].item()) if raster[rows[0]] else None) for rows in groups]

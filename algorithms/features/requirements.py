"""Naming every missing input before any work starts."""

from collections.abc import Iterable

from ..covariates import raster_at, rasters_for
from ..errors import InputError
from ..scene import Scene
from ..tables.table import named
from ..weather import Situation
from . import registry
from .feature import Need

NAMED_NEEDS = (Need.TRAFFIC, Need.SOURCES, Need.RASTER, Need.VALUE)


def inputs_of(names: Iterable[str]) -> list[tuple[Need, str]]:
    """What the features need, each with the name of its raster, layer or field where it has one."""
    features = [registry.describe(name) for name in names]
    wanted = {(need, feature.subject if need in NAMED_NEEDS else "") for feature in features for need in feature.needs}
    return sorted(wanted, key=lambda item: (list(Need).index(item[0]), item[1]))


def spelled(need: Need, subject: str) -> str:
    return f"{need.value} '{subject}'" if subject else need.value


def require_inputs(names: Iterable[str], scene: Scene, situation: Situation) -> None:
    if missing := [spelled(*wanted) for wanted in inputs_of(names) if not _is_given(*wanted, scene, situation)]:
        raise InputError(f"These inputs are needed and were not given: {'; '.join(missing)}.")


def require_dated_rasters(names: Iterable[str], scene: Scene, situation: Situation) -> None:
    for need, subject in inputs_of(names):
        is_read = need is Need.RASTER or (need is Need.VALUE and named(situation.values, subject) is None)
        if is_read and raster_at(subject, scene.rasters, situation.time) is None:
            raise InputError(f"None of the rasters of '{subject}' is dated {situation.time:%Y-%m-%d %H:%M}.")


def _is_given(need: Need, subject: str, scene: Scene, situation: Situation) -> bool:
    roads, value = scene.roads, named(situation.values, subject)
    given = {
        Need.BUILDINGS: scene.buildings,
        Need.ROADS: roads,
        Need.EMISSIONS: roads.emissions if roads is not None else None,
        Need.ROAD_CLASSES: roads.classes if roads is not None else None,
        Need.TRAFFIC: named(roads.traffic, subject) if roads is not None else None,
        Need.TREES: scene.trees,
        Need.SOURCES: scene.sources.get(subject),
        Need.LAND_COVER: scene.land_cover,
        Need.RASTER: rasters_for(subject, scene.rasters) or None,
        Need.WIND_DIRECTION: situation.wind_from_deg,
        Need.WIND_SPEED: situation.wind_speed_m_s,
        Need.TIME: situation.time,
        Need.VALUE: subject if rasters_for(subject, scene.rasters) else value,
    }
    return given[need] is not None

"""What makes up the prediction at one place, as amounts that add up to it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import shapely

from .arrays import Floats, bounds_of, widened
from .features import registry
from .features.feature import Need
from .learning.dataset import COORDINATES
from .learning.explain import contributions
from .prediction import Prediction
from .progress import Progress, silent, stage
from .scene import Scene
from .weather import Situation

NEAR_M = 50.0


@dataclass(frozen=True)
class Driver:
    label: str
    effect: float
    """In the unit of the concentration."""
    value: float = np.nan
    """Of the feature at this place, if the driver is one."""
    typical: float = np.nan
    """The feature's median over the model's example rows."""
    unit: str = ""


@dataclass(frozen=True)
class Explanation:
    predicted: float
    lower: float
    upper: float
    in_range: bool
    drivers: tuple[Driver, ...]
    """What the value starts from, then the features from the strongest down, then any background."""


def explain(prediction: Prediction, scene: Scene, place: Floats, progress: Progress = silent) -> Explanation | None:
    """None where the model gives no value, as inside a building.

    Each feature gets its Shapley value against the model's example rows. Where the model is a ratio to a dispersion
    field, that field is split by solving again without the buildings, and then without the farther roads.
    """
    model, xy = prediction.model, place[None]
    bands = replace(prediction, trust=True).at_points(scene, xy, stage(progress, 0, 0.3))[:, 0]
    if np.isnan(bands[0]):
        return None
    if model.cell_m is not None:
        xy = scene.nearest_open_cells(xy, model.cell_m)[0]
    scene = scene.within(widened(bounds_of(xy), prediction.reach_m + NEAR_M))
    labels, stripped = _stripped_scenes(model.ratio_to, scene, xy[0])
    effects, values = np.zeros(len(labels) + len(model.fitted.names)), np.zeros(len(model.features))
    for done, (situation, share) in enumerate(prediction.situations):
        progress(0.3 + 0.7 * done / len(prediction.situations))
        features = prediction.features_at(scene, xy, model.features, situation)
        effects += share * _effects(prediction, situation, features, stripped, xy)
        values += share * features[0]
    drivers = [Driver(label, float(effect)) for label, effect in zip(labels, effects, strict=False)]
    drivers += _feature_drivers(prediction, effects[len(labels) :], values)
    if prediction.background is not None or prediction.to_no2:
        label = "Background, and the conversion to NO2" if prediction.to_no2 else "Background"
        drivers.append(Driver(label, float(bands[0] - effects.sum())))
    return Explanation(float(bands[0]), float(bands[1]), float(bands[2]), bool(bands[3]), tuple(drivers))


def _stripped_scenes(ratio_to: str | None, scene: Scene, place: Floats) -> tuple[list[str], list[Scene]]:
    """Scenes that lead up to the real one, and a label for what each step adds."""
    if ratio_to is None:
        return ["A typical place in the training data"], []
    feature = registry.describe(ratio_to)
    if not {Need.BUILDINGS, Need.EMISSIONS} <= set(feature.needs):
        return [feature.label], []
    roads = scene.require_roads()
    cut = shapely.intersection(roads.geometries, shapely.buffer(shapely.points(place), NEAR_M))
    parts, owners = shapely.get_parts(cut, return_index=True)
    near = replace(roads.take(owners), geometries=parts).take(shapely.length(parts) > 0)
    bare = replace(scene, buildings=scene.require_buildings().take(np.zeros(0, int)))
    labels = [
        f"Roads within {NEAR_M:g} m, on open ground",
        "Roads farther away, on open ground",
        "Buildings that trap or block the exhaust",
    ]
    return labels, [replace(bare, roads=near), bare]


def _effects(
    prediction: Prediction, situation: Situation, features: Floats, stripped: list[Scene], xy: Floats
) -> Floats:
    model = prediction.model
    steps = np.repeat(features, len(stripped) + 1, axis=0)
    if model.ratio_to:
        for step, scene in zip(steps, stripped, strict=False):
            field = prediction.features_at(scene, xy, [model.ratio_to], situation)
            step[model.features.index(model.ratio_to)] = field[0, 0]
    scales, fitted = prediction.scale(steps, situation.wind_speed_m_s), model.fitted
    own = features[0, : len(fitted.names)]
    shapley = contributions(fitted.predictor, own, fitted.examples) if len(own) else np.zeros(0)
    return np.concatenate([np.diff(scales, prepend=0) * fitted.predictor(fitted.examples).mean(), scales[-1] * shapley])


def _feature_drivers(prediction: Prediction, effects: Floats, values: Floats) -> list[Driver]:
    fitted, drivers = prediction.model.fitted, []
    for name, effect, value, examples in zip(fitted.names, effects, values, fitted.examples.T, strict=False):
        if name not in COORDINATES:
            feature, known = registry.describe(name), examples[np.isfinite(examples)]
            typical = float(np.median(known)) if len(known) else np.nan
            drivers.append(Driver(feature.label, float(effect), float(value), typical, feature.unit))
    if fitted.uses_coordinates:
        drivers.append(Driver("What the monitors nearby read", float(effects[len(drivers) :].sum())))
    return sorted(drivers, key=lambda driver: -abs(driver.effect))

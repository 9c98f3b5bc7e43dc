"""From readings and a scene to a validated model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Mask
from ..features import registry
from ..features.edges import Edges
from ..learning.cards import card_of
from ..learning.dataset import COORDINATES, Dataset
from ..learning.settings import Settings
from ..learning.training import Training, train
from ..model import Model, Quantity
from ..morphology.names import DEFAULT_RADII_M
from ..progress import Progress, silent, stage
from ..scene import Scene
from .candidates import candidate_names
from .readings import Readings
from .rows import features_of_rows

# A mapped predictor that is the same at more of the sites than this would be fitted to a handful of them.
_MOST_ALIKE = 0.9


def train_on_readings(
    readings: Readings,
    scene: Scene | None = None,
    settings: Settings | None = None,
    quantity: Quantity | None = None,
    radii_m: Sequence[float] = DEFAULT_RADII_M,
    crs: str = "",
    progress: Progress = silent,
) -> tuple[Model, Training]:
    scene, notes = scene or Scene(), list[str]()
    data = dataset_of(readings, scene, radii_m, notes, stage(progress, 0, 0.2))
    training = train(data, settings, stage(progress, 0.2, 1))
    if readings.xy is not None and (edges := Edges.of(data.names, scene)):
        notes += edges.notes(np.unique(readings.xy, axis=0), "sites")
    training = replace(training, notes=(*notes, *training.notes))
    sites = "" if readings.sites is None else f" at {readings.sites.max() + 1:,} sites"
    limits = (
        "It holds for places like its sites. It shows what goes with pollution, which need not be what causes it.",
    )
    card = card_of(training, "Model of monitored air", f"{len(readings):,} readings{sites}", limits)
    quantity = quantity or Quantity(averaging=readings.averaging, includes_background=True)
    read = {registry.describe(name).subject for name in training.fitted.names}
    units = {name: unit for name, unit in readings.units.items() if name in read}
    return Model(training.fitted, quantity, card, crs=crs, units=units), training


def dataset_of(
    readings: Readings, scene: Scene, radii_m: Sequence[float], notes: list[str], progress: Progress = silent
) -> Dataset:
    names = np.array(candidate_names(scene, readings, radii_m), dtype=str)
    features = features_of_rows(names.tolist(), scene, readings, progress)
    for name, missing in zip(names, np.isnan(features).sum(axis=0), strict=True):
        if missing:
            fate = "it is left out" if missing == len(features) else "its median stands in"
            notes.append(f"'{name}' is missing in {missing:,} of {len(features):,} rows, so {fate}.")
    kept = _informative(names.tolist(), features)
    signs = np.array([registry.describe(name).sign for name in names[kept].tolist()], dtype=int)
    return Dataset(
        tuple(names[kept].tolist()),
        features[:, kept],
        readings.target,
        signs,
        readings.xy,
        readings.sites,
        readings.times,
    )


def as_columns(training: Training, scene: Scene) -> tuple[dict[str, Floats], Geometries | None]:
    """Each row's value, held-out prediction, edge flag and candidate predictors, and its point if it has one."""
    data, held_out = training.data, np.full(len(training.data), np.nan)
    held_out[training.tested] = training.held_out
    columns = {"observed": data.target, "held_out": held_out}
    if data.xy is not None and (edges := Edges.of(data.names, scene)):
        columns["edge"] = edges.runs_off(data.xy).astype(float)
    columns |= zip(data.names, data.features.T, strict=True)
    return columns, None if data.xy is None else shapely.points(data.xy)


def _informative(names: list[str], features: Floats) -> Mask:
    """Decided from the features alone, so it tells the validation nothing about the target."""
    kept = np.zeros(len(names), bool)
    for index, (name, column) in enumerate(zip(names, features.T, strict=True)):
        counts = np.unique(column[np.isfinite(column)], return_counts=True)[1]
        is_mapped = registry.describe(name).reach_m > 0
        kept[index] = len(counts) > 1 and not (is_mapped and counts.max() > _MOST_ALIKE * len(column))
    places = np.isin(names, COORDINATES)
    kept[places] = kept[places].all()
    return kept

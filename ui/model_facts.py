"""What the panel must know of a model. Reading one loads numpy and scipy, so it is done in the background."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingException  # type: ignore[attr-defined]

from ..algorithms.errors import AirFormError
from .files import own_folder

if TYPE_CHECKING:
    from ..algorithms.model import Card, Quantity

SUFFIX = ".airform"


@dataclass(frozen=True)
class ModelFacts:
    path: str
    """Empty for the built-in model."""
    card: Card
    quantity: Quantity
    needs: Mapping[str, list[str]]
    """By the name of each `Need`, the rasters, layers or fields that it is about."""
    is_series: bool = False


def read_facts(path: str) -> ModelFacts:
    try:
        return _facts(path)
    except AirFormError as error:
        raise QgsProcessingException(str(error)) from None


def _facts(path: str) -> ModelFacts:
    from ..algorithms.features.requirements import inputs_of
    from ..algorithms.model import Model, built_in_model
    from ..algorithms.modelfile import OtherKindError, load_model

    try:
        model = load_model(path, Model) if path else built_in_model()
    except OtherKindError:
        from ..algorithms.series.model import SeriesModel

        series = load_model(path, SeriesModel)
        return ModelFacts(path, series.card, series.quantity, {}, is_series=True)
    needs: dict[str, list[str]] = {"WIND_SPEED": []} if model.wind_speed_m_s else {}
    for need, subject in inputs_of(model.features):
        needs.setdefault(need.name, []).extend([subject] if subject else [])
    return ModelFacts(path, model.card, model.quantity, needs)


def library() -> Path:
    """Where trained models are kept, for every project to use."""
    return own_folder() / "models"

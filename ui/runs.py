"""Simulated runs, put together from the project's layers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from qgis.core import QgsFeature, QgsVectorLayer

from ..processing_provider import parameters as p
from ..processing_provider.resources import tr
from . import guesses
from .choices import Choices
from .project_layers import full_name, layer_by_id, layers_of, overlap

USUAL_SPEED_M_S = 3.0
_choices = Choices("simulations")


class Run(NamedTuple):
    """Layers go by their ids. The fields are named as the table of runs names them."""

    concentration: str
    buildings: str
    roads: str
    trees: str
    wind_direction: float | None
    wind_speed: float | None

    @property
    def layers(self) -> list[Any]:
        return [layer for layer in map(layer_by_id, self[:4]) if layer is not None]


def stored_runs() -> list[Run]:
    """Until the user has changed them, a run for each map whose name ends in a wind direction."""
    stored = _choices.get("runs")
    if isinstance(stored, list):
        return [Run(*run) for run in stored if isinstance(run, list) and len(run) == len(Run._fields)]
    runs = map(guessed_run, layers_of([p.RASTERS]))
    return [run for run in runs if run.wind_direction is not None and run.buildings]


def store_runs(runs: Sequence[Run]) -> None:
    _choices.set("runs", runs)


def guessed_run(concentration: Any) -> Run:
    def companion(parameter: str, kind: Any) -> str:
        near = [layer for layer in layers_of([kind]) if overlap(concentration, layer)]
        layer = guesses.guess_companion(concentration.name(), near, parameter)
        return "" if layer is None else layer.id()

    plan = companion("BUILDINGS", p.POLYGONS), companion("ROADS", p.LINES)
    return Run(concentration.id(), *plan, "", guesses.guess_direction(concentration.name()), USUAL_SPEED_M_S)


def problem_with(runs: Sequence[Run]) -> str:
    for place, run in enumerate(runs, 1):
        if any(layer_by_id(layer_id) is None for layer_id in run[:3]):
            return tr("Run {} needs a simulated map, buildings and roads.").format(place)
        if run.wind_direction is None:
            return tr("Run {} needs its wind direction.").format(place)
    return "" if runs else tr("Add the simulated maps to the project, and then add a run for each.")


def table_of(runs: Sequence[Run]) -> QgsVectorLayer:
    """Runs that share their buildings are one plan, so validation holds them out together."""
    fields = "&".join(f"field={name}:{'double' if 'wind' in name else 'string(0)'}" for name in ("plan", *Run._fields))
    table = QgsVectorLayer(f"None?{fields}", tr("Runs"), "memory")
    plans = list(dict.fromkeys(run.buildings for run in runs))
    for run in runs:
        row = QgsFeature(table.fields())
        row.setAttributes([f"{plans.index(run.buildings) + 1}. {full_name(layer_by_id(run.buildings))}", *run])
        table.dataProvider().addFeature(row)
    return table

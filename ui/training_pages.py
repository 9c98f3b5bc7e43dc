"""A page of the training dialog for each kind of truth."""

from functools import partial
from typing import Any

from qgis.PyQt.QtWidgets import QWidget

from .form import Form, is_basic, parameters_of
from .project_layers import layer_by_id
from .questions import short_labels
from .runs import problem_with, store_runs, table_of
from .runs_table import RunsTable
from .widgets import Text, column
from .work import Work

_FIELDS_OF_RUNS = {
    "HEIGHT_FIELD": "buildings",
    "FLOORS_FIELD": "buildings",
    "EMISSION_FIELD": "roads",
    "ROAD_CLASS_FIELD": "roads",
    "TREE_HEIGHT_FIELD": "trees",
}
# Advanced in the toolbox, but this dialog has the room.
_ALWAYS_SHOWN = ("POLLUTANT", "RASTERS", "LAND_COVER", "LAND_COVER_FIELD", "TRAFFIC_FIELD")


class TrainingPage(QWidget):
    def __init__(self, algorithm_id: str, section: str, introduction: str) -> None:
        super().__init__()
        self._algorithm_id = algorithm_id
        self.form = Form(self, section, label_letters=22)
        column(Text(introduction, faint=True), self.form.main, self.form.more, None, into=self)
        self._is_filled = False

    def showEvent(self, event: Any) -> None:
        # Filling the pages one by one keeps the dialog quick to open.
        if not self._is_filled:
            self._is_filled = True
            self._fill()

    def problem(self) -> str:
        return self.form.problem()

    def values(self, work: Work) -> dict[str, Any]:
        self.form.keep_guesses()
        return self.form.values()

    def add_to(self, work: Work, outputs: dict[str, Any]) -> None:
        work.add(self._algorithm_id, self.values(work) | outputs)

    def _fill(self) -> None:
        names = parameters_of(self._algorithm_id, but=("RUNS",))
        self.form.ask(
            self._algorithm_id, names, lambda own: is_basic(own) or own.name() in _ALWAYS_SHOWN, short_labels()
        )


class SimulationsPage(TrainingPage):
    def __init__(self, introduction: str) -> None:
        super().__init__("airform:trainsimulations", "simulations", introduction)
        self.runs = RunsTable()
        layout: Any = self.layout()
        layout.insertWidget(1, self.runs, 100)
        self.form.field_layers = {name: partial(self._first, part) for name, part in _FIELDS_OF_RUNS.items()}
        self.runs.changed.connect(self.form.refresh)

    def problem(self) -> str:
        return problem_with(self.runs.runs()) or super().problem()

    def values(self, work: Work) -> dict[str, Any]:
        runs = self.runs.runs()
        store_runs(runs)
        work.reference([layer for run in runs for layer in run.layers])
        return super().values(work) | {"RUNS": table_of(runs)}

    def _first(self, part: str) -> Any:
        """The layer whose fields stand for those of all runs."""
        return layer_by_id(next(filter(None, (getattr(run, part) for run in self.runs.runs())), ""))

"""The upper part of the design panel: a model, and just the inputs that it needs."""

from typing import Any

from qgis.core import QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ..processing_provider.resources import tr
from .area import AreaPicker
from .edit_watch import EditWatch
from .form import Form, is_basic, parameters_of
from .model_chooser import ModelChooser
from .model_facts import ModelFacts
from .questions import questions_for, short_labels
from .weather import Weather
from .widgets import column

PLAN_LAYERS = ("BUILDINGS", "ROADS", "TREES")
# The panel shows only the mean of the summaries.
_NOT_FOR_SERIES = ("MODEL", "PERCENTILE", "HOUR_LIMIT", "DAY_LIMIT")


class Inputs(QWidget):
    changed = pyqtSignal()
    """Another model, setting or layer was chosen, or a chosen layer was edited."""

    def __init__(self, canvas: Any) -> None:
        super().__init__()
        self.form = Form(self, "panel")
        self.models, self.weather = ModelChooser(self.form.choices), Weather()
        self.area = AreaPicker(canvas, self.form.choices)
        self._edits = EditWatch(self)
        column(self.models, self.form.main, self.weather, self.form.more, into=self)
        self.layout().setSpacing(8)
        self.models.changed.connect(self._ask)
        self.form.changed.connect(self._follow_layers)
        for signal in (self.weather.changed, self._edits.edited):
            signal.connect(self.changed)
        for signal in (QgsProject.instance().readProject, QgsProject.instance().cleared):
            signal.connect(self.restore)

    @property
    def facts(self) -> ModelFacts | None:
        return self.models.facts

    @property
    def algorithm_id(self) -> str:
        return "airform:predictmapseries" if self.facts and self.facts.is_series else "airform:predictraster"

    def restore(self) -> None:
        self.models.restore()

    def values(self) -> dict[str, Any]:
        """All but the area. From here on, the guesses count as chosen."""
        self.form.keep_guesses()
        model = {"MODEL": self.facts.path} if self.facts and self.facts.path else {}
        return model | self.form.values() | self.weather.values()

    def problem(self) -> str:
        """What must be mended before anything can run."""
        if self.facts is None:
            return tr("Choose a model first.")
        needed = [name for name in (*PLAN_LAYERS, "LAND_COVER") if name in self.form.editors]
        return self.form.problem(needed) or self.weather.problem()

    def layers(self) -> list[Any]:
        """The chosen vector layers and tables."""
        return [value for value in self.form.values().values() if isinstance(value, QgsVectorLayer)]

    def plan_layers(self) -> list[Any]:
        return [layer for layer in map(self.form.layer, PLAN_LAYERS) if layer is not None]

    def outlining_layer(self) -> QgsMapLayer | None:
        """The one that marks out the data."""
        return next(iter(self.layers() or self.form.values().get("RASTERS", [])), None)

    def _ask(self) -> None:
        facts = self.facts
        needs = facts.needs if facts else {}
        self.weather.ask("WIND_DIRECTION" in needs, "WIND_SPEED" in needs)
        for widget in (self.form.main, self.form.more):
            widget.setVisible(facts is not None)
        if facts and facts.is_series:
            self.form.ask(self.algorithm_id, parameters_of(self.algorithm_id, but=_NOT_FOR_SERIES), is_basic)
        elif facts:
            subjects, main = questions_for(facts)
            self.form.ask(self.algorithm_id, subjects, lambda definition: definition.name() in main, short_labels())
        self._follow_layers()

    def _follow_layers(self) -> None:
        self._edits.follow(self.layers())
        self.area.follow(self.outlining_layer())
        self.changed.emit()

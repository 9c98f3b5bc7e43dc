"""Run: the map of the layers as they are."""

import json
from functools import partial
from typing import Any

from qgis.PyQt.QtWidgets import QWidget

from ..processing_provider.resources import tr
from . import results
from .editors import TextEditor
from .form import add_row, form_layout
from .inputs import Inputs
from .project_layers import MADE_BY
from .runner import Runner
from .widgets import Banner, Figures, Notes, Tone, as_tooltip, button, column, number
from .work import Work

MAP_ROLES, CHANGE_ROLES = ("concentration", "trust"), ("change", "verdict")
_DEFAULT_GROUP = "AirForm"
_IN_RANGE_BAND = 3
_NOTABLE_SHARE = 0.2


class MapPage(QWidget):
    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self._inputs, self._choices = inputs, inputs.form.choices
        self.group_name = TextEditor()
        self.group_name.setPlaceholderText(_DEFAULT_GROUP)
        self.group_name.setToolTip(
            as_tooltip(tr("Running again replaces the maps in this layer group. To keep them, type another name."))
        )
        self.group_name.textEdited.connect(lambda name: self._choices.set("group", name))
        self._settings = QWidget()
        layout = form_layout(self._settings)
        add_row(layout, tr("Area"), inputs.area)
        add_row(layout, tr("Layer group"), self.group_name)
        self.run_button = button(tr("Run"), tr("Map the layers as they are, with unsaved edits."), self.run, True)
        self.runner, self.figures, self.caution, self.notes = Runner(), Figures(), Banner(), Notes()
        parts = (self._settings, self.run_button, self.runner, self.figures, self.caution, self.notes)
        column(*parts, None, into=self)
        self._is_outdated = False
        inputs.changed.connect(self._mark_outdated)
        inputs.models.changed.connect(self._start_afresh)

    def group(self) -> Any:
        return results.group_named(self.group_name.text().strip() or _DEFAULT_GROUP, self._inputs.layers())

    def run(self) -> None:
        inputs, facts = self._inputs, self._inputs.facts
        area = inputs.area.values(inputs.outlining_layer()) if facts and not facts.is_series else {}
        if inputs.problem() or facts is None or area is None:
            problem = inputs.problem() or tr("None of the data is in view. Move the map, or choose all of the data.")
            self.runner.say(problem, Tone.WARNING)
            return
        work = Work(tr("AirForm: mapping the air"))
        output, trust = work.file("map.tif"), work.file("trust.tif")
        outputs = {"OUTPUT": output} if facts.is_series else {"OUTPUT": output, "TRUST": trust}
        work.add(inputs.algorithm_id, inputs.values() | area | outputs)
        work.add("airform:describemap", {"INPUT": output})
        if not facts.is_series:
            work.add("airform:describemap", {"INPUT": trust, "BAND": _IN_RANGE_BAND})
        self._is_outdated = False
        made_by = {"name": inputs.models.name, **facts.card.scores}
        self.runner.start(work, partial(self._show, inputs.weather.in_words(), made_by))

    def _show(self, weather: str, made_by: dict[str, Any], work: Work) -> None:
        _, spread, *in_range = work.results
        group, name = self.group(), ", ".join(filter(None, (spread["POLLUTANT"] or tr("Concentration"), weather)))
        layer = results.show_raster(group, "concentration", name, work.file("map.tif"))
        layer.setCustomProperty(MADE_BY, json.dumps(made_by))
        if in_range:
            results.show_raster(group, "trust", tr("Trust"), work.file("trust.tif"))
        else:
            results.remove_from(group, ["trust"])
        results.tick(group, MAP_ROLES, True)
        results.tick(group, CHANGE_ROLES, False)
        results.drop_unused_files()
        unit, outside = spread["UNIT"], 1 - in_range[0]["MEAN"] if in_range else 0.0
        figures = {
            tr("mean, {}").format(unit): number(spread["MEAN"]),
            tr("95% of the ground is below"): number(spread["P95"]),
        }
        self.figures.show_figures(figures | ({tr("outside the training range"): f"{outside:.0%}"} if in_range else {}))
        unfamiliar = tr("Much of this area is unlike what the model learned from. Do not rely on the dimmed ground.")
        self.caution.say(unfamiliar * (outside > _NOTABLE_SHARE), Tone.WARNING)
        self.notes.show_notes(work.notes)
        if self._is_outdated:
            self._mark_outdated()

    def _mark_outdated(self) -> None:
        self._is_outdated = True
        if self.figures.shown:
            self.caution.say(tr("The inputs have changed since this map was made."))

    def _start_afresh(self) -> None:
        self.runner.cancel()
        self.group_name.present(self._choices.get("group", ""))
        self.run_button.setEnabled(self._inputs.facts is not None)
        self._inputs.area.setEnabled(not (self._inputs.facts and self._inputs.facts.is_series))
        self.figures.show_figures({})
        self.caution.say("")
        self.notes.show_notes([])

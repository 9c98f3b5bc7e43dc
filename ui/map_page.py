"""Run: the map of the layers as they are."""

import json
from functools import partial
from typing import Any

from qgis.PyQt.QtWidgets import QWidget

from ..processing_provider.resources import tr
from . import result_files, results
from .editors import FlagEditor, TextEditor
from .form import add_row, form_layout
from .inputs import Inputs
from .project_layers import MADE_BY
from .runner import Runner
from .widgets import Banner, Figures, Notes, Tone, as_tooltip, button, column, number
from .work import Work

MAP_ROLES, CHANGE_ROLES = ("concentration", "trust", "series"), ("change", "verdict")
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
        self.every_row = FlagEditor(tr("A map for every row, besides their mean"))
        self.every_row.setToolTip(
            as_tooltip(tr("Tick their layer, and the Temporal Controller plays them. A year of hours is a large file."))
        )
        self.every_row.clicked.connect(lambda is_ticked: self._choices.set("every_row", is_ticked))
        layout.addRow(self.every_row)
        self.run_button = button(tr("Run"), tr("Map the layers as they are, with unsaved edits."), self.run, True)
        self.runner, self.figures, self.caution, self.notes = Runner(), Figures(), Banner(), Notes()
        parts = (self._settings, self.run_button, self.runner, self.figures, self.caution, self.notes)
        column(*parts, None, into=self)
        self._is_outdated = False
        inputs.changed.connect(self._mark_outdated)
        inputs.models.changed.connect(self._start_afresh)

    def group(self) -> Any:
        return results.group_named(self.group_name.text().strip() or _DEFAULT_GROUP, self._inputs.plan_layers())

    def run(self) -> None:
        inputs, facts = self._inputs, self._inputs.facts
        area = inputs.area.values(inputs.outlining_layer()) if facts and not facts.is_series else {}
        if inputs.problem() or facts is None or area is None:
            problem = inputs.problem() or tr("None of the data is in view. Move the map, or choose all of the data.")
            self.runner.say(problem, Tone.WARNING)
            return
        work = Work(tr("AirForm: mapping the air"), result_files.folder())
        output, trust = work.file("map.tif"), work.file("trust.tif")
        outputs: dict[str, Any] = {"OUTPUT": output, "TRUST": trust}
        if facts.is_series:
            outputs = {"SUMMARIES": output, "OUTPUT": work.file("series.tif") if self.every_row.isChecked() else None}
        work.add(inputs.algorithm_id, inputs.values() | area | outputs)
        work.add("airform:describemap", {"INPUT": output})
        if not facts.is_series:
            work.add("airform:describemap", {"INPUT": trust, "BAND": _IN_RANGE_BAND})
        self._is_outdated = False
        made_by = {"name": inputs.models.name, **facts.card.scores}
        self.runner.start(
            work, partial(self._show, tr("mean") if facts.is_series else inputs.weather.in_words(), made_by)
        )

    def _show(self, weather: str, made_by: dict[str, Any], work: Work) -> None:
        found, spread, *in_range = work.results
        group, name = self.group(), ", ".join(filter(None, (spread["POLLUTANT"] or tr("Concentration"), weather)))
        layer = results.show_raster(group, "concentration", name, work.file("map.tif"))
        layer.setCustomProperty(MADE_BY, json.dumps(made_by))
        for role, title in (("trust", tr("Trust")), ("series", tr("A map for every row"))):
            if work.file(f"{role}.tif").exists():
                results.show_raster(group, role, title, work.file(f"{role}.tif"), is_ticked=False)
            else:
                results.remove_from(group, [role])
        results.tick(group, ("concentration", "trust"), True)
        results.tick(group, CHANGE_ROLES, False)
        result_files.drop_unused()
        unit, outside = spread["UNIT"], 1 - in_range[0]["MEAN"] if in_range else 0.0
        figures = {
            tr("mean, {}").format(unit): number(spread["MEAN"]),
            tr("95% is below"): number(spread["P95"]),
        }
        self.figures.show_figures(figures | ({tr("out of range"): f"{outside:.0%}"} if in_range else {}))
        unfamiliar = tr("Much of this area is unlike what the model learned from. Do not rely on the dimmed ground.")
        self.caution.say(unfamiliar * (outside > _NOTABLE_SHARE), Tone.WARNING)
        if found.get("OUT_OF_RANGE"):
            self.caution.say(found["SUMMARY"], Tone.WARNING)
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
        is_series = bool(self._inputs.facts and self._inputs.facts.is_series)
        self._inputs.area.setEnabled(not is_series)
        self.every_row.setVisible(is_series)
        self.every_row.present(self._choices.get("every_row", True))
        self.figures.show_figures({})
        self.caution.say("")
        self.notes.show_notes([])

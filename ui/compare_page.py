"""Live mode: plan A is kept, and the map of the difference follows the edits."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QCheckBox, QFileDialog, QMessageBox, QWidget

from ..processing_provider.resources import pretty_unit, tr
from . import plan_a, result_files, results
from .inputs import Inputs
from .map_page import CHANGE_ROLES, MAP_ROLES
from .project_layers import LayerWatch
from .runner import Runner
from .widgets import Banner, Figures, Notes, Text, Tone, as_tooltip, button, column, number, open_in_browser, row
from .work import Work

# One action of the user can be many edits.
_SETTLE_MS = 50
_HECTARE_M2 = 10_000


class ComparePage(QWidget):
    def __init__(self, inputs: Inputs, group: Callable[[], Any]) -> None:
        super().__init__()
        self._inputs, self._group = inputs, group
        self._hint = Text(faint=True)
        self.keep_button = button(tr("Keep as plan A"), tr("Copy the layers as they are now."), self.keep, True)
        self.live = QCheckBox(tr("Live"))
        self.live.setToolTip(as_tooltip(tr("Compare with plan A after every edit, saved or not.")))
        self.report_button = button(tr("Report…"), tr("Compare the whole area, and save a report."), self.save_report)
        self.runner, self.side_runner = Runner(), Runner()
        """One for the live map, and one for what an edit must not cancel."""
        self.figures, self.verdict, self.notes = Figures(), Banner(), Notes()
        buttons = row(self.keep_button, self.live, self.report_button, stretched=self.keep_button)
        parts = (buttons, self._hint, self.figures, self.verdict, self.runner, self.side_runner, self.notes)
        column(*parts, None, into=self)
        self._settling = QTimer(self)
        self._settling.setSingleShot(True)
        self._settling.timeout.connect(self._compare)
        self._brings_to_front = False
        self._prepared_for: dict[str, Any] = {}
        self.runner.cancel_button.clicked.connect(self._prepare_no_more)
        self.live.toggled.connect(self._switch)
        inputs.changed.connect(self._compare_soon)
        LayerWatch(self).changed.connect(self._show_state)
        QgsProject.instance().cleared.connect(self._start_afresh)
        self._show_state()

    @property
    def is_pending(self) -> bool:
        return self._settling.isActive() or self.runner.is_busy or self.side_runner.is_busy

    def keep(self) -> None:
        if problem := self._inputs.problem():
            self.side_runner.say(problem, Tone.WARNING)
        elif not plan_a.kept_layers() or self._may_replace():
            self.live.setChecked(False)
            present = self._inputs.values()
            self.side_runner.start(plan_a.copying(present), partial(self._start_from, present))

    def save_report(self) -> None:
        if problem := self._inputs.problem():
            self.side_runner.say(problem, Tone.WARNING)
            return
        suggestion = str(Path(QgsProject.instance().homePath() or Path.home()) / f"{tr('Plan comparison')}.html")
        path, _ = QFileDialog.getSaveFileName(self, tr("Save the report"), suggestion, "HTML (*.html)")
        if path:
            work = Work(tr("AirForm: reporting on two plans"))
            outputs = {"OUTPUT": work.file("change.tif"), "REPORT": work.file("report.html")}
            work.add("airform:compareplans", plan_a.against(self._inputs.values()) | outputs)
            self.side_runner.start(work, partial(self._hand_over_report, Path(path)))

    def _may_replace(self) -> bool:
        question = tr("Replace plan A with the layers as they are now? The earlier copy will be gone.")
        return QMessageBox.question(self, "AirForm", question) == QMessageBox.StandardButton.Yes

    def _start_from(self, present: dict[str, Any], work: Work) -> None:
        results.remove_from(self._group(), CHANGE_ROLES)
        plan_a.keep(present, self._inputs.plan_layers(), work)
        self._start_afresh()
        self.live.setChecked(True)
        # The plans are still the same, unless the user was quicker than the copying.
        if self._inputs.values() == present and not any(layer.isModified() for layer in self._inputs.layers()):
            self._settling.stop()
            self._prepare()

    def _prepare(self) -> None:
        """A comparison that nobody sees. The later ones find plan A mapped, and compute only plan B."""
        present, area = self._inputs.values(), self._inputs.area.district(self._inputs.outlining_layer())
        if area is None or present == self._prepared_for:
            return
        work = Work(tr("AirForm: mapping plan A ahead of the edits"))
        work.add("airform:compareplans", plan_a.against(present) | area | {"OUTPUT": work.file("change.tif")})
        self.runner.start(work, lambda _: self._prepare_no_more())
        self.runner.say(tr("Getting ready, so that changes show sooner. You need not wait."))
        # One wind goes on from its kept solves after each edit. A year has too many to keep.
        if "WIND_TABLE" in present:
            self._prepare_no_more()

    def _prepare_no_more(self) -> None:
        self._prepared_for = self._inputs.values()

    def _switch(self, is_live: bool) -> None:
        self._brings_to_front, self._prepared_for = is_live, {}
        if not is_live:
            self._settling.stop()
            self.runner.cancel()
        self._compare_soon()

    def _compare_soon(self) -> None:
        if self.live.isChecked():
            self.runner.stand_by()
            self._settling.start(_SETTLE_MS)
        # Greyed out, since they no longer hold.
        self.figures.setEnabled(False)
        self._show_state()

    def _compare(self) -> None:
        if self._inputs.facts is None or not plan_a.kept_layers():
            self.runner.cancel()
            return
        if problem := self._inputs.problem():
            self.runner.say(problem, Tone.WARNING)
            return
        work = Work(tr("AirForm: comparing with plan A"), result_files.folder())
        outputs = {"OUTPUT": work.file("change.tif"), "VERDICT": work.file("verdict.tif"), "CHANGED_ONLY": True}
        work.add("airform:compareplans", plan_a.against(self._inputs.values()) | outputs)
        self.runner.start(work, partial(self._show, pretty_unit(self._inputs.facts.quantity.unit)))

    def _show(self, unit: str, work: Work) -> None:
        group, found = self._group(), work.results[0]
        results.show_raster(group, "change", tr("Change from plan A"), work.file("change.tif"))
        results.show_raster(group, "verdict", tr("Better or worse"), work.file("verdict.tif"), is_ticked=False)
        if self._brings_to_front:
            self._brings_to_front = False
            results.tick(group, ["change"], True)
            results.tick(group, MAP_ROLES, False)
        result_files.drop_unused()
        self.figures.show_figures(
            {
                tr("{} near the edits").format(unit): number(found["MEAN_CHANGE"], signed=True),
                tr("ha better"): number(found["AREA_BETTER"] / _HECTARE_M2),
                tr("ha worse"): number(found["AREA_WORSE"] / _HECTARE_M2),
                tr("m² of floor"): number(found["FLOOR_AREA_CHANGE"], signed=True),
            }
        )
        self.figures.setEnabled(True)
        self.verdict.say(tr("Within reach of the edits: {}").format(pretty_unit(found["SUMMARY"])))
        self.notes.show_notes(work.notes)
        self._show_state()
        self._prepare()

    def _hand_over_report(self, path: Path, work: Work) -> None:
        shutil.move(work.file("report.html"), path)
        self.side_runner.say(tr("The report is saved as {}.").format(path.name), Tone.GOOD)
        open_in_browser(path)

    def _start_afresh(self) -> None:
        self.live.setChecked(False)
        self.figures.show_figures({})
        self.verdict.say("")
        self.notes.show_notes([])

    def _show_state(self) -> None:
        has_plan_a = bool(plan_a.kept_layers())
        if not has_plan_a:
            self._start_afresh()
        self.keep_button.setText(tr("Replace plan A") if has_plan_a else tr("Keep as plan A"))
        for widget in (self.live, self.report_button):
            widget.setEnabled(has_plan_a)
        if not has_plan_a:
            self._hint.setText(tr("Keep the present layout as plan A. Then edit it, and see what changes."))
        elif self.live.isChecked():
            self._hint.setText(tr("Now edit the buildings or roads, or choose other layers above."))
        else:
            self._hint.setText(tr("Plan A is kept. Tick Live to compare the present layout with it."))
        self._hint.setVisible(not (self.live.isChecked() and self.figures.shown))

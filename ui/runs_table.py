"""The table in which simulated runs are put together."""

from typing import Any

from qgis.PyQt.QtCore import QSignalBlocker, pyqtSignal
from qgis.PyQt.QtWidgets import QAbstractItemView, QCheckBox, QHeaderView, QTableWidget, QWidget

from ..processing_provider import parameters as p
from ..processing_provider.resources import tr
from .editors import NumberEditor, Option, Picker
from .project_layers import LayerWatch, layer_by_id, layers_of, options_of
from .runs import USUAL_SPEED_M_S, Run, guessed_run, store_runs, stored_runs
from .widgets import as_tooltip, button, column, row, tool_button

_KINDS = (p.RASTERS, p.POLYGONS, p.LINES, p.GEOMETRIES)
_TREES = Run._fields.index("trees")


class RunsTable(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        headings = (tr("Simulated map"), tr("Buildings"), tr("Roads"), tr("Trees"), tr("Wind from"), tr("Speed"), "")
        self.table = QTableWidget(0, len(headings))
        self.table.setHorizontalHeaderLabels(headings)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.table.setTabKeyNavigation(False)
        self.table.setShowGrid(False)
        header, line = self.table.horizontalHeader(), self.fontMetrics().height()
        for place in range(len(_KINDS)):
            header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        for place, width in enumerate((6 * line, 6 * line, 2 * line), len(_KINDS)):
            header.resizeSection(place, width)
        self.table.setMinimumHeight(12 * line)
        self.add_button = button(tr("Add a run"), tr("It takes the next map that no run uses yet."), self._add)
        self.with_trees = QCheckBox(tr("The runs have trees"))
        self.with_trees.setToolTip(as_tooltip(tr("Adds a column for the trees of each run.")))
        self.with_trees.toggled.connect(self._show_trees)
        column(self.table, row(self.add_button, self.with_trees, None), into=self, margin=0)
        self._show_trees(False)
        LayerWatch(self).changed.connect(self.refresh)
        self.refresh()

    def runs(self) -> list[Run]:
        return [Run(*(editor.chosen() for editor in self._editors(line))) for line in range(self.table.rowCount())]

    def refresh(self) -> None:
        runs = stored_runs()
        options = [[Option("", tr("None")), *options_of(layers_of([kind]))] for kind in _KINDS]
        self.table.setRowCount(min(len(runs), self.table.rowCount()))
        while self.table.rowCount() < len(runs):
            self._add_line()
        for line, run in enumerate(runs):
            for place, (editor, value) in enumerate(zip(self._editors(line), run, strict=True)):
                with QSignalBlocker(editor):
                    editor.offer(options[place], value) if place < len(options) else editor.present(value)
        if any(run.trees for run in runs):
            self.with_trees.setChecked(True)
        self.changed.emit()

    def _editors(self, line: int) -> list[Any]:
        return [self.table.cellWidget(line, place) for place in range(len(Run._fields))]

    def _add_line(self) -> None:
        line = self.table.rowCount()
        self.table.insertRow(line)
        direction, speed = NumberEditor(0, 360, 0, None), NumberEditor(0.1, 75, 1, USUAL_SPEED_M_S)
        for editor, suffix in ((direction, "°"), (speed, " m/s")):
            editor.setSuffix(suffix)
            editor.setShowClearButton(False)
        editors: list[Any] = [*(Picker() for _ in _KINDS), direction, speed]
        for place, editor in enumerate(editors):
            editor.setAccessibleName(self.table.horizontalHeaderItem(place).text())
            editor.edited.connect(lambda: self._store(self.runs()))
            self.table.setCellWidget(line, place, editor)
        remove = tool_button("/symbologyRemove.svg", tr("Remove this run"), lambda: self._remove(line))
        self.table.setCellWidget(line, len(editors), remove)

    def _add(self) -> None:
        runs = self.runs()
        used = [layer_by_id(run.concentration) for run in runs]
        unused = next((layer for layer in layers_of([p.RASTERS]) if layer not in used), None)
        self._store([*runs, Run("", "", "", "", None, USUAL_SPEED_M_S) if unused is None else guessed_run(unused)])
        self.table.scrollToBottom()

    def _remove(self, line: int) -> None:
        self._store([run for place, run in enumerate(self.runs()) if place != line])

    def _show_trees(self, are_shown: bool) -> None:
        self.table.setColumnHidden(_TREES, not are_shown)
        if not are_shown and any(run.trees for run in self.runs()):
            self._store([run._replace(trees="") for run in self.runs()])

    def _store(self, runs: list[Run]) -> None:
        store_runs(runs)
        self.refresh()

"""The menu and the toolbar. Each window is imported and built when first asked for, so QGIS starts no slower."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QMenu

from ..processing_provider.resources import icon, tr

if TYPE_CHECKING:
    from .panel import DesignPanel
    from .side_by_side import SideBySide
    from .training import TrainingDialog


class Desktop:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self.panel: DesignPanel | None = None
        self.training: TrainingDialog | None = None
        self.side_by_side: SideBySide | None = None
        self.menu: Any = QMenu("Air&Form", iface.mainWindow())
        self.menu.setObjectName("AirFormMenu")
        self.menu.setToolTipsVisible(True)
        self.toolbar = iface.addToolBar("AirForm")
        self.toolbar.setObjectName("AirFormToolbar")
        for name, text, tooltip, slot in (
            ("airform", tr("Design panel"), tr("Map the air in a layout, and compare plans"), self.show_panel),
            ("explain", tr("Explain a place"), tr("Click the map to see what drives the value"), self.start_explaining),
            ("compare", tr("Side by side…"), tr("See two maps on one colour scale"), self.show_side_by_side),
            ("training", tr("Train a model…"), tr("Learn from simulations, monitors or maps"), self.show_training),
        ):
            self.toolbar.addAction(self._add_action(name, text, tooltip, slot))
        self.menu.addSeparator()
        self._add_action("sample", tr("Open sample project"), tr("A district of Helsinki"), self.open_sample)
        self._tools = self.menu.addMenu(icon("features"), tr("All tools"))
        self._tools.aboutToShow.connect(self._list_tools)
        iface.mainWindow().menuBar().insertMenu(iface.firstRightStandardMenu().menuAction(), self.menu)

    def show_panel(self) -> DesignPanel:
        if self.panel is None:
            from .panel import DesignPanel

            self.panel = DesignPanel(self._iface)
            self._iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.panel, [], True)
        self.panel.setUserVisible(True)
        return self.panel

    def start_explaining(self) -> None:
        self.show_panel().start_explaining()

    def show_training(self) -> TrainingDialog:
        if self.training is None:
            from .training import TrainingDialog

            self.training = TrainingDialog(self._iface.mainWindow())
            self.training.trained.connect(lambda path: self.show_panel().inputs.models.choose(path))
        _bring_up(self.training)
        return self.training

    def show_side_by_side(self) -> SideBySide:
        if self.side_by_side is None:
            from .side_by_side import SideBySide

            self.side_by_side = SideBySide(self._iface.mainWindow())
        _bring_up(self.side_by_side)
        return self.side_by_side

    def open_sample(self) -> None:
        from .sample import open_sample

        self.show_panel()
        open_sample(self._iface)

    def remove(self) -> None:
        from .work import stop_all_work

        windows = [window for window in (self.panel, self.training, self.side_by_side) if window is not None]
        for window in windows:
            window.close()
        stop_all_work()
        if self.panel is not None:
            self.panel.explaining.tool.deleteLater()
            self._iface.removeDockWidget(self.panel)
        self._iface.mainWindow().menuBar().removeAction(self.menu.menuAction())
        for widget in (*windows, self.toolbar, self.menu):
            widget.deleteLater()
        self.panel = self.training = self.side_by_side = None

    def _add_action(self, name: str, text: str, tooltip: str, slot: Callable[[], object]) -> Any:
        action = self.menu.addAction(icon(name), text)
        action.setObjectName(f"AirForm_{name}")
        action.setToolTip(f"<b>{text.rstrip('…')}</b><br>{tooltip}")
        action.triggered.connect(lambda: slot())
        return action

    def _list_tools(self) -> None:
        self._tools.clear()
        algorithms, group = QgsApplication.processingRegistry().providerById("airform").algorithms(), None
        for algorithm in sorted(algorithms, key=lambda algorithm: (algorithm.group(), algorithm.displayName())):
            if algorithm.group() != group:
                group = algorithm.group()
                self._tools.addSection(group)
            action = self._tools.addAction(algorithm.icon(), f"{algorithm.displayName()}…")
            action.triggered.connect(partial(_open_dialog, algorithm.id()))


def _open_dialog(algorithm_id: str, *_: Any) -> None:
    import processing

    processing.execAlgorithmDialog(algorithm_id)


def _bring_up(window: Any) -> None:
    window.show()
    window.raise_()
    window.activateWindow()

"""What a scenario does in the desktop, with the mouse where it can. Call the generators with `yield from`."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qgis import utils
from qgis.core import QgsApplication, QgsPointXY, QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QDockWidget


class User:
    def __init__(self, iface: Any) -> None:
        self.iface, self.window, self.canvas = iface, iface.mainWindow(), iface.mapCanvas()
        self.window.setGeometry(QApplication.primaryScreen().geometry())
        self.window.findChild(QDockWidget, "Browser").hide()
        iface.messageBar().clearWidgets()

    @property
    def desktop(self) -> Any:
        return utils.plugins["airform"].desktop

    def choose(self, name: str) -> None:
        """An entry of the AirForm menu, by the name of its icon."""
        next(action for action in self.desktop.menu.actions() if action.objectName() == f"AirForm_{name}").trigger()

    def click(self, widget: Any) -> None:
        if not (widget.isVisible() and widget.isEnabled()):
            raise RuntimeError(f"'{widget.text()}' cannot be clicked.")
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton)

    def click_map(self, x: float, y: float) -> None:
        pixel = self.canvas.getCoordinateTransform().transform(QgsPointXY(x, y)).toQPointF().toPoint()
        QTest.mouseClick(self.canvas.viewport(), Qt.MouseButton.LeftButton, pos=pixel)

    def layer(self, name: str) -> Any:
        (layer,) = QgsProject.instance().mapLayersByName(name)
        return layer

    def wait(self, seconds: float = 0.0) -> Iterator[Any]:
        """For that long, and then until no task runs, no comparison is due and the map is drawn."""
        end = time.monotonic() + seconds
        yield lambda: time.monotonic() >= end and self.is_idle()
        # QGIS hands new layers to the canvas one turn of its event loop later.
        yield self.is_idle

    def is_idle(self) -> bool:
        panel = self.desktop.panel if "airform" in utils.plugins else None
        is_due = panel is not None and panel.comparing.is_pending
        return not (is_due or QgsApplication.taskManager().count() or self.canvas.isDrawing())

    def open_sample(self) -> Iterator[Any]:
        """Gives the panel."""
        self.choose("sample")
        yield from self.wait()
        return self.desktop.panel

    def photograph(self, widget: Any, path: Path | str) -> Iterator[Any]:
        yield from self.wait()
        yield from self.wait(0.6)
        if not widget.grab().save(str(path)):
            raise OSError(f"{path} cannot be written.")

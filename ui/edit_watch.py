"""Noticing edits to some layers, saved or not."""

from collections.abc import Iterable
from typing import Any

from qgis.PyQt.QtCore import QObject, pyqtSignal


class EditWatch(QObject):
    edited = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._connections: list[Any] = []

    def follow(self, layers: Iterable[Any]) -> None:
        """In place of those followed so far."""
        for connection in self._connections:
            QObject.disconnect(connection)
        # layerModified covers undo and redo, and editCommandEnded the edits that go straight to a database.
        names = (
            "layerModified",
            "editCommandEnded",
            "afterRollBack",
            "dataChanged",
            "subsetStringChanged",
            "crsChanged",
        )
        self._connections = [getattr(layer, name).connect(self.edited) for layer in layers for name in names]

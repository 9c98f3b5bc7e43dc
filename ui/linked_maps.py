"""Two maps that pan and zoom together, and the colour scale that they share."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from qgis.core import (  # type: ignore[attr-defined]
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
)
from qgis.gui import QgsMapCanvas, QgsMapToolPan
from qgis.PyQt.QtCore import QObject, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QLinearGradient, QPainter
from qgis.PyQt.QtWidgets import QWidget

from .project_layers import extent_in, overlap
from .widgets import number

_WEB_MERCATOR = "EPSG:3857"


class LinkedMaps(QObject):
    """Maps of one place show the same ground. Maps of two places show theirs at the same scale."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.canvases = (QgsMapCanvas(), QgsMapCanvas())
        self._tools = [QgsMapToolPan(canvas) for canvas in self.canvases]
        self._layers: Sequence[Any] = []
        self._origins = [QgsPointXY(0, 0)] * 2
        self._whole = QgsRectangle()
        self._is_following = False
        for side, (canvas, tool) in enumerate(zip(self.canvases, self._tools, strict=True)):
            canvas.setCanvasColor(QColor("#c5cbd0"))
            canvas.setMapTool(tool)
            canvas.extentsChanged.connect(partial(self._follow, side))

    def show_layers(self, layers: Sequence[Any]) -> None:
        """Two layers that belong to no project, or none."""
        for side, canvas in enumerate(self.canvases):
            canvas.setLayers(list(layers[side : side + 1]))
        self._layers = layers
        if not layers:
            return
        is_one_place = overlap(*layers)
        systems = [_in_metres(layers[0 if is_one_place else side]) for side in (0, 1)]
        extents = [extent_in(layer, crs) for layer, crs in zip(layers, systems, strict=True)]
        if is_one_place:
            extents[0].combineExtentWith(extents[1])
            extents[1] = extents[0]
        origins = [extent.center() for extent in extents]
        size = max(extent.width() for extent in extents), max(extent.height() for extent in extents)
        whole = QgsRectangle.fromCenterAndSize(origins[0], *size).scaled(1.03)
        if (origins, whole) != (self._origins, self._whole):
            self._origins, self._whole = origins, whole
            for canvas, crs in zip(self.canvases, systems, strict=True):
                canvas.setDestinationCrs(crs)
            self.zoom_to_all()

    def zoom_to_all(self) -> None:
        self.canvases[0].setExtent(self._whole)
        self.canvases[0].refresh()
        self._follow(0)

    def _follow(self, leader: int) -> None:
        if self._is_following or not self._layers:
            return
        self._is_following = True
        follower = self.canvases[1 - leader]
        follower.setExtent(self.canvases[leader].extent() + (self._origins[1 - leader] - self._origins[leader]))
        follower.refresh()
        self._is_following = False


class ColourScale(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.colours: Sequence[str] = ()
        self.low, self.high, self.unit = 0.0, 0.0, ""
        self.setFixedHeight(round(self.fontMetrics().height() * 2.2))

    def show_scale(self, colours: Sequence[str], low: float = 0.0, high: float = 0.0, unit: str = "") -> None:
        self.colours, self.low, self.high, self.unit = colours, low, high, unit
        self.update()

    def paintEvent(self, event: Any) -> None:
        painter, line = QPainter(self), self.fontMetrics().height()
        bar = QRectF(self.width() * 0.25, 0, self.width() * 0.5, line * 0.9)
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        for index, colour in enumerate(self.colours):
            share = index / (len(self.colours) - 1)
            gradient.setColorAt(share, QColor(colour))
            label = number(self.low + share * (self.high - self.low)) + f" {self.unit}" * (share == 1)
            place = QRectF(bar.left() + share * bar.width() - 5 * line, line, 10 * line, line * 1.2)
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter, label)
        if self.colours:
            painter.fillRect(bar, gradient)
        painter.end()


def _in_metres(layer: Any) -> QgsCoordinateReferenceSystem:
    """The layer's own system if its metres are those of the ground, and otherwise one that is centred on it."""
    crs = layer.crs()
    if not crs.isValid() or (crs.mapUnits() == Qgis.DistanceUnit.Meters and crs.authid() != _WEB_MERCATOR):
        return crs
    to_degrees = QgsCoordinateTransform(crs, QgsCoordinateReferenceSystem("EPSG:4326"), QgsProject.instance())
    try:
        centre = to_degrees.transform(layer.extent().center())
    except QgsCsException:
        return crs
    return QgsCoordinateReferenceSystem.fromProj(f"+proj=aeqd +lat_0={centre.y()} +lon_0={centre.x()} +datum=WGS84")

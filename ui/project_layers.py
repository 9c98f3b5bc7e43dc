"""The project's layers as things to choose from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from qgis.core import (  # type: ignore[attr-defined]
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsIconUtils,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..processing_provider import parameters as p
from .editors import Option

ROLE = "airform/role"
"""The custom property that marks a layer as made by the panel, and says what it shows."""
MADE_BY = "airform/model"
"""The custom property that holds the name and scores of the model behind a map."""

_GEOMETRIES = {
    p.POINTS: Qgis.GeometryType.Point,
    p.LINES: Qgis.GeometryType.Line,
    p.POLYGONS: Qgis.GeometryType.Polygon,
}


class LayerWatch(QObject):
    """Says once, a moment later, that layers came, went, were renamed or changed their fields."""

    changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.changed)
        project = QgsProject.instance()
        tree = project.layerTreeRoot()
        for signal in (
            project.cleared,
            project.readProject,
            tree.addedChildren,
            tree.removedChildren,
            tree.nameChanged,
        ):
            signal.connect(self._soon)
        project.layersAdded.connect(self._follow)
        self._follow(project.mapLayers().values())

    def _follow(self, layers: Iterable[Any]) -> None:
        for layer in layers:
            if isinstance(layer, QgsVectorLayer):
                layer.updatedFields.connect(self._soon)

    def _soon(self) -> None:
        self._timer.start(0)


def layers_of(kinds: Sequence[Any], with_results: bool = False) -> list[Any]:
    """Those of any of the Processing source types: first the ticked ones, each in the order of the Layers panel."""
    nodes = sorted(QgsProject.instance().layerTreeRoot().findLayers(), key=lambda node: not node.isVisible())
    layers = {node.layerId(): node.layer() for node in nodes if node.layer() is not None}.values()
    return [
        layer
        for layer in layers
        if layer.isValid()
        and (with_results or not layer.customProperty(ROLE))
        and any(_is_of_kind(layer, kind) for kind in kinds)
    ]


def options_of(layers: Sequence[Any]) -> list[Option]:
    """Layers that share a name are told apart by their groups."""
    counts = Counter(layer.name() for layer in layers)
    return [
        Option(
            layer.id(), full_name(layer) if counts[layer.name()] > 1 else layer.name(), QgsIconUtils.iconForLayer(layer)
        )
        for layer in layers
    ]


def full_name(layer: Any) -> str:
    node = QgsProject.instance().layerTreeRoot().findLayer(layer)
    group = "" if node is None else node.parent().name()
    return f"{group}: {layer.name()}" if group else layer.name()


def layer_by_id(layer_id: Any) -> Any:
    return QgsProject.instance().mapLayer(layer_id) if isinstance(layer_id, str) else None


def extent_in(layer: Any, crs: QgsCoordinateReferenceSystem) -> QgsRectangle:
    """Empty where the layer lies beyond what the coordinate system can show."""
    try:
        return QgsCoordinateTransform(layer.crs(), crs, QgsProject.instance()).transformBoundingBox(layer.extent())
    except QgsCsException:
        return QgsRectangle()


def overlap(first: Any, second: Any) -> bool:
    return first.extent().intersects(extent_in(second, first.crs()))


def _is_of_kind(layer: Any, kind: Any) -> bool:
    if isinstance(layer, QgsRasterLayer):
        # A picture from a web service has no cells of its own.
        return bool(kind == p.RASTERS and layer.width() > 0)
    if not isinstance(layer, QgsVectorLayer):
        return False
    return bool(
        kind == p.TABLES
        or (kind == p.GEOMETRIES and layer.isSpatial())
        or layer.geometryType() == _GEOMETRIES.get(kind)
    )

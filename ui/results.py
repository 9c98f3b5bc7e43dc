"""The layers that the panel makes, and their groups."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsLayerTreeGroup, QgsMapLayer, QgsProject, QgsRasterLayer, QgsVectorLayer

from . import result_files
from .project_layers import ROLE


def group_named(name: str, beneath: Sequence[Any]) -> QgsLayerTreeGroup:
    """A new group goes under the given layers, so that they stay in sight, but never under one that would hide it."""
    root = QgsProject.instance().layerTreeRoot()
    group: Any = root.findGroup(name)
    if group is None:
        shown = [_shown_layers(node) for node in root.children()]
        held = [place + 1 for place, layers in enumerate(shown) if any(layer in beneath for layer in layers)]
        hiding = [place for place, layers in enumerate(shown) if any(_covers(layer, beneath) for layer in layers)]
        group = root.insertGroup(min([max(held, default=0), *hiding]), name)
    return group


def layer_in(group: QgsLayerTreeGroup, role: str) -> Any:
    nodes: list[Any] = [node for node in group.children() if not isinstance(node, QgsLayerTreeGroup)]
    return next(
        (node.layer() for node in nodes if node.layer() is not None and node.layer().customProperty(ROLE) == role), None
    )


def show_raster(group: QgsLayerTreeGroup, role: str, name: str, path: Path, is_ticked: bool = True) -> Any:
    """The group's layer of that role gets the new file, and so keeps its place, its opacity and its uses in layouts."""
    source, layer = result_files.store(path), layer_in(group, role)
    if layer is None:
        layer = QgsRasterLayer(source, name, "gdal")
        add_to(group, layer, role)
        tick(group, [role], is_ticked)
    else:
        layer.setDataSource(source, name, "gdal")
    opacity = layer.opacity()
    categories: Any = QgsMapLayer.StyleCategory.Symbology | QgsMapLayer.StyleCategory.Temporal
    layer.loadNamedStyle(str(path.with_suffix(".qml")), categories=categories)
    layer.setOpacity(opacity)
    layer.triggerRepaint()
    QgsProject.instance().setDirty(True)
    return layer


def add_to(group: QgsLayerTreeGroup, layer: Any, role: str) -> None:
    layer.setCustomProperty(ROLE, role)
    QgsProject.instance().addMapLayer(layer, False)
    group.insertLayer(0, layer)


def remove_from(group: QgsLayerTreeGroup, roles: Sequence[str]) -> None:
    QgsProject.instance().removeMapLayers(
        [layer.id() for role in roles if (layer := layer_in(group, role)) is not None]
    )


def tick(group: QgsLayerTreeGroup, roles: Sequence[str], is_ticked: bool) -> None:
    for role in roles:
        if (layer := layer_in(group, role)) is not None:
            node = group.findLayer(layer)
            node.setExpanded(is_ticked)
            node.setItemVisibilityChecked(is_ticked)
    if is_ticked:
        group.setItemVisibilityCheckedParentRecursive(True)


def _shown_layers(node: Any) -> list[Any]:
    nodes = node.findLayers() if isinstance(node, QgsLayerTreeGroup) else [node]
    return [own.layer() for own in nodes if own.isVisible() and own.layer() is not None]


def _covers(layer: Any, exempt: Sequence[Any]) -> bool:
    is_solid = not isinstance(layer, QgsVectorLayer) or layer.geometryType() == Qgis.GeometryType.Polygon
    return is_solid and layer not in exempt and not layer.customProperty(ROLE)

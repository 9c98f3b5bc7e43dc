"""The layers that the panel makes, and their groups."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsLayerTreeGroup, QgsMapLayer, QgsProject, QgsRasterLayer

from . import result_files
from .project_layers import ROLE


def group_named(name: str, beneath: Sequence[Any]) -> QgsLayerTreeGroup:
    """A new group goes under the given layers, so that they stay in sight, and over any base map."""
    root = QgsProject.instance().layerTreeRoot()
    group: Any = root.findGroup(name)
    if group is None:
        held = [place for place, node in enumerate(root.children(), 1) if any(_holds(node, layer) for layer in beneath)]
        group = root.insertGroup(max(held, default=0), name)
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


def _holds(node: Any, layer: Any) -> bool:
    return node.findLayer(layer) is not None if isinstance(node, QgsLayerTreeGroup) else node.layerId() == layer.id()

"""The layers that the panel makes. Their files are attachments of the project, so they are saved and moved with it."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsLayerTreeGroup, QgsMapLayer, QgsProject, QgsRasterLayer

from ..processing_provider.resources import tr
from .project_layers import ROLE

_MARK = "_airform_"


def attach(path: Path) -> str:
    """Moves the file into the project."""
    target = QgsProject.instance().createAttachedFile(f"{_MARK[1:]}{path.name}")
    if not target:
        raise OSError(tr("The temporary folder cannot be written."))
    shutil.move(path, target)
    return target


def drop_unused_files() -> None:
    project = QgsProject.instance()
    sources = "\n".join(layer.source() for layer in project.mapLayers().values())
    for path in project.attachedFiles():
        name = Path(path).name
        # A side file, such as a raster's statistics, goes with the file that it is named after.
        if _MARK in name and name.partition(".")[0] not in sources:
            project.removeAttachedFile(path)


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
    source, layer = attach(path), layer_in(group, role)
    if layer is None:
        layer = QgsRasterLayer(source, name, "gdal")
        add_to(group, layer, role).setItemVisibilityChecked(is_ticked)
    else:
        layer.setDataSource(source, name, "gdal")
    opacity = layer.opacity()
    layer.loadNamedStyle(str(path.with_suffix(".qml")), categories=QgsMapLayer.StyleCategory.Symbology)
    layer.setOpacity(opacity)
    layer.triggerRepaint()
    QgsProject.instance().setDirty(True)
    return layer


def add_to(group: QgsLayerTreeGroup, layer: Any, role: str) -> Any:
    layer.setCustomProperty(ROLE, role)
    QgsProject.instance().addMapLayer(layer, False)
    return group.insertLayer(0, layer)


def remove_from(group: QgsLayerTreeGroup, roles: Sequence[str]) -> None:
    QgsProject.instance().removeMapLayers(
        [layer.id() for role in roles if (layer := layer_in(group, role)) is not None]
    )


def tick(group: QgsLayerTreeGroup, roles: Sequence[str], is_ticked: bool) -> None:
    for role in roles:
        if (layer := layer_in(group, role)) is not None:
            node = group.findLayer(layer)
            node.setItemVisibilityCheckedParentRecursive(True) if is_ticked else node.setItemVisibilityChecked(False)


def _holds(node: Any, layer: Any) -> bool:
    return node.findLayer(layer) is not None if isinstance(node, QgsLayerTreeGroup) else node.layerId() == layer.id()

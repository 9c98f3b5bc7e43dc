"""Plan A: a copy of the layers as they were, kept in the project."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (  # type: ignore[attr-defined]
    Qgis,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsSingleSymbolRenderer,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ..processing_provider.resources import tr
from . import result_files, results
from .choices import Choices
from .inputs import PLAN_LAYERS
from .project_layers import ROLE, layer_by_id
from .work import Results, Work

_FIELDS = {"HEIGHT_FIELD": "BUILDINGS", "FLOORS_FIELD": "BUILDINGS", "EMISSION_FIELD": "ROADS"}
"""Those that may differ between the plans, each with its layer."""
_OUTLINE = "#46535e"
_choices = Choices("plan_a")


def kept_layers() -> dict[str, Any]:
    """By parameter. Empty unless all of plan A is in the project."""
    layers = {name: layer_by_id(layer_id) for name, layer_id in _choices.get("layers", {}).items()}
    return layers if all(_is_copy(name, layer) for name, layer in layers.items()) else {}


def against(present: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that compare the present inputs, as plan B, with plan A."""
    values, fields, layers = dict(present), _choices.get("fields", {}), kept_layers()
    for name in layers.keys() & present.keys():
        values[name], values[f"{name}_B"] = layers[name], present[name]
    for name, owner in _FIELDS.items():
        if name in present and owner in layers:
            # A field that was first chosen after plan A was kept holds for both, if both have it.
            is_shared = present[name] in layers[owner].fields().names()
            values[name], values[f"{name}_B"] = fields.get(name, present[name] if is_shared else None), present[name]
    return values


def copying(present: Mapping[str, Any]) -> Work:
    work = Work(tr("AirForm: keeping plan A"), result_files.folder())
    for name in PLAN_LAYERS:
        if name in present:
            work.add_step(partial(_copy, name, work.reference(present[name]), work.file(f"{_role(name)}.gpkg")))
    return work


def keep(present: Mapping[str, Any], beneath: list[Any], work: Work) -> None:
    """Puts the copies that `copying` made in the place of any earlier plan A."""
    layers = {}
    for copy in work.results:
        layer = QgsVectorLayer(result_files.store(copy["path"]), tr("Plan A: {}").format(copy["name"]), "ogr")
        layer.setCrs(copy["crs"])
        layer.setReadOnly(True)
        _dash(layer)
        layers[copy["parameter"]] = layer
    earlier = _choices.get("layers", {})
    QgsProject.instance().removeMapLayers([own for name, own in earlier.items() if _is_copy(name, layer_by_id(own))])
    group = results.group_named(tr("Plan A"), beneath)
    group.setExpanded(False)
    for name, layer in layers.items():
        results.add_to(group, layer, _role(name))
    _choices.set("layers", {name: layer.id() for name, layer in layers.items()})
    _choices.set("fields", {name: present[name] for name in _FIELDS if name in present})
    result_files.drop_unused()


def _copy(
    parameter: str, layer_id: str, path: Path, context: QgsProcessingContext, _: QgsProcessingFeedback
) -> Results:
    layer: Any = context.getMapLayer(layer_id)
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    # Until they are saved, split and pasted features share their fid, so it cannot be the key.
    options.layerOptions = ["FID=plan_a_row"]
    error, problem, *_names = QgsVectorFileWriter.writeAsVectorFormatV3(
        layer, str(path), context.transformContext(), options
    )
    if error != QgsVectorFileWriter.WriterError.NoError:
        raise QgsProcessingException(tr("The layer '{}' cannot be copied: {}").format(layer.name(), problem))
    return {"parameter": parameter, "path": path, "name": layer.name(), "crs": layer.crs()}


def _dash(layer: Any) -> None:
    """Drawn under plan B, it shows only where the two differ."""
    if layer.geometryType() == Qgis.GeometryType.Polygon:
        outline = {"style": "no", "outline_style": "dash", "outline_color": _OUTLINE, "outline_width": "0.18"}
        layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(outline)))
    elif layer.geometryType() == Qgis.GeometryType.Line:
        line = {"line_style": "dash", "line_color": _OUTLINE, "line_width": "0.15"}
        layer.setRenderer(QgsSingleSymbolRenderer(QgsLineSymbol.createSimple(line)))


def _role(parameter: str) -> str:
    return f"plan_a_{parameter.lower()}"


def _is_copy(parameter: str, layer: Any) -> bool:
    return layer is not None and layer.customProperty(ROLE) == _role(parameter)

"""Writing tables and vector layers."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingOutputLayerDefinition,
    QgsVectorFileWriter,
)
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.arrays import Geometries
from ...algorithms.errors import InputError
from ...algorithms.tables.times import as_texts
from ..job import Job
from . import styles
from .frame import Crs
from .vectors import Vector

Columns = Mapping[str, Any]
"""Arrays or lists of one length. NaN is written as NULL."""

_SHAPEFILE_NAME_LENGTH = 10
_ROWS_BETWEEN_POLLS = 10_000
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]*(e[+-]?\d+)?$)", re.IGNORECASE)
_TYPES = {
    "b": QMetaType.Type.Int,
    "i": QMetaType.Type.LongLong,
    "u": QMetaType.Type.LongLong,
    "f": QMetaType.Type.Double,
}
_MULTI_TYPES = (Qgis.WkbType.Point, Qgis.WkbType.MultiLineString, Qgis.WkbType.MultiPolygon)


def write_table(
    job: Job,
    parameter: str,
    columns: Columns,
    geometries: Geometries | None = None,
    crs: Crs | None = None,
    style: styles.Style | None = None,
    dimension: int = 0,
) -> None:
    """`dimension` is that of the layer if there are no geometries to tell it."""
    kind, count = Qgis.WkbType.NoGeometry, len(next(iter(columns.values())))
    features = [QgsFeature() for _ in range(count)]
    if geometries is not None:
        kind = _MULTI_TYPES[int(shapely.get_dimensions(geometries).max(initial=dimension))]
        for feature, blob in zip(features, shapely.to_wkb(geometries), strict=True):
            if blob:
                geometry = QgsGeometry()
                geometry.fromWkb(blob)
                if kind != Qgis.WkbType.Point:
                    geometry.convertToMultiType()
                feature.setGeometry(geometry)
    _write(job, parameter, QgsFields(), kind, crs or Crs(), features, columns, lambda _: style)


def write_with_columns(job: Job, parameter: str, vector: Vector, columns: Columns, colours: tuple[str, ...]) -> None:
    """The input's rows with more fields, styled by the first. A new name that is taken gets a number."""
    if vector.has_geometry:
        source = vector.source
        fields, kind, features = source.fields(), source.wkbType(), vector.features()
        _write(
            job, parameter, fields, kind, vector.crs, features, columns, lambda name: styles.graduated(name, colours)
        )
        return
    added = dict(zip(_free_names(vector.table.columns, columns, None), columns.values(), strict=True))
    geometries = vector.own_geometries if vector.is_located else None
    style = styles.graduated(next(iter(added)), colours)
    write_table(job, parameter, {**vector.table.columns, **added}, geometries, vector.crs, style)


def _write(
    job: Job,
    parameter: str,
    own_fields: QgsFields,
    kind: Qgis.WkbType,
    crs: Crs,
    features: Iterable[QgsFeature],
    columns: Columns,
    style_for: Any,
) -> None:
    suffix = _file_suffix(job, parameter)
    as_text = _guarded if suffix == ".csv" else lambda cell: cell
    names = _free_names(own_fields.names(), columns, _SHAPEFILE_NAME_LENGTH if suffix == ".shp" else None)
    job.note(f"The field '{old}' is written as '{new}'." for old, new in zip(columns, names, strict=True) if old != new)
    cells = [_cells(values) for values in columns.values()]
    fields = QgsFields()
    for field in (*own_fields.toList(), *(QgsField(name, kind) for name, (kind, _) in zip(names, cells, strict=True))):
        field.setName(as_text(field.name()))
        fields.append(field)
    sink = _open_sink(job, parameter, suffix, fields, kind, crs)
    for row, (feature, *added) in enumerate(zip(features, *(values for _, values in cells), strict=True)):
        if row % _ROWS_BETWEEN_POLLS == 0:
            job.progress()(0)
        attributes = feature.attributes() + added
        feature.setAttributes([as_text(cell) for cell in attributes] if suffix == ".csv" else attributes)
        if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
            raise OSError(f"'{job.results[parameter]}': {sink.lastError()}")
    if not sink.flushBuffer():
        raise OSError(f"'{job.results[parameter]}': {sink.lastError()}")
    del sink
    if style := style_for(names[0]):
        styles.style_on_loading(job, job.results[parameter], style)


def _file_suffix(job: Job, parameter: str) -> str:
    """Empty where the output is a memory layer, a database or a layer within a file."""
    value = job.parameters.get(parameter)
    value = value.sink.staticValue() if isinstance(value, QgsProcessingOutputLayerDefinition) else value
    if not isinstance(value, str) or re.match(r"\w{2,}:", value) or "|" in value:
        return ""
    return Path(value).suffix.lower()


def _open_sink(job: Job, parameter: str, suffix: str, fields: QgsFields, kind: Qgis.WkbType, crs: Crs) -> Any:
    fresh_keys = QgsFeatureSink.SinkFlag.RegeneratePrimaryKey
    if not suffix:
        sink, job.results[parameter] = job.algorithm.parameterAsSink(
            job.parameters, parameter, job.context, fields, kind, crs, fresh_keys
        )
        if sink is None:
            raise InputError(f"'{job.label(parameter)}' needs a destination.")
        return sink
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.fileEncoding = QgsVectorFileWriter.driverForExtension(suffix), "UTF-8"
    if not options.driverName:
        raise InputError(f"QGIS cannot write '{suffix}' files. Choose .gpkg, .shp or .csv.")
    if suffix == ".csv" and kind != Qgis.WkbType.NoGeometry:
        options.layerOptions = ["GEOMETRY=AS_WKT"]
    path, context = str(job.output_file(parameter)), job.context.transformContext()
    writer = QgsVectorFileWriter.create(path, fields, kind, crs, context, options, fresh_keys)
    if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
        raise OSError(f"'{job.results[parameter]}': {writer.errorMessage()}")
    return writer


def _cells(values: Any) -> tuple[QMetaType.Type, list[Any]]:
    if not isinstance(values, np.ndarray):
        is_numeric = all(cell is None or isinstance(cell, int | float) for cell in values)
        values = np.array(values, dtype=float if is_numeric else object)
    if values.dtype.kind == "f":
        return QMetaType.Type.Double, [cell if math.isfinite(cell) else None for cell in values.tolist()]
    if values.dtype.kind == "M":
        return QMetaType.Type.QString, as_texts(values)
    if values.dtype.kind in _TYPES:
        return _TYPES[values.dtype.kind], values.astype(int).tolist()
    return QMetaType.Type.QString, [None if cell is None or cell != cell else str(cell) for cell in values.tolist()]


def _free_names(taken: Iterable[str], wanted: Iterable[str], longest: int | None) -> Sequence[str]:
    used, names = {name[:longest].casefold() for name in taken}, []
    for name in wanted:
        free, number = name[:longest], 1
        while free.casefold() in used:
            number += 1
            free = f"{name[: longest and longest - 1 - len(str(number))]}_{number}"
        used.add(free.casefold())
        names.append(free)
    return names


def _guarded(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula. The apostrophe keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

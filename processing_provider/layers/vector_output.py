"""Writing tables and vector layers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.arrays import Geometries
from ...algorithms.errors import InputError
from ...algorithms.tables.sheets import typed_cells
from ...algorithms.tables.times import as_texts
from ..job import Job
from . import styles
from .destinations import FileDestination
from .field_names import FORMULAS, free_names, guarded, renamed, reserved_names
from .frame import Crs
from .gdal_errors import overheard, raised_as
from .vectors import Vector

Columns = Mapping[str, Any]
"""Arrays or lists of one length. NaN is written as NULL."""
_Rows = Iterable[tuple[Any, ...]]
"""Each feature, followed by the cells to add to it."""

_ROWS_AT_ONCE = 500
_TYPES = {
    "b": QMetaType.Type.Int,
    "i": QMetaType.Type.LongLong,
    "u": QMetaType.Type.LongLong,
    "f": QMetaType.Type.Double,
}
_MULTI_TYPES = (Qgis.WkbType.Point, Qgis.WkbType.MultiLineString, Qgis.WkbType.MultiPolygon)


class _Layer(NamedTuple):
    """What is written, before the new columns are added."""

    fields: QgsFields
    kind: Qgis.WkbType
    crs: Crs
    features: Iterable[QgsFeature]
    cells: Columns
    """Of `fields`."""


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
    blank = (QgsFeature() for _ in next(iter(columns.values())))
    kind, features = _with_geometries(blank, geometries, dimension)
    _write(job, parameter, _Layer(QgsFields(), kind, crs or Crs(), features, {}), columns, lambda _: style)


def write_with_columns(job: Job, parameter: str, vector: Vector, columns: Columns, colours: tuple[str, ...]) -> None:
    """The input's rows with more fields, styled by the first. A new name that is taken gets a number."""
    geometries = vector.own_geometries if vector.is_located and not vector.has_geometry else None
    if vector.is_sheet:
        own = {name: typed_cells(vector.table, name) for name in vector.table.columns}
        added = dict(zip(free_names(own, columns, None), columns.values(), strict=True))
        write_table(job, parameter, own | added, geometries, vector.crs, styles.graduated(next(iter(added)), colours))
        return
    kind, features = _with_geometries(map(QgsFeature, vector.all_features), geometries)
    kind = vector.source.wkbType() if vector.has_geometry else kind
    layer = _Layer(vector.source.fields(), kind, vector.crs, features, vector.table.columns)
    _write(job, parameter, layer, columns, partial(styles.graduated, colours=colours))


def _with_geometries(
    features: Iterable[QgsFeature], geometries: Geometries | None, dimension: int = 0
) -> tuple[Qgis.WkbType, Iterable[QgsFeature]]:
    if geometries is None:
        return Qgis.WkbType.NoGeometry, features
    kind = _MULTI_TYPES[int(shapely.get_dimensions(geometries).max(initial=dimension))]
    if kind == Qgis.WkbType.Point and (shapely.get_type_id(geometries) > 0).any():
        kind = Qgis.WkbType.MultiPoint

    def placed() -> Iterator[QgsFeature]:
        previous, geometry = None, QgsGeometry()
        for feature, shape in zip(features, geometries, strict=True):
            # The readings of one site share their point.
            if shape is not previous:
                previous, geometry = shape, QgsGeometry()
                if shape is not None:
                    geometry.fromWkb(shapely.to_wkb(shape, output_dimension=2))
                if kind != Qgis.WkbType.Point:
                    geometry.convertToMultiType()
            feature.setGeometry(geometry)
            yield feature

    return kind, placed()


def _write(
    job: Job, parameter: str, layer: _Layer, columns: Columns, style_for: Callable[[str], styles.Style | None]
) -> None:
    file, cells = FileDestination.of(job, parameter), [_cells(values) for values in columns.values()]
    added = (QgsField(name, field_type) for name, (field_type, _) in zip(columns, cells, strict=True))
    reserved = reserved_names(file.driver if file else "", layer.kind, {**layer.cells, **columns})
    fields = renamed(job, [*layer.fields.toList(), *added], file.driver if file else "", reserved)
    rows = zip(layer.features, *(values for _, values in cells), strict=True)
    job.progress()(0)
    if file:
        _fill_file(job, file, file.draft(job, parameter), fields, layer.kind, layer.crs, rows)
    else:
        _fill(job, _open_sink(job, parameter, fields, layer.kind, layer.crs), rows, "")
    if style := style_for(fields.names()[layer.fields.count()]):
        styles.style_on_loading(job, job.results[parameter], style)


def _open_sink(job: Job, parameter: str, fields: QgsFields, kind: Qgis.WkbType, crs: Crs) -> Any:
    sink, job.results[parameter] = job.algorithm.parameterAsSink(
        job.parameters, parameter, job.context, fields, kind, crs, QgsFeatureSink.SinkFlag.RegeneratePrimaryKey
    )
    if sink is None:
        raise InputError(f"'{job.label(parameter)}' needs a destination.")
    return sink


def _fill(job: Job, sink: QgsFeatureSink, rows: _Rows, driver: str) -> int:
    """The number of rows written."""
    written, rows = 0, iter(rows)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        job.progress()(0)
        for feature, *added in batch:
            cells = feature.attributes() + added
            feature.setAttributes([guarded(cell, driver) for cell in cells] if driver in FORMULAS else cells)
        if not sink.addFeatures([row[0] for row in batch], QgsFeatureSink.Flag.FastInsert):
            raise OSError(sink.lastError())
        written += len(batch)
    if not sink.flushBuffer():
        raise OSError(sink.lastError())
    return written


def _fill_file(
    job: Job, file: FileDestination, draft: Path, fields: QgsFields, kind: Qgis.WkbType, crs: Crs, rows: _Rows
) -> None:
    if file.path.suffix.lower() == ".shp" and kind == Qgis.WkbType.NoGeometry:
        raise InputError(f"'{file.path.name}' would be a table with no geometry. Choose .gpkg or .csv.")
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName, options.fileEncoding = file.driver, file.layer, "UTF-8"
    if file.driver == "CSV" and kind != Qgis.WkbType.NoGeometry:
        # GDAL writes the coordinate system, as a .prj, only together with the field types.
        options.layerOptions = ["GEOMETRY=AS_WKT", f"CREATE_CSVT={'YES' if _owns_prj(file.path, crs) else 'NO'}"]
    writer = QgsVectorFileWriter.create(str(draft), fields, kind, crs, job.context.transformContext(), options)
    if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
        raise OSError(f"'{file.path}': {writer.errorMessage()}")
    with overheard(f"'{file.path}'", job.notes):
        try:
            written = _fill(job, writer, rows, file.driver)
        finally:
            # Only this closes the file, which a traceback would keep open.
            sip.delete(writer)
    # QGIS does not report what fails while a file is closed, which is when many formats are written.
    if _rows_in(draft) < written:
        raise OSError(f"'{file.path}' could not be written whole. The disk may be full.")


def _owns_prj(table: Path, crs: Crs) -> bool:
    """A CSV file shares its .prj with a Shapefile of the same name, whose coordinate system must stay as it is."""
    shapefile = table.with_suffix(".shp")
    if shapefile.is_file() and crs.isValid() and QgsVectorLayer(str(shapefile)).crs() != crs:
        raise InputError(
            f"'{table.name}' would change the coordinate system of '{shapefile.name}'. Choose another name."
        )
    return not shapefile.is_file()


def _rows_in(draft: Path) -> int:
    with raised_as(OSError, f"'{draft.name}' could not be written whole"):
        written = gdal.OpenEx(str(draft), gdal.OF_VECTOR)
        return sum(written.GetLayer(index).GetFeatureCount() for index in range(written.GetLayerCount()))


def _cells(values: Any) -> tuple[QMetaType.Type, list[Any]]:
    if not isinstance(values, np.ndarray):
        if {type(cell) for cell in values} - {type(None)} == {int}:
            return QMetaType.Type.LongLong, list(values)
        is_numeric = all(cell is None or isinstance(cell, int | float) for cell in values)
        values = np.array(values, dtype=float if is_numeric else object)
    if values.dtype.kind == "f":
        return QMetaType.Type.Double, [cell if math.isfinite(cell) else None for cell in values.tolist()]
    if values.dtype.kind == "M":
        return QMetaType.Type.QString, as_texts(values)
    if values.dtype.kind in _TYPES:
        return _TYPES[values.dtype.kind], values.astype(int).tolist()
    return QMetaType.Type.QString, [None if cell is None or cell != cell else str(cell) for cell in values.tolist()]

"""Writing tables and vector layers."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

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
from ...algorithms.tables.times import as_texts
from ..job import Job
from . import styles
from .destinations import FileDestination
from .frame import Crs
from .gdal_errors import overheard, raised_as
from .vectors import Vector

Columns = Mapping[str, Any]
"""Arrays or lists of one length. NaN is written as NULL."""
_Rows = Iterable[tuple[Any, ...]]
"""Each feature, followed by the cells to add to it."""

_SHAPEFILE, _SHAPEFILE_NAME_BYTES, _MOST_SHAPEFILE_FIELDS = "ESRI Shapefile", 10, 255
_FRESH_KEYS = QgsFeatureSink.SinkFlag.RegeneratePrimaryKey
_WHOLE = (QMetaType.Type.Int, QMetaType.Type.LongLong)
_ROWS_BETWEEN_POLLS = 10_000
# The text that each format would run as a formula. In XLSX, text is always text.
_FORMULAS = {"CSV": re.compile(r"[=@\t\r]|[+-](?![\d.,]*(e[+-]?\d+)?$)", re.IGNORECASE), "ODS": re.compile("of:=")}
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
    kind, shapes = Qgis.WkbType.NoGeometry, np.full(len(next(iter(columns.values()))), None)
    if geometries is not None:
        kind, shapes = _MULTI_TYPES[int(shapely.get_dimensions(geometries).max(initial=dimension))], geometries
        if kind == Qgis.WkbType.Point and (shapely.get_type_id(geometries) > 0).any():
            kind = Qgis.WkbType.MultiPoint
    _write(job, parameter, QgsFields(), kind, crs or Crs(), _features(shapes, kind), columns, lambda _: style)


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


def _features(geometries: Geometries, kind: Qgis.WkbType) -> Iterator[QgsFeature]:
    previous, geometry = None, QgsGeometry()
    for shape in geometries:
        # The readings of one site share their point.
        if shape is not previous:
            previous, geometry = shape, QgsGeometry()
            if shape is not None:
                geometry.fromWkb(shape.wkb)
            if kind != Qgis.WkbType.Point:
                geometry.convertToMultiType()
        feature = QgsFeature()
        feature.setGeometry(geometry)
        yield feature


def _write(
    job: Job,
    parameter: str,
    own_fields: QgsFields,
    kind: Qgis.WkbType,
    crs: Crs,
    features: Iterable[QgsFeature],
    columns: Columns,
    style_for: Callable[[str], styles.Style | None],
) -> None:
    file = FileDestination.of(job, parameter)
    driver = file.driver if file else ""
    cells = [_cells(values) for values in columns.values()]
    added = (QgsField(name, field_type) for name, (field_type, _) in zip(columns, cells, strict=True))
    fields = _renamed(job, [*own_fields.toList(), *added], driver, kind != Qgis.WkbType.NoGeometry)
    job.progress()(0)
    draft = file and file.draft(job, parameter)
    rows = zip(features, *(values for _, values in cells), strict=True)
    if file and draft:
        _fill_file(job, file, draft, fields, kind, crs, rows)
    else:
        _fill(job, _open_sink(job, parameter, fields, kind, crs), rows, "")
    if style := style_for(fields.names()[own_fields.count()]):
        styles.style_on_loading(job, job.results[parameter], style)


def _renamed(job: Job, wanted: Sequence[QgsField], driver: str, has_geometry: bool) -> QgsFields:
    """With names that the format can hold, that differ in more than case, and that it does not keep for itself."""
    if driver == _SHAPEFILE and len(wanted) > _MOST_SHAPEFILE_FIELDS:
        raise InputError(f"A Shapefile holds {_MOST_SHAPEFILE_FIELDS} fields, not {len(wanted)}. Choose a GeoPackage.")
    reserved = {"GPKG": ["geom"], "CSV": ["WKT"]}.get(driver, []) * has_geometry
    # A GeoPackage's own key can only take the place of a field of whole numbers.
    if driver == "GPKG" and any(field.name().lower() == "fid" and field.type() not in _WHOLE for field in wanted):
        reserved.append("fid")
    longest = _SHAPEFILE_NAME_BYTES if driver == _SHAPEFILE else None
    names = _free_names(reserved, (_guarded(field.name(), driver) for field in wanted), longest)
    fields = QgsFields()
    for field, name in zip(wanted, names, strict=True):
        job.note([f"The field '{field.name()}' is written as '{name}'."] if name != field.name() else [])
        field.setName(name)
        fields.append(field)
    return fields


def _open_sink(job: Job, parameter: str, fields: QgsFields, kind: Qgis.WkbType, crs: Crs) -> Any:
    sink, job.results[parameter] = job.algorithm.parameterAsSink(
        job.parameters, parameter, job.context, fields, kind, crs, _FRESH_KEYS
    )
    if sink is None:
        raise InputError(f"'{job.label(parameter)}' needs a destination.")
    return sink


def _fill(job: Job, sink: QgsFeatureSink, rows: _Rows, driver: str) -> int:
    """The number of rows written."""
    written, poll = 0, job.progress()
    for written, (feature, *added) in enumerate(rows, 1):
        if written % _ROWS_BETWEEN_POLLS == 0:
            poll(0)
        attributes = feature.attributes() + added
        feature.setAttributes([_guarded(cell, driver) for cell in attributes] if driver in _FORMULAS else attributes)
        if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
            raise OSError(sink.lastError())
    if not sink.flushBuffer():
        raise OSError(sink.lastError())
    return written


def _fill_file(
    job: Job, file: FileDestination, draft: Path, fields: QgsFields, kind: Qgis.WkbType, crs: Crs, rows: _Rows
) -> None:
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName, options.fileEncoding = file.driver, file.layer, "UTF-8"
    if file.driver == "CSV" and kind != Qgis.WkbType.NoGeometry:
        # GDAL writes the coordinate system, as a .prj, only together with the field types.
        options.layerOptions = ["GEOMETRY=AS_WKT", f"CREATE_CSVT={'YES' if _owns_prj(file.path, crs) else 'NO'}"]
    writer = QgsVectorFileWriter.create(
        str(draft), fields, kind, crs, job.context.transformContext(), options, _FRESH_KEYS
    )
    if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
        raise OSError(f"'{file.path}': {writer.errorMessage()}")
    with overheard(f"'{file.path}'", job.notes):
        try:
            written = _fill(job, writer, rows, file.driver)
        finally:
            # Only this closes the file, which a traceback would keep open.
            sip.delete(writer)
    if not _is_whole(draft, written):
        raise OSError(f"'{file.path}' could not be written whole. The disk may be full.")


def _owns_prj(table: Path, crs: Crs) -> bool:
    """A CSV file shares its .prj with a Shapefile of the same name, whose coordinate system must stay as it is."""
    shapefile = table.with_suffix(".shp")
    if shapefile.is_file() and crs.isValid() and QgsVectorLayer(str(shapefile)).crs() != crs:
        raise InputError(
            f"'{table.name}' would change the coordinate system of '{shapefile.name}'. Choose another name."
        )
    return not shapefile.is_file()


def _is_whole(draft: Path, rows: int) -> bool:
    """QGIS does not report what fails while a file is closed, which is when many formats are written."""
    if draft.suffix.lower() == ".csv":
        with draft.open("rb") as file:
            file.seek(max(0, draft.stat().st_size - 1))
            if file.read() != b"\n":
                return False
    with raised_as(OSError, f"'{draft.name}' could not be written whole"):
        written = gdal.OpenEx(str(draft), gdal.OF_VECTOR)
        return sum(written.GetLayer(index).GetFeatureCount() for index in range(written.GetLayerCount())) >= rows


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


def _free_names(taken: Iterable[str], wanted: Iterable[str], most_bytes: int | None) -> Sequence[str]:
    used, names = {name.casefold() for name in taken}, []
    for name in wanted:
        for ending in chain([""], (f"_{number}" for number in count(2))):
            free = name.encode()[: most_bytes and most_bytes - len(ending)].decode(errors="ignore").rstrip() + ending
            if free.casefold() not in used:
                break
        used.add(free.casefold())
        names.append(free)
    return names


def _guarded(cell: Any, driver: str) -> Any:
    """A spreadsheet would run text that starts like a formula. The apostrophe keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and driver in _FORMULAS and _FORMULAS[driver].match(cell) else cell

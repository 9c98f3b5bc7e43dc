"""Reading any vector source or table that QGIS can open."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from osgeo import ogr
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProviderRegistry,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QVariant

from ...algorithms.arrays import Bounds, Floats, Geometries, bounds_of
from ...algorithms.errors import InputError
from ...algorithms.limits import MAX_ROWS, require_at_most
from ...algorithms.tables.locations import LOCATION_NAMES, Locations, locations_in
from ...algorithms.tables.sheets import as_table
from ...algorithms.tables.table import Table
from ..job import Job
from .frame import WGS84, Crs, Frame, Placed, bounds_from, unplaced
from .gdal_errors import ignored
from .sheets import SHEET_SUFFIXES, sheet_rows

_FEATURES_AT_ONCE = 10_000
_SAMPLED_FEATURES = 200
# How the WKB of a point, line or polygon starts: single or multiple, with or without Z.
_SIMPLE_STARTS = {b"\1" + (kind + z).to_bytes(4, "little") for kind in range(1, 7) for z in (0, 1000, 0x80000000)}
_PLAIN_TYPES = {int, float, str, bool, type(None)}


class Vector:
    """A source with its selection, filter, joins and unsaved edits.

    A whole, unedited CSV file or spreadsheet is read from the file, as QGIS takes any title above it for the header.
    """

    def __init__(
        self, job: Job, source: QgsProcessingFeatureSource, layer: QgsVectorLayer | None, expected: Iterable[str] = ()
    ) -> None:
        self._job, self.source, self._layer, self._expected = job, source, layer, (*expected, *LOCATION_NAMES)
        self.path = None if layer is None else file_of(layer)
        self.name = source.sourceName() or "layer"
        if layer is not None and self.path and self.name == self.path.stem:
            # QGIS names every layer of a GeoPackage that it opens by path after the file.
            self.name = ": ".join(dict.fromkeys((self.name, _uri_parts(layer).get("layerName") or self.name)))
        self._has_rows = True
        if layer is not None and self.path:
            job.files_in_use.add(self.path.resolve())
            job.layers_in_use.add((self.path.resolve(), (_uri_parts(layer).get("layerName") or "").casefold()))

    @classmethod
    def of(cls, job: Job, parameter: str, expected: Iterable[str] = ()) -> Vector:
        """`expected` are names that the header of a table is likely to hold."""
        source = job.algorithm.parameterAsSource(job.parameters, parameter, job.context)
        if source is None:
            raise InputError(f"'{job.label(parameter)}' was not given, or cannot be opened.")
        value = job.parameters.get(parameter)
        plain = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
        return cls(
            job, source, job.algorithm.parameterAsVectorLayer({parameter: plain}, parameter, job.context), expected
        )

    @classmethod
    def optional(cls, job: Job, parameter: str, expected: Iterable[str] = ()) -> Vector | None:
        return cls.of(job, parameter, expected) if job.given(parameter) else None

    @classmethod
    def of_layer(cls, job: Job, layer: QgsVectorLayer) -> Vector:
        return cls(job, QgsProcessingFeatureSource(layer, job.context), layer)

    @cached_property
    def is_sheet(self) -> bool:
        layer = self._layer
        if layer is None or self.path is None or layer.providerType() != "ogr":
            return False
        is_whole = not layer.subsetString() and layer.featureCount() == self.source.featureCount()
        is_as_saved = not layer.isModified() and layer.fields().count() == layer.dataProvider().fields().count()
        return self.path.suffix.lower() in SHEET_SUFFIXES and is_whole and is_as_saved

    @property
    def has_geometry(self) -> bool:
        return not self.is_sheet and self.source.wkbType() != Qgis.WkbType.NoGeometry

    @property
    def is_located(self) -> bool:
        return self.has_geometry or self._locations is not None

    @property
    def crs(self) -> Crs:
        own = self.source.sourceCrs() if self.source.wkbType() != Qgis.WkbType.NoGeometry else Crs()
        return own if self.has_geometry else table_crs(self._job, self._locations, own)

    @cached_property
    def placed(self) -> Placed:
        if not self.has_geometry:
            xy = shapely.get_coordinates(self.own_geometries)
            return Placed(self.name, self.crs, bounds_of(xy) if len(xy) else None, xy)
        first = self._features(QgsFeatureRequest().setNoAttributes().setLimit(_SAMPLED_FEATURES))
        boxes = [bounds for feature in first if (bounds := bounds_from(feature.geometry().boundingBox()))]
        return Placed(self.name, self.crs, bounds_from(self.source.sourceExtent()), np.reshape(boxes, (-1, 2)))

    @property
    def table(self) -> Table:
        """Every field of every row."""
        return self._everything[0]

    @cached_property
    def own_geometries(self) -> Geometries:
        """For every row, in the source's own coordinates. None where it has no location."""
        if not self.is_located:
            raise InputError(
                f"'{self.name}' has no geometry, and no fields such as x and y, or longitude and latitude."
            )
        geometries = (self._locations.geometries if self._locations else self._everything[1]).copy()
        rows = np.flatnonzero((shapely.get_type_id(geometries) == 0) & ~shapely.is_empty(geometries))
        lost = rows[unplaced(shapely.get_coordinates(geometries[rows]), self.crs)]
        if len(lost):
            self._job.notes.append(f"'{self.name}': {len(lost):,} points at 0, 0 count as having no location.")
            geometries[lost] = None
        return geometries

    def xy(self, frame: Frame) -> Floats:
        """A point for every row, and NaN where it has no geometry."""
        xy, row = shapely.get_coordinates(shapely.centroid(self.own_geometries), return_index=True)
        points = np.full((len(self.table), 2), np.nan)
        points[row] = frame.points(xy, self.crs)
        return points

    def find(self, *names: str) -> str:
        """The first of the names that is a field, or an empty text."""
        return self._header.find(*names) or ""

    def read(self, frame: Frame, fields: Iterable[str], bounds: Bounds | None = None) -> tuple[Table, Geometries]:
        """Some fields, and the geometries in the frame, of at least the features that touch `bounds`."""
        names = [self._header.require(name) for name in fields if name]
        if self.has_geometry:
            request = self._request(frame, bounds).setSubsetOfAttributes(names, self.source.fields())
            table, geometries = self._tabulated(names, self._features(request))
        else:
            table, geometries = self.table, self.own_geometries
        return table, frame.geometries(geometries, self.crs)

    def without_rows(self) -> Vector:
        empty = copy(self)
        empty._has_rows = False
        return empty

    @cached_property
    def all_features(self) -> list[QgsFeature]:
        """Those of `table`. A database need not return them in the same order twice."""
        return list(map(QgsFeature, self._features(QgsFeatureRequest())))

    def _features(self, request: QgsFeatureRequest) -> Iterator[QgsFeature]:
        """One object, filled anew each time: making one for each feature takes half as long as reading it."""
        if not self._has_rows:
            return
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        fill, feature = self.source.getFeatures(request, unchecked).nextFeature, QgsFeature()
        for read in count(0, _FEATURES_AT_ONCE):
            self._job.progress()(0)
            require_at_most(read, MAX_ROWS, f"Features in '{self.name}'", "Filter the layer, or set an extent.")
            for _ in range(_FEATURES_AT_ONCE):
                if not fill(feature):
                    return
                yield feature

    @cached_property
    def _header(self) -> Table:
        return self.table if self.is_sheet else Table(self.name, dict.fromkeys(self.source.fields().names(), ()), ())

    @cached_property
    def _everything(self) -> tuple[Table, Geometries]:
        if self.is_sheet and self.path and self._layer:
            rows = sheet_rows(self.path, _uri_parts(self._layer).get("layerName"), self._job.progress())
            return as_table(self.path, rows, self._expected, self._job.notes), np.empty(0, object)
        return self._tabulated(self.source.fields().names(), self.all_features)

    @cached_property
    def _locations(self) -> Locations | None:
        return None if self.has_geometry else locations_in(self.table)

    def _request(self, frame: Frame, bounds: Bounds | None) -> QgsFeatureRequest:
        request, whole = QgsFeatureRequest(), self.source.sourceExtent()
        if bounds is not None and np.isfinite(own := frame.bounds_in(bounds, self.crs)).all():
            # A filter that keeps everything would only slow the reading, and hide the features with no geometry.
            return request if QgsRectangle(*own).contains(whole) else request.setFilterRect(QgsRectangle(*own))
        return request

    def _tabulated(self, names: Sequence[str], features: Iterable[QgsFeature]) -> tuple[Table, Geometries]:
        cells: dict[int, list[Any]] = {self.source.fields().indexOf(name): [] for name in names}
        ids, blobs, wanted = [], [], list(cells.items())
        for feature in features:
            ids.append(feature.id())
            blob = feature.geometry().asWkb().data()
            # Not by the layer's type: one of polygons may still hold a curve.
            blobs.append(blob if blob[:5] in _SIMPLE_STARTS else _flattened(feature.geometry()))
            for index, own in wanted:
                own.append(feature[index])
        columns = {name: _plain(cells[self.source.fields().indexOf(name)]) for name in names}
        folder = self.path.parent if self.path else None
        return Table(self.name, columns, ids, folder, "feature", self._job.notes), _from_wkb(blobs)


def table_crs(job: Job, locations: Locations | None, own: Crs | None = None) -> Crs:
    """Of a plain table's coordinates: the job's INPUT_CRS, or else the table's own. Longitudes are never metres."""
    crs = job.crs("INPUT_CRS") if job.given("INPUT_CRS") else own
    if locations and locations.in_degrees and not (crs and crs.isGeographic()):
        return Crs(WGS84)
    return crs or Crs()


def file_of(layer: QgsMapLayer) -> Path | None:
    path = _uri_parts(layer).get("path")
    return Path(path) if path else None


def _uri_parts(layer: QgsMapLayer) -> dict[str, Any]:
    return QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())


def _flattened(geometry: QgsGeometry) -> bytes | None:
    """WKB without the curves, measures and faceted surfaces that shapely cannot read."""
    if geometry.isNull():
        return None
    flat = geometry.constGet().segmentize()
    flat.dropMValue()
    flat.dropZValue()
    if flat.wkbType() not in (Qgis.WkbType.PolyhedralSurface, Qgis.WkbType.TIN, Qgis.WkbType.Triangle):
        return flat.asWkb().data()
    # QGIS 3.40 gives Python no way to reach the facets.
    with ignored():
        surface = ogr.CreateGeometryFromWkb(flat.asWkb().data())
        return surface and bytes(ogr.ForceTo(surface, ogr.wkbMultiPolygon).ExportToWkb())


def _from_wkb(blobs: list[bytes | None]) -> Geometries:
    """A ring that is not closed is closed where shapely can do so, and skipped where it cannot."""
    with np.errstate(invalid="ignore"):
        can_fix = tuple(map(int, shapely.__version__.split(".")[:2])) >= (2, 1) and shapely.geos_version >= (3, 11)
        return shapely.from_wkb(np.array(blobs, dtype=object), on_invalid="fix" if can_fix else "ignore")


def _plain(cells: list[Any]) -> list[Any]:
    return cells if set(map(type, cells)) <= _PLAIN_TYPES else [_plain_cell(cell) for cell in cells]


def _plain_cell(cell: Any) -> Any:
    if type(cell) in _PLAIN_TYPES:
        return cell
    if isinstance(cell, QVariant) or (isinstance(cell, QDate | QDateTime | QTime) and not cell.isValid()):
        return None
    if isinstance(cell, QDateTime):
        # An offset gives UTC, as it does in text. Any other time keeps its clock, whatever the computer's own zone.
        cell = cell.toUTC() if cell.timeSpec() == Qt.TimeSpec.OffsetFromUTC else cell
        return f"{cell.date().toString(Qt.DateFormat.ISODate)}T{cell.time().toString(Qt.DateFormat.ISODate)}"
    return cell.toString(Qt.DateFormat.ISODate) if isinstance(cell, QDate | QTime) else str(cell)

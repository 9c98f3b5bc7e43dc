"""Reading any raster that QGIS can open, a window at a time."""

from __future__ import annotations

import math
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qgis.core import Qgis, QgsRasterLayer, QgsRectangle
from qgis.PyQt import sip

from ...algorithms.arrays import Bounds, Floats, Mask
from ...algorithms.errors import InputError
from ...algorithms.grid import Grid
from ...algorithms.rasters import Raster
from ...algorithms.tables.numbers import LARGEST_VALUE
from ..job import Job
from .frame import Frame, Placed, bounds_from
from .vectors import file_of

_TYPES: dict[Qgis.DataType, Any] = {
    Qgis.DataType.Byte: np.uint8,
    Qgis.DataType.Int8: np.int8,
    Qgis.DataType.UInt16: np.uint16,
    Qgis.DataType.Int16: np.int16,
    Qgis.DataType.UInt32: np.uint32,
    Qgis.DataType.Int32: np.int32,
    Qgis.DataType.Float32: np.float32,
    Qgis.DataType.Float64: np.float64,
}
# What programs write for nodata, and often forget to tag.
_UNTAGGED_CODES = (-999, -9999, -32768, -99999, -999999)


class RasterSource:
    """A layer's pixels, with its scale, offset and nodata settings applied. Threads take turns at the provider."""

    def __init__(self, job: Job, layer: QgsRasterLayer) -> None:
        self.layer, self.name, self.crs = layer, layer.name(), layer.crs()
        self._provider, self._lock = layer.dataProvider().clone(), Lock()
        # QGIS gives the clone no owner, so its file would stay open, with all that GDAL has cached of it.
        sip.transferback(self._provider)
        self.shape = layer.height(), layer.width()
        bounds = bounds_from(layer.extent())
        if bounds is None or not all(self.shape) or self._provider.dataType(1) not in _TYPES:
            raise InputError(f"'{self.name}' is not a raster of numbers with a fixed size.")
        self.bounds: Bounds = bounds
        self.cell_size = (bounds[2] - bounds[0]) / self.shape[1], (bounds[3] - bounds[1]) / self.shape[0]
        bands, self._notes = range(1, layer.bandCount() + 1), job.notes
        self._nodata = {band: self._take_over_nodata(band) for band in bands}
        self._nodata_ranges = {band: layer.dataProvider().userNoDataValues(band) for band in bands}
        # QGIS shows a GDAL mask as one more band, like the alpha band of a clipped or warped raster.
        is_alpha = self._provider.colorInterpretation(bands[-1]) == Qgis.RasterColorInterpretation.AlphaBand
        self._mask_band = bands[-1] if is_alpha and len(bands) > 1 else None
        if path := file_of(layer):
            job.files_in_use.add(path.resolve())

    @classmethod
    def of(cls, job: Job, parameter: str) -> RasterSource:
        layer = job.algorithm.parameterAsRasterLayer(job.parameters, parameter, job.context)
        if layer is None or not layer.isValid():
            raise InputError(f"'{job.label(parameter)}' was not given, or cannot be opened as a raster.")
        return cls(job, layer)

    @classmethod
    def optional(cls, job: Job, parameter: str) -> RasterSource | None:
        return cls.of(job, parameter) if job.given(parameter) else None

    @classmethod
    def several(cls, job: Job, parameter: str) -> list[RasterSource]:
        layers = (
            job.algorithm.parameterAsLayerList(job.parameters, parameter, job.context) if job.given(parameter) else []
        )
        return [cls(job, layer) for layer in layers if isinstance(layer, QgsRasterLayer)]

    @property
    def placed(self) -> Placed:
        return Placed(self.name, self.crs, self.bounds)

    @property
    def band_count(self) -> int:
        return len(self._nodata) - bool(self._mask_band)

    def band_name(self, band: int) -> str:
        """The band's description, or an empty text."""
        return self._provider.bandDescription(band)

    def band(self, frame: Frame, band: int = 1) -> LayerBand:
        if not 1 <= band <= self.band_count:
            raise InputError(f"'{self.name}' has no band {band}.")
        return LayerBand(self, frame, band)

    def pixels(self, band: int, rows: slice, columns: slice) -> Floats:
        raw, nodata = self._block(band, rows, columns), self._nodata[band]
        if nodata is not None:
            missing = raw == np.array(nodata, raw.dtype if raw.dtype.kind == "f" else float)
        else:
            missing = self._untagged(raw)
        if raw.dtype.kind == "f":
            missing |= (raw > LARGEST_VALUE) | (raw < -LARGEST_VALUE)
        for span in self._nodata_ranges[band]:
            missing |= ~(raw < span.min()) & ~(raw > span.max())
        if self._mask_band:
            missing |= self._block(self._mask_band, rows, columns) == 0
        values = raw.astype(np.result_type(raw, np.float32))
        values[missing] = np.nan
        return values

    def _take_over_nodata(self, band: int) -> float | None:
        """The scaled nodata value. QGIS leaves it unscaled, and so takes any value that scales to it for nodata."""
        provider = self._provider
        is_used = provider.sourceHasNoDataValue(band) and self.layer.dataProvider().useSourceNoDataValue(band)
        provider.setUseSourceNoDataValue(band, False)
        provider.setUserNoDataValue(band, [])
        return (
            provider.sourceNoDataValue(band) * provider.bandScale(band) + provider.bandOffset(band) if is_used else None
        )

    def _untagged(self, values: NDArray[Any]) -> Mask:
        found: Mask = values <= np.float32(max(_UNTAGGED_CODES))
        found[found] = np.isin(values[found], _UNTAGGED_CODES)
        if found.any():
            note = f"'{self.name}' has no nodata value, and {values.flat[found.argmax()]:g} is taken for one."
            self._notes += [note] * (note not in self._notes)
        return found

    def _block(self, band: int, rows: slice, columns: slice) -> NDArray[Any]:
        (west, _, _, north), (width, height) = self.bounds, self.cell_size
        extent = QgsRectangle(
            west + columns.start * width,
            north - rows.stop * height,
            west + columns.stop * width,
            north - rows.start * height,
        )
        shape = rows.stop - rows.start, columns.stop - columns.start
        with self._lock:
            block = self._provider.block(band, extent, shape[1], shape[0])
        if not block.isValid() or block.isEmpty() or not block.error().isEmpty():
            raise InputError(f"'{self.name}' cannot be read. The file may be damaged.")
        return np.frombuffer(block.data().data(), _TYPES[block.dataType()]).reshape(shape)


class LayerBand(Raster):
    def __init__(self, source: RasterSource, frame: Frame, band: int) -> None:
        self._source, self._frame, self._band = source, frame, band

    @cached_property
    def is_native(self) -> bool:
        return self.is_upright and math.isclose(*self._source.cell_size, rel_tol=1e-3 / max(self.shape))

    @cached_property
    def is_upright(self) -> bool:
        return self._frame.is_own(self._source.crs)

    @property
    def shape(self) -> tuple[int, int]:
        return self._source.shape

    @cached_property
    def grid(self) -> Grid:
        source = self._source
        if self.is_native:
            return Grid(source.bounds[0], source.bounds[3], source.cell_size[0], *self.shape)
        row, column = np.array(self.shape) / 2
        corner, east, south = self.from_cells(row + np.array([0, 0, 1]), column + np.array([0, 1, 0]))
        cell_m = (
            float(f"{math.sqrt(abs(np.linalg.det([east - corner, south - corner]))):.3g}")
            if np.isfinite(corner).all()
            else 1000.0
        )
        west, bottom, right, north = np.nan_to_num(self._frame.bounds(source.bounds, source.crs)).tolist()
        return Grid(
            west,
            north,
            cell_m,
            max(1, math.ceil((north - bottom) / cell_m)),
            max(1, math.ceil((right - west) / cell_m)),
        )

    def window(self, rows: slice, columns: slice) -> Floats:
        return self._source.pixels(self._band, rows, columns)

    def to_cells(self, xy: Floats) -> tuple[Floats, Floats]:
        (west, _, _, north), (width, height) = self._source.bounds, self._source.cell_size
        x, y = self._frame.points_in(xy, self._source.crs).T
        return (north - y) / height, (x - west) / width

    def from_cells(self, row: Floats, column: Floats) -> Floats:
        (west, _, _, north), (width, height) = self._source.bounds, self._source.cell_size
        return self._frame.points(np.column_stack([west + column * width, north - row * height]), self._source.crs)

"""Writing GeoTIFFs tile by tile, with named bands, a style and a record of what the numbers are."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal
from qgis.core import Qgis, QgsRasterLayer

from ...algorithms.arrays import Floats
from ...algorithms.errors import InputError
from ...algorithms.grid import NODATA, Grid
from ...algorithms.model import Quantity
from ..job import Job
from . import styles
from .frame import Crs, epsg_code
from .gdal_errors import ignored, overheard, raised_as
from .rasters import RasterSource
from .vectors import file_of

_SAMPLED_CELLS = 200_000
_LEAST_TILED_SIDE = 1024


class RasterOutput:
    """Call `write` for each tile, or for each run of bands, and then `finish`."""

    def __init__(
        self,
        job: Job,
        parameter: str,
        crs: Crs,
        grid: Grid,
        bands: Sequence[tuple[str, str]],
        quantity: Quantity | None = None,
        geotransform: Sequence[float] | None = None,
    ) -> None:
        """`bands` are pairs of a name and a unit. `geotransform` places cells that are not the grid's own squares."""
        self._job, self._grid, self._unit, self._path = job, grid, bands[0][1], job.output_file(parameter)
        self._destination, self._samples = job.results[parameter], [np.zeros(0, np.float32)]
        if self._path.suffix.lower() not in (".tif", ".tiff"):
            raise InputError(f"AirForm writes rasters as GeoTIFF. Give '{self._path.name}' the ending .tif.")
        options = [
            "INTERLEAVE=BAND",
            "BIGTIFF=IF_SAFER",
            f"TILED={'YES' if grid.columns >= _LEAST_TILED_SIDE else 'NO'}",
        ]
        self._dataset: Any = None
        job.callback(self._abandon)
        with self._writing():
            driver = gdal.GetDriverByName("GTiff")
            self._dataset = driver.Create(
                str(self._path), grid.columns, grid.rows, len(bands), gdal.GDT_Float32, options
            )
            self._dataset.SetGeoTransform(geotransform or (grid.west, grid.cell_m, 0, grid.north, 0, -grid.cell_m))
            if crs.isValid():
                # GDAL takes several milliseconds to find the code that a full definition stands for.
                self._dataset.SetProjection(epsg_code(crs) or crs.toWkt(Qgis.CrsWktVariant.PreferredGdal))
            self._dataset.SetMetadata(quantity.tags if quantity else {})
            for index, (name, unit) in enumerate(bands, 1):
                band = self._dataset.GetRasterBand(index)
                band.SetDescription(name)
                band.SetUnitType(unit)
                band.SetNoDataValue(NODATA)

    def write(self, tile: Grid, values: Floats, first_band: int = 1) -> None:
        """`values` is (band, row, column), with NaN for nodata."""
        rows, columns = self._grid.slices_of(tile)
        if first_band == 1:
            self._samples.append(values[0].ravel()[:: self._grid.size // _SAMPLED_CELLS | 1].copy())
        with self._writing():
            for index, band in enumerate(values, first_band):
                missing = np.isnan(band)
                filled = np.where(missing, np.float32(NODATA), band) if missing.any() else band
                self._dataset.GetRasterBand(index).WriteArray(filled, columns.start, rows.start)
            # Or GDAL's cache would grow with the map.
            self._dataset.FlushCache()

    def write_all(self, tiles: Iterable[tuple[Grid, Floats]]) -> RasterOutput:
        for tile, values in tiles:
            self.write(tile, values)
        return self

    def ramp(self, colours: tuple[str, ...], samples: Sequence[Floats] = ()) -> styles.Style:
        """For band 1, up to a round value that a few spikes do not set among the samples, or else in that band."""
        sizes = np.abs(np.concatenate(samples or self._samples))
        sizes = sizes[sizes > 0]
        top = float(f"{np.percentile(sizes, 99):.2g}") if len(sizes) else 1.0
        return styles.ramp(colours, -top if colours is styles.CHANGE else 0.0, top, self._unit)

    def finish(self, style: styles.Style) -> None:
        """The style is saved beside the file, so that it also applies when a script or a later project loads it."""
        with overheard(f"'{self._destination}'", []):
            if self._job.notes:
                self._dataset.SetMetadataItem("AIRFORM_NOTES", " ".join(dict.fromkeys(self._job.notes)))
            self._close()
        with ignored():
            is_whole = gdal.Open(str(self._path)) is not None
        if not is_whole:
            raise OSError(f"'{self._destination}' could not be written whole. The disk may be full.")
        if _is_free_for_style(Path(self._destination).with_suffix(".qml")):
            # On the file itself, QGIS would first take statistics for a style of its own.
            blank = QgsRasterLayer()
            style(blank)
            blank.saveNamedStyle(str(self._path.with_suffix(".qml")))
        styles.style_on_loading(self._job, self._destination, style)

    def _abandon(self) -> None:
        with ignored():
            self._close()

    def _close(self) -> None:
        dataset, self._dataset = self._dataset, None
        if dataset is not None:
            dataset.Close()

    def _writing(self) -> AbstractContextManager[None]:
        return raised_as(OSError, f"'{self._destination}'")


def _is_free_for_style(path: Path) -> bool:
    """A vector layer of the same name keeps its style in the same file."""
    return not path.is_file() or b"<rasterrenderer" in path.read_bytes()


def quantity_of(source: RasterSource) -> Quantity | None:
    """What a raster that AirForm wrote says about its numbers."""
    path = file_of(source.layer)
    with ignored():
        dataset = gdal.Open(str(path)) if path and path.is_file() else None
    return Quantity.from_tags(dataset.GetMetadata()) if dataset else None

"""An archive of maps: the bands of a raster, a NetCDF variable, or the files of a folder."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from osgeo import gdal
from qgis.core import QgsProviderRegistry, QgsRasterLayer
from qgis.PyQt.QtCore import QFileInfo

from ...algorithms.arrays import Floats, Integers, batches
from ...algorithms.errors import InputError
from ...algorithms.formats.units import is_same_unit
from ...algorithms.progress import Progress
from ...algorithms.series.layout import Layout
from ...algorithms.series.netcdf import Variable
from ...algorithms.series.stamps import Stamps
from ...algorithms.tables.table import simplified
from ..job import Job
from ..shared import is_hour_ending
from .extents import read_extent
from .frame import Frame
from .gdal_errors import raised_as
from .netcdf import SIGNATURES, NetCdfFile
from .rasters import RasterSource
from .vectors import file_of

_SUFFIXES = (".tif", ".tiff", ".asc", ".img", ".vrt", ".grd", ".nc", ".nc4")
_VALUES_AT_ONCE = 16_000_000


class _Map(NamedTuple):
    uri: str
    file_name: str
    band: int
    label: str
    """It may hold the map's time."""


class LayerArchive:
    """Reads the job's MAPS or MAPS_FOLDER, within its EXTENT."""

    def __init__(self, job: Job) -> None:
        self._job, self.variable = job, job.text("VARIABLE")
        self._open: dict[str, RasterSource] = {}
        self._lone_files: set[str] = set()
        self.name, self._maps = self._listing()
        first = self._source(self._maps[0])
        self.frame = Frame(first.crs, job.context.transformContext())
        if not first.crs.isValid():
            job.notes.append(f"'{self.name}' has no coordinate system, so the predicted maps will have none.")
        self._whole = replace(_layout_of(first), crs=self.frame.name if first.crs.isValid() else "")
        extent = read_extent(job, [first.placed])
        bounds = self.frame.bounds(extent.bounds, extent.crs) if extent and extent.bounds else self._whole.bounds
        self.layout, self._window = self._whole.part_over(bounds)
        self.stamps = Stamps.of_names([entry.label for entry in self._maps])
        if is_hour_ending(job, "MAP_TIME_MARKS"):
            self.stamps = self.stamps.shifted_to_start()

    def read(self, maps: Integers, progress: Progress) -> Floats:
        cube, (rows, columns) = np.empty((len(maps), *self.layout.shape), np.float32), self._window
        by_file: dict[str, list[tuple[Floats, _Map]]] = {}
        for target, index in zip(cube, maps, strict=True):
            by_file.setdefault(self._maps[index].uri, []).append((target, self._maps[index]))
        done = 0
        for wanted in by_file.values():
            source = self._fitting_source(wanted[0][1])
            for part, strip in _reading_order(source, len(wanted), self.layout.rows):
                own_rows = slice(rows.start + strip.start, rows.start + strip.stop)
                for target, entry in wanted[part]:
                    target[strip] = source.pixels(entry.band, own_rows, columns)
                    done += strip.stop - strip.start
                    progress(done / (len(maps) * self.layout.rows))
                _empty_gdal_cache()
        return cube

    def _listing(self) -> tuple[str, list[_Map]]:
        job, given = self._job, self._job.parameters.get("MAPS")
        if job.given("MAPS") == job.given("MAPS_FOLDER"):
            raise InputError(f"Give either '{job.label('MAPS')}' or '{job.label('MAPS_FOLDER')}'.")
        path = Path(given) if isinstance(given, str) and QFileInfo.exists(given) else None
        if job.given("MAPS_FOLDER"):
            return self._in_folder(job.input_file("MAPS_FOLDER"))
        if path and path.is_dir():
            return self._in_folder(path)
        if path and _is_netcdf(path):
            return path.stem, self._in_netcdf(path, job.text("VARIABLE"))
        source = RasterSource.of(job, "MAPS")
        uri, path = source.layer.source(), file_of(source.layer)
        if path and _is_netcdf(path):
            variable = QgsProviderRegistry.instance().decodeUri("gdal", uri).get("layerName")
            return source.name, self._in_netcdf(path, variable or job.text("VARIABLE"))
        self._open[uri] = source
        bands = range(1, source.band_count + 1)
        return source.name, [_Map(uri, source.name, band, source.band_name(band)) for band in bands]

    def _in_folder(self, folder: Path) -> tuple[str, list[_Map]]:
        wanted, maps = self._job.text("VARIABLE"), []
        for path in sorted(folder.iterdir()):
            self._job.progress()(0)
            if path.suffix.lower() not in _SUFFIXES or path.name.startswith("."):
                continue
            if _is_netcdf(path):
                maps += self._in_netcdf(path, wanted)
            elif simplified(wanted) in simplified(path.stem):
                self._lone_files.add(str(path))
                maps.append(_Map(str(path), path.name, 1, path.stem))
        if not maps:
            named = f" with '{wanted}' in its name" * bool(wanted)
            raise InputError(f"'{folder}' holds no raster{named}. These endings are read: {', '.join(_SUFFIXES)}.")
        return folder.name, maps

    def _in_netcdf(self, path: Path, wanted: str) -> list[_Map]:
        variable, level = Variable.find(NetCdfFile(path), wanted), self._job.integer("LEVEL")
        if level > variable.level_count:
            raise InputError(f"'{variable.name}' of '{path.name}' has no level {level}. It has {variable.level_count}.")
        if variable.level_count > 1:
            self._job.notes.append(f"'{variable.name}' has {variable.level_count} levels, and level {level} is used.")
        if variable.unit and not is_same_unit(variable.unit, unit := self._job.text("UNIT")):
            self._job.notes.append(
                f"'{variable.name}' is in '{variable.unit}'. It is labelled '{unit}', not converted."
            )
        self.variable, first = variable.name, _Map(f'NETCDF:"{path}":{variable.name}', path.name, level, "")
        bands = range(level, self._source(first).band_count + 1, variable.level_count)
        undated = [path.stem] if len(bands) == 1 else [""] * len(bands)
        labels = undated if variable.times is None else Stamps(variable.times, True).labels()
        return [first._replace(band=band, label=label) for band, label in zip(bands, labels, strict=True)]

    def _source(self, entry: _Map) -> RasterSource:
        """Only the latest file stays open, as a folder may hold thousands."""
        if entry.uri not in self._open:
            options = QgsRasterLayer.LayerOptions(False, self._job.context.transformContext())
            options.skipCrsValidation = True
            layer = QgsRasterLayer(entry.uri, entry.file_name, "gdal", options)
            if not layer.isValid():
                raise InputError(f"'{entry.file_name}' cannot be opened as a raster.")
            self._open = {entry.uri: RasterSource(self._job, layer)}
        return self._open[entry.uri]

    def _fitting_source(self, entry: _Map) -> RasterSource:
        source = self._source(entry)
        if not (self._whole.is_aligned_with(_layout_of(source)) and self.frame.is_own(source.crs)):
            raise InputError(f"'{source.name}' has other cells than '{self._maps[0].file_name}'. Align the maps first.")
        if entry.uri in self._lone_files and source.band_count > 1:
            raise InputError(f"'{source.name}' has {source.band_count} bands. In a folder, each raster is one map.")
        return source


def _layout_of(source: RasterSource) -> Layout:
    return Layout(source.bounds[0], source.bounds[3], *source.cell_size, *source.shape)


def _is_netcdf(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4).startswith(SIGNATURES)


def _reading_order(source: RasterSource, count: int, rows: int) -> list[tuple[slice, slice]]:
    """Runs of maps, each with a strip of rows. Read map by map, interleaved bands would all be unpacked for each."""
    width = source.shape[1]
    if source.band_count > 1 and source.layer.providerType() == "gdal":
        with raised_as(InputError, f"'{source.name}' cannot be read"):
            dataset = gdal.Open(source.layer.source())
        if dataset.GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE") == "PIXEL":
            block_rows = dataset.GetRasterBand(1).GetBlockSize()[1]
            blocks = max(1, _VALUES_AT_ONCE // (source.band_count * width * block_rows))
            return [(slice(count), strip) for strip in batches(rows, blocks * block_rows)]
    return [(part, slice(0, rows)) for part in batches(count, _VALUES_AT_ONCE // (rows * width))]


def _empty_gdal_cache() -> None:
    """It would otherwise hold a second copy of the archive."""
    limit = gdal.GetCacheMax()
    gdal.SetCacheMax(0)
    gdal.SetCacheMax(limit)

"""Raster files for scripts and cluster workers. Never import this inside QGIS: rasterio brings a second GDAL."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

from .arrays import Floats
from .errors import InputError
from .files import staged
from .grid import NODATA, Grid
from .model import Quantity
from .rasters import Raster


@dataclass(frozen=True, eq=False)
class GeoTiff(Raster):
    """One band of a file whose coordinates are the scene's own metres. It can be sent to another process."""

    path: str | Path
    band: int = 1

    @cached_property
    def grid(self) -> Grid:
        with rasterio.open(self.path) as file:
            step_x, turn_x, west, turn_y, step_y, north = file.transform[:6]
            if turn_x or turn_y or abs(step_x + step_y) > 1e-6 * step_x or (file.crs and file.crs.is_geographic):
                raise InputError(f"'{Path(self.path).name}' needs square, north-up cells in metres. Reproject it.")
            return Grid(west, north, step_x, *file.shape)

    def window(self, rows: slice, columns: slice) -> Floats:
        with rasterio.open(self.path) as file:
            cells = (rows.start, rows.stop), (columns.start, columns.stop)
            values = file.read(self.band, window=cells, masked=True, out_dtype=float).filled(np.nan)
            return values * file.scales[self.band - 1] + file.offsets[self.band - 1]


def write_geotiff(
    path: str | Path,
    grid: Grid,
    tiles: Iterable[tuple[Grid, Floats]],
    crs: Any = None,
    names: Sequence[str] = (),
    quantity: Quantity | None = None,
) -> None:
    """Tiles of (band, row, column), written as they come. The file appears whole or not at all."""
    waiting = iter(tiles)
    first = next(waiting)
    transform = rasterio.Affine(grid.cell_m, 0, grid.west, 0, -grid.cell_m, grid.north)
    size = grid.columns, grid.rows, len(first[1])
    options = {"tiled": True, "interleave": "band", "bigtiff": "if_safer"}
    with (
        staged(Path(path)) as draft,
        rasterio.Env(GDAL_CACHEMAX=64_000_000),
        rasterio.open(draft, "w", "GTiff", *size, crs, transform, "float32", NODATA, **options) as file,
    ):
        file.update_tags(**(quantity.tags if quantity else {}))
        for band, name in enumerate(names, 1):
            file.set_band_description(band, name)
        for tile, values in chain([first], waiting):
            cells = tuple((part.start, part.stop) for part in grid.slices_of(tile))
            file.write(np.where(np.isnan(values), np.float32(NODATA), values), window=cells)

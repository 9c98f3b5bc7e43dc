"""How the values of one map are spread."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..progress import Progress, silent
from ..rasters import Raster

_TILE_CELLS = 512
_SAMPLED_CELLS = 1_000_000


@dataclass(frozen=True)
class Distribution:
    """Percentiles come from an even sample where a map has more than a million cells. The rest is exact."""

    mean: float
    minimum: float
    p1: float
    median: float
    p95: float
    p99: float
    maximum: float
    area_km2: float


def distribution_of(raster: Raster, name: str = "map", progress: Progress = silent) -> Distribution:
    grid = raster.grid
    tiles, step = grid.tiles(_TILE_CELLS), grid.size // _SAMPLED_CELLS | 1
    samples, total, count, low, high = [], 0.0, 0, np.inf, -np.inf
    for done, tile in enumerate(tiles):
        progress(done / len(tiles))
        values = raster.read(tile)
        values = values[np.isfinite(values)]
        total, count = total + float(values.sum(dtype=float)), count + len(values)
        low, high = float(values.min(initial=low)), float(values.max(initial=high))
        samples.append(values[::step].copy())
    if not count:
        raise InputError(f"'{name}' holds no values, only nodata.")
    p1, median, p95, p99 = np.percentile(np.concatenate(samples), (1, 50, 95, 99)).tolist()
    return Distribution(total / count, low, p1, median, p95, p99, high, count * grid.cell_m**2 / 1e6)

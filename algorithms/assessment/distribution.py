"""How the values of one map are spread."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..grid import Grid
from ..progress import Progress, silent
from ..rasters import Raster
from ..workers import run_all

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
    step = grid.size // _SAMPLED_CELLS | 1

    def read(strip: Grid) -> tuple[tuple[Any, ...], Floats]:
        values = raster.read(strip)
        known = values[np.isfinite(values)]
        return (len(known), known.sum(), known.min(initial=np.inf), known.max(initial=-np.inf)), known[::step].copy()

    figures, samples = zip(*run_all([partial(read, strip) for strip in grid.strips()], progress), strict=True)
    counts, totals, lows, highs = zip(*np.array(figures).tolist(), strict=True)
    if not (count := sum(counts)):
        raise InputError(f"'{name}' holds no values, only nodata.")
    # numpy sorts faster than it finds several percentiles.
    sample = np.sort(np.concatenate(samples))
    ranks = np.array([0.01, 0.5, 0.95, 0.99]) * (len(sample) - 1)
    p1, median, p95, p99 = np.interp(ranks, np.arange(len(sample)), sample).tolist()
    return Distribution(sum(totals) / count, min(lows), p1, median, p95, p99, max(highs), count * grid.cell_m**2 / 1e6)

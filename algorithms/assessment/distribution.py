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
from ..workers import run_brief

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
        values = raster.viewed(strip)
        known = values[np.isfinite(values)]
        ends = (known.min(), known.max()) if len(known) else (np.inf, -np.inf)
        return (len(known), known.sum(dtype=float), *ends), np.ascontiguousarray(known[::step])

    figures, samples = zip(*run_brief([partial(read, strip) for strip in grid.strips()], progress), strict=True)
    counts, totals, lows, highs = zip(*np.array(figures).tolist(), strict=True)
    if not (count := sum(counts)):
        raise InputError(f"'{name}' holds no values, only nodata.")
    sample = np.concatenate(samples)
    # numpy sorts faster than it finds several percentiles.
    sample.sort()
    ranks = np.array([0.01, 0.5, 0.95, 0.99]) * (len(sample) - 1)
    below, above = (sample[side(ranks).astype(int)].astype(float) for side in (np.floor, np.ceil))
    p1, median, p95, p99 = (below + ranks % 1 * (above - below)).tolist()
    return Distribution(sum(totals) / count, min(lows), p1, median, p95, p99, max(highs), count * grid.cell_m**2 / 1e6)

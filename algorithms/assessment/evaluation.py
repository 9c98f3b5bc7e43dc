"""A map set against observations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..grid import Grid
from ..limits import MAX_CELLS, MAX_TRAINING_CELLS, require_at_most
from ..progress import Progress, silent
from ..rasters import Raster
from ..workers import run_brief
from .metrics import Metrics, Sums, metrics_of, sums_of
from .plan_scores import FAC2_FLOOR, only_scored

_Reader = Callable[[], tuple[Floats, Floats]]
"""Gives observed and predicted values of one shape, with NaN where there is none."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Its arrays have the grid's shape, or one entry for each of `xy`. They are read only if they are asked for."""

    metrics: Metrics
    notes: list[str]
    read: _Reader
    grid: Grid | None = None
    xy: Floats | None = None

    @property
    def observed(self) -> Floats:
        return self._values[0]

    @property
    def predicted(self) -> Floats:
        return self._values[1]

    @cached_property
    def residuals(self) -> Floats:
        return self.predicted - self.observed

    @property
    def pairs(self) -> tuple[Floats, Floats]:
        both = np.isfinite(self.residuals)
        return self.observed[both], self.predicted[both]

    @cached_property
    def _values(self) -> tuple[Floats, Floats]:
        return self.read()


def against_raster(
    predicted: Raster, observed: Raster, streets_only: bool = False, progress: Progress = silent
) -> Evaluation:
    def read(part: Grid) -> tuple[Floats, Floats]:
        require_at_most(part.size, 4 * MAX_TRAINING_CELLS, "Cells to hold at once", "Clip the observed raster.")
        return observed.read(part), predicted.read(part)

    def view(part: Grid) -> tuple[Floats, Floats]:
        return observed.viewed(part), predicted.viewed(part)

    if streets_only:
        scored = only_scored(*read(observed.grid), observed.grid.cell_m)
        return Evaluation(*_scored([lambda: scored], FAC2_FLOOR), lambda: scored, observed.grid)
    grid = observed.grid.part_over(predicted.grid.bounds)
    require_at_most(grid.size, MAX_CELLS, "Cells to compare", "Clip the observed raster.")
    strips = [partial(view, strip) for strip in grid.strips()]
    return Evaluation(*_scored(strips, progress=progress), partial(read, grid), grid)


def against_points(predicted: Raster, xy: Floats, observed: Floats) -> Evaluation:
    values = observed, predicted.at(xy)
    return Evaluation(*_scored([lambda: values]), lambda: values, xy=xy)


def _scored(parts: Sequence[_Reader], fac2_floor: float = 0, progress: Progress = silent) -> tuple[Metrics, list[str]]:
    def tally(read: _Reader) -> tuple[list[Sums], int]:
        observed, predicted = read()
        is_observed = np.isfinite(observed)
        both = is_observed & np.isfinite(predicted)
        return sums_of(observed[both], predicted[both], fac2_floor), int(np.count_nonzero(is_observed))

    tallies = run_brief([partial(tally, read) for read in parts], progress)
    metrics = metrics_of([sums for own, _ in tallies for sums in own])
    if not metrics.count:
        raise InputError("The map and the observations have no place in common. Check their coordinate systems.")
    unmatched = sum(count for _, count in tallies) - metrics.count
    return metrics, [f"{unmatched:,} observed values were left out, as the map has no value there."] * bool(unmatched)

"""A map set against observations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..grid import Grid
from ..limits import MAX_TRAINING_CELLS, require_at_most
from ..rasters import Raster
from .metrics import Metrics, score
from .plan_scores import FAC2_FLOOR, only_scored


@dataclass(frozen=True, eq=False)
class Evaluation:
    observed: Floats
    predicted: Floats
    """Both of the grid's shape, or with one entry for each of `xy`. NaN where there is no value."""
    grid: Grid | None = None
    xy: Floats | None = None
    fac2_floor: float = 0.0

    def __post_init__(self) -> None:
        if not np.isfinite(self.residuals).any():
            raise InputError("The map and the observations have no place in common. Check their coordinate systems.")

    @cached_property
    def residuals(self) -> Floats:
        return self.predicted - self.observed

    @property
    def pairs(self) -> tuple[Floats, Floats]:
        both = np.isfinite(self.residuals)
        return self.observed[both], self.predicted[both]

    @cached_property
    def metrics(self) -> Metrics:
        return score(*self.pairs, self.fac2_floor)

    @property
    def notes(self) -> list[str]:
        unmatched = int((np.isfinite(self.observed) & np.isnan(self.predicted)).sum())
        return [f"{unmatched:,} observed values were left out, as the map has no value there."] * bool(unmatched)


def against_raster(predicted: Raster, observed: Raster, streets_only: bool = False) -> Evaluation:
    grid = observed.grid if streets_only else observed.grid.part_over(predicted.grid.bounds)
    require_at_most(grid.size, 4 * MAX_TRAINING_CELLS, "Cells to compare", "Clip the observed raster.")
    maps = observed.read(grid), predicted.read(grid)
    return (
        Evaluation(*only_scored(*maps, grid.cell_m), grid, None, FAC2_FLOOR)
        if streets_only
        else Evaluation(*maps, grid)
    )


def against_points(predicted: Raster, xy: Floats, observed: Floats) -> Evaluation:
    return Evaluation(observed, predicted.at(xy), xy=xy)

"""Emissions spread by kernels of unit sum: Gaussians at several scales, and plumes along the wind."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from scipy import special

from .arrays import Floats
from .errors import InputError
from .grid import Grid, cells_to_cover
from .limits import require_at_most
from .progress import Progress, silent
from .rasters import Raster
from .spatial.fourier import convolve, spectrum_of
from .spatial.separable import convolve_separable
from .weather import downwind_vector
from .workers import run_in_order

GAUSSIAN_REACH = 4.0
UPWIND_REACH = 3.0
_TILE_CELLS = 832
_MOST_CELLS_IN_REACH = 2000


@dataclass(frozen=True)
class Kernel:
    """A Gaussian of standard deviation `scale_m`, or with a wind, a plume that gathers what lies upwind.

    At x metres downwind the plume's weight is exp(-x^2 / 2 scale^2), spread sideways with sigma = scale / 8 + x / 4.
    """

    scale_m: float
    wind_from_deg: float | None = None

    @property
    def name(self) -> str:
        return f"emission_{'gauss' if self.wind_from_deg is None else 'upwind'}_{self.scale_m:g}"

    @property
    def reach_m(self) -> float:
        return self.scale_m * (GAUSSIAN_REACH if self.wind_from_deg is None else UPWIND_REACH)

    def weights(self, cell_m: float) -> Floats:
        """The share of the middle cell's emission that each cell receives."""
        if self.wind_from_deg is None:
            return np.outer(self.profile(cell_m), self.profile(cell_m))
        weights = self._plume(cell_m, cells_to_cover(self.reach_m, cell_m), self.wind_from_deg)
        return weights / weights.sum()

    def profile(self, cell_m: float) -> Floats:
        """The Gaussian's shares along one axis."""
        reach = cells_to_cover(self.reach_m, cell_m)
        shares = np.diff(special.ndtr((np.arange(-reach, reach + 2) - 0.5) * cell_m / self.scale_m))
        return shares / shares.sum()

    def _plume(self, cell_m: float, reach: int, wind_from_deg: float) -> Floats:
        step_m = min(cell_m, self.scale_m / 8)
        samples = int(self.reach_m / step_m)
        offsets = np.arange(-samples, samples + 1) * step_m
        east, north = offsets[None, :], -offsets[:, None]
        to_east, to_north = downwind_vector(wind_from_deg)
        along, across = east * to_east + north * to_north, east * to_north - north * to_east
        width = self.scale_m / 8 + np.maximum(along, 0) / 4
        plume = np.exp(-0.5 * ((along / self.scale_m) ** 2 + (across / width) ** 2)) / width
        plume *= np.clip(along / step_m + 0.5, 0, 1) * (east**2 + north**2 <= self.reach_m**2)
        # Each sample is shared between the cells on either side of it.
        sharing = np.maximum(1 - np.abs(np.arange(-reach, reach + 1)[:, None] - offsets / cell_m), 0)
        return sharing @ plume @ sharing.T


def margin_for(kernels: Sequence[Kernel], grid: Grid) -> int:
    margin = grid.cells_for(max(kernel.reach_m for kernel in kernels))
    remedy = "Choose smaller scales or larger cells."
    require_at_most(margin, _MOST_CELLS_IN_REACH, "Cells that the widest kernel reaches", remedy)
    return margin


def spread(padded: Floats, margin: int, kernels: Sequence[Kernel], cell_m: float) -> Iterator[Floats]:
    """The emissions, which extend `margin` cells beyond the result, under each kernel."""
    single = padded.astype(np.float32)
    plumes = convolve(padded, margin, [partial(_spectrum, k, cell_m) for k in kernels if k.wind_from_deg is not None])
    for kernel in kernels:
        is_plume = kernel.wind_from_deg is not None
        yield next(plumes) if is_plume else convolve_separable(single, margin, kernel.profile(cell_m))


def convolution_map(
    emissions: Raster,
    kernels: Sequence[Kernel],
    grid: Grid,
    progress: Progress = silent,
    executor: Executor | None = None,
) -> Iterator[tuple[Grid, Floats]]:
    """Tiles of (kernel, row, column). Sources beyond the grid count as far as the kernels reach."""
    margin = margin_for(kernels, grid)
    tiles = grid.tiles(max(_TILE_CELLS, 2 * margin))
    jobs = (partial(_convolution_tile, emissions, kernels, tile) for tile in tiles)
    return zip(tiles, run_in_order(jobs, len(tiles), progress, executor), strict=True)


def _convolution_tile(emissions: Raster, kernels: Sequence[Kernel], tile: Grid) -> Floats:
    margin = margin_for(kernels, tile)
    padded = emissions.amounts(tile.padded(margin))
    if padded.min() < 0:
        raise InputError(f"The emission raster holds {padded.min():g}. If that stands for nodata, set it as such.")
    bands = np.empty((len(kernels), *tile.shape), np.float32)
    for band, values in zip(bands, spread(padded, margin, kernels, tile.cell_m), strict=True):
        band[:] = values
    return bands


@lru_cache(maxsize=12)
def _spectrum(kernel: Kernel, cell_m: float, shape: tuple[int, int]) -> Any:
    return spectrum_of(kernel.weights(cell_m), shape)

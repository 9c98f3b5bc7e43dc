"""How much of a set of shapes lies in a true circle: exactly around points, and by FFT around every cell centre."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy import fft, ndimage

from ..arrays import Floats, Integers, Mask, widened
from ..grid import Grid
from ..rasterize import polygon_edges, sum_areas
from .fourier import times
from .shapes import Shapes, neighbourhoods

_MOST_SUBDIVISION = 8
_MOST_CELLS_IN_RADIUS = 160
_LATTICE_CELLS_IN_RADIUS = 60
_WORKING_SIDE = 1500
# Of the largest cell, for each cell along the radius: what single precision leaves where the true sum is zero.
_NOISE_SHARE = 2e-5


class Overlap(NamedTuple):
    """Matrices of (site, shape) for one radius and one group of neighbouring sites."""

    radius_index: int
    sites: Integers
    shapes: Integers
    sizes: Floats
    touches: Mask


def overlaps(shapes: Shapes, xy: Floats, radii_m: Sequence[float]) -> Iterator[Overlap]:
    """Only the shapes on a circle's rim are clipped."""
    for sites, near in neighbourhoods(xy, shapes, max(radii_m)):
        east, north = (xy[sites, axis, None] - shapes.centres[near, axis] for axis in (0, 1))
        distances = np.sqrt(east * east + north * north)
        nearest = distances.min(axis=0) - shapes.radii[near]
        for index, radius_m in enumerate(radii_m):
            kept = np.flatnonzero(nearest <= radius_m)
            own, apart = near[kept], distances if len(kept) == len(near) else distances[:, kept]
            touches = apart <= radius_m - shapes.radii[own]
            sizes = touches * shapes.sizes[own]
            site, shape = np.nonzero((apart <= radius_m + shapes.radii[own]) & ~touches)
            sizes[site, shape], touches[site, shape] = shapes.clip(own[shape], xy[sites[site]], radius_m)
            yield Overlap(index, sites, own, sizes, touches)


def sums_at(shapes: Shapes, weights: Floats, xy: Floats, radii_m: Sequence[float]) -> Floats:
    """(radius, band, site): the sum of each shape's size inside the circle times `weights[band, shape]`."""
    sums = np.zeros((len(radii_m), len(weights), len(xy)))
    for overlap in overlaps(shapes, xy, radii_m):
        sums[overlap.radius_index][:, overlap.sites] = weights[:, overlap.shapes] @ overlap.sizes.T
    return sums


def sums_on(shapes: Shapes, weights: Floats, grid: Grid, radii_m: Sequence[float]) -> Floats:
    """(radius, band, row, column): `sums_at` for every cell centre. Each radius gets its own working cells."""
    sums = np.zeros((len(radii_m), len(weights), *grid.shape), np.float32)
    if not len(shapes.sizes):
        return sums
    radii = np.array(radii_m, dtype=float)
    factors = np.ceil(shapes.cells_in_radius * grid.cell_m / radii - 1e-9).astype(int)
    factors[radii > _MOST_CELLS_IN_RADIUS * grid.cell_m] = 0
    for factor in np.unique(np.minimum(factors, _MOST_SUBDIVISION + 1)):
        own = np.flatnonzero(np.minimum(factors, _MOST_SUBDIVISION + 1) == factor)
        if factor > _MOST_SUBDIVISION:
            sums[own] = sums_at(shapes, weights, grid.centres(), radii[own].tolist()).reshape(len(own), -1, *grid.shape)
        elif factor == 0:
            for index in own:
                lattice = lattice_around(grid, radii[index] / _LATTICE_CELLS_IN_RADIUS)
                sums[index] = interpolate_grid(sums_on(shapes, weights, lattice, [radii[index]])[0], lattice, grid)
        else:
            for tile in grid.tiles(_WORKING_SIDE // factor):
                parts = disc_sums(lambda cells: shapes.deposit(weights, cells), tile, radii[own].tolist(), int(factor))
                sums[(own, slice(None), *grid.slices_of(tile))] = parts
    return sums


def disc_sums(deposit: Callable[[Grid], Floats], grid: Grid, radii_m: Sequence[float], factor: int = 1) -> Floats:
    """(radius, band, row, column): sums over discs of what `deposit` puts on cells `factor` times finer."""
    margin = grid.cells_for(max(radii_m))
    fields = deposit(grid.padded(margin).subdivided(factor))
    coarse = [fft.next_fast_len(length + 2 * margin, real=True) for length in grid.shape]
    shape = coarse[0] * factor, coarse[1] * factor
    sums = np.zeros((len(radii_m), len(fields), *grid.shape), np.float32)
    for band, field in enumerate(fields):
        if not field.any():
            continue
        transform = fft.rfft2(field.astype(np.float32), shape)
        noise = _NOISE_SHARE * np.abs(field).max() * margin * factor
        for index, radius_m in enumerate(radii_m):
            product = times(transform, _disc_spectrum(radius_m / grid.cell_m, margin, factor, shape))
            # Folding the spectrum picks every factor-th row before the inverse transform, not after it.
            rows = fft.ifft(product.reshape(factor, coarse[0], -1).mean(axis=0), axis=0, overwrite_x=True)[: grid.rows]
            result = fft.irfft(rows, shape[1], axis=1)[:, : grid.columns * factor : factor]
            sums[index, band] = np.where(np.abs(result) > noise, result, 0)
    return sums


def lattice_around(grid: Grid, cell_m: float) -> Grid:
    """Cells on multiples of `cell_m`, enough to interpolate anywhere on the grid."""
    return Grid.around(widened(grid.bounds, cell_m), cell_m)


def interpolate_points(values: Floats, lattice: Grid, xy: Floats) -> Floats:
    """Bilinear, for each band of (band, row, column)."""
    position = np.array(lattice.to_cells(xy)) - 0.5
    return np.stack([ndimage.map_coordinates(band, position, order=1, mode="nearest") for band in values])


def interpolate_grid(values: Floats, lattice: Grid, grid: Grid) -> Floats:
    return interpolate_points(values, lattice, grid.centres()).reshape(-1, *grid.shape)


@lru_cache(maxsize=16)
def _disc_spectrum(radius_cells: float, margin: int, factor: int, shape: tuple[int, int]) -> Any:
    """The share of each working cell that the disc around the first output cell covers, transformed for correlation."""
    corners = 512
    # A polygon through points of the circle is a little too small.
    radius = radius_cells * math.sqrt(2 * math.pi / corners / math.sin(2 * math.pi / corners))
    disc = polygon_edges(np.array([shapely.Point(0.5, -0.5).buffer(radius, quad_segs=corners // 4)]))
    cover = sum_areas(disc, np.ones(1), Grid(0, 0, 1, 1, 1).padded(margin).subdivided(factor)) * factor**2
    return fft.rfft2(cover.astype(np.float32), shape).conj()

"""A height for every building or tree, from the best evidence that there is for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from scipy.spatial import cKDTree

from ..arrays import Floats, Geometries
from ..errors import InputError
from ..rasters import Raster
from ..tables.numbers import parse_height

_NEIGHBOURS = 5
# Above these, a value is a code for "unknown" or a slip, not a building.
_TALLEST_M = 900.0
_MOST_FLOORS = 250
_LOWEST_ROOF_M = 1.0


@dataclass(frozen=True)
class HeightRules:
    unit_m: float = 1.0
    """The unit of heights that do not name their own."""
    storey_m: float = 3.0
    fallback_m: float | None = None
    """The height to assume when no feature at all has one."""
    surface: Raster | None = None
    terrain: Raster | None = None
    floors_only_fill: bool = False
    """For floors that nobody chose: they stand in for missing heights, and change nothing else."""


def complete_heights(
    polygons: Geometries,
    heights: Sequence[Any] | None,
    floors: Sequence[Any] | None,
    rules: HeightRules,
    layer_name: str,
    notes: list[str],
) -> tuple[Floats, Floats]:
    """Heights and floors: from the height, else the surface model, else the floors, else the nearest neighbours."""
    heights_m = _parsed(heights, rules.unit_m, _TALLEST_M, len(polygons))
    floor_counts = _parsed(floors, 1.0, _MOST_FLOORS, len(polygons))
    if rules.floors_only_fill:
        floor_counts[np.isfinite(heights_m)] = np.nan

    def fill(estimates: Floats, source: str) -> None:
        gaps = np.isnan(heights_m) & np.isfinite(estimates)
        heights_m[gaps] = estimates[gaps]
        if gaps.any():
            notes.append(f"'{layer_name}': {gaps.sum():,} heights ({gaps.mean():.0%}) were filled in from {source}.")

    if rules.surface is not None and np.isnan(heights_m).any():
        fill(_surface_heights(polygons, rules.surface, rules.terrain, rules.unit_m), "the surface model")
    fill(floor_counts * rules.storey_m, f"floors at {rules.storey_m:g} m a storey")
    if len(polygons) and np.isnan(heights_m).all():
        if rules.fallback_m is None:
            raise InputError(
                f"No feature of '{layer_name}' has a usable height. "
                "Choose a height field, a floors field or a surface model, or give a height to assume."
            )
        fill(np.full(len(polygons), rules.fallback_m), f"an assumed {rules.fallback_m:g} m")
    if np.isnan(heights_m).any():
        fill(_neighbours_heights(polygons, heights_m), "their nearest neighbours")
    from_height = np.maximum(1, np.round(heights_m / rules.storey_m))
    return heights_m, np.where(np.isnan(floor_counts), from_height, floor_counts)


def _parsed(cells: Sequence[Any] | None, unit_m: float, most: float, count: int) -> Floats:
    if cells is None:
        return np.full(count, np.nan)
    cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
    known = {cell: parse_height(cell, unit_m) for cell in set(cells)}
    values = np.array([known[cell] for cell in cells], dtype=float)
    return np.where(values <= most, values, np.nan)


def _neighbours_heights(polygons: Geometries, heights_m: Floats) -> Floats:
    centres, known = shapely.get_coordinates(shapely.centroid(polygons)), np.isfinite(heights_m)
    ranks = list(range(1, min(_NEIGHBOURS, int(known.sum())) + 1))
    estimates = heights_m.copy()
    estimates[~known] = np.median(heights_m[known][cKDTree(centres[known]).query(centres[~known], ranks)[1]], axis=1)
    return estimates


def _surface_heights(polygons: Geometries, surface: Raster, terrain: Raster | None, unit_m: float) -> Floats:
    """The median of the roof above the ground. With no terrain model, that is the low surface around the walls."""
    west, south, east, north = (side[:, None] for side in shapely.bounds(polygons).T)
    across, up = (share.ravel() for share in np.meshgrid(*[np.linspace(0.1, 0.9, 5)] * 2))
    sure = shapely.get_coordinates(shapely.point_on_surface(polygons))
    x = np.hstack([sure[:, :1], west + across * (east - west)])
    y = np.hstack([sure[:, 1:], south + up * (north - south)])
    on_roof = shapely.contains_xy(polygons[:, None], x, y)
    roof = _row_quantile(np.where(on_roof, _sample(surface, x, y), np.nan), 0.5)
    if terrain is not None:
        ground = _row_quantile(np.where(on_roof, _sample(terrain, x, y), np.nan), 0.5)
    else:
        ground = _ground_around(polygons, surface)
    heights_m = (roof - ground) * unit_m
    return np.where((heights_m >= _LOWEST_ROOF_M) & (heights_m <= _TALLEST_M), heights_m, np.nan)


def _ground_around(polygons: Geometries, surface: Raster) -> Floats:
    ground, tree = np.full(len(polygons), np.nan), shapely.STRtree(polygons)
    for offset_m in (2 + surface.grid.cell_m, 15 + surface.grid.cell_m, 50 + surface.grid.cell_m):
        unknown = np.flatnonzero(np.isnan(ground))
        rings = shapely.get_exterior_ring(shapely.buffer(shapely.convex_hull(polygons[unknown]), offset_m, quad_segs=2))
        points = shapely.line_interpolate_point(rings[:, None], np.arange(16) / 16, normalized=True).ravel()
        levels = surface.at(shapely.get_coordinates(points)).astype(float)
        levels[tree.query(points, "intersects")[0]] = np.nan
        # A low quantile passes under trees and vehicles.
        ground[unknown] = _row_quantile(levels.reshape(-1, 16), 0.3)
    return ground


def _sample(raster: Raster, x: Floats, y: Floats) -> Floats:
    return raster.at(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)


def _row_quantile(values: Floats, share: float) -> Floats:
    rank = np.maximum(np.isfinite(values).sum(axis=1) - 1, 0) * share
    return np.sort(values, axis=1)[np.arange(len(values)), np.round(rank).astype(int)]

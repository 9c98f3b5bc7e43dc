"""Points, line pieces and polygons, each able to say how much of itself lies in a circle or in a cell."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

import numpy as np
import shapely

from ..arrays import Complexes, Floats, Geometries, Integers, Mask, as_complex, ragged_range
from ..grid import Grid
from ..rasterize import Segments, line_segments, sum_areas, sum_lengths, sum_points
from ..scene import Layer

# Matrices of this many site-shape pairs stay in the cache.
_PAIRS_AT_ONCE = 120_000


class Shapes(Protocol):
    owner: Integers
    """The feature that each shape is part of."""
    centres: Floats
    radii: Floats
    """Of a circle around each shape."""
    sizes: Floats
    """1, metres or square metres."""
    cells_in_radius: int
    """Working cells this fine keep a sum over a disc within about 1% of the largest."""

    def clip(self, shape: Integers, xy: Floats, radius_m: float) -> tuple[Floats, Mask]:
        """For pairs of a shape and a circle's centre: the size inside the circle, and whether the two touch."""

    def deposit(self, weights: Floats, grid: Grid) -> Floats:
        """(band, row, column) sums of size times `weights[band, shape]`."""


class Dots:
    cells_in_radius = 60

    def __init__(self, points: Geometries) -> None:
        self.centres, self.owner = shapely.get_coordinates(points, return_index=True)
        self.radii: Floats = np.zeros(len(self.owner))
        self.sizes: Floats = np.ones(len(self.owner))

    def clip(self, shape: Integers, xy: Floats, radius_m: float) -> tuple[Floats, Mask]:
        inside = np.hypot(*(self.centres[shape] - xy).T) <= radius_m
        return inside.astype(float), inside

    def deposit(self, weights: Floats, grid: Grid) -> Floats:
        return np.stack([sum_points(self.centres, band, grid) for band in weights])


class Lines:
    cells_in_radius = 30

    def __init__(self, segments: Segments) -> None:
        lengths = np.abs(as_complex(segments.end - segments.start))
        self.start, self.end, self.owner = segments if lengths.all() else segments.take(np.flatnonzero(lengths))
        self.centres: Floats = (self.start + self.end) / 2
        self.sizes: Floats = lengths[lengths > 0]
        self.radii: Floats = self.sizes / 2

    def clip(self, shape: Integers, xy: Floats, radius_m: float) -> tuple[Floats, Mask]:
        start = as_complex(self.start)[shape]
        enter, leave = _chord(start - as_complex(xy), as_complex(self.end)[shape] - start, radius_m)
        return (leave - enter) * self.sizes[shape], leave > enter

    def deposit(self, weights: Floats, grid: Grid) -> Floats:
        return sum_lengths(Segments(self.start, self.end, np.arange(len(self.owner))), weights, grid)


class Areas:
    cells_in_radius = 10

    def __init__(self, layer: Layer) -> None:
        self.edges = layer.edges
        self.owner: Integers = np.arange(len(layer))
        self.centres: Floats = (layer.boxes[:, :2] + layer.boxes[:, 2:]) / 2
        self.sizes: Floats = shapely.area(layer.geometries)
        self.edge_counts = np.bincount(self.edges.owner, minlength=len(layer))
        self.first_edges = np.cumsum(self.edge_counts) - self.edge_counts
        corner_distances = np.abs(as_complex(self.edges.start) - as_complex(self.centres)[self.edges.owner])
        self.radii: Floats = np.maximum.reduceat(corner_distances, self.first_edges)

    def edges_of(self, shape: Integers) -> tuple[Integers, Integers]:
        """Every edge of the listed shapes, with its position in the list."""
        pair, step = ragged_range(self.edge_counts[shape])
        return pair, self.first_edges[shape][pair] + step

    def clip(self, shape: Integers, xy: Floats, radius_m: float) -> tuple[Floats, Mask]:
        """Green's theorem: an edge adds a triangle for its part inside the circle, and a sector for the rest."""
        pair, edge = self.edges_of(shape)
        centre = as_complex(xy)[pair]
        start, end = as_complex(self.edges.start)[edge] - centre, as_complex(self.edges.end)[edge] - centre
        enter, leave = _chord(start, end - start, radius_m)
        turn, crosses = end * start.conj(), np.flatnonzero(leave > enter)
        triangles = (leave - enter) * turn.imag
        begin, run = start[crosses], (end - start)[crosses]
        enter, leave = enter[crosses], leave[crosses]
        before = np.where(enter > 0, (begin + enter * run) * begin.conj(), 1)
        turn[crosses] = before * np.where(leave < 1, end[crosses] * (begin + leave * run).conj(), 1)
        areas = np.bincount(pair, triangles + radius_m**2 * np.angle(turn), len(shape)) / 2
        touches = areas > radius_m**2
        touches[pair[crosses]] = True
        return np.where(touches, np.maximum(areas, 0), 0), touches

    def deposit(self, weights: Floats, grid: Grid) -> Floats:
        return sum_areas(self.edges, weights, grid)


def shapes_of(layer: Layer) -> Shapes:
    """The layer's geometries, which must be all of one dimension."""
    match int(shapely.get_dimensions(layer.geometries[0])) if len(layer) else 1:
        case 0:
            return Dots(layer.geometries)
        case 1:
            return Lines(line_segments(layer.geometries))
    return Areas(layer)


def neighbourhoods(xy: Floats, shapes: Shapes, reach_m: float) -> Iterator[tuple[Integers, Integers]]:
    """Groups of sites that lie close together, each with the shapes that may be within reach of them."""
    x, y, margins = *np.ascontiguousarray(shapes.centres.T), shapes.radii + reach_m
    pending = [(np.arange(len(xy)), np.arange(len(x)))] if len(xy) else []
    while pending:
        sites, near = pending.pop()
        low, high = xy[sites].min(axis=0), xy[sites].max(axis=0)
        middle, half = (low + high) / 2, (high - low) / 2
        gap_x, gap_y = (np.maximum(np.abs(axis[near] - middle[i]) - half[i], 0) for i, axis in enumerate((x, y)))
        near = near[gap_x**2 + gap_y**2 <= margins[near] ** 2]
        if len(sites) > 1 and len(sites) * len(near) > _PAIRS_AT_ONCE:
            order = sites[np.argsort(xy[sites, half.argmax()], kind="stable")]
            pending += [(part, near) for part in np.array_split(order, 2)]
        elif len(near):
            yield sites, near


def _chord(start: Complexes, run: Complexes, radius_m: float) -> tuple[Floats, Floats]:
    """Where segments enter and leave the circle around the origin, as shares of their length."""
    squared_length = np.maximum(run.real**2 + run.imag**2, 1e-30)
    product = start * run.conj()
    nearest = -product.real / squared_length
    half = np.sqrt(np.maximum(radius_m**2 * squared_length - product.imag**2, 0)) / squared_length
    return np.clip(nearest - half, 0, 1), np.clip(nearest + half, 0, 1)

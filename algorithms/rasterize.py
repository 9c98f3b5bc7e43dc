"""Geometries to grids: exact lengths and areas in each cell, and the polygon under each cell centre."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from .arrays import Bounds, Floats, Geometries, Integers, Mask, as_complex, batches, ragged_range, widened
from .grid import Grid

_SEGMENTS_AT_ONCE = 50_000


class Segments(NamedTuple):
    """Straight pieces, each with the index of the geometry that it came from."""

    start: Floats
    end: Floats
    owner: Integers

    def take(self, rows: Integers) -> "Segments":
        return Segments(self.start.take(rows, axis=0), self.end.take(rows, axis=0), self.owner[rows])


class Spans(NamedTuple):
    """Runs of cells along rows, from column `start` up to but not including `stop`."""

    owner: Integers
    row: Integers
    start: Integers
    stop: Integers


def line_segments(lines: Geometries) -> Segments:
    is_whole = shapely.get_num_geometries(lines) == 1
    parts, owner = shapely.get_parts(lines[~is_whole], return_index=True)
    return _segments(shapely.get_coordinates(lines, return_index=True), is_whole, parts, owner)[0]


def polygon_edges(polygons: Geometries) -> Segments:
    """Every edge, holes included, directed so that the polygon lies on its left."""
    vertices = shapely.get_coordinates(polygons, return_index=True)
    is_whole = _is_one_ring(vertices[0], vertices[1], len(polygons))
    parts, owner = shapely.get_parts(polygons[~is_whole], return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    (start, end, owner), ring = _segments(vertices, is_whole, rings, owner[part])
    is_shell = np.concatenate([np.ones(len(polygons), bool), np.diff(part, prepend=-1) != 0])
    twice_area = np.bincount(ring, (start[:, 0] - end[:, 0]) * (start[:, 1] + end[:, 1]), len(is_shell))
    backwards, first, last = ((twice_area > 0) != is_shell)[ring], as_complex(start), as_complex(end)
    first[:], last[:] = np.where(backwards, last, first), np.where(backwards, first, last)
    return Segments(start, end, owner)


def sum_points(xy: Floats, weights: Floats, grid: Grid) -> Floats:
    row, column, inside = grid.locate(xy)
    sums = np.zeros(grid.size)
    _add(sums, (row * grid.columns + column)[inside], weights[inside])
    return sums.reshape(grid.shape)


def sum_lengths(segments: Segments, weights: Floats, grid: Grid) -> Floats:
    """In each cell, the sum of metres of line times `weights[owner]`. `weights` may have a leading axis of bands."""
    sums = np.zeros((len(np.atleast_2d(weights)), grid.size))
    for part in _batches_near(segments, grid.bounds):
        pieces = _cut_into_cells(part, grid)
        on_grid = np.flatnonzero((pieces.column >= 0) & (pieces.column < grid.columns))
        segment, cell = pieces.segment[on_grid], (pieces.row * grid.columns + pieces.column)[on_grid]
        lengths_m = pieces.share[on_grid] * np.abs(as_complex(part.end - part.start))[segment]
        for band, own in zip(sums, np.atleast_2d(weights), strict=True):
            _add(band, cell, lengths_m * own[part.owner][segment])
    return sums.reshape(*weights.shape[:-1], *grid.shape)


def sum_areas(edges: Segments, weights: Floats, grid: Grid) -> Floats:
    """In each cell, the sum of square metres of polygon times `weights[owner]`.

    `weights` may have a leading axis of bands, and then so does the result.
    By Green's theorem, each piece of edge adds the area between itself and the east end of its row.
    """
    stride, bands = grid.columns + 3, np.atleast_2d(weights)
    steps, largest = np.zeros((len(bands), grid.rows * stride)), np.zeros(len(bands))
    for part in _batches_near(edges, (-np.inf, *grid.bounds[1:])):
        pieces = _cut_into_cells(part, grid)
        southward_m2 = pieces.share * ((part.start[:, 1] - part.end[:, 1]) * grid.cell_m)[pieces.segment]
        own_cell = np.clip(pieces.column + 1 - pieces.middle_column, 0, 1)
        cell = pieces.row * stride + pieces.column + 1
        for index, band in enumerate(bands):
            amount = southward_m2 * band[part.owner][pieces.segment]
            _add(steps[index], cell, amount * own_cell)
            _add(steps[index, 1:], cell, amount * (1 - own_cell))
            largest[index] = np.abs(amount).max(initial=largest[index])
    areas = steps.reshape(len(bands), grid.rows, stride)
    for band, most in zip(areas, largest, strict=True):
        np.cumsum(band, axis=1, out=band)
        # The running sum leaves rounding dust on empty ground.
        np.copyto(band, 0, where=np.abs(band) < 2e-13 * grid.columns * most)
    return areas[:, :, 1:-2].reshape(*weights.shape[:-1], *grid.shape)


def paint(edges: Segments, values: Floats, grid: Grid) -> Floats:
    """The largest `values[owner]` among the polygons that hold each cell's centre, and 0 on open ground."""
    spans = row_spans(edges, grid)
    span, offset = ragged_range(spans.stop - spans.start)
    painted = np.zeros(grid.size, values.dtype)
    np.maximum.at(painted, (spans.row * grid.columns + spans.start)[span] + offset, values[spans.owner][span])
    return painted.reshape(grid.shape)


def covered(polygons: Geometries, grid: Grid) -> Mask:
    """The cells whose centres lie in a polygon."""
    return paint(polygon_edges(polygons), np.ones(len(polygons), np.float32), grid) > 0


def joined_boxes(boxes: Floats) -> Geometries:
    """One geometry from rows of bounds, so that overlaps are not painted cell by cell."""
    return np.array([shapely.union_all(shapely.box(*boxes.T))])


def row_spans(edges: Segments, grid: Grid) -> Spans:
    """The runs of cells whose centres lie inside each polygon."""
    (row_0, column_0), (row_1, column_1) = grid.to_cells(edges.start), grid.to_cells(edges.end)
    top = _next_centre(np.minimum(row_0, row_1), grid.rows)
    edge, step = ragged_range(_next_centre(np.maximum(row_0, row_1), grid.rows) - top)
    row = top[edge] + step
    along = np.clip((row + 0.5 - row_0[edge]) / (row_1 - row_0)[edge], 0, 1)
    column = _next_centre(column_0[edge] + along * (column_1 - column_0)[edge], grid.columns)
    owner = edges.owner[edge]
    # Sorted along each row of each polygon, the crossings alternate between entering and leaving.
    order = np.argsort((owner * grid.rows + row) * (grid.columns + 1) + column)
    enter, leave = order[::2], order[1::2]
    return Spans(owner[enter], row[enter], column[enter], column[leave])


def _is_one_ring(xy: Floats, owner: Integers, count: int) -> Mask:
    """For each polygon, whether its first vertex comes again at the end, and nowhere else."""
    counts, vertices = np.bincount(owner, minlength=count), as_complex(xy)
    ends = np.cumsum(counts)
    closing = np.flatnonzero(vertices == vertices[(ends - counts)[owner]])
    repeats = np.bincount(owner[closing], minlength=count)
    return (repeats == 2) & np.isin(ends - 1, closing, kind="table")


def _segments(
    vertices: tuple[Floats, Integers], is_whole: Mask, parts: Geometries, owner: Integers
) -> tuple[Segments, Integers]:
    """From the whole geometries and the parts of the others, and each segment's path. Parts count on from the last.

    Taking a geometry apart makes new objects, which is slow and keeps the other threads waiting.
    """
    (xy, path), (part_xy, part) = vertices, shapely.get_coordinates(parts, return_index=True)
    owner = np.concatenate([np.arange(len(is_whole)), np.flatnonzero(~is_whole)[owner]])
    xy, path = np.vstack([xy, part_xy]), np.concatenate([path, len(is_whole) + part])
    is_used = np.concatenate([is_whole, np.ones(len(parts), bool)])
    first = np.flatnonzero((path[1:] == path[:-1]) & is_used[path[1:]])
    first = first[np.argsort(owner[path[first]], kind="stable")]
    return Segments(xy.take(first, axis=0), xy.take(first + 1, axis=0), owner[path[first]]), path[first]


def _next_centre(position: Floats, count: int) -> Integers:
    # The nudge decides a centre that lies on an edge in the same way from every tile's origin.
    return np.clip(np.ceil(position - 0.5 - 1e-7), 0, count).astype(np.int64)


def _batches_near(segments: Segments, bounds: Bounds) -> Iterator[Segments]:
    """Those whose boxes come within a millimetre of the bounds, in batches whose pieces stay in the cache."""
    west, south, east, north = widened(bounds, 1e-3)
    for rows in batches(len(segments.owner), 4 * _SEGMENTS_AT_ONCE):
        low, high = (pick(segments.start[rows], segments.end[rows]).T for pick in (np.minimum, np.maximum))
        near = rows.start + np.flatnonzero(
            (low[0] <= east) & (high[0] >= west) & (low[1] <= north) & (high[1] >= south)
        )
        yield from (segments.take(near[own]) for own in batches(len(near), _SEGMENTS_AT_ONCE))


class _Pieces(NamedTuple):
    segment: Integers
    row: Integers
    column: Integers
    share: Floats
    middle_column: Floats


def _cut_into_cells(segments: Segments, grid: Grid) -> _Pieces:
    """Columns -1 and `grid.columns` take all that lies west and east of the grid."""
    (row_0, column_0), (row_1, column_1) = grid.to_cells(segments.start), grid.to_cells(segments.end)
    segment, row, begin, finish = _cut(row_0, row_1, grid.rows)
    kept = (row >= 0) & (row < grid.rows)
    segment, row, begin, finish = segment[kept], row[kept], begin[kept], finish[kept]
    run = (column_1 - column_0)[segment]
    first, last = column_0[segment] + begin * run, column_0[segment] + finish * run
    strip, column, enter, leave = _cut(first, last, grid.columns)
    middle = first[strip] + (enter + leave) / 2 * (last - first)[strip]
    return _Pieces(segment[strip], row[strip], column, np.abs((leave - enter) * (finish - begin)[strip]), middle)


def _cut(start: Floats, end: Floats, count: int) -> tuple[Integers, Integers, Floats, Floats]:
    """Cut intervals at the integers 0 to `count`: each piece's interval, its bin, and its ends as shares."""
    low, high = np.minimum(start, end), np.maximum(start, end)
    first, last = (np.clip(np.floor(side + 1e-9), -1, count).astype(np.intp) for side in (low, high))
    counts = last - first + 1
    (owner, step), lasts = ragged_range(counts), np.cumsum(counts) - 1
    bins, is_whole = first[owner] + step, counts == 1
    near, far = bins + 0.0, bins + 1.0
    near[lasts - counts + 1], far[lasts] = low, high
    origin, length, whole = start[owner], np.where(is_whole, 1, end - start)[owner], lasts[is_whole]
    enter, leave = (near - origin) / length, (far - origin) / length
    enter[whole], leave[whole] = 0, 1
    return owner, bins, enter, leave


def _add(sums: Floats, cell: Integers, amount: Floats) -> None:
    """Not np.add.at, which keeps the other threads waiting. A batch seldom touches more than a few rows."""
    first = cell.min(initial=len(sums))
    touched = np.bincount(cell - first, amount)
    sums[first : first + len(touched)] += touched

"""For every cell: the number, mean height, spread and tallest of the buildings that its circle touches.

The cells whose circles touch a building are those inside the building grown by the radius. That shape is a run of
cells in each row, so a building costs two entries a row in a difference array, however wide the circle.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_matrix

from ..arrays import Floats, Integers, as_complex, batches, groups_of, ragged_range
from ..grid import Grid
from ..rasterize import Segments, Spans, row_spans
from ..spatial.shapes import Areas

# Growing only points along the walls, not the walls themselves, misses at most this much.
_SAG_M = 0.08
_FOOTPRINTS_AT_ONCE = 20_000
_DISCS_AT_ONCE = 500_000
_SPANS_AT_ONCE = 400_000


def height_moments_on(footprints: Areas, heights_m: Floats, grid: Grid, radius_m: float) -> Floats:
    """(4, row, column): count, sum of heights, sum of squared heights, and the greatest height."""
    stride, levels = grid.columns + 1, grid.columns.bit_length()
    steps, powers = np.zeros((grid.rows * stride, 3)), heights_m[:, None] ** np.arange(3)
    tallest = np.zeros((levels, grid.rows * stride), np.float32)
    level_of = np.log2(np.maximum(np.arange(stride), 1)).astype(np.intp)
    single = heights_m.astype(np.float32)
    for owner, row, start, stop in _gathered(_grown_spans(footprints, grid, radius_m)):
        first, last, ones = row * stride + start, row * stride + stop, np.ones(len(row))
        # Unlike np.bincount, a sparse product lets other threads run.
        steps += coo_matrix((ones, (first, owner)), (len(steps), len(powers))) @ powers
        steps -= coo_matrix((ones, (last, owner)), (len(steps), len(powers))) @ powers
        # A maximum cannot be undone by subtraction. Two runs whose length is a power of two cover any run.
        power, height = level_of.take(stop - start), single.take(owner)
        for place in (power * len(steps) + first, power * len(steps) + last - (1 << power)):
            # Nor does np.maximum.at, so it gets only the few that count.
            higher = np.flatnonzero(height > tallest.take(place))
            np.maximum.at(tallest.ravel(), place[higher], height[higher])
    for level in range(levels - 1, 0, -1):
        half = 1 << (level - 1)
        np.maximum(tallest[level - 1], tallest[level], out=tallest[level - 1])
        np.maximum(tallest[level - 1, half:], tallest[level, :-half], out=tallest[level - 1, half:])
    sums = np.cumsum(steps.T.reshape(3, grid.rows, stride), axis=2)
    return np.stack([*sums, tallest[0].reshape(grid.rows, stride)])[:, :, :-1]


def _gathered(parts: Iterator[Spans]) -> Iterator[Spans]:
    """In batches that are worth a pass over the grid."""
    waiting: list[Spans] = []
    for spans in parts:
        waiting.append(spans)
        if sum(len(part.row) for part in waiting) >= _SPANS_AT_ONCE:
            yield Spans._make(map(np.concatenate, zip(*waiting, strict=True)))
            waiting = []
    if waiting:
        yield Spans._make(map(np.concatenate, zip(*waiting, strict=True)))


def _grown_spans(footprints: Areas, grid: Grid, radius_m: float) -> Iterator[Spans]:
    (west, south, east, north), (x, y), reach = grid.bounds, footprints.centres.T, footprints.radii + radius_m
    near = np.flatnonzero((x > west - reach) & (x < east + reach) & (y > south - reach) & (y < north + reach))
    for rows in batches(len(near), _FOOTPRINTS_AT_ONCE):
        yield from _spans_of(footprints, near[rows], grid, radius_m)


def _spans_of(footprints: Areas, near: Integers, grid: Grid, radius_m: float) -> Iterator[Spans]:
    points, owner = _along_walls(footprints.edges.take(footprints.edges_of(near)[1]), np.sqrt(8 * radius_m * _SAG_M))
    row, column = (cells - 0.5 for cells in grid.to_cells(points))
    counts = np.bincount(owner)[near]
    firsts, radius = np.cumsum(counts) - counts, radius_m / grid.cell_m
    top = np.clip(np.ceil(np.minimum.reduceat(row, firsts) - radius), 0, grid.rows).astype(np.intp)
    rows = np.clip(np.floor(np.maximum.reduceat(row, firsts) + radius) + 1, 0, grid.rows).astype(np.intp) - top
    # Between the wings of a smaller building, the grown shape has no notch deeper than a metre.
    is_large = (2 * footprints.radii[near]) ** 2 > 8 * radius_m
    compact = np.flatnonzero(~is_large & (rows > 0))
    # Those with about as many points go together. The last point stands in for the ones that a footprint lacks.
    for group in groups_of((4 * np.log2(counts[compact])).astype(int)):
        members, count = compact[group], counts[compact[group]].max()
        for part in np.array_split(members, -(-len(members) * count * rows[members].max() // _DISCS_AT_ONCE)):
            if len(part):
                own = firsts[part] + np.minimum(np.arange(count)[:, None], counts[part] - 1)
                yield _outer_spans(near[part], row[own], column[own], top[part], rows[part].max(), radius, grid)
    large = np.flatnonzero(is_large & (rows > 0))
    work = np.cumsum(counts[large]) * min(2 * radius + 1, grid.rows)
    for batch in groups_of((work // _DISCS_AT_ONCE).astype(int)):
        member, step = ragged_range(counts[large[batch]])
        own, edges = firsts[large[batch]][member] + step, footprints.edges_of(near[large[batch]])[1]
        discs = _disc_spans(owner[own], row[own], column[own], radius, grid)
        yield _merged(discs, row_spans(footprints.edges.take(edges), grid), grid)


def _along_walls(edges: Segments, spacing_m: float) -> tuple[Floats, Integers]:
    run = edges.end - edges.start
    pieces = np.maximum(np.ceil(np.abs(as_complex(run)) / spacing_m), 1).astype(np.intp)
    edge, step = ragged_range(pieces)
    return edges.start.take(edge, axis=0) + (step / pieces[edge])[:, None] * run.take(edge, axis=0), edges.owner[edge]


def _half_widths(offsets: Floats, radius: float) -> Floats:
    """NaN in rows that the disc misses."""
    with np.errstate(invalid="ignore"):
        return np.sqrt(np.float32(radius**2) - offsets * offsets)


def _outer_spans(
    owner: Integers, row: Floats, column: Floats, top: Integers, rows: int, radius: float, grid: Grid
) -> Spans:
    """From the westernmost to the easternmost reach of the discs. `row` and `column` are (point, building)."""
    steps, origin = np.arange(rows), np.floor(column[0])
    half = _half_widths((row - top).astype(np.float32)[:, :, None] - steps.astype(np.float32), radius)
    centre = (column - origin).astype(np.float32)[:, :, None]
    west, east = np.fmin.reduce(centre - half), np.fmax.reduce(centre + half)
    shift = origin.astype(np.float32)[:, None]
    return _as_spans(owner, top[:, None] + steps, np.ceil(west) + shift, np.floor(east) + shift, grid)


def _disc_spans(owner: Integers, row: Floats, column: Floats, radius: float, grid: Grid) -> Spans:
    rows = np.maximum(np.ceil(row - radius), 0).astype(np.intp)[:, None] + np.arange(
        min(int(2 * radius) + 1, grid.rows)
    )
    half = _half_widths(rows - row[:, None], radius)
    return _as_spans(owner, rows, np.ceil(column[:, None] - half), np.floor(column[:, None] + half), grid)


def _as_spans(owner: Integers, row: Integers, first: Floats, last: Floats, grid: Grid) -> Spans:
    """`owner` has an entry for each row of the other arrays."""
    start, stop = np.maximum(first, 0), np.minimum(last + 1, grid.columns)
    kept = np.flatnonzero((stop > start) & (row < grid.rows))
    return Spans(owner.take(kept // row.shape[1]), *(part.take(kept).astype(np.intp) for part in (row, start, stop)))


def _merged(first: Spans, second: Spans, grid: Grid) -> Spans:
    """The union for each building and row, so that a building is counted once."""
    owner, row, start, stop = (np.concatenate(pair) for pair in zip(first, second, strict=True))
    stride = grid.columns + 1
    line = (owner * grid.rows + row) * stride
    starts, stops = (np.sort((line + side)[stop > start]) for side in (start, stop))
    opens = np.ones(len(starts), bool)
    opens[1:] = starts[1:] > stops[:-1]
    line, start = np.divmod(starts[opens], stride)
    return Spans(*np.divmod(line, grid.rows), start, stops[np.roll(opens, -1)] % stride)

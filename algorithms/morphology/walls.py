"""The wall that the wind meets: each wall's width seen from the wind, times the height that is exposed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Complexes, Floats, Integers, Mask, as_complex, ragged_range
from ..rasterize import Segments
from ..scene import Buildings
from ..spatial.shapes import Areas, Lines
from ..weather import downwind_vector

_PROBE_M = 0.1
_PAIRS_AT_ONCE = 200_000

Winds = Sequence[tuple[float, float]] | None
"""Pairs of a direction and its share of the time. None stands for all directions alike."""


class Walls(NamedTuple):
    lines: Lines
    frontal_m: Floats
    """Frontal area for each metre of line. A stretch that a neighbour shelters is a second line with a negative one."""


def exposed_walls(buildings: Buildings, footprints: Areas, winds: Winds) -> Walls:
    """Exposed height is what rises above whatever stands 0.1 m outside the wall."""
    walls, facing = _facing(footprints.edges, winds)
    probe, neighbour, enter, leave = _stretches_inside(_moved_outward(walls), buildings, footprints)
    start, end, owner = walls.take(probe)
    heights, sheltered = buildings.heights_m, [start + share[:, None] * (end - start) for share in (enter, leave)]
    frontal_m = np.concatenate(
        [heights[walls.owner] * facing, -np.minimum(heights[owner], heights[neighbour]) * facing[probe]]
    )
    start, end = np.vstack([walls.start, sheltered[0]]), np.vstack([walls.end, sheltered[1]])
    lines = Lines(Segments(start, end, np.arange(len(frontal_m))))
    return Walls(lines, frontal_m[lines.owner])


def _facing(edges: Segments, winds: Winds) -> tuple[Segments, Floats]:
    """The walls that some wind meets, and the share of their length that it sees."""
    outward = _outward(edges)
    facing = (outward != 0) / np.pi if winds is None else np.zeros(len(outward))
    for direction, share in winds or ():
        east, north = downwind_vector(direction)
        facing += share * np.maximum(-outward.real * east - outward.imag * north, 0)
    return edges if facing.all() else edges.take(np.flatnonzero(facing)), facing[facing > 0]


def _outward(edges: Segments) -> Complexes:
    run = as_complex(edges.end - edges.start)
    return -1j * run * (1 / np.maximum(np.abs(run), 1e-300))


def _moved_outward(walls: Segments) -> Segments:
    step = (_PROBE_M * _outward(walls)).view(float).reshape(-1, 2)
    return Segments(walls.start + step, walls.end + step, walls.owner)


def _stretches_inside(probes: Segments, buildings: Buildings, footprints: Areas) -> list[Any]:
    """Where probes run through footprints: the probe, the footprint, and the ends as shares of the probe."""
    own, other = _neighbours(buildings, footprints)
    counts = np.bincount(probes.owner, minlength=len(buildings))
    firsts, work = np.cumsum(counts) - counts, np.cumsum(counts[own] * footprints.edge_counts[other])
    cuts = np.unique(np.searchsorted(work, np.arange(_PAIRS_AT_ONCE, work.max(initial=0), _PAIRS_AT_ONCE)))
    low, high = np.minimum(probes.start, probes.end).T, np.maximum(probes.start, probes.end).T
    boxes, parts = buildings.boxes.T, []
    for owners, polygons in zip(np.split(own, cuts), np.split(other, cuts), strict=True):
        pair, step = ragged_range(counts[owners])
        probe, polygon = firsts[owners][pair] + step, polygons[pair]
        for axis in (0, 1):
            meets = (low[axis][probe] <= boxes[2 + axis][polygon]) & (high[axis][probe] >= boxes[axis][polygon])
            probe, polygon = probe[meets], polygon[meets]
        parts.append(_crossings(probes, footprints, probe, polygon))
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _neighbours(buildings: Buildings, footprints: Areas) -> tuple[Integers, Integers]:
    """Pairs of footprints whose boxes all but meet. A convex footprint cannot shelter its own wall."""
    margins = _PROBE_M * np.array([-1, -1, 1, 1])
    own, other = shapely.STRtree(buildings.geometries).query(shapely.box(*(buildings.boxes + margins).T))
    kept = (own != other) | ~_is_convex(buildings, footprints)[own]
    return own[kept], other[kept]


def _is_convex(buildings: Buildings, footprints: Areas) -> Mask:
    """Those that are one ring, which turns the same way at every vertex."""
    run, counts = as_complex(footprints.edges.end - footprints.edges.start), footprints.edge_counts
    following = np.roll(run, -1)
    following[footprints.first_edges + counts - 1] = run[footprints.first_edges]
    turns = np.add.reduceat(np.sign((following * run.conj()).imag), footprints.first_edges)
    return (np.abs(turns) == counts) & (shapely.get_num_coordinates(buildings.geometries) == counts + 1)


def _crossings(
    probes: Segments, footprints: Areas, probe: Integers, polygon: Integers
) -> tuple[Integers, Integers, Floats, Floats]:
    pair, edge = footprints.edges_of(polygon)
    origin = as_complex(probes.start)[probe]
    run = as_complex(probes.end)[probe] - origin
    # In each probe's own frame, the probe runs along the real axis from 0 to 1.
    origin, inverse = origin[pair], (1 / run)[pair]
    first, second = ((as_complex(ends)[edge] - origin) * inverse for ends in footprints.edges[:2])
    crosses = np.flatnonzero((first.imag > 0) != (second.imag > 0))
    first, second, pair = first[crosses], second[crosses], pair[crosses]
    along = np.clip(first.real + (second.real - first.real) * first.imag / (first.imag - second.imag), 0, 1)
    order = np.argsort(2 * pair + along)
    pair, enter, leave = pair[order[::2]], along[order[::2]], along[order[1::2]]
    inside = leave > enter
    return probe[pair[inside]], polygon[pair[inside]], enter[inside], leave[inside]

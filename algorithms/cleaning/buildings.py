"""Buildings and trees as users have them, made ready for a Scene."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers, Mask, groups_of
from ..progress import Progress, silent, stage
from ..scene import Buildings, Trees
from ..workers import over_slices
from .geometry import POINTS, POLYGONS, parts_of_dimension, repair
from .heights import HeightRules, complete_heights

# What is left of a covered footprint below this area is rounding, not a building.
_SLIVER_M2 = 1e-4
_FOOTPRINTS_IN_JOB = 4000
_CROWN_RADIUS_PER_HEIGHT = 0.3
_ASSUMED_TREE_M = 10.0


def clean_buildings(
    footprints: Geometries | Sequence[Any],
    heights: Sequence[Any] | None = None,
    floors: Sequence[Any] | None = None,
    rules: HeightRules | None = None,
    layer_name: str = "buildings",
    notes: list[str] | None = None,
    progress: Progress = silent,
) -> Buildings:
    """Repair the footprints, give each a height, and give shared ground to the taller (on a tie, the earlier).

    >>> podium, tower = shapely.box(0, 0, 20, 20), shapely.box(5, 5, 15, 15)
    >>> shapely.area(clean_buildings([podium, tower], ["10 m", 40]).geometries).tolist()
    [300.0, 100.0]
    """
    notes = [] if notes is None else notes
    polygons, rows = repair(np.asarray(footprints, dtype=object), POLYGONS, layer_name, notes, stage(progress, 0, 0.3))
    heights_m, floor_counts = complete_heights(
        polygons, _picked(heights, rows), _picked(floors, rows), rules or HeightRules(), layer_name, notes
    )
    remains, trimmed = _without_overlaps(polygons, heights_m, stage(progress, 0.4, 1))
    kept = shapely.area(remains) > _SLIVER_M2
    if count := int((trimmed & kept).sum()):
        notes.append(f"'{layer_name}': {count:,} footprints lost the ground that they share with a taller one.")
    if count := int((~kept).sum()):
        notes.append(f"'{layer_name}': {count:,} footprints were dropped, as others cover them wholly.")
    if not kept.any():
        notes.append(f"'{layer_name}' has no buildings in reach, so the ground counts as open.")
    return Buildings(remains, heights_m, floor_counts).take(kept)


def clean_trees(
    geometries: Geometries | Sequence[Any],
    heights: Sequence[Any] | None = None,
    unit_m: float = 1.0,
    layer_name: str = "trees",
    notes: list[str] | None = None,
) -> Trees:
    """Crowns from polygons, or from trunks and rows of trees, which get a crown in proportion to their height."""
    notes = [] if notes is None else notes
    geometries = np.asarray(geometries, dtype=object)
    dimension = int(shapely.get_dimensions(geometries).max(initial=POINTS))
    shapes, rows = repair(geometries, dimension, layer_name, notes)
    rules = HeightRules(unit_m, fallback_m=_ASSUMED_TREE_M)
    heights_m, _ = complete_heights(shapes, _picked(heights, rows), None, rules, layer_name, notes)
    crowns = (
        shapes if dimension == POLYGONS else shapely.buffer(shapes, _CROWN_RADIUS_PER_HEIGHT * heights_m, quad_segs=4)
    )
    return Trees(crowns, heights_m)


def _picked(cells: Sequence[Any] | None, rows: Integers) -> list[Any] | None:
    return None if cells is None else np.asarray(cells, dtype=object)[rows].tolist()


def _without_overlaps(polygons: Geometries, heights_m: Floats, progress: Progress) -> tuple[Geometries, Mask]:
    tree, remains, trimmed = shapely.STRtree(polygons), polygons.copy(), np.zeros(len(polygons), bool)

    def trim(rows: slice) -> None:
        low, high = tree.query(polygons[rows])
        low += rows.start
        yields = (heights_m[high] > heights_m[low]) | ((heights_m[high] == heights_m[low]) & (high < low))
        low, high = low[yields], high[yields]
        meets = shapely.intersects(polygons[low], polygons[high])
        low, high = low[meets], high[meets]
        overlaps = ~shapely.touches(polygons[low], polygons[high])
        losers, winners = np.unique(low[overlaps]), polygons[high[overlaps]]
        covers = [
            winners[own[0]] if len(own) == 1 else shapely.union_all(winners[own]) for own in groups_of(low[overlaps])
        ]
        remains[losers] = parts_of_dimension(shapely.difference(polygons[losers], np.array(covers, object)), POLYGONS)
        trimmed[losers] = shapely.area(polygons[losers]) - shapely.area(remains[losers]) > _SLIVER_M2

    over_slices(trim, len(polygons), _FOOTPRINTS_IN_JOB, progress)
    return remains, trimmed

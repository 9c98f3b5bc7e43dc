"""Geometries made valid, flat and of one kind."""

import numpy as np
import shapely

from ..arrays import Geometries, Integers, Mask
from ..errors import InputError
from ..progress import Progress, silent
from ..workers import over_slices

POINTS, LINES, POLYGONS = 0, 1, 2
_KIND_NAMES = ("points", "lines", "polygons")
_COLLECTION = 7
_GEOMETRIES_IN_JOB = 4000


def repair(
    geometries: Geometries, dimension: int, layer_name: str, notes: list[str], progress: Progress = silent
) -> tuple[Geometries, Integers]:
    """The usable geometries of that dimension, and the row that each came from."""
    geometries, invalid = np.array(geometries, dtype=object), np.zeros(len(geometries), bool)
    found = shapely.get_dimensions(geometries[~shapely.is_empty(geometries)])
    if found.max(initial=-1) >= 0 and dimension not in found and _COLLECTION not in shapely.get_type_id(geometries):
        raise InputError(f"'{layer_name}' holds {_KIND_NAMES[found.max()]}, and {_KIND_NAMES[dimension]} are needed.")

    def mend(rows: slice) -> None:
        invalid[rows] = _mend(geometries[rows])

    over_slices(mend, len(geometries), _GEOMETRIES_IN_JOB, progress)
    geometries = parts_of_dimension(geometries, dimension)
    usable = (shapely.get_dimensions(geometries) == dimension) & ~shapely.is_empty(geometries)
    if repaired := int((invalid & usable).sum()):
        notes.append(f"'{layer_name}': {repaired:,} invalid geometries were repaired.")
    if skipped := int((~usable).sum()):
        notes.append(
            f"'{layer_name}': {skipped:,} features were skipped, as they are empty or not {_KIND_NAMES[dimension]}."
        )
    return geometries[usable], np.flatnonzero(usable)


def parts_of_dimension(geometries: Geometries, dimension: int) -> Geometries:
    """The same geometries, with each mixed collection cut down to its parts of one dimension."""
    geometries = geometries.copy()
    for row in np.flatnonzero(shapely.get_type_id(geometries) == _COLLECTION):
        parts = parts_of_dimension(shapely.get_parts(geometries[row]), dimension)
        geometries[row] = shapely.union_all(parts[shapely.get_dimensions(parts) == dimension])
    return geometries


def _mend(geometries: Geometries) -> Mask:
    """Changes them in place, and tells which were invalid."""
    has_z = shapely.has_z(geometries)
    geometries[has_z] = shapely.force_2d(geometries[has_z])
    invalid = ~shapely.is_valid(geometries) & ~shapely.is_missing(geometries)
    geometries[invalid] = [_made_valid(geometry) for geometry in geometries[invalid]]
    return invalid


def _made_valid(geometry: shapely.Geometry) -> shapely.Geometry | None:
    if not np.isfinite(shapely.get_coordinates(geometry)).all():
        return None
    # Part by part, since repairing a whole multipolygon would cut out the ground that its parts share.
    parts = shapely.make_valid(shapely.get_parts(geometry))
    return parts[0] if len(parts) == 1 else shapely.union_all(parts)

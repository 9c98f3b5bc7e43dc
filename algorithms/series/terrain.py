"""The class of ground in each cell."""

from collections.abc import Mapping

import numpy as np
import shapely

from ..arrays import Geometries, Integers, Mask
from ..cleaning.geometry import LINES, POLYGONS
from ..rasterize import line_segments, polygon_edges, sum_areas, sum_lengths
from .layout import Layout
from .settings import TERRAIN_CLASSES


def classify(layout: Layout, covers: Mapping[str, Geometries]) -> Integers:
    """(row, column) of places in TERRAIN_CLASSES. `covers` holds some classes' shapes, in the layout's coordinates.

    A class has the cells that its lines cross, and those that its polygons cover by half. A later class comes first.
    """
    terrain = np.zeros(layout.shape, np.int8)
    for index, name in enumerate(TERRAIN_CLASSES):
        if name in covers:
            terrain[_covered(layout, covers[name])] = index
    return terrain


def _covered(layout: Layout, shapes: Geometries) -> Mask:
    shapes, grid = shapely.transform(shapes, layout.on_unit_grid), layout.unit_grid
    lines, polygons = (shapes[shapely.get_dimensions(shapes) == dimension] for dimension in (LINES, POLYGONS))
    is_crossed = sum_lengths(line_segments(lines), np.ones(len(lines)), grid) > 1e-6
    return is_crossed | (sum_areas(polygon_edges(polygons), np.ones(len(polygons)), grid) > 0.5 - 1e-6)

"""The terrain classes of a map series, from a job's BUILDINGS, ROADS and GREENERY."""

import numpy as np
import shapely

from ...algorithms.arrays import Geometries, Integers
from ...algorithms.cleaning.geometry import LINES, POLYGONS, repair
from ...algorithms.errors import InputError
from ...algorithms.series.layout import Layout
from ...algorithms.series.settings import TERRAIN_CLASSES
from ...algorithms.series.terrain import classify
from ..job import Job
from .frame import Frame
from .vectors import Vector


def read_terrain(job: Job, frame: Frame, layout: Layout) -> Integers:
    vectors = {name: vector for name in TERRAIN_CLASSES if (vector := Vector.optional(job, name.upper()))}
    terrain = classify(layout, {name: _shapes(job, vector, frame, layout) for name, vector in vectors.items()})
    job.notes += [
        f"'{vector.name}' gives no cell of the maps the class '{name}'. Check that it lies over them."
        for name, vector in vectors.items()
        if not np.any(terrain == TERRAIN_CLASSES.index(name))
    ]
    return terrain


def _shapes(job: Job, vector: Vector, frame: Frame, layout: Layout) -> Geometries:
    if frame.crs.isValid() and not vector.crs.isValid():
        raise InputError(f"'{vector.name}' has no coordinate system, and the maps do. Assign it its own.")
    shapes = vector.read(frame, (), layout.bounds)[1]
    dimension = POLYGONS if (shapely.get_dimensions(shapes) == POLYGONS).any() else LINES
    return repair(shapes, dimension, vector.name, job.notes)[0]

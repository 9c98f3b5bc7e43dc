"""A survey of a user's own points or zones, some of which may be unusable."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely

from ..arrays import Bounds, Floats, Geometries
from ..cleaning.geometry import LINES, POINTS, POLYGONS, repair
from ..errors import InputError
from ..progress import Progress
from ..scene import Layer, Scene
from .cover import Cover
from .survey import Survey


def survey_places(
    survey: Survey,
    places: Geometries,
    read_scene: Callable[[Bounds, float], Scene],
    covers: Sequence[Cover],
    layer_name: str,
    notes: list[str],
    progress: Progress,
) -> dict[str, Floats]:
    """A column for each result, with NaN for a place that has no geometry."""
    dimension = int(shapely.get_dimensions(places).max(initial=POINTS))
    usable, rows = repair(places, dimension, layer_name, notes)
    if dimension == LINES or not len(usable):
        raise InputError(f"'{layer_name}' holds no points or polygons.")
    if dimension == POLYGONS:
        names, values = (
            [*survey.indicators, "edge"],
            survey.in_zones(read_scene(Layer(usable).bounds, 0), usable, covers, progress),
        )
    else:
        scene, xy = (
            read_scene(Layer(usable).bounds, max(survey.radii_m)),
            shapely.get_coordinates(shapely.centroid(usable)),
        )
        names, values = [name for name, _ in survey.bands], survey.at_points(scene, xy, covers, progress)
    if flagged := int(values[-1].sum()):
        notes.append(
            f"Edge of the data: {flagged:,} of {len(usable):,} places run off it. See the field '{names[-1]}'."
        )
    columns = np.full((len(names), len(places)), np.nan)
    columns[:, rows] = values
    return dict(zip(names, columns, strict=True))

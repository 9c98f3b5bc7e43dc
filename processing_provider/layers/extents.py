"""A job's EXTENT."""

from collections.abc import Sequence

from qgis.core import QgsRectangle

from ...algorithms.errors import InputError
from ..job import Job
from .frame import Placed, bounds_from


def read_extent(job: Job, inputs: Sequence[Placed]) -> Placed | None:
    """An extent that names no coordinate system is in that of the first layer."""
    if not job.given("EXTENT"):
        return None
    bounds = bounds_from(job.algorithm.parameterAsExtent(job.parameters, "EXTENT", job.context))
    if bounds is None:
        raise InputError("The extent is empty. Give it as xmin,xmax,ymin,ymax, or leave it out.")
    crs = job.algorithm.parameterAsExtentCrs(job.parameters, "EXTENT", job.context)
    value = job.parameters.get("EXTENT")
    is_bare = type(value) is QgsRectangle or (isinstance(value, str) and value.count(",") == 3 and "[" not in value)
    return Placed("extent", inputs[0].crs if inputs and (is_bare or not crs.isValid()) else crs, bounds)

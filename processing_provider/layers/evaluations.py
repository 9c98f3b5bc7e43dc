"""Reading a map with its observations, which may be a raster or points, and writing the residuals."""

from pathlib import Path

import numpy as np
from qgis.core import QgsRasterLayer

from ...algorithms.assessment.evaluation import Evaluation, against_points, against_raster
from ...algorithms.errors import InputError
from ...algorithms.monitors.readings import numeric_fields
from ...algorithms.rasterize import sum_points
from ...algorithms.tables.table import Table
from ..job import Job
from . import styles
from .frame import Frame
from .raster_output import RasterOutput, quantity_of
from .rasters import RasterSource
from .vector_output import write_with_columns
from .vectors import Vector


def evaluate_layers(job: Job) -> tuple[Evaluation, str]:
    """The evaluation, and the unit of the map."""
    source, layer = (
        RasterSource.of(job, "PREDICTED"),
        job.algorithm.parameterAsLayer(job.parameters, "OBSERVED", job.context),
    )
    observed = (
        RasterSource(job, layer)
        if isinstance(layer, QgsRasterLayer)
        else Vector.of(job, "OBSERVED", [job.text("OBSERVED_FIELD")])
    )
    inputs = (
        [observed.placed, source.placed] if isinstance(observed, RasterSource) else [source.placed, observed.placed]
    )
    frame = Frame.choose(inputs, job.context.transformContext(), source.placed, any_north=True)
    predicted, unit = (
        source.band(frame, job.integer("PREDICTED_BAND")),
        quantity.unit if (quantity := quantity_of(source)) else "ug/m3",
    )
    if isinstance(observed, RasterSource):
        evaluation = against_raster(
            predicted, observed.band(frame, job.integer("OBSERVED_BAND")), job.flag("STREETS_ONLY"), job.progress()
        )
    else:
        evaluation = against_points(
            predicted, observed.xy(frame), observed.table.numbers(_value_field(job, observed.table))
        )
    job.note(evaluation.notes)
    if not job.given("RESIDUALS"):
        return evaluation, unit
    if isinstance(observed, Vector) and Path(job.text("RESIDUALS")).suffix.lower() not in ("", ".tif", ".tiff"):
        columns = {"residual": evaluation.residuals, "predicted": evaluation.predicted}
        write_with_columns(job, "RESIDUALS", observed, columns, styles.CHANGE)
        return evaluation, unit
    grid, values = evaluation.grid or predicted.grid, evaluation.residuals
    if evaluation.xy is not None:
        known = np.isfinite(values)
        count = sum_points(evaluation.xy[known], np.ones(known.sum()), grid)
        values = sum_points(evaluation.xy[known], values[known], grid) / np.where(count > 0, count, np.nan)
    output = RasterOutput(job, "RESIDUALS", frame.crs, grid, [("residual", unit)])
    output.write_all([(grid, values[None])]).finish(output.ramp(styles.CHANGE))
    return evaluation, unit


def _value_field(job: Job, table: Table) -> str:
    candidates = [job.text("OBSERVED_FIELD")] if job.given("OBSERVED_FIELD") else numeric_fields(table, [])
    if len(candidates) != 1:
        raise InputError(
            f"Choose the observed field of '{table.name}'. Its numeric fields are: {', '.join(candidates) or 'none'}."
        )
    return candidates[0]

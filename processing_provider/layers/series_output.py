"""Writing a forecast's maps as a layer that the Temporal Controller plays, and their summaries."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsDateTimeRange
from qgis.PyQt.QtCore import QDateTime, Qt

from ...algorithms.limits import require_at_most
from ...algorithms.model import Quantity
from ...algorithms.progress import Progress
from ...algorithms.series.forecast import Forecast
from ...algorithms.series.layout import Layout
from ...algorithms.series.summaries import Summaries
from ...algorithms.tables.times import Times
from ..job import Job
from . import styles
from .frame import Crs
from .raster_output import RasterOutput

_SAMPLES_FOR_RAMP = 200_000
_MOST_GEOTIFF_BANDS = 65_535


def write_maps(job: Job, parameter: str, forecast: Forecast, progress: Progress) -> None:
    require_at_most(len(forecast), _MOST_GEOTIFF_BANDS, "Bands", "Give fewer rows, or ask for the summaries alone.")
    model = forecast.model
    bands = [(label, model.quantity.unit) for label in forecast.stamps.labels()]
    output, samples = _on_layout(job, parameter, model.layout, bands, model.quantity), []
    for first, rasters in forecast.rasters(progress):
        output.write(model.layout.unit_grid, rasters, first + 1)
        samples.append(rasters.ravel()[:: len(forecast) * model.layout.size // _SAMPLES_FOR_RAMP | 1].copy())
    # One scale serves all bands, so that a clean hour looks clean.
    output.finish(_played(output.ramp(styles.POLLUTION, samples), forecast.stamps.times, forecast.ends))


def write_summaries(job: Job, parameter: str, forecast: Forecast, summaries: Summaries, progress: Progress) -> None:
    layout, quantity = forecast.model.layout, replace(forecast.model.quantity, averaging=summaries.averaging)
    output = _on_layout(job, parameter, layout, summaries.bands, quantity)
    output.write(layout.unit_grid, summaries.rasters(progress))
    output.finish(output.ramp(styles.POLLUTION))


def _on_layout(
    job: Job, parameter: str, layout: Layout, bands: Sequence[tuple[str, str]], quantity: Quantity
) -> RasterOutput:
    """On the archive's own cells, which need not be square."""
    geotransform = layout.west, layout.cell_width, 0, layout.north, 0, -layout.cell_height
    return RasterOutput(job, parameter, Crs(layout.crs), layout.unit_grid, bands, quantity, geotransform)


def _played(colours: styles.Style, starts: Times, ends: Times) -> styles.Style:
    def dress(layer: Any) -> None:
        colours(layer)
        delay_s = int(_touching_ranges_overlap())
        ranges = (
            QgsDateTimeRange(_clock(start).addSecs(delay_s), _clock(end), True, False)
            for start, end in zip(starts, ends, strict=True)
        )
        temporal = layer.temporalProperties()
        temporal.setMode(Qgis.RasterTemporalMode.FixedRangePerBand)
        temporal.setFixedRangePerBand(dict(enumerate(ranges, 1)))
        temporal.setIsActive(True)

    return dress


def _touching_ranges_overlap() -> bool:
    """In QGIS 3.40 they do, and a frame would show the next band if that began just as the frame ends."""
    start = _clock(np.datetime64("2000-01-01T00", "s"))
    first, second = (QgsDateTimeRange(start.addSecs(step), start.addSecs(step + 60), True, False) for step in (0, 60))
    return first.overlaps(second) or second.overlaps(first)


def _clock(time: np.datetime64) -> QDateTime:
    """The Temporal Controller shows UTC. Labelled so, a time reads there as it does in the table."""
    return QDateTime.fromString(f"{time}Z", Qt.DateFormat.ISODate)

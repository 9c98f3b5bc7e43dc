"""The table of simulated runs, with the layers that it names."""

from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsProcessingUtils

from ...algorithms.formats.simulation import RANKED
from ...algorithms.simulations import Run
from ...algorithms.tables.table import Table
from ...algorithms.weather import Situation
from ...algorithms.wind_rose import DIRECTION_NAMES, SPEED_NAMES
from ..job import Job
from .frame import Frame
from .raster_output import quantity_of
from .rasters import RasterSource
from .scenes import SceneReader
from .vectors import Vector

_COLUMNS = ("plan", "concentration", "buildings", "roads", "wind_direction", "wind_speed", "trees")


def read_runs(job: Job, reach_m: float) -> list[Run]:
    table = Vector.of(job, "RUNS", _COLUMNS).table
    direction, speed = table.require(*DIRECTION_NAMES), table.find(*SPEED_NAMES)
    directions, speeds = table.directions(direction), table.numbers(speed) if speed else None
    table.refuse(direction, np.isnan(directions), "is not a wind direction.")
    if speed and speeds is not None:
        table.refuse(speed, ~(speeds > 0), "is not a wind speed above zero.")
    plans = table.texts("plan" if table.find("plan") else "buildings")
    table.refuse("plan" if table.find("plan") else "buildings", plans == "", "does not name a plan.")
    runs = []
    for row in range(len(table)):
        job.progress()(0)
        source = RasterSource(job, _layer(job, table, "concentration", row))
        if (quantity := quantity_of(source)) and quantity.averaging == RANKED:
            raise table.fault(
                "concentration", row, "is a ranked map. It mixes dates, so it is not one weather situation."
            )
        names = ["buildings", "roads"] + ["trees"] * bool(table.find("trees") and table.texts("trees")[row])
        vectors = {name.upper(): Vector.of_layer(job, _layer(job, table, name, row)) for name in names}
        # A solver's wind direction counts from the north of its own grid, however that is turned.
        inputs = [source.placed, *(vector.placed for vector in vectors.values())]
        frame = Frame.choose(inputs, job.context.transformContext(), any_north=True)
        concentration = source.band(frame)
        scene = SceneReader(job, frame, vectors).read(concentration.grid.bounds, reach_m)
        situation = Situation(float(directions[row]), None if speeds is None else float(speeds[row]))
        runs.append(Run(str(plans[row]).casefold(), source.name, scene, situation, concentration))
    return runs


def _layer(job: Job, table: Table, column: str, row: int) -> Any:
    """A path relative to the table, with any |layername= after it, or the id or name of a layer of the project."""
    text = str(table.texts(column)[row])
    file, bar, options = text.partition("|")
    path = (table.folder or Path()) / file.strip().replace("\\", "/")
    hint = QgsProcessingUtils.LayerHint.Raster if column == "concentration" else QgsProcessingUtils.LayerHint.Vector
    source = f"{path}{bar}{options}" if path.is_file() else text
    layer = QgsProcessingUtils.mapLayerFromString(source, job.context, True, hint) if text else None
    if layer is None or not layer.isValid():
        raise table.fault(column, row, "cannot be opened. Paths count from the table's own folder.")
    return layer

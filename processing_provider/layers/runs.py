"""The table of simulated runs, with the layers that it names."""

from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsProcessingUtils

from ...algorithms.errors import InputError
from ...algorithms.formats.simulation import RANKED
from ...algorithms.model import Quantity
from ...algorithms.simulations import Run
from ...algorithms.tables.table import Table
from ...algorithms.weather import Situation
from ...algorithms.wind_rose import DIRECTION_NAMES, SPEED_NAMES, speed_field_of, wind_speeds
from ..job import Job
from . import geopackages
from .frame import Frame
from .raster_output import quantity_of
from .rasters import RasterSource
from .scenes import SceneReader
from .vectors import Vector

_COLUMNS = ("plan", "concentration", "buildings", "roads", "trees", *DIRECTION_NAMES, *SPEED_NAMES)


def read_runs(job: Job, reach_m: float) -> list[Run]:
    table = Vector.of(job, "RUNS", _COLUMNS).table
    if not len(table):
        raise InputError(f"'{table.name}' lists no runs.")
    situations, plan = _situations(table), "plan" if table.find("plan") else "buildings"
    plans = table.names(plan)
    table.refuse(plan, plans == "", "does not name a plan.")
    sources = [RasterSource(job, _layer(job, table, "concentration", row)) for row in range(len(table))]
    quantities = [quantity_of(source) for source in sources]
    _require_one_quantity(table, quantities)
    runs = []
    for row, (source, situation) in enumerate(zip(sources, situations, strict=True)):
        job.progress()(0)
        names = ["buildings", "roads"] + ["trees"] * bool(table.find("trees") and table.texts("trees")[row])
        vectors = {name.upper(): Vector.of_layer(job, _layer(job, table, name, row)) for name in names}
        # A solver's wind direction counts from the north of its own grid, however that is turned.
        inputs = [source.placed, *(vector.placed for vector in vectors.values())]
        frame = Frame.choose(inputs, job.context.transformContext(), any_north=True)
        concentration = source.band(frame)
        scene = SceneReader(job, frame, vectors).read(concentration.grid.bounds, reach_m)
        runs.append(Run(str(plans[row]).casefold(), source.name, scene, situation, concentration, quantities[row]))
    return runs


def _situations(table: Table) -> list[Situation]:
    direction, speed = table.require(*DIRECTION_NAMES), speed_field_of(table)
    directions = table.directions(direction)
    table.refuse(direction, np.isnan(directions), "is not a wind direction.")
    if speed is None:
        return [Situation(degrees) for degrees in directions.tolist()]
    speeds = wind_speeds(table, speed)
    table.refuse(speed, ~(speeds > 0), "is not a wind speed above zero.")
    return [Situation(*wind) for wind in zip(directions.tolist(), speeds.tolist(), strict=True)]


def _require_one_quantity(table: Table, quantities: list[Quantity | None]) -> None:
    """As far as the maps record it."""
    recorded = {row: quantity for row, quantity in enumerate(quantities) if quantity}
    for row, quantity in recorded.items():
        if quantity.averaging == RANKED:
            raise table.fault(
                "concentration", row, "is a ranked map. It mixes dates, so it is not one weather situation."
            )
    for part in ("pollutant", "unit"):
        known = [(row, getattr(quantity, part)) for row, quantity in recorded.items() if getattr(quantity, part)]
        for row, own in known:
            if own != known[0][1]:
                raise table.fault("concentration", row, f"holds {own}, and an earlier run holds {known[0][1]}.")


def _layer(job: Job, table: Table, column: str, row: int) -> Any:
    """A path relative to the table, with any |layername= after it, or the id or name of a layer of the project."""
    text = str(table.texts(column)[row])
    file, bar, options = text.partition("|")
    path = (table.folder or Path()) / file.strip().replace("\\", "/")
    hint = QgsProcessingUtils.LayerHint.Raster if column == "concentration" else QgsProcessingUtils.LayerHint.Vector
    if not bar and column != "concentration" and column in geopackages.layer_names(path):
        bar, options = "|", f"layername={column}"
    source = f"{path}{bar}{options}" if path.is_file() else text
    layer = QgsProcessingUtils.mapLayerFromString(source, job.context, True, hint) if text else None
    if layer is None or not layer.isValid():
        raise table.fault(column, row, "cannot be opened. Paths count from the table's own folder.")
    return layer

"""GRAL's ESRI ASCII grids, weather files and line sources."""

import re
from pathlib import Path

import numpy as np
import shapely

from ..arrays import Floats, Geometries
from ..errors import InputError
from ..model import Quantity
from ..pollutants import pollutant_in
from ..rasters import Raster
from ..tables.sheets import as_table, header_row, read_rows
from ..tables.table import Table
from .outlines import outlines_of
from .simulation import Choice, Simulation
from .units import in_micrograms

HEIGHTS_FILE = "*building_heights.txt"
_LINE_ENDS = ("x1", "y1", "x2", "y2")


def is_ascii_grid(head: str) -> bool:
    return head.lstrip().lower().startswith("ncols")


def is_weather(head: str) -> bool:
    return _is_classified(head) or bool(re.match(r"\s*\d\d?\.\d\d?(\.\d{2,4})?,\s*\d\d?(:\d\d)?(,\s*[\d.]+){3}", head))


def is_line_sources(head: str) -> bool:
    return "x1,y1,z1,x2,y2,z2" in head.replace(" ", "").lower()


def read_heights(heights: Raster) -> Simulation:
    values = np.nan_to_num(heights.read(heights.grid))
    return Simulation(heights.grid, {("building_height", "m"): values}, buildings=outlines_of(values, heights.grid))


def read_concentration(raster: Raster, head: str, file_name: str, heights: Raster | None, choice: Choice) -> Simulation:
    """GRAL writes 0 in buildings, and also on clean open ground. Only the heights tell them apart."""
    stated = re.search(r"Unit:\s*(\S+)", head)
    # An older GRAL writes the micro sign and the cube in a Windows code page.
    unit = re.sub("^\ufffd", "u", re.sub("\ufffd$", "3", stated[1])) if stated else "ug/m3"
    factor, unit = in_micrograms(unit, pollutant_in(file_name), choice.notes)
    values, buildings = raster.read(raster.grid) * factor, None
    if heights is None:
        choice.notes.append(
            "No building heights were given, so buildings hold 0. Training leaves them out by their footprints."
        )
    else:
        values[heights.read(raster.grid) > 0] = np.nan
        buildings = read_heights(heights).buildings
    quantity = Quantity(pollutant_in(file_name), unit)
    return Simulation(raster.grid, {(quantity.pollutant or "concentration", unit): values}, quantity, buildings)


def read_weather(path: Path, head: str) -> dict[str, Floats]:
    """A wind table from meteopgt.all or mettimeseries.dat. Both give the direction in tens of degrees."""
    rows = read_rows(path)[2 if _is_classified(head) else 0 :]
    positions = (
        {"wind_direction": 0, "wind_speed": 1, "frequency": 3}
        if _is_classified(head)
        else {"wind_direction": 3, "wind_speed": 2}
    )
    if short := [row.number for row in rows if len(row.cells) < 4]:
        raise InputError(f"'{path.name}', row {short[0]} has too few values.")
    table = Table(
        path.name,
        {name: [row.cells[at] for row in rows] for name, at in positions.items()},
        [row.number for row in rows],
    )
    columns = {name: table.numbers(name) for name in positions}
    table.refuse("wind_direction", columns["wind_direction"] > 36, "is not a direction in tens of degrees.")
    return columns | {"wind_direction": columns["wind_direction"] * 10 % 360}


def read_line_sources(path: Path) -> tuple[Geometries, Floats]:
    """The straight pieces of line.dat, and their emissions in kg/(km h)."""
    rows = read_rows(path)
    header = rows[header_row(rows, _LINE_ENDS)]
    # The settings for deposition at the end of a row have no names.
    table = as_table(path, [row._replace(cells=row.cells[: len(header.cells)]) for row in rows], _LINE_ENDS)
    emission = next((name for name in table.columns if "kg/(km*h)" in name), None)
    if emission is None:
        raise InputError(f"'{path.name}' has no column of emissions, such as NOx[kg/(km*h)].")
    ends = np.column_stack([table.coordinates(name) for name in _LINE_ENDS])
    table.refuse("x1", np.isnan(ends).any(axis=1), "is in a row that lacks a coordinate.")
    return shapely.linestrings(ends.reshape(-1, 2, 2)), table.numbers(emission)


def _is_classified(head: str) -> bool:
    return "wind direction sector" in head.lower()

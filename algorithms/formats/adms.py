"""ADMS's gridded and point output (.gst, .pst, .glt, .plt)."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..model import Quantity
from ..pollutants import pollutant_in
from ..tables.sheets import read_csv
from .receptors import gridded
from .simulation import Choice, Simulation, averaging_of
from .units import in_micrograms


def is_adms(head: str) -> bool:
    return "X(m)" in head and "Y(m)" in head


def read_adms(path: Path, choice: Choice) -> Simulation:
    table = read_csv(path, ("X(m)", "Y(m)"))
    columns = [
        name for name in table.columns if name.partition("|")[0].strip().endswith("Conc") and name.count("|") > 1
    ]
    if not columns:
        raise InputError(f"'{path.name}' has no column of concentrations, such as Conc|ug/m3|NO2.")
    column = choice.one_of(columns, path.name)
    _, unit, species = (part.strip() for part in column.split("|")[:3])
    factor, unit = in_micrograms(unit, species, choice.notes)
    x, y = table.coordinates("X(m)"), table.coordinates("Y(m)")
    heights_m = table.numbers("Z(m)") if table.find("Z(m)") else np.zeros(len(table))
    kept, averaging = np.isfinite(x + y), ""
    if table.find("Year"):
        year, day, hour = (table.numbers(name) for name in ("Year", "Day", "Hour"))
        table.refuse("Year", np.isnan(year + day + hour), "is in a row with no year, day or hour.")
        # Hour 1 ends at 01:00.
        starts = (year.astype(int) - 1970).astype("datetime64[Y]") + ((day - 1) * 24 + hour - 1).astype(
            "timedelta64[h]"
        )
        kept &= choice.within_dates(starts.astype("datetime64[s]"), path.name)
        averaging = averaging_of(len(np.unique(starts[kept])))
    else:
        choice.require_no_times(path.name)
    values = table.numbers(column) * factor
    choice.notes.extend(table.notes)
    grid, cells = gridded(np.column_stack([x, y])[kept], heights_m[kept], values[kept], choice, path.name)
    return Simulation.of_concentration(grid, cells, Quantity(pollutant_in(species) or species, unit, averaging))

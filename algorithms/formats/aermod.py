"""AERMOD's PLOTFILE and POSTFILE."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..model import Quantity
from ..tables.times import Times, parse_time
from .receptors import gridded
from .simulation import RANKED, Choice, Simulation, averaging_of

# Fortran drops the E of an exponent with three digits.
_NUMBER = r"[+-]?\d*\.\d+(?:[Ee][+-]?\d+|[+-]\d{3})?"
# NET ID can be blank, so only the words up to the date or rank are read by position.
_ROW = re.compile(rf"\s*((?:{_NUMBER}\s+){{6,}})(\d+-HR|MONTH|PERIOD|ANNUAL)\s+(\S+)(?:\s+(\S+))?.*", re.ASCII)
_HOURS = {"MONTH": 730, "ANNUAL": 8760}


class Row(NamedTuple):
    x: float
    y: float
    value: float
    height_m: float
    period: str
    group: str
    stamp: str
    """A date, a rank, or a count of hours or years."""


def parse_fortran(word: str) -> float:
    """
    >>> parse_fortran("0.282465-103")
    2.82465e-104
    """
    return float(re.sub(r"(?<=\d)(?=[+-])", "e", word))


def parse_row(line: str) -> Row | None:
    if not (match := _ROW.fullmatch(line.rstrip())):
        return None
    numbers = match[1].split()
    x, y, value, height_m = (parse_fortran(numbers[index]) for index in (0, 1, 2, -1))
    return Row(x, y, value, height_m, match[2], match[3], match[4] or "") if np.isfinite([x, y, value]).all() else None


def is_aermod(head: str) -> bool:
    return head.lstrip().startswith("* AERMOD") or any(map(parse_row, head.splitlines()[:20]))


def read_aermod(text: str, file_name: str, choice: Choice) -> Simulation:
    rows = _rows(text, file_name)
    group = choice.one_of((row.group for row in rows), file_name, usual="ALL")
    x, y, values, heights_m, periods, _, stamps = map(
        np.array, zip(*(r for r in rows if r.group == group), strict=True)
    )
    if len(set(periods)) > 1:
        raise InputError(f"'{file_name}' mixes the averaging periods {', '.join(np.unique(periods))}. Export one.")
    period, kept = str(periods[0]), np.ones(len(x), bool)
    hours = _HOURS.get(period) or (int(period[:-3]) if period.endswith("-HR") else _count(str(stamps[0])))
    if not np.char.isdigit(stamps).all():
        choice.notes.append(f"'{file_name}' is a ranked plot file. It mixes dates, so it is not one weather situation.")
        averaging = RANKED
    elif period in ("PERIOD", "ANNUAL"):
        averaging = averaging_of(hours) if hours else ""
    else:
        ends = _hour_endings(stamps, file_name)
        kept = choice.within_dates(ends - np.timedelta64(hours, "h"), file_name)
        averaging = averaging_of(hours * len(np.unique(ends[kept])))
    grid, cells = gridded(np.column_stack([x, y])[kept], heights_m[kept], values[kept], choice, file_name)
    return Simulation.of_concentration(grid, cells, Quantity(averaging=averaging))


def _rows(text: str, file_name: str) -> list[Row]:
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        if re.match(r"\*\s+X\s+Y\s", line) and "CONC" not in line.split("ZELEV")[0]:
            raise InputError(f"'{file_name}' holds deposition, not concentrations.")
        if line.strip() and not line.startswith("*"):
            if (row := parse_row(line)) is None:
                raise InputError(
                    f"'{file_name}', line {number} is not a row of an AERMOD plot file: '{line.strip()[:60]}'."
                )
            rows.append(row)
    if not rows:
        raise InputError(f"'{file_name}' holds no receptors.")
    return rows


def _count(stamp: str) -> int:
    return int(stamp) if stamp.isdecimal() else 0


def _hour_endings(stamps: NDArray[np.str_], file_name: str) -> Times:
    """From YYMMDDHH, or the same with a century."""
    distinct, position = np.unique(np.char.zfill(stamps, 8), return_inverse=True)
    times = [parse_time(f"{s[-4:-2]}/{s[-6:-4]}/{s[:-6]} {s[-2:]}:00", day_first=True) for s in distinct.tolist()]
    if None in times:
        raise InputError(f"'{file_name}': '{distinct[times.index(None)]}' is not a date as YYMMDDHH.")
    return np.array(times, "datetime64[s]")[position]

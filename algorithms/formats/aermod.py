"""AERMOD's PLOTFILE and POSTFILE."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..limits import MAX_ROWS, require_at_most
from ..model import Quantity
from ..progress import Progress, silent
from ..tables.times import Times, parse_time
from .receptors import gridded
from .simulation import RANKED, Choice, Simulation, averaging_of

# Fortran drops the E of an exponent with three digits.
_NUMBER = r"[+-]?\d*\.\d+(?:[Ee][+-]?\d+|[+-]\d{3})?"
# NET ID can be blank, and columns of deposition can follow the value, so the flagpole's height is the last number.
_ROW = re.compile(
    rf"\s*({_NUMBER})\s+({_NUMBER})\s+({_NUMBER})\s+(?:{_NUMBER}\s+){{2,5}}({_NUMBER})\s+"
    r"(\d{1,4}-HR|MONTH|PERIOD|ANNUAL)\s+(\S{1,8})(?:\s+(\S{1,10}))?(?!\S)",
    re.ASCII,
)
_COLUMN_NAMES = re.compile(r"\*\s+X\s+Y\s")
_HOURS = {"MONTH": 730, "ANNUAL": 8760}
_BYTES_AT_ONCE = 2_000_000


class Row(NamedTuple):
    x: float
    y: float
    value: float
    height_m: float
    period: str
    group: str
    stamp: str
    """A date, a rank, or a count of hours or years."""


_ROW_TYPE = np.dtype(list(zip(Row._fields, ("f8", "f8", "f8", "f4", "S7", "S8", "S10"), strict=True)))


def parse_fortran(word: str) -> float:
    """
    >>> parse_fortran("0.282465-103")
    2.82465e-104
    """
    return float(f"{word[:-4]}e{word[-4:]}" if len(word) > 4 and word[-4] in "+-" and word[-5].isdigit() else word)


def parse_row(line: str) -> Row | None:
    if not (line.isascii() and (match := _ROW.match(line))):
        return None
    x, y, value, height_m = map(parse_fortran, match.group(1, 2, 3, 4))
    return (
        Row(x, y, value, height_m, match[5], match[6], match[7] or "") if abs(x + y + value + height_m) < 1e30 else None
    )


def is_aermod(head: str) -> bool:
    return head.lstrip().startswith("* AERMOD") or any(map(parse_row, head.splitlines()[:20]))


def read_aermod(path: Path, choice: Choice, progress: Progress = silent) -> Simulation:
    rows = np.concatenate([np.empty(0, _ROW_TYPE), *_rows(path, progress)])
    if not len(rows):
        raise InputError(f"'{path.name}' holds no receptors.")
    group = choice.one_of(_distinct(rows["group"]), path.name, usual="ALL")
    rows = rows[rows["group"] == group.encode()]
    periods, stamps = _distinct(rows["period"]), _distinct(rows["stamp"])
    if len(periods) > 1:
        raise InputError(f"'{path.name}' mixes the averaging periods {', '.join(periods)}. Export one.")
    period, is_ranked = periods[0], any(re.fullmatch(r"\d+(ST|ND|RD|TH)", stamp) for stamp in stamps)
    if is_ranked or period in ("PERIOD", "ANNUAL"):
        choice.require_no_times(path.name)
    if is_ranked:
        if len(stamps) > 1:
            raise InputError(f"'{path.name}' mixes the ranks {', '.join(stamps)}. Export one.")
        choice.notes.append(f"'{path.name}' is a ranked plot file. It mixes dates, so it is not one weather situation.")
        hours = 0
    elif period == "PERIOD":
        hours = int(stamps[0]) if stamps[0].isdecimal() else 0
    elif period == "ANNUAL":
        hours = _HOURS[period]
    else:
        ends, hours = _hour_endings(rows["stamp"], path.name), _HOURS.get(period) or int(period[:-3])
        # Months differ in length, and each one's middle lies well within it.
        months = (ends - np.timedelta64(hours // 2, "h")).astype("datetime64[M]")
        starts = months if period == "MONTH" else ends - np.timedelta64(hours, "h")
        kept = choice.within_dates(starts.astype("datetime64[s]"), path.name)
        rows, hours = rows[kept], hours * len(np.unique(ends[kept]))
    grid, cells = gridded(np.column_stack([rows["x"], rows["y"]]), rows["height_m"], rows["value"], choice, path.name)
    averaging = RANKED if is_ranked else averaging_of(hours) if hours else ""
    return Simulation.of_concentration(grid, cells, Quantity(averaging=averaging))


def _rows(path: Path, progress: Progress) -> Iterator[NDArray[Any]]:
    """A piece at a time: a year of hours can run to gigabytes."""
    number, read = 0, 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while lines := file.readlines(_BYTES_AT_ONCE):
            rows = []
            for line in lines:
                number += 1
                if row := parse_row(line):
                    rows.append(row)
                elif _COLUMN_NAMES.match(line) and "CONC" not in line.split("ZELEV")[0]:
                    raise InputError(f"'{path.name}' holds deposition, not concentrations.")
                elif line.strip() and not line.startswith("*"):
                    shown = line.strip()[:60]
                    raise InputError(f"'{path.name}', line {number} is not a row of an AERMOD plot file: '{shown}'.")
            read += sum(map(len, lines))
            share = min(1, read / path.stat().st_size)
            require_at_most(number / share, MAX_ROWS, f"Rows in '{path.name}'", "Export fewer hours or receptors.")
            progress(share)
            yield np.array(rows, _ROW_TYPE)


def _distinct(words: NDArray[np.bytes_]) -> list[str]:
    starts_run = np.append(True, words[1:] != words[:-1])
    return np.unique(words[starts_run]).astype(str).tolist()


def _hour_endings(stamps: NDArray[np.bytes_], file_name: str) -> Times:
    """From YYMMDDHH, or the same with a century."""
    distinct, position = np.unique(stamps, return_inverse=True)
    texts = [stamp.zfill(8) for stamp in distinct.astype(str).tolist()]
    times = [parse_time(f"{s[-4:-2]}/{s[-6:-4]}/{s[:-6]} {s[-2:]}:00", day_first=True) for s in texts]
    if None in times:
        raise InputError(f"'{file_name}': '{texts[times.index(None)]}' is not a date as YYMMDDHH.")
    return np.array(times, "datetime64[s]")[position]

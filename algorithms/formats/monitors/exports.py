"""One exported file, whichever way it is laid out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...tables.clocks import CLOCK_PARTS
from ...tables.locations import LOCATION_NAMES
from ...tables.sheets import Row, as_table
from ...tables.times import TIME_NAMES
from .layout import Layout
from .plain import read_plain
from .records import Monitors
from .site_rows import TITLE_ROWS, read_under_site_rows
from .stations import SITE_NAMES

_HOUR_ENDING = re.compile(r"hour[ -]ending|24:00|Kod stanowiska", re.IGNORECASE)


def read_monitors(path: Path, rows: Sequence[Row], layout: Layout, notes: list[str]) -> Monitors:
    if not layout.hour_ending and any(
        _HOUR_ENDING.search(str(cell)) for row in rows[:TITLE_ROWS] for cell in row.cells
    ):
        notes.append(
            f"The times of '{path.name}' seem to mark the end of each hour. They are kept as written: see the setting."
        )
    monitors = read_under_site_rows(path, rows, layout)
    if monitors is None:
        expected = (layout.site_field, layout.time_field, *SITE_NAMES, *TIME_NAMES, *CLOCK_PARTS, *LOCATION_NAMES)
        table = as_table(path, rows, expected, notes)
        # The missing values are counted once, over all files.
        monitors = read_plain(replace(table, notes=[]), path.stem, layout, notes)
    if not (monitors.numeric and len(monitors.sites)):
        raise InputError(f"'{path.name}' holds no readings.")
    known = monitors.sites != ""
    known &= True if monitors.times is None else ~np.isnat(monitors.times)
    if not known.any():
        raise InputError(f"No reading of '{path.name}' has both a site and a time.")
    if not known.all():
        notes.append(f"'{path.name}': {(~known).sum():,} readings have no site or no time, and were left out.")
    return monitors.take(np.flatnonzero(known))

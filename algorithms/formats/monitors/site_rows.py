"""Sheets in which rows above the data name each column's site, pollutant and place, as GIOS and UK-AIR export."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...pollutants import pollutant_at_start
from ...tables.clocks import clock_in
from ...tables.locations import Locations, locations_in
from ...tables.sheets import Row, as_table, unique_names
from ...tables.table import Table, simplified
from ...tables.times import TIME_NAMES, is_date
from .layout import POLLUTANT_NAMES, Layout, is_bookkeeping
from .records import Monitors
from .stations import SITE_NAMES

TITLE_ROWS = 30

_SITE_KEYS = frozenset(map(simplified, SITE_NAMES))


def read_under_site_rows(path: Path, rows: Sequence[Row], layout: Layout) -> Monitors | None:
    """None if the sheet is not of this kind."""
    first = next((index for index, row in enumerate(rows[:TITLE_ROWS]) if is_date(str(row.cells[0]).strip())), 0)
    if first < 2 or _SITE_KEYS & {simplified(str(cell)) for cell in rows[first - 1].cells[1:]}:
        return None
    above, width = (
        {simplified(str(row.cells[0])): row for row in rows[:first]},
        max(len(r.cells) for r in rows[:TITLE_ROWS]),
    )

    def labels(*keys: str) -> list[str]:
        row = next((above[simplified(key)] for key in keys if simplified(key) in above), None)
        return [*(str(cell).strip() for cell in row.cells), *[""] * width][:width] if row else []

    if not (site_row := labels(*SITE_NAMES)):
        return None
    sites = (
        Table(path.name, {site_row[0]: site_row}, range(1, width + 1), row_word="column").names(site_row[0]).tolist()
    )
    header = labels(*TIME_NAMES) or ["time", *(labels(*POLLUTANT_NAMES) or ["value"] * width)[1:]]
    table = as_table(path, [Row(0, header), *rows[first:]], header)
    clock, names = clock_in(table, layout.time_field, layout.hour_ending), list(table.columns)
    by_site: dict[str, list[int]] = {}
    site = ""
    for index in range(1, width):
        site = sites[index] or site
        if site and not is_bookkeeping(names[index]) and not (clock and names[index] in clock.columns):
            by_site.setdefault(site, []).append(index)
    if not by_site:
        raise InputError(f"'{path.name}' names no site above its columns.")
    parts = []
    for site, indices in by_site.items():
        quantities = unique_names([_quantity(header[index]) for index in indices])
        columns = {name: table.numbers(names[index]) for name, index in zip(quantities, indices, strict=True)}
        place = {name: [own[sites.index(site, 1)]] for name in ("longitude", "latitude") if (own := labels(name))}
        locations = _repeated(
            locations_in(Table(path.name, place, [sites.index(site, 1) + 1], row_word="column")), len(table)
        )
        parts.append(Monitors(np.full(len(table), site), clock and clock.times, columns, locations))
    return Monitors.stacked(parts)


def _quantity(heading: str) -> str:
    """The short name of a pollutant that the heading starts with. 'Volatile PM10' is not PM10."""
    heading = re.sub(r"</?sub>", "", heading)
    return pollutant_at_start(heading) or heading


def _repeated(locations: Locations | None, rows: int) -> Locations | None:
    return locations and locations._replace(geometries=np.repeat(locations.geometries, rows))

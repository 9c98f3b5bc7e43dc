"""Pairing an archive's maps with the rows of a table."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..errors import InputError
from ..learning.dataset import sample_rows
from ..tables.times import coarsest
from .stamps import Stamps


class Pairs(NamedTuple):
    """In order of time."""

    maps: Integers
    stamps: Stamps
    pair_of_row: Integers
    """-1 for a row that belongs to no map."""

    def means(self, values: Floats) -> Floats:
        """For each pair, the mean of the known values in its rows. `values` is (row, column)."""
        totals, counts = np.zeros((2, len(self.maps) + 1, values.shape[1]))
        # Counted from the least value, so that rounding cannot make a constant column vary.
        least = np.fmin.reduce(values)
        np.add.at(totals, self.pair_of_row, np.nan_to_num(values - least))
        np.add.at(counts, self.pair_of_row, np.isfinite(values))
        return least + (totals / np.where(counts > 0, counts, np.nan))[:-1]


def pair_up(maps: Stamps, rows: Stamps, table_name: str, most: int, seed: int, notes: list[str]) -> Pairs:
    """At most `most` pairs. Rows that share a map, such as the hours of a daily map, all belong to it."""
    if not rows.known.any():
        raise InputError(f"'{table_name}' has no row with a time.")
    if not _share_a_clock(maps, rows):
        maps = _in_table_order(maps, rows, table_name, notes)
    unit = _common_unit(maps, rows, table_name)
    map_keys, row_keys = (stamps.times.astype(f"datetime64[{unit}]") for stamps in (maps, rows))
    found = np.flatnonzero(np.isin(map_keys, row_keys[rows.known]))
    if not len(found):
        raise InputError(f"No map has a row in '{table_name}'. The maps run {maps.span}, and the rows {rows.span}.")
    if undated := int((~maps.known).sum()):
        notes.append(f"{undated:,} of {len(maps):,} maps have no time in their name, and are left out.")
    if unmatched := len(maps) - undated - len(found):
        notes.append(f"{unmatched:,} of {len(maps):,} maps have no row in '{table_name}', and are left out.")
    used = int(np.isin(row_keys, map_keys[found]).sum())
    if used < len(rows):
        notes.append(f"{len(rows) - used:,} of {len(rows):,} rows of '{table_name}' have no map, and are left out.")
    if used > len(found):
        notes.append(f"{used:,} rows belong to {len(found):,} maps. Rows that share a map are averaged.")
    if len(found) > most:
        notes.append(f"Of {len(found):,} maps, a seeded sample of {most:,} is used.")
    found = found[np.argsort(map_keys[found])][sample_rows(len(found), most, seed)]
    keys = map_keys[found]
    position = np.minimum(np.searchsorted(keys, row_keys), len(keys) - 1)
    stamps = Stamps(keys.astype("datetime64[s]"), rows.is_dated)
    return Pairs(found, stamps, np.where(keys[position] == row_keys, position, -1))


def _share_a_clock(maps: Stamps, rows: Stamps) -> bool:
    if maps.is_dated != rows.is_dated or not maps.known.any():
        return False
    # Steps counted from 1 against steps counted from 0 would match, each with its neighbour.
    return maps.is_dated or len(maps) != len(rows) or bool(np.isin(maps.times, rows.times).all())


def _in_table_order(maps: Stamps, rows: Stamps, table_name: str, notes: list[str]) -> Stamps:
    if len(maps) != len(rows):
        raise InputError(
            f"The {len(maps):,} maps cannot be matched with the {len(rows):,} rows of '{table_name}', as "
            f"{'the time field holds' if maps.is_dated else 'the maps have'} no dates. Give both times such as "
            "2024-01-31T13:00 (for maps, in the name of each band or file), or give exactly one row for each map."
        )
    notes.append(f"The maps and '{table_name}' share no times, so the first map goes with the first row, and so on.")
    return rows.take(np.argsort(np.argsort(maps.times, kind="stable")))


def _common_unit(maps: Stamps, rows: Stamps, table_name: str) -> str:
    """The coarser of their periods, so that a map stamped at noon still finds the row of its day."""
    times, counts = np.unique(maps.times[maps.known], return_counts=True)
    if counts.max() > 1:
        label = Stamps(times[counts > 1], maps.is_dated).labels()[0]
        raise InputError(f"Several maps have the time {label}. Keep one pollutant, and one map for each time.")
    unit = coarsest(maps.period, rows.period)
    if len(np.unique(times.astype(f"datetime64[{unit}]"))) == len(times):
        return unit
    if unit in "YMD":
        raise InputError(f"The maps are closer in time than the rows of '{table_name}'. Its times need the hour too.")
    return "s"

"""An archive of maps and a table of predictors, read and paired for training."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Floats, Integers
from ..errors import InputError
from ..grid import Grid
from ..limits import require_at_most
from ..progress import Progress, silent
from ..tables.table import Table
from ..tables.times import Times
from .fields import Fields, listed
from .gaps import is_learnable
from .layout import Layout
from .maps import Maps
from .matching import Pairs, pair_up
from .settings import Settings
from .stamps import Stamps

LEAST_MAPS = 8
MAX_MAP_CELLS = 10_000_000
MAX_ARCHIVE_VALUES = 2_000_000_000

_USUAL_MOST_MAPS = 2000
_USUAL_MOST_VALUES = 500_000_000


class Archive(Protocol):
    name: str
    layout: Layout
    stamps: Stamps

    def read(self, maps: Integers, progress: Progress) -> Floats:
        """A new array of (map, row, column) in single precision, with NaN for nodata."""


class ArrayArchive:
    """Maps in memory, as (map, row, column) with NaN for nodata, and the time at which each starts."""

    def __init__(self, maps: Floats, times: Times, grid: Grid, crs: str = "", name: str = "maps") -> None:
        if maps.shape != (len(times), *grid.shape):
            raise InputError(f"'{name}' needs a map of {grid.rows} x {grid.columns} cells for each time.")
        self._maps, self.name, self.stamps = maps, name, Stamps(np.asarray(times, "datetime64[s]"), True)
        self.layout = Layout(grid.west, grid.north, grid.cell_m, grid.cell_m, *grid.shape, crs)

    def read(self, maps: Integers, progress: Progress) -> Floats:
        return self._maps[maps].astype(np.float32, copy=False)


@dataclass(frozen=True)
class FieldChoice:
    time: str
    predictors: Sequence[str]
    direction: str = ""
    stations: Sequence[str] = ()
    """By default they are recognised."""
    hour_ending: bool = False


@dataclass(frozen=True, eq=False)
class Study:
    """A row of `columns` and a stamp for each map, in order of time."""

    name: str
    layout: Layout
    maps: Maps
    stamps: Stamps
    fields: Fields
    columns: Floats

    @classmethod
    def read(
        cls, archive: Archive, table: Table, choice: FieldChoice, settings: Settings, progress: Progress = silent
    ) -> Study:
        """What is left out or assumed is added to the table's notes."""
        notes, time = table.notes, table.require(choice.time)
        rows = Stamps.of_column(table, time, choice.hour_ending)
        stations = [table.require(name) for name in choice.stations]
        predictors = [*choice.predictors, *stations]
        fields = Fields.choose(table, predictors, choice.direction, time, rows.is_dated, choice.hour_ending)
        pairs = pair_up(archive.stamps, rows, table.name, _most_maps(archive, settings), settings.seed, notes)
        fields, readings = _learnable(fields, pairs, table)
        usable = np.flatnonzero(~fields.missing(readings).all(axis=1))
        if len(usable) < len(readings):
            notes.append(f"{len(readings) - len(usable):,} maps have no reading at all, and are left out.")
        _require_enough(len(usable), archive.name)
        maps, kept = Maps.of(archive.read(pairs.maps[usable], progress), notes)
        _require_enough(len(maps), archive.name)
        stamps, readings = pairs.stamps.take(usable[kept]), readings[usable[kept]]
        fields = fields.with_stations(readings, maps.levels, stations)
        notes.append(fields.described)
        if gappy := int(fields.missing(readings).any(axis=1).sum()):
            notes.append(
                f"{gappy:,} of {len(maps):,} maps lack a reading. It is estimated from the others of its time."
            )
        return cls(archive.name, archive.layout, maps, stamps, fields, fields.columns(readings, stamps))


def _most_maps(archive: Archive, settings: Settings) -> int:
    cells = archive.layout.size
    require_at_most(cells, MAX_MAP_CELLS, "Cells in a map", "Set an extent, or use larger cells.")
    most = settings.most_maps or min(_USUAL_MOST_MAPS, _USUAL_MOST_VALUES // cells)
    values = min(most, len(archive.stamps)) * cells
    require_at_most(values, MAX_ARCHIVE_VALUES, "Values in the maps", "Set an extent, or learn from fewer maps.")
    return most


def _learnable(fields: Fields, pairs: Pairs, table: Table) -> tuple[Fields, Floats]:
    """The fields that have enough values, and their readings for each pair."""
    readings = pairs.means(fields.readings(table))
    sparse = np.array(fields.read)[~is_learnable(readings)[: len(fields.read)]].tolist()
    if not sparse:
        return fields, readings
    problem = f"too few values to learn from at the times of the maps: {listed(sparse)}."
    if len(sparse) == len(fields.read):
        raise InputError(f"All predictor fields of '{table.name}' have {problem}")
    table.notes.append(f"These fields are left out, as they have {problem}")
    # Read again: without a speed, other hours count as calm.
    kept = fields.without(sparse)
    return kept, pairs.means(kept.readings(table))


def _require_enough(count: int, name: str) -> None:
    if count < LEAST_MAPS:
        raise InputError(f"'{name}' has {count} usable maps with readings, and training needs at least {LEAST_MAPS}.")

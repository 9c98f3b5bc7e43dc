"""Filling a station's gaps in training from the maps themselves, which hold the very hours that it missed."""

from functools import partial

import numpy as np

from ..arrays import Floats, Integers, Mask
from ..learning.dataset import sample_rows
from ..progress import checkpoint
from .gaps import GapFiller
from .methods.lesson import Lesson

# With fewer readings, one of many cells would match them by chance.
_LEAST_READINGS = 30
_ROWS_TO_COMPARE_ON = 60


def fit_filler(lesson: Lesson) -> GapFiller:
    """A station's twin is the cell that follows it best. It fills the gaps if it beats the other stations at that."""
    fit = partial(GapFiller.fit, is_station=lesson.fields.is_station, is_direction=lesson.fields.is_direction)
    filler, columns, known = fit(lesson.columns), lesson.columns.copy(), np.isfinite(lesson.columns)
    is_gappy = ~known.all(axis=0) & (known.sum(axis=0) >= _LEAST_READINGS)
    stations = np.flatnonzero(filler.is_station & filler.is_used & is_gappy)
    if not len(stations):
        return filler
    for station, cell in zip(stations, _twins(lesson, _root(columns[:, stations]), known[:, stations]), strict=True):
        checkpoint()
        seen, readings = np.flatnonzero(known[:, station]), _root(columns[:, station])
        line = np.column_stack([np.ones(len(lesson)), _root(lesson.maps.values[: len(lesson), cell])])
        from_map = np.maximum(line @ np.linalg.lstsq(line[seen], readings[seen], rcond=None)[0], 0)
        rows = seen[sample_rows(len(seen), _ROWS_TO_COMPARE_ON, 0)]
        hidden = np.where(np.arange(columns.shape[1]) == station, np.nan, lesson.columns[rows])
        from_others = _root(filler(hidden, rows)[:, station])
        if np.abs(from_map[rows] - readings[rows]).sum() < np.abs(from_others - readings[rows]).sum():
            columns[:, station] = np.where(known[:, station], columns[:, station], from_map**2)
    return fit(columns)


def _twins(lesson: Lesson, readings: Floats, known: Mask) -> Integers:
    """For each station, the cell whose roots correlate best with its own over the hours that it has."""
    shares = (known / known.sum(axis=0)).T
    deviations = shares * np.nan_to_num(readings - np.nanmean(readings, axis=0)).T

    def best(roots: Floats) -> Floats:
        roots = roots - roots.mean(axis=0, dtype=float)
        variance = shares @ roots**2 - (shares @ roots) ** 2
        match = deviations @ roots / np.sqrt(np.where(variance > 1e-12 * variance.max(), variance, np.inf))
        return np.array([match.max(axis=1), match.argmax(axis=1)])

    blocks = list(lesson.maps.over_blocks(best, len(lesson), True))
    cells = np.array([block.start + found[1] for block, found in blocks], int)
    return cells[np.argmax([found[0] for _, found in blocks], axis=0), np.arange(len(shares))]


def _root(values: Floats) -> Floats:
    return np.sqrt(np.maximum(values, 0))

"""Filling in missing readings from the others of the same hour."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Integers, Mask, batches, groups_of
from ..learning.forms import kernel, squared_distances
from ..modelfile import check
from .sizes import spread_of, usual_of

_LEAST_READINGS = 5
_ANALOGUES = 40
_ROUNDS = 2
_SCALE_OF_STATIONS = 0.8
_SCALE_OF_WEATHER = 0.3
_LEAST_LEVEL = 1e-3
_ENTRIES_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class GapFiller:
    """A missing value comes from a kernel regression on the training hours that are most like its own.

    Hours are compared by the working stations' shares of their joint level, so a clean hour and a dirty one of the
    same pattern are analogues. The fewer stations work, the more the weather and the calendar count.
    """

    hours: Floats
    """The training hours, with no gaps."""
    is_station: Mask
    is_direction: Mask
    is_used: Mask
    """The other columns are held at 0."""

    def __post_init__(self) -> None:
        fits = self.hours.shape[1:] == self.is_station.shape == self.is_direction.shape == self.is_used.shape
        check(fits and self.hours.ndim == 2 and len(self.hours) > 1, "its training hours do not fit its fields")

    @classmethod
    def fit(cls, columns: Floats, is_station: Mask, is_direction: Mask) -> GapFiller:
        is_used = is_learnable(columns)
        columns = np.where(is_used, columns, 0)
        filler = cls(_first_guess(columns, is_station), is_station, is_direction, is_used)
        for _ in range(_ROUNDS):
            filler = replace(filler, hours=filler(columns, np.arange(len(columns))))
        return filler

    def __call__(self, columns: Floats, own_hours: Integers | None = None) -> Floats:
        """For training rows, `own_hours` says which each is, so that it is not its own analogue."""
        filled = np.where(self.is_used, columns, 0)
        known = np.isfinite(filled)
        gappy = np.flatnonzero(~known.all(axis=1))
        for alike in groups_of(np.unique(known[gappy], axis=0, return_inverse=True)[1].ravel()):
            for part in batches(len(alike), _ENTRIES_AT_ONCE // max(len(self.hours), _ANALOGUES * known.shape[1])):
                rows = gappy[alike[part]]
                own = None if own_hours is None else own_hours[rows]
                filled[np.ix_(rows, ~known[rows[0]])] = self._estimates(filled[rows], known[rows[0]], own)
        return filled

    def _estimates(self, rows: Floats, known: Mask, own_hours: Integers | None) -> Floats:
        """The unknown columns of rows that all lack the same ones."""
        count, stations = len(self.hours), self.is_station
        values, working = np.vstack([self.hours, rows]), known & stations & self.is_used
        usual = usual_of(np.maximum(self.hours, 0))
        relative = np.maximum(values, 0) / usual
        level = relative[:, working].mean(axis=1, keepdims=True) + _LEAST_LEVEL if working.any() else np.ones((1, 1))
        values = np.where(stations, np.sqrt(relative / level), values)
        working_count = max(1, int(working.sum()))
        slack = _SCALE_OF_WEATHER / working_count
        scales = np.where(stations, _SCALE_OF_STATIONS / working_count**0.5, slack) / spread_of(values[:count])
        points = (values * np.where(self.is_direction, _SCALE_OF_WEATHER, scales))[:, known]
        estimates = _from_analogues(points[:count], values[:count, ~known], points[count:], slack, own_hours)
        return np.where(
            stations[~known], np.maximum(estimates, 0) ** 2 * level[-len(rows) :] * usual[~known], estimates
        )


def is_learnable(columns: Floats) -> Mask:
    """A column with gaps needs a few differing values. Otherwise its next one would look like a wild outlier."""
    known = np.isfinite(columns)
    varies = np.fmax.reduce(columns) > np.fmin.reduce(columns)
    return known.all(axis=0) | (varies & (known.sum(axis=0) >= _LEAST_READINGS))


def _from_analogues(hours: Floats, targets: Floats, points: Floats, noise: float, own: Integers | None) -> Floats:
    squares = squared_distances(points, hours)
    if own is not None:
        squares[np.arange(len(points)), own] = np.inf
    nearest = np.argsort(squares, axis=1, kind="stable")[:, : min(_ANALOGUES, len(hours) - (own is not None))]
    offsets = hours[nearest] - points[:, None]
    to_point = (offsets**2).sum(axis=2)
    between = np.maximum(to_point[:, :, None] + to_point[:, None] - 2 * offsets @ offsets.transpose(0, 2, 1), 0)
    system = kernel(between, 1.0, "matern") + noise * np.eye(nearest.shape[1])
    weights = np.linalg.solve(system, kernel(to_point, 1.0, "matern")[:, :, None])
    mean = targets[nearest].mean(axis=1)
    return mean + (weights * (targets[nearest] - mean[:, None])).sum(axis=1)


def _first_guess(columns: Floats, is_station: Mask) -> Floats:
    """Each column's mean. For a station, that is scaled by how high the hour's other stations are."""
    known, mean = np.isfinite(columns), np.nanmean(columns, axis=0)
    working = known & is_station & (mean > 0)
    total = np.where(working, columns / np.where(mean > 0, mean, 1), 0).sum(axis=1)
    level = np.where(working.any(axis=1), total / np.maximum(working.sum(axis=1), 1), 1)
    return np.where(known, columns, mean * np.where(is_station, level[:, None], 1))

"""Filling in missing readings from the others of the same hour."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Integers, Mask
from ..modelfile import check

_ROUNDS = 12
_ANALOGUES = 25
# The covariance of all hours counts as this many analogues.
_PRIOR_HOURS = 3.0
_SHRINKAGE = 0.02
_LOG_SHIFT_OF_MEAN = 0.02
_ENTRIES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class GapFiller:
    """A missing value is its Gaussian mean given the known ones, among the training hours most like its own.

    How two stations relate depends on the wind, which is why the covariance is local. Stations are taken as logarithms.
    """

    log_shift: Floats
    """0 for a column that is not a station."""
    centre: Floats
    spread: Floats
    hours: Floats
    """The training hours, standardised and filled in."""
    was_seen: Mask
    """A column that had no value in training is held at 0, as nothing was learnt of it."""

    def __post_init__(self) -> None:
        fits = self.log_shift.shape == self.centre.shape == self.spread.shape == self.was_seen.shape
        check(
            fits and self.hours.shape[1:] == self.centre.shape and self.hours.size,
            "its training hours do not fit its fields",
        )

    @classmethod
    def fit(cls, columns: Floats, is_station: Mask) -> GapFiller:
        known = np.isfinite(columns)
        log_shift = np.where(is_station, np.maximum(_LOG_SHIFT_OF_MEAN * _known_mean(np.abs(columns)), 1e-30), 0)
        logged = _logged(columns, log_shift)
        centre = _known_mean(logged)
        spread = np.sqrt(_known_mean((logged - centre) ** 2))
        spread[spread <= 1e-9 * np.maximum(np.abs(centre), 1e-3)] = 1
        hours = np.where(known, (logged - centre) / spread, 0)
        gappy = np.flatnonzero(~known.all(axis=1))
        for _ in range(_ROUNDS if len(gappy) else 0):
            mean, covariance = hours.mean(axis=0), _covariance(hours)
            for rows in _batches(gappy, columns.shape[1] ** 2):
                hours[rows] = _conditional_mean(hours[rows], known[rows], mean, covariance)
        return cls(log_shift * known.any(axis=0), centre, spread, hours, known.any(axis=0))

    def __call__(self, columns: Floats) -> Floats:
        filled = np.where(self.was_seen, columns, 0)
        known = np.isfinite(filled)
        for rows in _batches(np.flatnonzero(~known.all(axis=1)), max(len(self.hours), columns.shape[1] ** 2)):
            standardised = (_logged(filled[rows], self.log_shift) - self.centre) / self.spread
            values = self._from_analogues(np.nan_to_num(standardised), known[rows]) * self.spread + self.centre
            is_logged = self.log_shift > 0
            values[:, is_logged] = np.maximum(np.exp(values[:, is_logged].clip(max=80)) - self.log_shift[is_logged], 0)
            filled[rows] = np.where(known[rows], filled[rows], values)
        return filled

    def _from_analogues(self, values: Floats, known: Mask) -> Floats:
        distances = known @ (self.hours**2).T - 2 * values @ self.hours.T
        count = min(_ANALOGUES, len(self.hours))
        analogues = self.hours[np.argsort(distances, axis=1, kind="stable")[:, :count]]
        mean = analogues.mean(axis=1)
        deviations = analogues - mean[:, None]
        scatter = deviations.transpose(0, 2, 1) @ deviations + _PRIOR_HOURS * self._overall
        return _conditional_mean(values, known, mean, scatter / (count + _PRIOR_HOURS))

    @cached_property
    def _overall(self) -> Floats:
        return _covariance(self.hours)


def _conditional_mean(values: Floats, known: Mask, mean: Floats, covariance: Floats) -> Floats:
    """For all rows in one solve: each row's missing columns are cut out of its own system by an identity block."""
    system = np.where(known[:, :, None] & known[:, None, :], covariance, np.eye(known.shape[1]))
    pull = np.linalg.solve(system, np.where(known, values - mean, 0)[:, :, None])
    return np.where(known, values, mean + (covariance @ pull)[:, :, 0])


def _covariance(hours: Floats) -> Floats:
    count, width = hours.shape
    deviations = hours - hours.mean(axis=0)
    return deviations.T @ deviations / count + (_SHRINKAGE + 0.1 * width / count) * np.eye(width)


def _logged(columns: Floats, log_shift: Floats) -> Floats:
    logged, which = columns.copy(), log_shift > 0
    logged[:, which] = np.log(np.maximum(columns[:, which], 0) + log_shift[which])
    return logged


def _known_mean(columns: Floats) -> Floats:
    return np.nansum(columns, axis=0) / np.maximum(np.isfinite(columns).sum(axis=0), 1)


def _batches(rows: Integers, entries_in_row: int) -> list[Integers]:
    step = max(1, _ENTRIES_AT_ONCE // entries_in_row)
    return [rows[start : start + step] for start in range(0, len(rows), step)]

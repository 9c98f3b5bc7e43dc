"""Validation that runs forward in time: learn from the first maps, and predict those that follow."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Mask, batches
from ..errors import InputError
from ..workers import run_all
from .maps import Maps
from .methods.lesson import Lesson
from .surrogate import Surrogate

HORIZONS = (30, 50, 80, 100)

_DEFAULT_SHARES = (4 / 8, 5 / 8, 6 / 8, 7 / 8)
_LEAST_TRAINING_MAPS = 4
_VALUES_AT_ONCE = 500_000

Draw = Callable[[slice], Floats]
"""The predictions of all of a split's later maps, at some cells."""


class Scores(NamedTuple):
    """Pooled over maps and cells. A ratio with nothing to divide by is NaN."""

    mean: float
    mae: float
    rmse: float
    nmae: float
    r2: float

    @classmethod
    def of(cls, sums: Floats) -> Scores:
        """The rows of `sums` total 1, the truth, its square, the error's size and its square, for maps or cells."""
        totals = sums.sum(axis=1)
        mean, square, mae, mse = (totals[1:] / (totals[0] or np.nan)).tolist()
        variance = square - mean**2
        r2 = 1 - mse / variance if variance > 1e-6 * square else np.nan
        return cls(mean, mae, mse**0.5, mae / (mean or np.nan), r2)


class Split(NamedTuple):
    """The model learns from `size` maps. Until `until`, where the next split takes over, it is the newest model."""

    size: int
    until: int


class Trial(NamedTuple):
    """The errors of one split, as sums for `Scores`."""

    split: Split
    by_map: Floats
    """Of all the later maps."""
    by_cell: Floats
    """Of the maps for which its model is the newest."""
    in_range: Mask


@dataclass(frozen=True, eq=False)
class Validation:
    """Each map after the first split counts once, as predicted by the newest model that has not seen it."""

    trials: Sequence[Trial]

    @property
    def first(self) -> int:
        return self.trials[0].split.size

    @property
    def by_map(self) -> Floats:
        return np.hstack([trial.by_map[:, : trial.split.until - trial.split.size] for trial in self.trials])

    @property
    def by_cell(self) -> Floats:
        return np.sum([trial.by_cell for trial in self.trials], axis=0)

    @property
    def in_range(self) -> Mask:
        return np.concatenate([trial.in_range[: trial.split.until - trial.split.size] for trial in self.trials])

    @property
    def scores(self) -> Scores:
        return Scores.of(self.by_map)


def splits_of(count: int, sizes: Sequence[int]) -> list[Split]:
    sizes = sorted(set(sizes or (round(share * count) for share in _DEFAULT_SHARES)))
    if sizes[0] < _LEAST_TRAINING_MAPS or sizes[-1] >= count:
        raise InputError(
            f"With {count:,} maps, the training sizes must be from {_LEAST_TRAINING_MAPS} to {count - 1:,}."
        )
    return [Split(size, until) for size, until in zip(sizes, [*sizes[1:], count], strict=True)]


def try_surrogate(surrogate: Surrogate, lesson: Lesson, split: Split) -> Trial:
    hours = surrogate.encode(lesson.columns[split.size :])
    return _trial(partial(surrogate.decode, hours.codes), lesson, split, hours.in_range)


def try_mean_map(lesson: Lesson, split: Split) -> Trial:
    """What can be said with no readings at all."""
    mean = lesson.maps.values[: split.size].mean(axis=0, dtype=float).astype(np.float32)
    return _trial(lambda cells: mean[cells], lesson, split, np.ones(len(lesson) - split.size, bool))


def try_outages(surrogate: Surrogate, lesson: Lesson, split: Split) -> dict[int, Scores]:
    """By the number of stations that are out, which are drawn anew for each map."""
    stations, scores = np.flatnonzero(lesson.fields.is_station), {}
    order = np.random.default_rng(lesson.settings.seed).permuted(np.tile(stations, (len(lesson), 1)), axis=1)
    for out in sorted({0, 1, len(stations) // 4, len(stations) // 2, len(stations)}) if len(stations) else ():
        columns = lesson.columns.copy()
        np.put_along_axis(columns, order[:, :out], np.nan, axis=1)
        scores[out] = Scores.of(try_surrogate(surrogate, replace(lesson, columns=columns), split).by_map)
    return scores


def _trial(draw: Draw, lesson: Lesson, split: Split, in_range: Mask) -> Trial:
    later = len(lesson) - split.size
    blocks = batches(lesson.maps.cell_count, _VALUES_AT_ONCE // later)
    jobs = [partial(_sums, draw, lesson.maps, split, cells) for cells in blocks]
    by_map, by_cell = zip(*run_all(jobs), strict=True)
    return Trial(split, np.sum(by_map, axis=0), np.hstack(by_cell), in_range)


def _sums(draw: Draw, maps: Maps, split: Split, cells: slice) -> tuple[Floats, Floats]:
    truth = maps.values[split.size :, cells].astype(float)
    error, is_scored = np.abs(draw(cells) - truth), np.ones(truth.shape, bool)
    if maps.was_missing is not None:
        is_scored = ~maps.was_missing[split.size :, cells]
        truth[~is_scored] = error[~is_scored] = 0
    terms = is_scored, truth, truth * truth, error, error * error
    by_cell = [term[: split.until - split.size].sum(axis=0) for term in terms]
    return np.array([term.sum(axis=1) for term in terms]), np.array(by_cell)

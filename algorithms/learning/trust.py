"""How far to trust a prediction: its interval, whether its inputs are familiar, and whether local models agree."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Floats, Integers, batches, groups_of
from ..modelfile import check
from ..workers import over_slices
from .dataset import labels_of, sample_rows
from .forms import squared_distances
from .predictor import Scaling, log_shift

COVERAGE = 0.9
DRIFT_SQUARE_M = 25.0

_ROWS_IN_INTERVAL_BIN = 500
_MOST_INTERVAL_BINS = 8
_REFERENCE_ROWS = 2000
_CHUNK_ROWS = 256
_ROWS_IN_JOB = 16_384
_SEGMENT_M = 100.0
_SEGMENT_RIDGE = 0.01
_DRIFT_RANK = 10
_MOST_SEGMENTS = 400
_LEAST_PLACES_IN_SEGMENT = 8


@dataclass(frozen=True, eq=False)
class Interval:
    """A 90% interval from held-out errors: quantiles of (observed + shift) / (predicted + shift), by level."""

    levels: Floats
    lower_ratios: Floats
    upper_ratios: Floats
    shift: float

    def __post_init__(self) -> None:
        shape = (max(1, self.levels.size),)
        check(self.levels.shape == self.lower_ratios.shape == self.upper_ratios.shape == shape, "a ragged interval")

    @classmethod
    def calibrate(cls, predicted: Floats, observed: Floats, groups: int) -> Interval:
        """`groups` counts the independent sites or rows. Few groups widen the interval, as in conformal prediction."""
        shift = max(log_shift(observed), 0.1 * float(np.abs(observed).mean()))
        ratios = (observed + shift) / (predicted + shift)
        bins = int(np.clip(min(len(observed) // _ROWS_IN_INTERVAL_BIN, groups // 50), 1, _MOST_INTERVAL_BINS))
        members = np.array_split(np.argsort(predicted, kind="stable"), bins)
        tail = (1 - COVERAGE) / 2 * max(0.5, 1 - 2 / groups)
        lower, upper = np.array([np.quantile(ratios[rows], [tail, 1 - tail], method="weibull") for rows in members]).T
        return cls(np.array([np.median(predicted[rows]) for rows in members]), lower, upper, shift)

    def __call__(self, predicted: Floats) -> tuple[Floats, Floats]:
        lower, upper = (
            (predicted + self.shift) * np.interp(predicted, self.levels, ratios) - self.shift
            for ratios in (self.lower_ratios, self.upper_ratios)
        )
        return np.clip(lower, 0, predicted), np.maximum(upper, predicted)


@dataclass(frozen=True, eq=False)
class Applicability:
    """The area of applicability (Meyer and Pebesma 2021).

    Features are standardised and weighted by importance. A row is in range if it is no farther from the training data
    than the held-out rows were from theirs, outliers aside.
    """

    scaling: Scaling
    weights: Floats
    reference: Floats
    """Training rows, scaled and weighted."""
    threshold: float

    def __post_init__(self) -> None:
        fits = self.reference.ndim == 2 and self.reference.shape[1:] == self.weights.shape == self.scaling.fill.shape
        check(fits and len(self.reference) and self.threshold > 0, "its training range does not fit its features")

    @classmethod
    def fit(cls, features: Floats, importances: Floats, folds: Integers, seed: int = 0) -> Applicability:
        """`folds` tells which rows were held out together."""
        scaling, weights = Scaling.standard(features, logs=True), np.maximum(importances, 0)
        weights = weights / weights.max() if weights.any() else np.ones(len(weights))
        rows = sample_rows(len(features), _REFERENCE_ROWS, seed)
        reference, folds = scaling(features[rows]) * weights, folds[rows]
        squares = np.where(folds[:, None] == folds, np.inf, squared_distances(reference, reference)).min(axis=1)
        distances = np.sqrt(squares[np.isfinite(squares)]) if np.isfinite(squares).any() else np.zeros(1)
        low, high = np.percentile(distances, [25, 75])
        whisker = min(distances.max(), high + 1.5 * (high - low))
        return cls(scaling, weights, reference.astype(np.float32), max(float(whisker), 0.01))

    def __call__(self, features: Floats) -> Floats:
        """The distance to the training data, as a multiple of the threshold: in range up to 1."""
        parts = over_slices(lambda rows: self._distances(features[rows]), len(features), _ROWS_IN_JOB)
        return np.concatenate([np.zeros(0), *parts]) / self.threshold

    def _distances(self, features: Floats) -> Floats:
        scaled = self.scaling(features) * self.weights
        # Single precision is enough to find the nearest row, though not to measure how near it is.
        against = np.vstack([-2 * self.reference.T, (self.reference**2).sum(axis=1)], dtype=np.float32)
        rows, nearest = np.column_stack([scaled, np.ones(len(scaled))]).astype(np.float32), np.empty(len(scaled), int)
        for chunk in batches(len(rows), _CHUNK_ROWS):
            nearest[chunk] = (rows[chunk] @ against).argmin(axis=1)
        return np.linalg.norm(scaled - self.reference[nearest], axis=1)


@dataclass(frozen=True, eq=False)
class Drifter:
    """The boulevard paper's indicator of concept drift.

    Small ridge models are fitted to the log target on half-overlapping 100 m segments of the training maps. Where even
    the tenth closest of them disagrees with the full model, the place is unlike all of those segments.
    """

    scaling: Scaling
    coefficients: Floats
    """(1 + feature, segment), with the intercepts first."""
    shift: float
    ceiling: float

    def __post_init__(self) -> None:
        rows, segments = self.coefficients.shape
        check(rows == len(self.scaling.fill) + 1 and segments >= _DRIFT_RANK, "its segment models do not fit")

    @classmethod
    def fit(cls, features: Floats, target: Floats, xy: Floats, maps: Integers | None, seed: int = 0) -> Drifter | None:
        """Sparse sites get wider segments. With too few for ten segments, there is no indicator."""
        maps = np.zeros(len(target), int) if maps is None else maps
        side_m, widest_m = _SEGMENT_M, max(_SEGMENT_M, float(np.ptp(xy, axis=0).max()))
        while len(segments := _segments(xy, maps, side_m)) < _DRIFT_RANK:
            if (side_m := side_m * 2) > widest_m:
                return None
        scaling, shift = Scaling.standard(features, logs=True), log_shift(target)
        inputs, logs = scaling(features), np.log(target + shift)
        models = [
            _ridge(inputs[segments[i]], logs[segments[i]]) for i in sample_rows(len(segments), _MOST_SEGMENTS, seed)
        ]
        return cls(scaling, np.column_stack(models), shift, float(logs.max() + np.log(10)))

    def __call__(self, features: Floats, predicted: Floats, xy: Floats) -> Floats:
        """For each row, the indicator of the 25 m square that it lies in, in the target's unit."""
        square = labels_of(*np.floor(xy / DRIFT_SQUARE_M).T)
        order, sizes = np.argsort(square, kind="stable"), np.bincount(square)
        inputs = np.column_stack([np.ones(len(order)), self.scaling(features[order])]).astype(np.float32)
        full, coefficients = (predicted[order] + self.shift).astype(np.float32), self.coefficients.astype(np.float32)
        ends, indicator = np.cumsum(sizes), np.empty(len(sizes))
        step = max(1, 4 * _CHUNK_ROWS // int(sizes.max(initial=1)))
        for first in range(0, len(sizes), step):
            squares = slice(first, first + step)
            starts = ends[squares] - sizes[squares]
            rows = slice(starts[0], ends[squares][-1])
            errors = np.exp(np.clip(inputs[rows] @ coefficients, -30, self.ceiling)) - full[rows, None]
            sums = np.add.reduceat(errors * errors, starts - starts[0], axis=0)
            indicator[squares] = np.partition(sums, _DRIFT_RANK - 1, axis=1)[:, _DRIFT_RANK - 1]
        return np.sqrt(indicator / sizes)[square]


def _segments(xy: Floats, maps: Integers, side_m: float) -> list[Integers]:
    place, segments = labels_of(xy[:, 0], xy[:, 1]), []
    for offset in product((0.0, 0.5), repeat=2):
        members = groups_of(labels_of(maps, *np.floor(xy / side_m + offset).T))
        segments += [rows for rows in members if len(np.unique(place[rows[:5000]])) >= _LEAST_PLACES_IN_SEGMENT]
    return segments


def _ridge(inputs: Floats, target: Floats) -> Floats:
    centred = inputs - inputs.mean(axis=0)
    slopes = np.linalg.solve(centred.T @ centred + _SEGMENT_RIDGE * np.eye(inputs.shape[1]), centred.T @ target)
    return np.concatenate([[target.mean() - inputs.mean(axis=0) @ slopes], slopes])

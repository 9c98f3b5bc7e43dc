"""How close predictions come to observations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, batches
from .metric_names import METRICS

_CACHED_VALUES = 32_768


@dataclass(frozen=True)
class Metrics:
    """With o observed and p predicted. A ratio with nothing to divide by is NaN."""

    count: int
    r2: float
    mae: float
    mse: float
    rmse: float
    mape: float
    """Percent, over the rows where o is not zero."""
    nmae: float
    """MAE / mean(o)."""
    mrmse: float
    """The least RMSE of a * o against p over all factors a: the error of the pattern alone."""
    scaled_bias: float
    """mean(a * o - p), with the same a."""
    fac2: float
    """The share with p within a factor of two of o, over the rows where o is above a floor."""
    fractional_bias: float
    """2 (mean(o) - mean(p)) / (mean(o) + mean(p)): positive where the model is too low."""
    nmse: float
    """MSE / (mean(o) mean(p))."""

    def labelled(self) -> dict[str, float]:
        values = asdict(self)
        return {label: values[name] for name, label in METRICS.items()}


def score(observed: Floats, predicted: Floats, fac2_floor: float = 0.0) -> Metrics:
    """
    >>> metrics = score(np.array([1.0, 2.0, 3.0]), np.array([2.0, 4.0, 6.0]))
    >>> metrics.mae, metrics.mrmse, metrics.fac2
    (2.0, 0.0, 1.0)
    """
    return metrics_of(sums_of(observed, predicted, fac2_floor))


def sums_of(observed: Floats, predicted: Floats, fac2_floor: float = 0.0) -> list[Sums]:
    """For `metrics_of`, which also takes those of many tiles together."""
    return [Sums.of(observed[at], predicted[at], fac2_floor) for at in batches(len(observed), _CACHED_VALUES)]


def metrics_of(parts: Sequence[Sums]) -> Metrics:
    each = Sums._make(np.reshape(parts, (-1, len(Sums._fields))).T)
    sums = Sums._make(np.sum(each, axis=1))
    count, mean_observed = int(sums.pairs), _ratio(sums.observed, sums.pairs)
    spread = sums.spread + np.sum(each.pairs * (each.observed / each.pairs - mean_observed) ** 2)
    mae, mse, mean_predicted = (_ratio(total, count) for total in (sums.absolute, sums.squared, sums.predicted))
    # a - 1, from the errors rather than the values, which would cancel.
    stretch = _ratio(sums.error_by_observed, spread + count * mean_observed**2)
    return Metrics(
        count=count,
        r2=1 - _ratio(sums.squared, spread),
        mae=mae,
        mse=mse,
        rmse=mse**0.5,
        mape=100 * _ratio(sums.relative, sums.non_zero),
        nmae=_ratio(mae, mean_observed),
        mrmse=abs(_ratio(sums.squared - stretch * sums.error_by_observed, count)) ** 0.5,
        scaled_bias=(1 + stretch) * mean_observed - mean_predicted,
        fac2=_ratio(sums.within_two, sums.above_floor),
        fractional_bias=_ratio(2 * (mean_observed - mean_predicted), mean_observed + mean_predicted),
        nmse=_ratio(mse, mean_observed * mean_predicted),
    )


class Sums(NamedTuple):
    pairs: float
    observed: float
    predicted: float
    absolute: float
    squared: float
    error_by_observed: float
    spread: float
    """Of the observed values about their own mean."""
    relative: float
    non_zero: float
    within_two: float
    above_floor: float

    @classmethod
    def of(cls, observed: Floats, predicted: Floats, fac2_floor: float) -> Sums:
        observed, predicted = observed.astype(float, copy=False), predicted.astype(float, copy=False)
        error, total, counted = predicted - observed, observed.sum(), observed > fac2_floor
        size, deviation, is_non_zero = np.abs(error), observed - total / len(observed), observed != 0
        sums = (
            len(observed),
            total,
            predicted.sum(),
            size.sum(),
            error @ error,
            error @ observed,
            deviation @ deviation,
            np.divide(size, np.abs(observed), out=np.zeros_like(size), where=is_non_zero).sum(),
            np.count_nonzero(is_non_zero),
            np.count_nonzero(counted & (2 * predicted >= observed) & (predicted <= 2 * observed)),
            np.count_nonzero(counted),
        )
        return cls._make(sums)


def _ratio(top: Any, bottom: Any) -> float:
    return float(top / bottom) if bottom else float("nan")

"""How close predictions come to observations."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from .metric_names import METRICS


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
    observed, predicted = observed.astype(float), predicted.astype(float)
    error = predicted - observed
    mae, mse = _mean(np.abs(error)), _mean(error**2)
    mean_observed, mean_predicted = _mean(observed), _mean(predicted)
    scaled_error = _ratio(observed @ predicted, observed @ observed) * observed - predicted
    counted, non_zero = observed > fac2_floor, observed != 0
    return Metrics(
        count=len(observed),
        r2=1 - _ratio(mse, _mean((observed - mean_observed) ** 2)),
        mae=mae,
        mse=mse,
        rmse=mse**0.5,
        mape=100 * _mean(np.abs(error[non_zero] / observed[non_zero])),
        nmae=_ratio(mae, mean_observed),
        mrmse=_mean(scaled_error**2) ** 0.5,
        scaled_bias=_mean(scaled_error),
        fac2=_mean(((predicted >= observed / 2) & (predicted <= observed * 2))[counted].astype(float)),
        fractional_bias=_ratio(2 * (mean_observed - mean_predicted), mean_observed + mean_predicted),
        nmse=_ratio(mse, mean_observed * mean_predicted),
    )


def _mean(values: Floats) -> float:
    return _ratio(values.sum(), len(values))


def _ratio(top: Any, bottom: Any) -> float:
    return float(top / bottom) if bottom else float("nan")

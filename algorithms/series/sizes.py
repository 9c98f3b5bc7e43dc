"""Sizes of columns that are safe to divide by."""

import numpy as np

from ..arrays import Floats


def spread_of(columns: Floats) -> Floats:
    """The standard deviation, or 1 for a column that is constant but for rounding."""
    spread = columns.std(axis=0)
    return np.where(spread > 1e-9 * np.maximum(np.abs(columns).max(axis=0), 1e-3), spread, 1)


def usual_of(readings: Floats) -> Floats:
    """The mean, or 1 for a column of zeros."""
    return np.where(readings.any(axis=0), readings.mean(axis=0), 1)

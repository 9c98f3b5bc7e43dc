"""An exact percentile of a stream, in little memory."""

import math

import numpy as np

from ..arrays import Floats


class RunningPercentile:
    """Keeps only the values beyond the percentile: for the 98th of a year's hours, 177 in each of `width` columns.

    >>> median = RunningPercentile(50, count=4, width=1)
    >>> median.add(np.array([[9.0], [1.0]])), median.add(np.array([[2.0], [4.0]])), median.result().tolist()
    (None, None, [3.0])
    """

    def __init__(self, percentile: float, count: int, width: int) -> None:
        # A low percentile is a high one of the negated values.
        self._sign = np.float32(1 if percentile >= 50 else -1)
        self._rank = max(percentile, 100 - percentile) / 100 * (count - 1)
        self.size = count - math.floor(self._rank)
        self._kept = np.empty((width, 0), np.float32)

    def add(self, values: Floats) -> None:
        """`values` is (row, column). In all, `count` rows must be added."""
        merged = np.empty((len(self._kept), len(values) + self._kept.shape[1]), np.float32)
        np.multiply(values.T, self._sign, out=merged[:, : len(values)])
        merged[:, len(values) :] = self._kept
        dropped = max(0, merged.shape[1] - self.size)
        merged.partition(dropped, axis=1)
        self._kept = merged[:, dropped:]

    def result(self) -> Floats:
        """Interpolated between the two nearest values, as numpy does by default."""
        nearest = np.sort(self._kept, axis=1)[:, :2]
        return self._sign * (nearest[:, 0] + self._rank % 1 * (nearest[:, -1] - nearest[:, 0]))

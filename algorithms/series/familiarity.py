"""Telling the hours that are unlike any in training."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Mask
from ..learning.trust import Applicability
from ..modelfile import check

_STRETCHES = 10
_MARGIN_OF_RANGE = 0.1


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Whether an hour's readings are like some in training: each within its range, and all near one training hour."""

    applicability: Applicability
    low: Floats
    high: Floats

    def __post_init__(self) -> None:
        check(self.low.shape == self.high.shape == self.applicability.weights.shape, "its ranges do not fit its fields")

    @classmethod
    def fit(cls, readings: Floats, is_direction: Mask) -> Familiarity:
        # Neighbouring hours are near copies, so an hour is compared only with other stretches of the archive.
        stretches = np.arange(len(readings)) * _STRETCHES // len(readings)
        margin = np.where(is_direction, np.inf, _MARGIN_OF_RANGE * np.ptp(readings, axis=0))
        applicability = Applicability.fit(readings, np.ones(readings.shape[1]), stretches)
        return cls(applicability, readings.min(axis=0) - margin, readings.max(axis=0) + margin)

    def __call__(self, columns: Floats) -> tuple[Floats, Mask]:
        """Each row's dissimilarity, which is usual up to 1, and which of its readings are out of range."""
        readings = columns[:, : len(self.low)]
        return self.applicability(readings), (readings < self.low) | (readings > self.high)

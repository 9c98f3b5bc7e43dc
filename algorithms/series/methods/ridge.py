"""The linear baseline: a ridge regression for every cell."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...learning.predictor import Scaling
from .basis import BasisMaps, with_constant
from .lesson import Lesson

_PENALTIES = np.logspace(-2, 4, 19)


@dataclass(frozen=True, eq=False)
class RidgeMaps(BasisMaps):
    """After the mean, the basis holds the map of each column's coefficient."""

    scaling: Scaling

    def encode(self, columns: Floats) -> Floats:
        return with_constant(self.scaling(columns[:, : len(self.basis) - 1]))


def fit_ridge(lesson: Lesson) -> RidgeMaps:
    """The penalty has the least leave-one-out error."""
    scaling, count = Scaling.standard(lesson.readings), len(lesson)
    left, sizes, right = np.linalg.svd(scaling(lesson.readings), full_matrices=False)
    sample = lesson.maps.sample(count)
    sample -= sample.mean(axis=0)
    projected = left.T @ sample

    def error(penalty: float) -> float:
        smoother = left * (sizes**2 / (sizes**2 + penalty))
        leverage = (smoother * left).sum(axis=1) + 1 / count
        return float((np.abs(sample - smoother @ projected).mean(axis=1) / (1 - leverage)).sum())

    slopes = right.T * (sizes / (sizes**2 + min(_PENALTIES, key=error))) @ left.T
    return RidgeMaps(lesson.maps.mixed(np.vstack([np.full(count, 1 / count), slopes]), False), scaling)

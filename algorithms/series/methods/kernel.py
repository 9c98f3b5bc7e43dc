"""A map as its level times its pattern.

Dispersion is linear in the emissions, so the level varies a hundredfold while the pattern follows the weather and the
mix of sources. The stations' weighted mean gives the level, and their shares of it tell which pattern the hour has.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from ...arrays import Floats, Mask
from ...learning.predictor import Scaling
from ..components import principal_components
from ..sizes import spread_of, usual_of
from .basis import BasisMaps, with_constant
from .lesson import Lesson
from .regression import Examples, Regression, fit_regression

_MOST_COMPONENTS = 150
# It spreads the level over the stations, so that no single instrument's fault sets it.
_GAUGE_PENALTY = 0.3
_LEAST_LEVEL_OF_MEAN = 1e-3
_START_LOG_SCALE = -2.5
_START_LOG_SCALE_OF_WIND = -0.5


@dataclass(frozen=True, eq=False)
class Gauge:
    """The level that the stations suggest. With no stations it is a constant."""

    is_station: Mask
    weights: Floats
    base: float

    @classmethod
    def fit(cls, columns: Floats, is_station: Mask, levels: Floats) -> Gauge:
        readings = np.maximum(columns[:, is_station], 0)
        if not readings.any():
            return cls(is_station, np.zeros(readings.shape[1]), float(levels.mean()))
        usual = usual_of(readings)
        # The shift keeps an empty map from outweighing all others.
        relative = readings / usual / (levels + 0.1 * levels.mean())[:, None]
        penalty = np.eye(len(usual)) * np.sqrt(_GAUGE_PENALTY * (relative**2).sum(axis=0).mean())
        wanted = np.append(levels / (levels + 0.1 * levels.mean()), np.zeros(len(usual)))
        weights = optimize.nnls(np.vstack([relative, penalty]), wanted)[0] / usual
        return cls(is_station, weights, _LEAST_LEVEL_OF_MEAN * float(levels.mean()))

    def __call__(self, columns: Floats) -> tuple[Floats, Floats]:
        """The level, and the columns with each station as the root of its share, followed by the log of the level."""
        readings = np.maximum(columns[:, self.is_station], 0)
        level = readings @ self.weights + self.base
        inputs = np.column_stack([columns, np.log(level)])
        inputs[:, np.flatnonzero(self.is_station)] = np.sqrt(readings / level[:, None])
        return level, inputs


@dataclass(frozen=True, eq=False)
class KernelMaps(BasisMaps):
    """The basis is that of the patterns' square roots, on which quiet streets count as well as peaks."""

    gauge: Gauge
    scaling: Scaling
    log_ratio: float
    correction: Regression
    """With `log_ratio`, the logarithm of the true level over the gauge's."""
    pattern: Regression

    def encode(self, columns: Floats) -> Floats:
        level, inputs = self.gauge(columns)
        inputs = self.scaling(inputs)
        level = level * np.exp(self.log_ratio + self.correction(inputs)[:, 0])
        return with_constant(self.pattern(inputs)) * np.sqrt(level, dtype=np.float32)[:, None]

    def decode(self, codes: Floats, cells: slice) -> Floats:
        roots = super().decode(codes, cells)
        roots *= np.abs(roots)
        return roots


def fit_kernel(lesson: Lesson) -> KernelMaps:
    fields, levels = lesson.fields, lesson.maps.levels[: len(lesson)]
    levels = np.maximum(levels, _LEAST_LEVEL_OF_MEAN * levels.mean() or 1.0)
    gauge = Gauge.fit(lesson.columns, fields.is_station, levels)
    gauged, inputs = gauge(lesson.columns)
    groups = np.append(fields.groups, fields.groups.max() + 1)
    scaling = _scaling(inputs, np.append(fields.groups >= len(fields.names), False))
    start = np.full(groups.max() + 1, _START_LOG_SCALE)
    start[len(fields.names) : len(fields.read)] = _START_LOG_SCALE_OF_WIND

    def learn(targets: Floats) -> Regression:
        return fit_regression(Examples(scaling(inputs), groups, start, targets, levels))

    log_ratios, shrink = np.log(levels / gauged), levels**-0.5
    log_ratio = float(np.average(log_ratios, weights=levels))
    gram = lesson.gram(True) * shrink * shrink[:, None]
    components = principal_components(gram, _MOST_COMPONENTS, lesson.maps.cell_count, levels)
    correction, pattern = learn(log_ratios[:, None] - log_ratio), learn(components.scores)
    basis = lesson.maps.mixed(components.recipes * shrink, True)
    return KernelMaps(basis, gauge, scaling, log_ratio, correction, pattern)


def _scaling(inputs: Floats, is_cyclic: Mask) -> Scaling:
    """Circles keep their size: stretching the few days of a short archive would put next week far from all of it."""
    return replace(Scaling.standard(inputs), spread=np.where(is_cyclic, 1.0, spread_of(inputs)))

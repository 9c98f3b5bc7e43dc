"""Kernel regression that learns how much each predictor matters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from ...arrays import Floats, Integers
from ...learning.dataset import sample_rows
from ...learning.forms import KernelExpansion, kernel, squared_distances
from ...progress import checkpoint

_ROWS_TO_TUNE_ON = 600
_STEPS = 30
_START_LOG_NOISE = -4.5
_LEAST_NOISE = 1e-6
_LOG_BOUNDS = (-12, 3)
_NOISE_POWER_BOUNDS = (-3, 3)
# Over the square of the rows, it pulls the settings towards their start. A short archive would overfit them.
_PRIOR = 25.0


class Examples(NamedTuple):
    inputs: Floats
    groups: Integers
    """Inputs of one group, such as a sine and its cosine, share a scale."""
    start: Floats
    """The logarithm of each group's scale before tuning."""
    targets: Floats
    """(row, output), centred."""
    importance: Floats
    """How much each row's error counts. The noise is a tuned power of it too."""


@dataclass(frozen=True, eq=False)
class Regression:
    scales: Floats
    expansion: KernelExpansion

    def __call__(self, inputs: Floats) -> Floats:
        return self.expansion(inputs * self.scales)


def fit_regression(examples: Examples) -> Regression:
    """A Matern 3/2 kernel, whose scales and noise minimise the weighted leave-one-out error."""
    importance = examples.importance / np.exp(np.log(examples.importance).mean())
    rows, start = sample_rows(len(importance), _ROWS_TO_TUNE_ON, 0), np.append(examples.start, [_START_LOG_NOISE, 0])
    targets = examples.targets[rows] / (examples.targets.std() or 1.0)
    few = examples._replace(inputs=examples.inputs[rows], targets=targets, importance=importance[rows])

    def cost(settings: Floats) -> tuple[float, Floats]:
        checkpoint()
        error, slope = leave_one_out_error(settings, few)
        pull = _PRIOR / len(rows) ** 2 * (settings - start)
        return error + pull @ (settings - start), slope + 2 * pull

    bounds, options = [_LOG_BOUNDS] * (len(start) - 1) + [_NOISE_POWER_BOUNDS], {"maxfun": _STEPS, "maxiter": _STEPS}
    best = optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    scales = np.exp(best[examples.groups])
    centres = examples.inputs * scales
    covariance = kernel(squared_distances(centres, centres), 1.0, "matern")
    covariance[np.diag_indices_from(covariance)] += _noise(best, importance) + _LEAST_NOISE
    weights = linalg.cho_solve(linalg.cho_factor(covariance, overwrite_a=True), examples.targets)
    return Regression(scales, KernelExpansion(centres, weights, 0.0, 1.0, "matern"))


def leave_one_out_error(settings: Floats, examples: Examples) -> tuple[float, Floats]:
    """The logarithm of the summed error lengths, and its gradient. `settings` are log scales, log noise, noise power.

    With P the inverse of the kernel matrix, row i's error when left out is (P targets)_i / P_ii.
    """
    points, noise = examples.inputs * np.exp(settings[examples.groups]), _noise(settings, examples.importance)
    distance = np.sqrt(3 * squared_distances(points, points))
    decay = np.exp(-distance)
    factor = linalg.cholesky((1 + distance) * decay + np.diag(noise + _LEAST_NOISE), lower=True, check_finite=False)
    lower = linalg.lapack.dpotri(factor, lower=True)[0]
    precision = lower + np.tril(lower, -1).T
    weights, diagonal = precision @ examples.targets, np.diag(precision)
    lengths = np.sqrt((weights**2).sum(axis=1) + 1e-9)
    errors = examples.importance * lengths / diagonal
    by_weights = precision @ (weights * (errors / lengths**2)[:, None]) @ weights.T
    scaled = precision * np.sqrt(errors / diagonal)
    by_kernel = (scaled @ scaled.T - (by_weights + by_weights.T) / 2) / errors.sum()
    by_square, by_noise = -1.5 * decay * by_kernel, np.diag(by_kernel) * noise
    by_input = 4 * (by_square.sum(axis=1) @ points**2 - (points * (by_square @ points)).sum(axis=0))
    slope = [*np.bincount(examples.groups, by_input), by_noise.sum(), by_noise @ np.log(examples.importance)]
    return float(np.log(errors.sum())), np.array(slope)


def _noise(settings: Floats, importance: Floats) -> Floats:
    return np.exp(settings[-2] + settings[-1] * np.log(importance))

"""Support vector regression, Gaussian processes, and the kriging of residuals."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import linalg

from ...arrays import Floats, group_means
from ..dataset import COORDINATES, Dataset, centres_of, labels_of, sample_rows
from ..forms import KernelExpansion, kernel, squared_distances
from ..libraries import from_svr, require
from ..predictor import Scaling, Term
from .method import Fit, Parameters, Problem

_ROWS_FOR_LIKELIHOOD = 300
_MOST_KRIGED_PLACES = 2500
_LEAST_KRIGED_PLACES = 10
_NOISE_SHARES = np.logspace(-3, 2, 21)


def fit_svr(problem: Problem, parameters: Parameters) -> Fit:
    centre, spread = float(problem.target.mean()), float(problem.target.std()) or 1.0
    gamma = parameters.get("gamma", 0.5) / problem.inputs.shape[1]
    svr = require("sklearn.svm").SVR(C=parameters.get("C", 1.0), epsilon=parameters.get("epsilon", 0.1), gamma=gamma)
    form = from_svr(svr.fit(problem.inputs, (problem.target - centre) / spread))
    return Fit(replace(form, weights=form.weights * spread, intercept=form.intercept * spread + centre))


def fit_gaussian_process(problem: Problem, parameters: Parameters) -> Fit:
    """The posterior mean with a Matern 3/2 kernel. Length and noise maximise the marginal likelihood unless given."""
    width = np.sqrt(problem.inputs.shape[1])
    lengths = width * np.array([parameters["length"]] if "length" in parameters else [0.5, 1, 2, 4, 8])
    noises = np.array([parameters["noise"]]) if "noise" in parameters else _NOISE_SHARES
    return Fit(gaussian_process(problem.inputs, problem.target, "matern", lengths, noises, problem.seed))


def krige_residuals(data: Dataset, residuals: Floats) -> Term | None:
    """A smooth surface through each place's mean residual. It fades to zero away from the sites."""
    if not set(COORDINATES) <= set(data.names):
        return None
    columns = np.array([data.names.index(name) for name in COORDINATES])
    xy = data.features[:, columns].astype(float)
    place = labels_of(xy[:, 0], xy[:, 1])
    places, means = centres_of(xy, place), group_means(place, residuals)
    if len(places) < _LEAST_KRIGED_PLACES:
        return None
    rows = sample_rows(len(places), _MOST_KRIGED_PLACES, 0)
    scaling = replace(Scaling.filling(places), centre=places.mean(axis=0))
    lengths = float(np.hypot(*places.std(axis=0))) * np.array([0.01, 0.03, 0.1, 0.3, 1.0])
    surface = gaussian_process(scaling(places[rows]), means[rows], "exponential", lengths, _NOISE_SHARES, 0)
    return Term(columns, scaling, replace(surface, intercept=0.0))


def gaussian_process(
    inputs: Floats, target: Floats, shape: str, lengths: Iterable[float], noises: Floats, seed: int
) -> KernelExpansion:
    """`noises` are variances as shares of the signal's."""
    mean, squares = float(target.mean()), squared_distances(inputs, inputs)
    few = sample_rows(len(target), _ROWS_FOR_LIKELIHOOD, seed)

    def best_noise(length: float) -> tuple[float, float, float]:
        # One eigendecomposition scores every noise level, with the signal's variance profiled out.
        spectrum, basis = np.linalg.eigh(kernel(squares[np.ix_(few, few)], length, shape))
        variances = np.maximum(spectrum, 0)[:, None] + noises
        misfit = ((basis.T @ (target[few] - mean))[:, None] ** 2 / variances).sum(axis=0)
        deviance = len(few) * np.log(misfit + 1e-300) + np.log(variances).sum(axis=0)
        return float(deviance.min()), float(length), float(noises[deviance.argmin()])

    _, length, noise = min(map(best_noise, lengths))
    covariance = kernel(squares, length, shape)
    covariance[np.diag_indices_from(covariance)] += noise
    weights = linalg.cho_solve(linalg.cho_factor(covariance, overwrite_a=True, check_finite=False), target - mean)
    return KernelExpansion(inputs, weights, mean, length, shape)

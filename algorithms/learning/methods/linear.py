"""Linear models and their generalisations."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, optimize, special

from ...arrays import Floats, Integers
from ...progress import checkpoint
from ..forms import Linear
from ..libraries import require
from .method import Fit, Parameters, Problem

_PENALTIES_PER_ROW = np.logspace(-4, 1.5, 12)
_SIGNED_PENALTIES_PER_ROW = (0.01, 0.05, 0.25, 1.0, 4.0)
_ZIP_ROUNDS = 8
_ESCAPE_GAIN = 0.01
_ESCAPE_P_VALUE = 0.1
_ESCAPE_VIF = 3.0


def fit_constant(problem: Problem, parameters: Parameters) -> Fit:
    return Fit(Linear(np.zeros(0), float(problem.target.mean())), columns=np.zeros(0, int))


def fit_least_squares(problem: Problem, parameters: Parameters) -> Fit:
    gram, moment = _normal_equations(problem.inputs, problem.target)
    return Fit(_with_intercept(linalg.lstsq(gram, moment, cond=1e-11)[0], problem.inputs, problem.target))


def fit_ridge(problem: Problem, parameters: Parameters) -> Fit:
    """The penalty is the one given, or else the best on the grouped folds."""

    def path(inputs: Floats, target: Floats, penalties: Floats) -> Floats:
        gram, moment = _normal_equations(inputs, target)
        spectrum, basis = linalg.eigh(gram)
        return basis @ ((basis.T @ moment)[:, None] / (spectrum[:, None] + penalties * len(target)))

    penalties = np.array([parameters["penalty"]]) if "penalty" in parameters else _PENALTIES_PER_ROW
    best = _best_penalty(problem, penalties, path)
    return Fit(_with_intercept(path(problem.inputs, problem.target, best)[:, 0], problem.inputs, problem.target))


def fit_signed_ridge(problem: Problem, parameters: Parameters) -> Fit:
    """Ridge in which a source can only add and a distance can only subtract.

    With many related predictors and few sites, the signs remove most of the ways to fit noise.
    """
    # A predictor of either sign enters twice, once in each direction.
    source = np.concatenate([np.arange(len(problem.signs)), np.flatnonzero(problem.signs == 0)])
    direction = np.concatenate(
        [np.where(problem.signs == 0, 1, problem.signs), -np.ones(len(source) - len(problem.signs))]
    )

    def path(inputs: Floats, target: Floats, penalties: Floats) -> Floats:
        gram, moment = _normal_equations(inputs, target)
        gram, moment = gram[np.ix_(source, source)] * np.outer(direction, direction), moment[source] * direction
        amounts = [_non_negative(gram + penalty * len(target) * np.eye(len(gram)), moment) for penalty in penalties]
        return np.column_stack([np.bincount(source, amount * direction) for amount in amounts])

    penalties = np.array([parameters["penalty"]] if "penalty" in parameters else _SIGNED_PENALTIES_PER_ROW)
    coefficients = path(problem.inputs, problem.target, _best_penalty(problem, penalties, path))[:, 0]
    used = np.flatnonzero(coefficients)
    return Fit(_with_intercept(coefficients[used], problem.inputs[:, used], problem.target), columns=used)


def fit_poisson(problem: Problem, parameters: Parameters) -> Fit:
    return Fit(_poisson(problem, np.ones(len(problem.target)), parameters), "log")


def fit_zero_inflated_poisson(problem: Problem, parameters: Parameters) -> Fit:
    """Expectation-maximisation (Lambert 1992). With no zeros in the data, it is Poisson regression."""
    inputs, is_zero = problem.inputs, problem.target <= 0
    if is_zero.all() or not is_zero.any():
        return fit_poisson(problem, parameters)
    structural = 0.5 * is_zero
    doubled, outcome = np.vstack([inputs[is_zero], inputs]), np.repeat([1, 0], [int(is_zero.sum()), len(inputs)])
    logistic = require("sklearn.linear_model").LogisticRegression(solver="newton-cholesky", warm_start=True)
    for _ in range(_ZIP_ROUNDS):
        checkpoint()
        counts = _poisson(problem, 1 - structural, parameters)
        logistic.fit(doubled, outcome, np.concatenate([structural[is_zero], 1 - structural]))
        gate = Linear(logistic.coef_[0].copy(), float(logistic.intercept_[0]))
        structural = is_zero * special.expit(gate(inputs) + np.exp(np.minimum(counts(inputs), 30)))
    return Fit(counts, "log", zero_gate=gate)


def fit_escape(problem: Problem, parameters: Parameters) -> Fit:
    """The supervised stepwise procedure of the ESCAPE study.

    Add the predictor that raises adjusted R2 most, if by more than 0.01 and if every sign is then as expected.
    Afterwards drop, one at a time, predictors with p above 0.1 or a variance inflation above 3.
    """
    gram, moment = _normal_equations(problem.inputs, problem.target)
    rows, total = len(problem.target), float(problem.target.var() * len(problem.target)) or 1.0
    chosen: list[int] = []
    adjusted = 0.0
    while len(chosen) < rows - 3:
        gain, signs_hold = _escape_trials(gram, moment, chosen, problem.signs)
        trial = np.where(signs_hold, 1 - (1 - gain / total) * (rows - 1) / (rows - len(chosen) - 2), -np.inf)
        if trial.max() <= adjusted + _ESCAPE_GAIN:
            break
        chosen.append(int(trial.argmax()))
        adjusted = float(trial.max())
    coefficients = np.zeros(0)
    while chosen:
        inverse = linalg.inv(gram[np.ix_(chosen, chosen)])
        coefficients, freedom = inverse @ moment[chosen], rows - len(chosen) - 1
        noise = max(total - coefficients @ moment[chosen], 1e-12 * total) / freedom
        p_values = 2 * special.stdtr(freedom, -np.abs(coefficients) / np.sqrt(noise * np.diag(inverse)))
        inflation = np.diag(inverse) * np.diag(gram)[chosen]
        if p_values.max() <= _ESCAPE_P_VALUE and inflation.max() <= _ESCAPE_VIF:
            break
        chosen.pop(int((p_values if p_values.max() > _ESCAPE_P_VALUE else inflation).argmax()))
    used = np.array(chosen, dtype=int)
    return Fit(_with_intercept(coefficients[: len(used)], problem.inputs[:, used], problem.target), columns=used)


def _escape_trials(gram: Floats, moment: Floats, chosen: list[int], signs: Integers) -> tuple[Floats, Integers]:
    """For each predictor added to `chosen`: the sum of squares explained, and whether all signs then hold."""
    inverse = np.linalg.inv(gram[np.ix_(chosen, chosen)])
    current, overlap = inverse @ moment[chosen], inverse @ gram[chosen]
    variance = np.diag(gram) - np.einsum("ij,ij->j", gram[chosen], overlap)
    is_new = variance > 1e-9 * np.diag(gram)
    slope = (moment - current @ gram[chosen]) / np.where(is_new, variance, np.inf)
    earlier_hold = ((current[:, None] - overlap * slope) * signs[chosen, None] >= 0).all(axis=0)
    return current @ moment[chosen] + slope**2 * variance, is_new & earlier_hold & (slope * signs >= 0)


def _poisson(problem: Problem, weights: Floats, parameters: Parameters) -> Linear:
    target = np.maximum(problem.target, 0)
    if not target.any():
        return Linear(np.zeros(problem.inputs.shape[1]), -50.0)
    # The penalty is scaled by the mean, so that the fit does not depend on the unit.
    penalty = parameters.get("penalty", 1e-3) * target.mean()
    model = require("sklearn.linear_model").PoissonRegressor(alpha=penalty, solver="newton-cholesky")
    model.fit(problem.inputs, target, weights)
    return Linear(model.coef_, float(model.intercept_))


def _best_penalty(problem: Problem, penalties: Floats, path: Callable[[Floats, Floats, Floats], Floats]) -> Floats:
    if len(penalties) == 1 or not problem.splits:
        return penalties[len(penalties) // 2, None]
    squares = np.zeros(len(penalties))
    for train, test in problem.splits:
        checkpoint()
        inputs, target = problem.inputs[train], problem.target[train]
        predicted = (problem.inputs[test] - inputs.mean(axis=0)) @ path(inputs, target, penalties) + target.mean()
        squares += ((predicted - problem.target[test, None]) ** 2).sum(axis=0)
    return penalties[squares.argmin(), None]


def _non_negative(gram: Floats, moment: Floats) -> Floats:
    factor = linalg.cholesky(gram)
    return optimize.nnls(factor, linalg.solve_triangular(factor, moment, trans="T"), maxiter=50 * len(gram))[0]


def _normal_equations(inputs: Floats, target: Floats) -> tuple[Floats, Floats]:
    centred = inputs - inputs.mean(axis=0)
    return centred.T @ centred, centred.T @ (target - target.mean())


def _with_intercept(coefficients: Floats, inputs: Floats, target: Floats) -> Linear:
    return Linear(coefficients, float(target.mean() - inputs.mean(axis=0) @ coefficients))

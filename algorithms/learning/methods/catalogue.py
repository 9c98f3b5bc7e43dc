"""Every method by its name, and the candidates that a set of settings asks for."""

from functools import partial
from itertools import product

from ...errors import InputError
from ..dataset import COORDINATES, Dataset, sample_rows
from ..libraries import PACKAGES, install_advice, is_installed, require
from ..predictor import Scaling
from ..settings import METHODS, Settings
from . import ensembles, kernels, linear
from .method import Candidate, Method

_logs = partial(Scaling.standard, logs=True)
_clipped = partial(Scaling.standard, clip=True)
_PENALTY = {"penalty": (1e-4, 1e-3, 1e-2, 0.1, 1.0)}
_SVR = {"C": (0.3, 1.0, 3.0, 10.0), "gamma": (0.15, 0.5, 1.5)}
_FOREST = {"min_samples_leaf": (1, 3, 10), "max_features": (0.2, 0.5, 1.0)}
_RATES = (0.02, 0.05, 0.1)

CATALOGUE = {
    "constant": Method(linear.fit_constant, Scaling.filling),
    "linear": Method(linear.fit_least_squares, selects=True),
    "ridge": Method(linear.fit_ridge, grid=_PENALTY),
    "loglinear": Method(linear.fit_least_squares, _logs, log_target=True, selects=True),
    "poisson": Method(linear.fit_poisson, _logs, selects=True, library="sklearn", grid=_PENALTY),
    "zip": Method(linear.fit_zero_inflated_poisson, _logs, selects=True, library="sklearn", grid=_PENALTY),
    "tree": Method(
        ensembles.fit_tree,
        Scaling.filling,
        library="sklearn",
        grid={"max_depth": (3, 6, 12), "min_samples_leaf": (2, 10, 50)},
    ),
    "forest": Method(ensembles.fit_forest, Scaling.filling, library="sklearn", grid=_FOREST),
    "extratrees": Method(ensembles.fit_extra_trees, _logs, library="sklearn", grid=_FOREST),
    "gbrt": Method(
        ensembles.fit_gbrt, Scaling.filling, library="sklearn", grid={"max_depth": (2, 3, 5), "learning_rate": _RATES}
    ),
    "lightgbm": Method(
        ensembles.fit_lightgbm,
        Scaling.filling,
        library="lightgbm",
        grid={"num_leaves": (4, 15, 63), "learning_rate": _RATES, "trees": (100, 500)},
    ),
    "svr": Method(kernels.fit_svr, _logs, selects=True, samples_rows=True, library="sklearn", grid=_SVR),
    "logsvr": Method(
        kernels.fit_svr, _logs, log_target=True, selects=True, samples_rows=True, library="sklearn", grid=_SVR
    ),
    "gp": Method(
        kernels.fit_gaussian_process,
        _logs,
        samples_rows=True,
        grid={"length": (0.5, 1.5, 4.0), "noise": (0.03, 0.2, 1.0)},
    ),
    "escape": Method(linear.fit_escape, _clipped),
    "monotone": Method(linear.fit_signed_ridge, _clipped, grid=_PENALTY),
    "spatial": Method(linear.fit_signed_ridge, _clipped, grid=_PENALTY, residuals=kernels.krige_residuals),
}

_AUTO_FOR_PLANS = ("loglinear", "poisson", "lightgbm")
_AUTO_FOR_SITES = ("loglinear", "escape", "monotone", "spatial", "extratrees", "lightgbm", "gp")
_AUTO_FOR_READINGS = ("loglinear", "monotone", "lightgbm")
_MANY_READINGS = 5000
# Weather acts through interactions, which the trees that carry over best to a new district are too blunt for.
_FOR_MANY_READINGS = {
    "lightgbm": {"extra_trees": False, "feature_fraction": 0.6, "num_leaves": 63, "learning_rate": 0.1}
}


def candidates_for(data: Dataset, settings: Settings, notes: list[str]) -> list[Candidate]:
    """The constant comes first: every method is judged against it."""
    if settings.method not in METHODS:
        raise InputError(f"'{settings.method}' is not a method. Choose one of {', '.join(METHODS)}.")
    names = _auto(data, notes) if settings.method == "auto" else [settings.method]
    candidates = []
    for name in dict.fromkeys(["constant", *names]):
        method = CATALOGUE[name]
        if method.library:
            require(method.library)
        grid = method.grid if settings.search != "none" else {}
        trials = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        if settings.search == "random":
            trials = [trials[index] for index in sample_rows(len(trials), settings.search_trials, settings.seed)]
        own = _FOR_MANY_READINGS.get(name, {}) if data.times is not None and len(data) > _MANY_READINGS else {}
        candidates += [Candidate(name, method, own | trial) for trial in trials]
    return candidates


def _auto(data: Dataset, notes: list[str]) -> list[str]:
    names: tuple[str, ...] = _AUTO_FOR_PLANS
    if data.plans is None:
        names = _AUTO_FOR_READINGS if len(data) > _MANY_READINGS else _AUTO_FOR_SITES
    missing = [library for library in PACKAGES if not is_installed(library)]
    if skipped := [METHODS[name] for name in names if CATALOGUE[name].library in missing]:
        notes.append(f"Not compared, for want of a library: {', '.join(skipped)}. {install_advice(missing)}")
    has_places = set(COORDINATES) <= set(data.names)
    return [name for name in names if CATALOGUE[name].library not in missing and (has_places or name != "spatial")]

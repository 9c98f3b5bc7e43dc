"""Each stored form predicts as the library that fitted it does."""

import lightgbm
import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import LinearRegression, PoissonRegressor, Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from airform.algorithms.learning import libraries
from airform.algorithms.learning.methods import kernels, linear
from airform.algorithms.learning.methods.method import Problem

random = np.random.default_rng(0)
INPUTS = random.normal(size=(900, 6)).astype(np.float32).astype(float)
INPUTS[:, 5] = INPUTS[:, 5].round()
TARGET = np.exp(INPUTS[:, 0] / 2) + np.abs(INPUTS[:, 1] * INPUTS[:, 5]) + random.random(900)
NEW = np.vstack(
    [INPUTS[:300], (3 * random.normal(size=(300, 6))).astype(np.float32), np.zeros((1, 6)), -np.zeros((1, 6))]
)
PROBLEM = Problem(INPUTS, TARGET, np.zeros(6, int), [], 0)


@pytest.mark.parametrize(("leaves", "trees"), [(2, 5), (31, 300), (64, 20), (150, 20)])
def test_lightgbm(leaves, trees):
    settings = {"num_leaves": leaves, "min_data_in_leaf": 2, "use_missing": False, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(INPUTS, TARGET), trees)
    assert libraries.from_lightgbm(booster)(NEW) == pytest.approx(booster.predict(NEW, num_threads=1), abs=1e-9)


@pytest.mark.parametrize("kind", [RandomForestRegressor, ExtraTreesRegressor])
@pytest.mark.parametrize("depth", [3, None])
def test_forests(kind, depth):
    forest = kind(12, max_depth=depth, random_state=0).fit(INPUTS, TARGET)
    cuts = np.concatenate([tree.tree_.threshold for tree in forest.estimators_])[:300].astype(np.float32)
    rows = np.vstack([NEW, np.repeat(cuts[:, None], 6, axis=1)])
    assert libraries.from_sklearn_trees(forest.estimators_, 1 / 12)(rows) == pytest.approx(
        forest.predict(rows), abs=1e-9
    )


def test_gradient_boosting():
    model = GradientBoostingRegressor(n_estimators=30, random_state=0).fit(INPUTS, TARGET)
    form = libraries.from_sklearn_trees(list(model.estimators_[:, 0]), 0.1, TARGET.mean())
    assert form(NEW) == pytest.approx(model.predict(NEW), abs=1e-9)


def test_svr():
    svr = SVR(gamma=0.2).fit(INPUTS, TARGET)
    assert libraries.from_svr(svr)(NEW) == pytest.approx(svr.predict(NEW), abs=1e-9)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_mlp():
    mlp = MLPRegressor(hidden_layer_sizes=(9, 7), max_iter=5, random_state=0).fit(INPUTS, TARGET)
    assert libraries.from_mlp(mlp)(NEW) == pytest.approx(mlp.predict(NEW), abs=1e-9)


def test_gaussian_process():
    theirs = GaussianProcessRegressor(Matern(2.0), alpha=0.3, optimizer=None).fit(INPUTS, TARGET - TARGET.mean())
    ours = kernels.gaussian_process(INPUTS, TARGET, "matern", [2.0], np.array([0.3]), 0)
    assert ours(NEW) == pytest.approx(theirs.predict(NEW) + TARGET.mean(), abs=1e-8)


def test_linear_models():
    least_squares, ridge = LinearRegression().fit(INPUTS, TARGET), Ridge(0.1 * 900).fit(INPUTS, TARGET)
    poisson = PoissonRegressor(alpha=0.01 * TARGET.mean(), tol=1e-10).fit(INPUTS, TARGET)
    assert linear.fit_least_squares(PROBLEM, {}).form(NEW) == pytest.approx(least_squares.predict(NEW))
    assert linear.fit_ridge(PROBLEM, {"penalty": 0.1}).form(NEW) == pytest.approx(ridge.predict(NEW))
    assert np.exp(linear.fit_poisson(PROBLEM, {"penalty": 0.01}).form(NEW)) == pytest.approx(
        poisson.predict(NEW), rel=1e-3
    )

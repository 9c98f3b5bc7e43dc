"""Decision trees, forests and boosting. Each fit uses one thread: fits run side by side, and stay reproducible."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...progress import checkpoint
from ..libraries import from_lightgbm, from_sklearn_trees, require
from ..trees import TreeEnsemble
from .method import Fit, Parameters, Problem

_MANY_ROWS = 5000
_ROWS_IN_TREE = 10_000
_TREES_IN_FOREST = 100


def fit_tree(problem: Problem, parameters: Parameters) -> Fit:
    defaults = {"max_depth": 12, "min_samples_leaf": max(5, len(problem.target) // 500)}
    tree = require("sklearn.tree").DecisionTreeRegressor(random_state=problem.seed, **{**defaults, **parameters})
    return _on_used_columns(from_sklearn_trees([tree.fit(problem.inputs, problem.target)], 1.0))


def fit_forest(problem: Problem, parameters: Parameters) -> Fit:
    return _grow_forest(problem, "best", True, parameters)


def fit_extra_trees(problem: Problem, parameters: Parameters) -> Fit:
    return _grow_forest(problem, "random", len(problem.target) > _ROWS_IN_TREE, parameters)


def fit_gbrt(problem: Problem, parameters: Parameters) -> Fit:
    rows = len(problem.target)
    defaults = {
        "n_estimators": 200,
        "learning_rate": 0.05,
        "max_depth": 3 if rows < _MANY_ROWS else 5,
        "min_samples_leaf": 3,
        "subsample": min(0.8, _ROWS_IN_TREE / rows) if rows > 10 else 1.0,
        "max_features": 0.3 if problem.inputs.shape[1] > 12 else None,
    }
    model = require("sklearn.ensemble").GradientBoostingRegressor(
        random_state=problem.seed, **{**defaults, **parameters}
    )
    model.fit(problem.inputs, problem.target, monitor=lambda *_: checkpoint())
    start = float(model.init_.constant_[0, 0])
    return _on_used_columns(from_sklearn_trees(list(model.estimators_[:, 0]), model.learning_rate, start))


def fit_lightgbm(problem: Problem, parameters: Parameters) -> Fit:
    """Tweedie loss: errors grow with the concentration, and true zeros are allowed."""
    lightgbm, rows = require("lightgbm"), len(problem.target)
    target = np.maximum(problem.target, 0)
    scale = float(target.mean())
    if not scale:
        return Fit(TreeEnsemble(np.array([0, 1]), np.zeros(1, int), np.zeros(1), np.array([-1]), np.zeros(1)))
    settings = {
        "objective": "tweedie",
        "tweedie_variance_power": 1.3,
        "learning_rate": 0.08 if rows >= _MANY_ROWS else 0.05,
        "num_leaves": int(np.clip(rows // 100, 4, 31)),
        "min_data_in_leaf": int(np.clip(rows // 10, 2, 20 if rows < _MANY_ROWS else 100)),
        "min_data_in_bin": 1,
        "feature_fraction": 0.3 if problem.inputs.shape[1] > 12 else 0.8,
        "extra_trees": True,
        "max_bin": 63,
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "seed": problem.seed,
        "verbosity": -1,
        "trees": 200,
        **parameters,
    }
    trees = settings.pop("trees")
    rows_to_fit = lightgbm.Dataset(problem.inputs, target / scale)
    booster = lightgbm.train(settings, rows_to_fit, trees, callbacks=[lambda _: checkpoint()])
    return _on_used_columns(replace(from_lightgbm(booster), offset=float(np.log(scale))), "log")


def _grow_forest(problem: Problem, splitter: str, bootstrap: bool, parameters: Parameters) -> Fit:
    """Tree by tree. scikit-learn's own forests swap the warning filters for each, which is not safe on threads."""
    rows, generator = len(problem.target), np.random.default_rng(problem.seed)
    settings: dict[str, Any] = {
        "splitter": splitter,
        "max_features": 0.33 if problem.inputs.shape[1] > 12 else 0.7,
        "min_samples_leaf": 2 if rows < _MANY_ROWS else 5,
        "random_state": np.random.RandomState(problem.seed),
        **parameters,
    }
    inputs, trees = np.asfortranarray(problem.inputs, np.float32), []
    for _ in range(_TREES_IN_FOREST):
        checkpoint()
        drawn = np.bincount(generator.integers(rows, size=min(rows, _ROWS_IN_TREE)), minlength=rows)
        tree = require("sklearn.tree").DecisionTreeRegressor(**settings)
        trees.append(tree.fit(inputs, problem.target, drawn.astype(float) if bootstrap else None, check_input=False))
    return _on_used_columns(from_sklearn_trees(trees, 1 / len(trees)))


def _on_used_columns(trees: TreeEnsemble, link: str = "identity") -> Fit:
    """So that a feature that no tree asks for is never computed."""
    splits = trees.left >= 0
    used = np.unique(trees.feature[splits]) if splits.any() else np.zeros(1, int)
    feature = np.where(splits, np.searchsorted(used, trees.feature), 0).astype(np.int16)
    return Fit(replace(trees, feature=feature), link, used)

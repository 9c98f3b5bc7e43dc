"""Feature selection and tree prediction against the libraries' own, all on one thread."""

import lightgbm
import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits

from airform.algorithms.learning.libraries import from_lightgbm, from_sklearn_trees
from airform.algorithms.learning.selection import select_linear
from airform.algorithms.learning.validation import Split

from .harness import show, timed


def rows(count, width):
    random = np.random.default_rng(count)
    inputs = random.normal(size=(count, width)).astype(np.float32).astype(float)
    return inputs, inputs @ random.normal(size=width) + 3 * np.sin(inputs[:, 0] * inputs[:, 1]) + random.normal(
        size=count
    )


def compared(label, ours, theirs):
    (seconds, result), (baseline, expected) = timed(ours, 3), timed(theirs, 2)
    return label, seconds, baseline, f"{baseline / seconds:,.1f}x", f"{np.abs(result - expected).max():.0e}"


def selection(count, width):
    (inputs, target), fold = rows(count, width), np.arange(count) % 5
    splits = [Split(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(5)]
    theirs = SequentialFeatureSelector(
        LinearRegression(), n_features_to_select=8, scoring="neg_mean_squared_error", cv=splits
    )
    return compared(
        f"Forward selection of 8 in {width} features, {count:,} rows",
        lambda: np.sort(select_linear(inputs, target, splits, 8).columns),
        lambda: theirs.fit(inputs, target).get_support(True),
    )


def boosted(count):
    settings = {"num_leaves": 31, "use_missing": False, "verbosity": -1, "num_threads": 1}
    booster, inputs = lightgbm.train(settings, lightgbm.Dataset(*rows(20_001, 20)), 500), rows(count, 20)[0]
    trees = from_lightgbm(booster)
    return compared(
        f"LightGBM, 500 trees, {count:,} rows", lambda: trees(inputs), lambda: booster.predict(inputs, num_threads=1)
    )


def forest(count):
    model, inputs = (
        RandomForestRegressor(max_features=0.33, min_samples_leaf=2, random_state=0).fit(*rows(5001, 20)),
        rows(count, 20)[0],
    )
    trees = from_sklearn_trees(model.estimators_, 0.01)
    return compared(f"Random forest, 100 trees, {count:,} rows", lambda: trees(inputs), lambda: model.predict(inputs))


def main():
    with threadpool_limits(1):
        results = [
            selection(300, 40),
            selection(20_000, 30),
            boosted(1000),
            boosted(200_000),
            forest(1000),
            forest(200_000),
        ]
    show("Learning", ("Job", "AirForm (s)", "The library (s)", "Ratio", "Largest difference"), results)


if __name__ == "__main__":
    main()

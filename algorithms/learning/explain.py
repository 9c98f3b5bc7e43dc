"""What a model responds to."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Integers, batches
from .predictor import Predictor

_ROWS_AT_ONCE = 20_000


def permuted_squared_errors(predictor: Predictor, features: Floats, target: Floats, donors: Floats) -> Floats:
    """For each column, the sum of squared errors when its values are replaced by those of the `donors` rows."""
    base = np.zeros(len(target))
    change = np.zeros((features.shape[1], len(target)))
    for member in predictor.members:
        own = member(features)
        base += member.weight * own
        change[member.columns] += member.weight * (_swapped(member, features, donors, member.columns) - own)
    return ((base + change - target) ** 2).sum(axis=1)


def partial_dependence(predictor: Predictor, background: Floats, column: int, values: Floats) -> Floats:
    """The mean prediction over the background rows, with one column set to each value in turn."""
    rows = np.tile(background, (len(values), 1))
    rows[:, column] = np.repeat(values, len(background))
    return predictor(rows).reshape(len(values), -1).mean(axis=1)


def contributions(predict: Callable[[Floats], Floats], row: Floats, background: Floats, seed: int = 0) -> Floats:
    """Sampled Shapley values. They add up to the row's prediction minus the background's mean prediction."""
    random, width = np.random.default_rng(seed), len(row)
    ranks = np.stack([random.permutation(width) for _ in background])
    # Each order is also walked backwards, which cancels much of the sampling error.
    ranks, background = np.vstack([ranks, width - 1 - ranks]), np.vstack([background, background])
    switched = ranks[:, None, :] < np.arange(width + 1)[None, :, None]
    path = predict(np.where(switched, row, background[:, None, :]).reshape(-1, width)).reshape(len(ranks), -1)
    return np.take_along_axis(np.diff(path, axis=1), ranks, axis=1).mean(axis=0)


def _swapped(predict: Callable[[Floats], Floats], features: Floats, donors: Floats, columns: Integers) -> Floats:
    predictions: list[Floats] = [np.zeros((0, len(features)))]
    for part in batches(len(columns), _ROWS_AT_ONCE // len(features)):
        own = columns[part]
        rows = np.repeat(features[None], len(own), axis=0)
        rows[np.arange(len(own)), :, own] = donors[:, own].T
        predictions.append(predict(rows.reshape(-1, features.shape[1])).reshape(len(own), -1))
    return np.vstack(predictions)

"""Forward feature selection on cross-validated RMSE."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from .validation import Split

# A feature must lower the RMSE by this share. Smaller gains are mostly chance.
_LEAST_GAIN = 1e-3
_COLLINEAR = 1e-9


class Selection(NamedTuple):
    columns: Integers
    """In the order in which they were added."""
    rmse: Floats
    """With no feature, and then after each."""


def select_linear(
    inputs: Floats, target: Floats, splits: Sequence[Split], most: int = 20, least_gain: float = _LEAST_GAIN
) -> Selection:
    """The selection for least squares, without ever refitting.

    Each fold keeps the Gram matrices of its training and test rows. Adding a feature regresses it out of every other
    column in both, so that all remaining candidates are scored at once from a few entries.
    """
    table = np.column_stack([np.ones(len(target)), inputs - inputs.mean(axis=0), target - target.mean()])
    test = np.stack([_gram(table[split.test]) for split in splits])
    whole = _gram(table)
    train = np.stack(
        [
            whole - tested if len(split.train) + len(split.test) == len(table) else _gram(table[split.train])
            for split, tested in zip(splits, test, strict=True)
        ]
    )
    floor = _COLLINEAR * np.diagonal(train, axis1=1, axis2=2) + 1e-300
    rows = sum(len(split.test) for split in splits)

    def regress_out(column: int) -> None:
        pivot = train[:, column, column]
        slope = train[:, column] / np.where(pivot > floor[:, column], pivot, np.inf)[:, None]
        train[...] -= train[:, :, column, None] * slope[:, None]
        test[...] -= test[:, :, column, None] * slope[:, None]
        test[...] -= slope[:, :, None] * test[:, None, column]

    def trial_rmse(chosen: list[int]) -> Floats:
        regress_out(chosen[-1] + 1 if chosen else 0)
        variance = np.diagonal(train, axis1=1, axis2=2)
        slope = train[:, -1] / np.where(variance > floor, variance, np.inf)
        squares = test[:, -1, -1:] - 2 * slope * test[:, -1] + slope**2 * np.diagonal(test, axis1=1, axis2=2)
        return np.sqrt(np.maximum(squares.sum(axis=0)[1:-1], 0) / rows)

    return _greedy(trial_rmse, _constant_rmse(target, splits), min(most, inputs.shape[1]), least_gain)


def select_by_refitting(
    predict: Callable[[Integers, Split], Floats], width: int, target: Floats, splits: Sequence[Split], most: int = 20
) -> Selection:
    """The selection for any method. `predict` fits on a split's training rows and some columns."""

    def rmse(columns: list[int]) -> float:
        errors = np.concatenate([predict(np.array(columns), split) - target[split.test] for split in splits])
        return float(np.sqrt(np.mean(errors**2)))

    def trial_rmse(chosen: list[int]) -> Floats:
        return np.array([np.inf if column in chosen else rmse([*chosen, column]) for column in range(width)])

    return _greedy(trial_rmse, _constant_rmse(target, splits), min(most, width), _LEAST_GAIN)


def _greedy(trial_rmse: Callable[[list[int]], Floats], start: float, most: int, least_gain: float) -> Selection:
    chosen: list[int] = []
    curve = [start]
    while len(chosen) < most:
        trials = trial_rmse(chosen)
        trials[chosen] = np.inf
        best = int(trials.argmin())
        # The first feature is always taken: a model of none is the constant, which is scored anyway.
        if chosen and not trials[best] < curve[-1] * (1 - least_gain) - 1e-7 * start:
            break
        chosen.append(best)
        curve.append(float(trials[best]))
    return Selection(np.array(chosen, dtype=int), np.array(curve))


def _constant_rmse(target: Floats, splits: Sequence[Split]) -> float:
    return float(np.sqrt(np.mean(np.concatenate([target[s.test] - target[s.train].mean() for s in splits]) ** 2)))


def _gram(table: Floats) -> Floats:
    return table.T @ table

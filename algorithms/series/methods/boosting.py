"""LightGBM for each terrain class: one cell's value from its coordinates and the hour's predictors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, Integers, groups_of
from ...learning.libraries import from_lightgbm, require
from ...learning.trees import TreeEnsemble
from ...modelfile import check
from ...tiling import thread_count
from .lesson import Lesson
from .rectangles import Rectangles

_DEPTH = 10
_LEARNING_RATE = 0.2


@dataclass(frozen=True, eq=False)
class BoostedMaps:
    ensembles: tuple[TreeEnsemble, ...]
    ensemble_of_cell: Integers
    """(row, column), and -1 for nodata."""

    def __post_init__(self) -> None:
        used = self.ensemble_of_cell
        check(
            used.ndim == 2 and len(self.ensembles) == len(np.unique(used[used >= 0])) == used.max() + 1, "stray trees"
        )

    @property
    def cell_count(self) -> int:
        return len(self._cells[0])

    def encode(self, columns: Floats) -> Floats:
        return columns

    def decode(self, codes: Floats, cells: slice) -> Floats:
        row, column = (axis[cells] for axis in self._cells)
        ensemble = self.ensemble_of_cell[row, column]
        groups = groups_of(ensemble)
        maps = np.hstack([self._rectangles[ensemble[own[0]]](codes, row[own], column[own]) for own in groups])
        position = np.empty(len(row), int)
        position[np.concatenate(groups)] = np.arange(len(row))
        return maps.take(position, axis=1)

    @cached_property
    def _cells(self) -> tuple[Integers, ...]:
        return np.nonzero(self.ensemble_of_cell >= 0)

    @cached_property
    def _rectangles(self) -> list[Rectangles]:
        rows, columns = self.ensemble_of_cell.shape
        return [Rectangles(trees, (rows, columns)) for trees in self.ensembles]


def fit_boosted(lesson: Lesson) -> BoostedMaps:
    return from_boosters(train_boosters(lesson), lesson)


def from_boosters(boosters: list[Any], lesson: Lesson) -> BoostedMaps:
    ensemble_of_cell = np.full(lesson.maps.has_value.shape, -1, np.int8)
    ensemble_of_cell[lesson.maps.has_value] = np.unique(lesson.terrain, return_inverse=True)[1]
    return BoostedMaps(tuple(map(from_lightgbm, boosters)), ensemble_of_cell)


def train_boosters(lesson: Lesson) -> list[Any]:
    """One for each class that has cells. All get as many rows, so that the few roads are learnt as well as parks."""
    lightgbm, settings, classes = require("lightgbm"), lesson.settings, groups_of(lesson.terrain)
    random, coordinates = np.random.default_rng(settings.seed), np.argwhere(lesson.maps.has_value)
    parameters = {
        "learning_rate": _LEARNING_RATE,
        "max_depth": _DEPTH,
        "use_missing": False,
        "feature_pre_filter": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": thread_count(),
        "seed": settings.seed,
        "verbosity": -1,
    }
    boosters = []
    for cells in classes:
        pairs = len(lesson) * len(cells)
        sample = random.choice(pairs, min(pairs, settings.tree_rows // len(classes)), replace=False)
        hour, cell = sample // len(cells), cells[sample % len(cells)]
        inputs = np.hstack([coordinates[cell], lesson.columns[hour]], dtype=np.float32)
        rows = lightgbm.Dataset(inputs, lesson.maps.values[hour, cell])
        boosters.append(lightgbm.train(parameters, rows, settings.trees, callbacks=[lambda _: lesson.poll()]))
    return boosters

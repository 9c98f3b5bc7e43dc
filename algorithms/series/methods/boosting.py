"""LightGBM for each terrain class: one cell's value from its coordinates and the hour's predictors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, Integers, batches, groups_of
from ...learning.libraries import from_lightgbm, require
from ...learning.trees import TreeEnsemble
from ...modelfile import check
from ...progress import checkpoint
from ...workers import thread_count
from ..settings import TERRAIN_CLASSES
from .lesson import Lesson
from .rectangles import Rectangles

_ENTRIES_AT_ONCE = 500_000
_DEPTH = 10
_LEARNING_RATE = 0.2


@dataclass(frozen=True, eq=False)
class BoostedMaps:
    ensembles: tuple[TreeEnsemble, ...]
    ensemble_of_cell: Integers
    """(row, column), and -1 for nodata."""

    def __post_init__(self) -> None:
        used = self.ensemble_of_cell
        fits = used.ndim == 2 and len(self.ensembles) == used.max() + 1 <= len(TERRAIN_CLASSES)
        check(fits, "its trees do not fit its terrain classes")

    @property
    def cell_count(self) -> int:
        return len(self._patch_of_cell)

    def encode(self, columns: Floats) -> Floats:
        return columns

    def decode(self, codes: Floats, cells: slice) -> Floats:
        patches = self._patch_of_cell[cells]
        maps = np.empty((len(codes), len(patches)), np.float32)
        for hours in batches(len(codes), _ENTRIES_AT_ONCE // max(own.entries_for_hour for own in self._rectangles)):
            values = np.hstack([own(codes[hours]) for own in self._rectangles], dtype=np.float32)
            values.take(patches, axis=1, out=maps[hours], mode="clip")
        return maps

    @cached_property
    def _rectangles(self) -> list[Rectangles]:
        return [Rectangles(trees, self.ensemble_of_cell.shape) for trees in self.ensembles]

    @cached_property
    def _patch_of_cell(self) -> Integers:
        """Counted through the patches of all ensembles."""
        patches, first = np.zeros(self.ensemble_of_cell.shape, int), 0
        for index, own in enumerate(self._rectangles):
            cells = self.ensemble_of_cell == index
            patches[cells] = first + own.patches_of(cells)
            first += own.patch_count
        return patches[self.ensemble_of_cell >= 0]


def fit_boosted(lesson: Lesson) -> BoostedMaps:
    return from_boosters(train_boosters(lesson), lesson)


def from_boosters(boosters: list[Any], lesson: Lesson) -> BoostedMaps:
    ensemble_of_cell = np.full(lesson.maps.has_value.shape, -1, np.int8)
    ensemble_of_cell[lesson.maps.has_value] = np.unique(lesson.terrain, return_inverse=True)[1]
    return BoostedMaps(tuple(map(from_lightgbm, boosters)), ensemble_of_cell)


def train_boosters(lesson: Lesson) -> list[Any]:
    """One for each class that has cells. All get as many rows, so that the few roads are learnt as well as parks."""
    lightgbm, settings, classes = require("lightgbm"), lesson.settings, groups_of(lesson.terrain)
    generator, coordinates = np.random.default_rng(settings.seed), np.argwhere(lesson.maps.has_value)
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
        sample = generator.choice(pairs, min(pairs, settings.tree_rows // len(classes)), replace=False)
        hour, cell = sample // len(cells), cells[sample % len(cells)]
        inputs = np.hstack([coordinates[cell], lesson.columns[hour]], dtype=np.float32)
        rows = lightgbm.Dataset(inputs, lesson.maps.values[hour, cell])
        boosters.append(lightgbm.train(parameters, rows, settings.trees, callbacks=[lambda _: checkpoint()]))
    return boosters

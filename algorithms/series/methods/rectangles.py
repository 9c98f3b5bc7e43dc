"""Whole maps from trees whose first two inputs are a cell's row and column.

Within one hour all other inputs are fixed, so a tree is a few rectangles of constant value. Each rectangle adds its
value at four corners, and two running sums turn the corners of all trees into the map. No cell walks a tree.
"""

import numpy as np
from scipy import sparse

from ...arrays import Floats, Integers, Mask
from ...learning.trees import TreeEnsemble

_COORDINATES = 2


class Rectangles:
    """The trees cut the raster along a few rows and columns only. The sums run over the patches between them."""

    def __init__(self, trees: TreeEnsemble, shape: tuple[int, ...]) -> None:
        self._trees, self._leaves = trees, np.flatnonzero(trees.left < 0)
        self._levels, self._child = trees.children()
        self._patch_along, spans = [], []
        for axis, length in enumerate(shape):
            span, is_cut = self._spans(axis, length), np.zeros(length + 1, bool)
            is_cut[span] = True
            self._patch_along.append(np.cumsum(is_cut) - 1)
            spans.append(self._patch_along[axis][span])
        self._shape = tuple(int(patch[-1]) + 1 for patch in self._patch_along)
        corners = spans[0][:, :, None] * self._shape[1] + spans[1][:, None, :]
        values, count = np.outer(trees.value[self._leaves], [1, -1, -1, 1]), len(self._leaves)
        matrix = values.ravel(), corners.ravel(), 4 * np.arange(count + 1)
        self._corners = sparse.csc_array(matrix, (self.patch_count, count))

    @property
    def patch_count(self) -> int:
        return self._shape[0] * self._shape[1]

    @property
    def entries_for_hour(self) -> int:
        return self.patch_count + len(self._leaves)

    def patches_of(self, cells: Mask) -> Integers:
        """For the true cells of a raster, row after row."""
        down, across = (patch[:-1] for patch in self._patch_along)
        return np.add.outer(down * self._shape[1], across)[cells]

    def __call__(self, conditions: Floats) -> Floats:
        """(hour, patch). `conditions` holds, for each hour, the inputs that follow the coordinates."""
        sums = (self._corners @ self._reached(conditions)).reshape(*self._shape, -1)
        sums[0, 0] += self._trees.offset
        return sums.cumsum(axis=0, out=sums).cumsum(axis=1, out=sums).reshape(self.patch_count, -1).T

    def _spans(self, axis: int, length: int) -> Integers:
        """For each leaf, the first row or column that can reach it, and the one past the last."""
        trees, low, high = self._trees, np.zeros(len(self._child), int), np.full(len(self._child), length)
        for nodes in self._levels:
            left, start, stop = self._child[nodes], low[nodes], high[nodes]
            cut, is_cut = np.clip(np.floor(trees.threshold[nodes]) + 1, start, stop), trees.feature[nodes] == axis
            low[left], high[left] = start, np.where(is_cut, cut, stop)
            low[left + 1], high[left + 1] = np.where(is_cut, cut, start), stop
        return np.column_stack([low[self._leaves], high[self._leaves]])

    def _reached(self, conditions: Floats) -> Floats:
        """(leaf, hour): 1 where the hour passes all tests on the way to the leaf. A test of a coordinate passes all."""
        trees, inputs = self._trees, np.ascontiguousarray(conditions.T, np.float32)
        reached = np.ones((len(self._child), len(conditions)), bool)
        for nodes in self._levels:
            feature, here = trees.feature[nodes] - _COORDINATES, reached[nodes]
            is_spatial, is_low = feature[:, None] < 0, inputs[feature.clip(0)] <= trees.threshold[nodes, None]
            reached[self._child[nodes]] = here & (is_spatial | is_low)
            reached[self._child[nodes] + 1] = here & (is_spatial | ~is_low)
        return reached[self._leaves].astype(float)

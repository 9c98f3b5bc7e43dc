"""Whole maps from trees whose first two inputs are a cell's row and column.

Within one hour all other inputs are fixed, so a tree is a few rectangles of constant value. Each rectangle adds its
value at four corners, and two running sums turn the corners of all trees into the map. No cell walks a tree.
"""

import numpy as np
from scipy import sparse

from ...arrays import Floats, Integers
from ...learning.trees import TreeEnsemble
from ..batches import batches

_COORDINATES = 2

_ENTRIES_AT_ONCE = 1_000_000


class Rectangles:
    def __init__(self, trees: TreeEnsemble, shape: tuple[int, int]) -> None:
        self._trees, self._leaves = trees, np.flatnonzero(trees.left < 0)
        self._levels, self._child = trees.children()
        low, high = (side[self._leaves] for side in self._boxes(shape))
        # The trees cut the map along a few lines only, and the sums run over the patches between them.
        self._cuts = [np.unique([low[:, axis], high[:, axis]]) for axis in range(_COORDINATES)]
        self._shape = len(self._cuts[0]), len(self._cuts[1])
        corners = [(low, low), (low, high), (high, low), (high, high)]
        patches = np.concatenate([self._patch(down[:, 0], across[:, 1]) for down, across in corners])
        values = np.outer([1, -1, -1, 1], trees.value[self._leaves]).ravel()
        leaves = np.tile(np.arange(len(self._leaves)), len(corners))
        self._corners = sparse.csr_array((values, (patches, leaves)), (np.prod(self._shape), len(self._leaves)))

    def __call__(self, conditions: Floats, row: Integers, column: Integers) -> Floats:
        """(hour, cell). `conditions` holds, for each hour, the inputs that follow the coordinates."""
        maps, patches = np.empty((len(conditions), len(row)), np.float32), self._patch(row, column)
        for hours in batches(len(conditions), _ENTRIES_AT_ONCE // max(self._corners.shape)):
            sums = (self._corners @ self._reached(conditions[hours])).reshape(*self._shape, -1)
            sums = sums.cumsum(axis=0, out=sums).cumsum(axis=1, out=sums).reshape(-1, sums.shape[2])
            by_hour = np.ascontiguousarray(sums.T + self._trees.offset, np.float32)
            by_hour.take(patches, axis=1, out=maps[hours], mode="clip")
        return maps

    def _patch(self, row: Integers, column: Integers) -> Integers:
        down, across = (
            np.repeat(np.arange(len(cuts)), np.diff(cuts, append=cuts[-1] + 1))[at]
            for cuts, at in zip(self._cuts, (row, column), strict=True)
        )
        return down * self._shape[1] + across

    def _boxes(self, shape: tuple[int, int]) -> tuple[Integers, Integers]:
        """For each node, the first (row, column) that can reach it, and the one past the last."""
        trees, child = self._trees, self._child
        low, high = np.zeros((len(child), _COORDINATES), int), np.tile(shape, (len(child), 1))
        for nodes in self._levels:
            for side in (low, high):
                side[child[nodes]] = side[child[nodes] + 1] = side[nodes]
            spatial = nodes[trees.feature[nodes] < _COORDINATES]
            axis = trees.feature[spatial]
            cut = np.clip(np.floor(trees.threshold[spatial]) + 1, low[spatial, axis], high[spatial, axis])
            high[child[spatial], axis] = low[child[spatial] + 1, axis] = cut
        return low, high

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

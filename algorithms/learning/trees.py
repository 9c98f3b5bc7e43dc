"""A sum of regression trees as plain arrays, and two fast ways to evaluate it with numpy."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Integers, batches
from ..modelfile import check

_FEATURE_BITS, _THRESHOLD_BITS = 11, 32
_CHILD_SHIFT = _FEATURE_BITS + _THRESHOLD_BITS
_MOST_NODES_IN_TREE = 1 << (63 - _CHILD_SHIFT)
_TREES_IN_BLOCK = 256
# Working arrays of about this many entries stay in a core's own cache.
_CACHED_ENTRIES = 1 << 16


class Tree(NamedTuple):
    """One tree in any node order, with the root first. A leaf has `left` -1."""

    feature: Integers
    threshold: Floats
    left: Integers
    right: Integers
    value: Floats


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """Inputs are taken in single precision and must be finite. A row goes left where x <= threshold.

    The nodes of tree t are `starts[t]` to `starts[t + 1]`, level after level. `left` counts from the tree's root and
    is -1 at a leaf. The right child follows the left.
    """

    starts: Integers
    feature: Integers
    threshold: Floats
    left: Integers
    value: Floats
    offset: float = 0.0

    def __post_init__(self) -> None:
        count, sizes = len(self.left), np.diff(self.starts)
        check(all(a.shape == (count,) for a in (self.feature, self.threshold, self.left, self.value)), "ragged trees")
        check(len(sizes) and self.starts[0] == 0 and self.starts[-1] == count, "the trees do not fill their arrays")
        check(((sizes > 0) & (sizes < _MOST_NODES_IN_TREE)).all(), "a tree is empty or too large")
        check(((self.feature >= 0) & (self.feature < 1 << _FEATURE_BITS)).all(), "a tree splits on an unknown feature")
        check(np.isfinite(self.value).all() and np.isfinite(self.threshold).all(), "a tree holds a missing number")
        # In level order the k-th split has children 2k + 1 and 2k + 2, which leaves no room for a loop.
        splits = self.left >= 0
        before = np.cumsum(splits) - splits
        rank, node = before - before[self._root_of_node], np.arange(count) - self._root_of_node
        in_order = (self.left == 2 * rank + 1) & (self.left > node)
        whole = 2 * np.add.reduceat(splits.astype(int), self.starts[:-1]) + 1 == sizes
        check(in_order[splits].all() and whole.all(), "a tree loops or has a loose branch")

    @classmethod
    def of(cls, trees: Iterable[Tree], offset: float = 0.0) -> TreeEnsemble:
        parts = list(trees)
        sizes = np.array([len(tree.left) for tree in parts])
        starts = np.concatenate([[0], np.cumsum(sizes)])
        feature, threshold, left, right, value = (np.concatenate(column) for column in zip(*parts, strict=True))
        root, splits = np.repeat(starts[:-1], sizes), left >= 0
        levels = [starts[:-1]]
        while len(parents := levels[-1][splits[levels[-1]]]):
            levels.append((np.column_stack([left[parents], right[parents]]) + root[parents, None]).ravel())
        order = np.concatenate(levels)
        order = order[np.argsort(root[order], kind="stable")]
        position = np.argsort(order)
        return cls(
            starts,
            np.where(splits, feature, 0)[order].astype(np.int16),
            _rounded_down(np.where(splits, threshold, 0)[order]),
            np.where(splits, position[left + root] - root, -1)[order].astype(np.int32),
            np.where(splits, 0, value)[order],
            offset,
        )

    def accepts(self, width: int) -> bool:
        return bool(self.feature.max() < width)

    def __call__(self, inputs: Floats) -> Floats:
        rows = np.ascontiguousarray(inputs, dtype=np.float32)
        return sum((scorer(rows) for scorer in self._scorers), np.full(len(rows), self.offset))

    @cached_property
    def _root_of_node(self) -> Integers:
        return np.repeat(self.starts[:-1], np.diff(self.starts))

    @cached_property
    def _scorers(self) -> list[_LeafMasks] | list[_PackedWalk]:
        trees, most_leaves = len(self.starts) - 1, (int(np.diff(self.starts).max()) + 1) // 2
        if most_leaves > 64:
            return [_PackedWalk(self)]
        cuts = np.linspace(0, trees, -(-trees // _TREES_IN_BLOCK) + 1).astype(int)
        return [_LeafMasks(self._part(first, last), most_leaves) for first, last in pairwise(cuts)]

    def _part(self, first: int, last: int) -> TreeEnsemble:
        nodes = slice(self.starts[first], self.starts[last])
        starts = self.starts[first : last + 1] - self.starts[first]
        return TreeEnsemble(starts, self.feature[nodes], self.threshold[nodes], self.left[nodes], self.value[nodes])

    def children(self) -> tuple[list[Integers], Integers]:
        """The splitting nodes of all trees, level after level, and each node's left child among all nodes."""
        child, nodes, levels = self.left + self._root_of_node, self.starts[:-1], []
        while len(nodes := nodes[self.left[nodes] >= 0]):
            levels.append(nodes)
            nodes = np.concatenate([child[nodes], child[nodes] + 1])
        return levels, child


class _LeafMasks:
    """QuickScorer (Lucchese et al. 2015), for trees of at most 64 leaves.

    Each leaf is a bit. A failed test clears the leaves of its left branch, and the first bit left is the exit leaf.
    For each feature, a table holds the bits that survive each interval of its values, for all trees at once.
    """

    def __init__(self, trees: TreeEnsemble, most_leaves: int) -> None:
        self._bits = 32 if most_leaves <= 32 else 64
        word = np.dtype(f"uint{self._bits}")
        levels, child = trees.children()
        leaves, first_leaf = np.ones(len(child), np.int64), np.zeros(len(child), np.int64)
        for nodes in reversed(levels):
            leaves[nodes] = leaves[child[nodes]] + leaves[child[nodes] + 1]
        for nodes in levels:
            first_leaf[child[nodes]] = first_leaf[nodes]
            first_leaf[child[nodes] + 1] = first_leaf[nodes] + leaves[child[nodes]]
        self._count = len(trees.starts) - 1
        tree, splits = np.repeat(np.arange(self._count), np.diff(trees.starts)), trees.left >= 0
        self._values = np.zeros(self._count * self._bits)
        self._values[(tree * self._bits + first_leaf)[~splits]] = trees.value[~splits]
        self._tables: list[tuple[int, Floats, Any]] = []
        for feature in np.unique(trees.feature[splits]) if splits.any() else [0]:
            nodes = np.flatnonzero(splits & (trees.feature == feature))
            cuts, interval = np.unique(trees.threshold[nodes], return_inverse=True)
            one = word.type(1)
            left_branch = ((one << leaves[child[nodes]].astype(word)) - one) << first_leaf[nodes].astype(word)
            table = np.full((len(cuts) + 1, self._count), np.iinfo(word).max, word)
            np.bitwise_and.at(table, (interval + 1, tree[nodes]), ~left_branch)
            self._tables.append((int(feature), cuts, np.bitwise_and.accumulate(table, axis=0)))

    def __call__(self, rows: Floats) -> Floats:
        intervals = [np.searchsorted(cuts, rows[:, feature]) for feature, cuts, _ in self._tables]
        tables = [table for _, _, table in self._tables]
        # A lone bit's position is the exponent of the float that it converts to.
        first_value = (np.arange(self._count) * self._bits - 127).astype(np.int32)
        scores = np.empty(len(rows))
        for chunk in batches(len(rows), _CACHED_ENTRIES // self._count):
            alive = tables[0].take(intervals[0][chunk], axis=0)
            scratch = np.empty_like(alive)
            for table, interval in zip(tables[1:], intervals[1:], strict=True):
                alive &= table.take(interval[chunk], axis=0, out=scratch, mode="clip")
            alive &= np.negative(alive, out=scratch)
            leaf = alive.astype(np.float32).view(np.int32)
            leaf >>= 23
            leaf += first_value
            scores[chunk] = self._values.take(leaf, mode="clip").sum(axis=1)
        return scores


class _PackedWalk:
    """For deep trees. A node is one integer: its left child, the room above its threshold, and its feature.

    Adding a row's value to the node carries into the child exactly when the value exceeds the threshold, so a step
    down needs two look-ups and no comparison. A leaf is its own child.
    """

    def __init__(self, trees: TreeEnsemble) -> None:
        splits = trees.left >= 0
        own = np.arange(len(splits)) - np.repeat(trees.starts[:-1], np.diff(trees.starts))
        room = np.where(splits, (1 << _THRESHOLD_BITS) - 1 - _ordered_bits(trees.threshold), 0)
        child = np.where(splits, trees.left, own).astype(np.int64)
        nodes = child << _CHILD_SHIFT | room << _FEATURE_BITS | trees.feature
        depth = np.zeros(len(splits), np.int32)
        levels, first_child = trees.children()
        for level, parents in enumerate(levels, 1):
            depth[first_child[parents]] = depth[first_child[parents] + 1] = level
        self._trees = [
            (nodes[first:last], trees.value[first:last], int(np.median(depth[first:last][~splits[first:last]])))
            for first, last in pairwise(trees.starts)
        ]

    def __call__(self, rows: Floats) -> Floats:
        scores = np.zeros(len(rows))
        for chunk in batches(len(rows), max(1024, _CACHED_ENTRIES // rows.shape[1])):
            values = _ordered_bits(rows[chunk]) << _FEATURE_BITS
            row_start, flat = np.arange(0, values.size, values.shape[1]), values.ravel()
            for nodes, leaf_values, usual_depth in self._trees:
                leaf = self._descend(nodes, flat, row_start, np.zeros(len(values), np.int64), usual_depth + 1)
                scores[chunk] += leaf_values.take(leaf)
        return scores

    @staticmethod
    def _step(nodes: Integers, flat: Integers, row_start: Integers, at: Integers) -> Integers:
        node = nodes.take(at, mode="clip")
        place = node & ((1 << _FEATURE_BITS) - 1)
        place += row_start
        node += flat.take(place, mode="clip")
        node >>= _CHILD_SHIFT
        return node

    def _descend(self, nodes: Integers, flat: Integers, row_start: Integers, at: Integers, steps: int) -> Integers:
        leaf, moving = at, np.arange(len(at))
        while len(moving):
            for _ in range(steps):
                previous, at = at, self._step(nodes, flat, row_start, at)
            leaf[moving] = at
            unfinished = np.flatnonzero(at != previous)
            moving, at, row_start, steps = moving[unfinished], at[unfinished], row_start[unfinished], 4
        return leaf


def _rounded_down(thresholds: Floats) -> Floats:
    """For a single-precision x, x <= t holds exactly when x <= t rounded down."""
    largest = float(np.finfo(np.float32).max)
    single = np.clip(thresholds, -largest, largest).astype(np.float32)
    return np.where(single > thresholds, np.nextafter(single, np.float32(-largest)), single)


def _ordered_bits(values: Floats) -> Integers:
    """Unsigned 32-bit integers in the order of the floats. Adding zero makes -0.0 and 0.0 one value."""
    bits = (values.astype(np.float32) + np.float32(0)).view(np.int32)
    return (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64) + (1 << 31)

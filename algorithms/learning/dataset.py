"""The rows that a model learns from, and what ties rows together."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Floats, Integers, group_means
from ..tables.times import Times

COORDINATES = ("x", "y")
"""Features that only a spatial model of residuals may use."""


@dataclass(frozen=True, eq=False)
class Dataset:
    names: tuple[str, ...]
    features: Floats
    """(row, feature), with NaN where a value is missing."""
    target: Floats
    signs: Integers
    """For each feature, the direction that its effect must have: +1, -1, or 0 for either."""
    xy: Floats | None = None
    sites: Integers | None = None
    times: Times | None = None
    plans: Integers | None = None
    runs: Integers | None = None
    winds: Integers | None = None

    def __len__(self) -> int:
        return len(self.target)

    @property
    def predictors(self) -> Integers:
        """The columns that any method may use."""
        return np.flatnonzero([name not in COORDINATES for name in self.names])

    @property
    def evidence(self) -> int:
        """About how many independent rows there are. One site's readings are not, but hundreds tell more than one."""
        return len(self) if self.sites is None else int(np.sqrt(len(np.unique(self.sites)) * len(self)))

    def take(self, rows: Integers) -> "Dataset":
        by_row = ("features", "target", "xy", "sites", "times", "plans", "runs", "winds")
        taken: dict[str, Any] = {name: getattr(self, name)[rows] for name in by_row if getattr(self, name) is not None}
        return replace(self, **taken)


def labels_of(*columns: Any) -> Integers:
    """0, 1, 2 ... for the distinct combinations of values."""
    labels = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        distinct, label = np.unique(column, return_inverse=True)
        labels = np.unique(labels * len(distinct) + label, return_inverse=True)[1]
    return labels


def centres_of(xy: Floats, labels: Integers) -> Floats:
    """The mean point of each distinct label, in the labels' order."""
    group = labels_of(labels)
    return np.column_stack([group_means(group, axis) for axis in xy.T])


def sample_rows(count: int, most: int, seed: int) -> Integers:
    """At most `most` of `count` row numbers, in order."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, most, replace=False))

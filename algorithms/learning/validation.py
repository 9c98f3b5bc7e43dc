"""Which rows are held out together, so that a score says how the model does on something new."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..errors import InputError
from .dataset import Dataset, centres_of, labels_of
from .forms import squared_distances
from .settings import Settings

_SITES_FOR_BLOCKS = 30
_LEAST_GROUPS = 3
_RANDOM_TEST_SHARE = 0.3


class Split(NamedTuple):
    train: Integers
    test: Integers


@dataclass(frozen=True, eq=False)
class Scheme:
    """Holds out each fold in turn. It can split any subset again, which nests the choices inside the folds."""

    name: str
    held_out: str
    """What is new to the model in each test, to follow "on"."""
    folds: Integers
    inner: Scheme | None = None
    """For a subset that this scheme cannot split."""
    winds: Integers | None = None
    """If given, a test's wind is held out too."""
    forward: bool = False
    """If set, only earlier folds train."""

    def splits(self, rows: Integers) -> list[Split]:
        folds = self.folds[rows]
        winds = None if self.winds is None else self.winds[rows]
        splits = []
        for fold in np.unique(folds):
            others = folds < fold if self.forward else folds != fold
            if winds is None:
                splits.append(Split(rows[others], rows[folds == fold]))
            else:
                for wind in np.unique(winds[folds == fold]):
                    splits.append(Split(rows[others & (winds != wind)], rows[(folds == fold) & (winds == wind)]))
        splits = [split for split in splits if len(split.train)]
        return splits or (self.inner.splits(rows) if self.inner else [])

    def splits_within(self, rows: Integers) -> list[Split]:
        """The same splits, as positions among the sorted `rows`."""
        return [Split(*(np.searchsorted(rows, part) for part in split)) for split in self.splits(rows)]


def choose_scheme(data: Dataset, settings: Settings) -> Scheme:
    """The scheme asked for, or the one that the data calls for. `random` is scored beside that one."""
    name = _called_for(data) if settings.validation in ("auto", "random") else settings.validation
    scheme = _build(name, data, settings)
    if not scheme.splits(np.arange(len(data))):
        raise InputError(f"Validation on {scheme.held_out} needs at least two of them. Choose another validation.")
    return scheme


def random_split(count: int, seed: int) -> Split:
    """The papers' 70/30 split. It puts near copies of each test row into training."""
    order = np.random.default_rng(seed).permutation(count)
    tested = max(1, round(_RANDOM_TEST_SHARE * count))
    return Split(np.sort(order[tested:]), np.sort(order[:tested]))


def spatial_folds(xy: Floats, count: int, seed: int) -> Integers:
    """k-means on the distinct locations: the best of several seeded starts."""
    place = labels_of(xy[:, 0], xy[:, 1])
    points = np.zeros((place.max() + 1, 2))
    points[place] = xy - xy.mean(axis=0)
    random = np.random.default_rng(seed)
    sample = points[random.permutation(len(points))[:2000]]
    centres = min((_k_means(sample, min(count, len(sample)), random) for _ in range(8)), key=lambda fit: fit[0])[1]
    return squared_distances(points, centres).argmin(axis=1)[place]


def _k_means(points: Floats, count: int, generator: np.random.Generator) -> tuple[float, Floats]:
    centres = points[generator.choice(len(points), count, replace=False)]
    for _ in range(30):
        nearest = squared_distances(points, centres).argmin(axis=1)
        size = np.bincount(nearest, minlength=count)[:, None]
        sums = np.column_stack([np.bincount(nearest, axis, count) for axis in points.T])
        previous, centres = centres, np.where(size > 0, sums / np.maximum(size, 1), centres)
        if (previous == centres).all():
            break
    return float(squared_distances(points, centres).min(axis=1).sum()), centres


def _called_for(data: Dataset) -> str:
    if data.plans is not None:
        return "plan" if data.plans.max() > 0 else "spatial"
    sites = len(np.unique(data.sites)) if data.sites is not None else len(data)
    if data.xy is not None and sites >= _SITES_FOR_BLOCKS:
        return "spatial"
    if data.times is not None and (data.sites is None or sites < _LEAST_GROUPS):
        return "time"
    return "site"


def _build(name: str, data: Dataset, settings: Settings) -> Scheme:
    def dealt(groups: Integers) -> Integers:
        labels = labels_of(groups)
        return (np.random.default_rng(settings.seed).permutation(labels.max() + 1) % settings.folds)[labels]

    by_row = Scheme("site", "rows that it has not seen", dealt(np.arange(len(data))))
    by_site = by_row if data.sites is None else Scheme("site", "sites that it has not seen", dealt(data.sites))
    match name:
        case "site":
            return by_site
        case "spatial" if data.xy is not None:
            # A station that moved a little must still fall in one block.
            xy = data.xy if data.sites is None else centres_of(data.xy, data.sites)[labels_of(data.sites)]
            blocks = spatial_folds(xy, settings.folds, settings.seed)
            return Scheme(name, "areas that it has not seen", blocks, by_site)
        case "time" if data.times is not None:
            moment = labels_of(data.times)
            periods = moment * (settings.folds + 1) // (moment.max() + 1)
            return Scheme(name, "later times than it was trained on", periods, forward=True)
        case "plan" if data.plans is not None:
            return Scheme(name, "plans that it has not seen", dealt(data.plans), _build("spatial", data, settings))
        case "plan_wind" if data.plans is not None and data.winds is not None and data.winds.max() > 0:
            plans = _build("plan", data, settings)
            return Scheme(name, "plans and winds that it has not seen", plans.folds, plans, data.winds)
    needs = {
        "spatial": "locations",
        "time": "a time field",
        "plan": "simulated plans",
        "plan_wind": "plans in two winds",
    }
    raise InputError(f"Validation by '{name}' needs {needs.get(name, 'to be one of the choices')}. Choose another.")

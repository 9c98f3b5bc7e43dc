"""Statistics over sites. A site counts once, however many readings it has."""

from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.spatial import cKDTree

from ..arrays import Floats, Integers, group_means
from ..learning.dataset import labels_of
from ..tables.times import Times

_NEIGHBOURS = 8
_PERMUTATIONS = 999
_LEVELLING_ROUNDS = 30


class Correlation(NamedTuple):
    r: float
    p_value: float
    """Two-tailed."""
    pairs: int


def correlation(first: Floats, second: Floats) -> Correlation:
    """Pearson's, over the pairs that are known. NaN where one side does not vary."""
    known = np.isfinite(first) & np.isfinite(second)
    first, second, count = first[known], second[known], int(known.sum())
    if count < 3 or not np.ptp(first) or not np.ptp(second):
        return Correlation(np.nan, np.nan, count)
    r = float(np.corrcoef(first, second)[0, 1])
    return Correlation(r, float(special.betainc((count - 2) / 2, 0.5, max(0.0, 1 - r * r))), count)


def site_means(values: Floats, sites: Integers) -> Floats:
    return group_means(labels_of(sites), values)


def site_levels(target: Floats, sites: Integers, times: Times | None) -> Floats:
    """Each site's mean, corrected for the times at which it happened to measure."""
    levels = site_means(target, sites)
    if times is None:
        return levels
    site, moment = labels_of(sites), labels_of(times)
    for _ in range(_LEVELLING_ROUNDS):
        levels = group_means(site, target - group_means(moment, target - levels[site])[moment])
    return levels


def morans_i(xy: Floats, values: Floats, seed: int = 0) -> tuple[float, float]:
    """Over each site's 8 nearest neighbours, with the share of shuffles that cluster as much."""
    deviations = values - values.mean()
    if len(values) < 4 or not deviations.any():
        return np.nan, np.nan
    neighbours = cKDTree(xy).query(xy, list(range(2, min(_NEIGHBOURS, len(values) // 2) + 2)))[1]

    def index(own: Floats) -> float:
        return float(own @ own[neighbours].mean(axis=1) / (own @ own))

    random, observed = np.random.default_rng(seed), index(deviations)
    as_large = sum(index(random.permutation(deviations)) >= observed for _ in range(_PERMUTATIONS))
    return observed, (as_large + 1) / (_PERMUTATIONS + 1)

"""How much each method counts in a blend, from its held-out errors. Errors are (method, row)."""

import numpy as np

from ..arrays import Floats, Integers

_GREEDY_STEPS = 25
_STANDARD_ERRORS = 2.0
# With few sites, even a much worse method is not significantly worse.
_MOST_MSE_RATIO = 1.4
# A member with little weight costs time in every prediction and changes almost nothing.
_LEAST_WEIGHT = 0.06


def fitted_weights(errors: Floats) -> Floats:
    """Greedy ensemble selection (Caruana et al. 2004). It needs many independent rows."""
    products, counts = errors @ errors.T, np.zeros(len(errors))
    for _ in range(_GREEDY_STEPS):
        counts[(2 * products @ counts + np.diag(products)).argmin()] += 1
    return _pruned(counts)


def hedged_weights(errors: Floats, sites: Integers) -> Floats:
    """About equal weights for the methods that the sites cannot tell from the best. Fitted ones would follow noise."""
    squares = np.stack([np.bincount(sites, own * own) for own in errors])
    totals = squares.sum(axis=1)
    excess = squares - squares[totals.argmin()]
    behind = excess.sum(axis=1) / (np.sqrt(excess.shape[1]) * excess.std(axis=1) + 1e-300)
    is_close = totals <= _MOST_MSE_RATIO * totals.min()
    return _pruned(np.exp(-0.5 * np.minimum(behind / _STANDARD_ERRORS, 30) ** 2) * is_close)


def _pruned(weights: Floats) -> Floats:
    kept = np.where(weights < _LEAST_WEIGHT * weights.sum(), 0, weights)
    return kept / kept.sum()

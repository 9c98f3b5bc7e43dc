"""Principal components of maps, from their Gram matrix: the work grows with the maps and not with the cells."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..arrays import Floats

_LEAST_VARIANCE_SHARE = 1e-7
# With this many values, the components take 400 MB in the model file.
_MOST_BASIS_VALUES = 100_000_000


class Components(NamedTuple):
    recipes: Floats
    """The mean map and then each component, as weights on the maps."""
    scores: Floats
    """(map, component)."""


def principal_components(gram: Floats, most: int, cell_count: int, weights: Floats | None = None) -> Components:
    """A map with a larger weight is reproduced more closely. Maps that are all alike get one empty component."""
    count = len(gram)
    shares = np.full(count, 1 / count) if weights is None else weights / weights.sum()
    to_mean, root = gram @ shares, np.sqrt(shares)
    centred = gram - to_mean - to_mean[:, None] + shares @ to_mean
    variances, axes = linalg.eigh(centred * root * root[:, None], driver="evd")
    is_real = variances > max(_LEAST_VARIANCE_SHARE * variances[-1], 1e-12 * shares @ np.diag(gram))
    rank = min(most, int(is_real.sum()), _MOST_BASIS_VALUES // cell_count)
    largest = np.arange(count)[::-1][:rank]
    mixing = axes[:, largest] * root[:, None] / np.sqrt(variances[largest]) if rank else np.zeros((count, 1))
    recipes = mixing.T - mixing.sum(axis=0)[:, None] * shares
    return Components(np.vstack([shares, recipes]), centred @ mixing)

"""Maps as weighted sums of a few stored ones."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...modelfile import check


@dataclass(frozen=True, eq=False)
class BasisMaps:
    """A subclass adds `encode`, which turns each row of predictors into its weights."""

    basis: Floats
    """(map, cell). The first is the mean."""

    def __post_init__(self) -> None:
        check(self.basis.ndim == 2, "its basis is not a list of maps")

    @property
    def cell_count(self) -> int:
        return self.basis.shape[1]

    def decode(self, codes: Floats, cells: slice) -> Floats:
        return codes @ self.basis[:, cells]


def with_constant(scores: Floats) -> Floats:
    """Scores led by the mean map's own score of 1, to multiply a basis by."""
    return np.column_stack([np.ones(len(scores)), scores]).astype(np.float32)

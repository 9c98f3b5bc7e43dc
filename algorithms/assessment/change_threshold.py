"""How large a predicted change must be before its direction can be believed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

_WANTED_AGREEMENT = 0.85
_LEAST_BLOCKS = 30
# Blocks this clean, as a share of the mean level, have changes that are all noise and matter to nobody.
_FLOOR_OF_MEAN = 0.25


@dataclass(frozen=True)
class ChangeThreshold:
    """A block's change counts when it exceeds `share` of (its level + `floor`).

    The level is the mean of the two plans' predictions.
    """

    share: float
    floor: float
    agreement: float
    """Among held-out blocks that passed the threshold, the share whose true change had the predicted sign."""
    blocks: int
    """How many held-out blocks passed it."""

    @classmethod
    def calibrate(cls, true_change: Floats, predicted_change: Floats, level: Floats) -> ChangeThreshold | None:
        """From blocks of held-out pairs of plans: the lowest threshold at which 85% of the signs are right."""
        known = np.isfinite(true_change) & np.isfinite(predicted_change) & (predicted_change != 0)
        if known.sum() < _LEAST_BLOCKS:
            return None
        floor = _FLOOR_OF_MEAN * float(level[known].mean())
        size = np.abs(predicted_change[known]) / (level[known] + floor)
        order, count = np.argsort(-size), np.arange(1, known.sum() + 1)
        agreement = np.cumsum((np.sign(true_change) == np.sign(predicted_change))[known][order]) / count
        passing = np.flatnonzero((agreement >= _WANTED_AGREEMENT) & (count >= _LEAST_BLOCKS))
        if not len(passing):
            return None
        last = passing[-1]
        return cls(float(size[order[last]]), floor, float(agreement[last]), int(count[last]))

    def __call__(self, level: Floats) -> Floats:
        return self.share * (level + self.floor)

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
        """From blocks of held-out pairs of plans: the size of change at which 85% of the signs are right.

        Agreement is judged among changes of about one size. Over all larger changes together, the obvious ones would
        vouch for the doubtful.
        """
        known = np.isfinite(true_change) & np.isfinite(predicted_change) & (predicted_change != 0)
        if known.sum() < _LEAST_BLOCKS:
            return None
        floor = _FLOOR_OF_MEAN * float(level[known].mean())
        size = np.abs(predicted_change[known]) / (level[known] + floor)
        order = np.argsort(-size)
        agrees = (np.sign(true_change) == np.sign(predicted_change))[known][order]
        # Each right sign earns what it is allowed to miss, so the running total peaks where agreement falls to 85%.
        count = int(np.cumsum(agrees - _WANTED_AGREEMENT).argmax()) + 1
        if count < _LEAST_BLOCKS or agrees[:count].mean() < _WANTED_AGREEMENT:
            return None
        return cls(float(size[order[count - 1]]), floor, float(agrees[:count].mean()), count)

    def __call__(self, level: Floats) -> Floats:
        return self.share * (level + self.floor)

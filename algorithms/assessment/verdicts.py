"""Whether a change can be believed. It is judged on 20 m blocks, since single cells are mostly noise."""

from enum import IntEnum

import numpy as np

from ..arrays import Floats, Mask
from .change_threshold import ChangeThreshold
from .plan_scores import block_cells, block_means


class Verdict(IntEnum):
    BETTER = -1
    CANNOT_TELL = 0
    WORSE = 1
    OUTSIDE = 2


STYLES = {
    Verdict.BETTER: ("#2166ac", "Better"),
    Verdict.WORSE: ("#b2182b", "Worse"),
    Verdict.CANNOT_TELL: ("#f0f0f0", "Cannot tell"),
    Verdict.OUTSIDE: ("#e0c36a", "Outside the training range"),
}


def verdicts(
    first: Floats,
    second: Floats,
    unchanged: Mask,
    off_the_data: Mask | bool,
    threshold: ChangeThreshold | None,
    cell_m: float,
) -> Floats:
    """For each cell that is open in both plans, from their unfinished bands with trust.

    A model with no threshold must show intervals that do not overlap.
    """
    in_both = np.isfinite(first[0] + second[0])

    def by_block(values: Floats) -> Floats:
        return block_means(np.where(in_both, values, np.nan), cell_m)

    change = by_block(second[0] - first[0])
    if threshold:
        is_clear = np.abs(change) > threshold(by_block((first[0] + second[0]) / 2))
    else:
        is_clear = (by_block(second[1] - first[2]) > 0) | (by_block(first[1] - second[2]) > 0)
    is_unfamiliar = by_block(((np.maximum(first[4], second[4]) > 1) | off_the_data).astype(float)) > 0.5
    blocks = np.where(is_unfamiliar & (change != 0), Verdict.OUTSIDE, np.where(is_clear, np.sign(change), 0))
    side = block_cells(cell_m)
    cells = blocks.repeat(side, 0).repeat(side, 1)[: in_both.shape[0], : in_both.shape[1]]
    return np.where(in_both, cells, np.where(unchanged, float(Verdict.CANNOT_TELL), np.nan))

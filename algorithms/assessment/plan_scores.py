"""How a surrogate is scored against simulated plans. Maps hold NaN in buildings."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..arrays import Floats, Mask
from ..rasters import block_mean
from .metrics import score

MARGIN_M = 40.0
BLOCK_M = 20.0
CLEAR_CHANGE = 5.0
FAC2_FLOOR = 1.0
_LEAST_OPEN_SHARE = 0.25


class PlanScores(NamedTuple):
    median_r2: float
    mae: float
    fac2: float


def street_cells(is_open: Mask) -> Mask:
    """Open ground that is joined, side by side, to the map's edge. Solvers trap particles in the rest."""
    regions = ndimage.label(np.pad(is_open, 1, constant_values=True))[0]
    return np.asarray(regions == regions[0, 0])[1:-1, 1:-1]


def scored_cells(truth: Floats, cell_m: float, margin_m: float = MARGIN_M) -> Mask:
    margin = round(margin_m / cell_m)
    inner = np.zeros(truth.shape, bool)
    inner[margin : truth.shape[0] - margin, margin : truth.shape[1] - margin] = True
    return inner & street_cells(np.isfinite(truth))


def only_scored(truth: Floats, predicted: Floats, cell_m: float) -> tuple[Floats, Floats]:
    """Both maps, with NaN wherever a cell is not scored."""
    scored = scored_cells(truth, cell_m) & np.isfinite(predicted)
    return np.where(scored, truth, np.nan), np.where(scored, predicted, np.nan)


def score_plans(maps: Iterable[tuple[Floats, Floats]]) -> PlanScores:
    """From each run's pair of `only_scored` maps: the median R2 over runs, and MAE and FAC2 over all cells."""
    runs = [(truth[np.isfinite(truth)], predicted[np.isfinite(truth)]) for truth, predicted in maps]
    truth, predicted = (np.concatenate(side) for side in zip(*runs, strict=True))
    pooled = score(truth, predicted, FAC2_FLOOR)
    return PlanScores(float(np.median([score(*run).r2 for run in runs])), pooled.mae, pooled.fac2)


def block_cells(cell_m: float) -> int:
    return max(1, round(BLOCK_M / cell_m))


def block_means(values: Floats, cell_m: float) -> Floats:
    """Means over 20 m blocks from the north-west corner. NaN where under a quarter of a block is known."""
    side = block_cells(cell_m)
    padded = np.pad(values, [(0, -length % side) for length in values.shape], constant_values=np.nan)
    known = block_mean(np.isfinite(padded).astype(float), side)
    return np.where(known >= _LEAST_OPEN_SHARE, block_mean(padded, side), np.nan)


def sign_agreement(true_change: Floats, predicted_change: Floats) -> float:
    """Among blocks whose true change exceeds 5 ug/m3, the share whose predicted change has the same sign."""
    clear = np.abs(true_change) > CLEAR_CHANGE
    return float((np.sign(true_change) == np.sign(predicted_change))[clear].mean()) if clear.any() else float("nan")

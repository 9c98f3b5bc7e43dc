"""What a solution says about a place, besides its concentration.

They describe what the solver's cells are too coarse for. Scaling all emissions changes none but `nearby_ug_m3`, so
that a model can learn a ratio to the concentration from them.
"""

from functools import lru_cache

import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from ..arrays import Floats
from .canopy import SUBCELL_M
from .lattice import CELL_M
from .solution import Probe

_FRESH_S_M = 3.0
"""Turns an emission flux into the concentration that it makes on the spot."""
_OWN_SHARE = 0.1
_CLEAN_SHARE = 1e-3
"""Of the window's mean concentration. In air much cleaner than this, a comparison is noise and goes to neutral."""


def fresh_share(probe: Probe, distance_m: float) -> Floats:
    """From 0 to 1: how far the emission a little upstream outweighs the concentration here."""
    ground = probe.solution.ground
    in_the_open_ug_s = np.where(ground.heights_m > 0, 0, ground.emissions_ug_s)
    fresh = probe.upstream(distance_m).subcells(in_the_open_ug_s) * (_FRESH_S_M / SUBCELL_M**2)
    return fresh / (fresh + probe.concentration_ug_m3 + _clean_ug_m3(probe))


def upstream_share(probe: Probe, distance_m: float) -> Floats:
    """From 0 to 1, and a half where the air a little upstream is as polluted as here."""
    upstream, clean = probe.upstream(distance_m).concentration_ug_m3, _clean_ug_m3(probe)
    return (upstream + clean) / (upstream + probe.concentration_ug_m3 + 2 * clean)


def nearby_speed_m_s(probe: Probe, scale_m: float) -> Floats:
    street = probe.solution.street
    return _mean_over_open_ground(probe, np.sqrt(street.along_m_s**2 + street.across_m_s**2), scale_m)


def nearby_ug_m3(probe: Probe, scale_m: float) -> Floats:
    """The mean over the open ground around, and at least a little of the value on the spot."""
    around = _mean_over_open_ground(probe, probe.solution.street.near_ug_m3, scale_m)
    return around + _OWN_SHARE * probe.concentration_ug_m3


def wall_share(probe: Probe, scale_m: float) -> Floats:
    """The built share of the ground, from subcells: a half at a straight wall."""
    is_built = (probe.solution.ground.heights_m > 0).astype(np.float32)
    return probe.subcells(gaussian_filter(is_built, scale_m / SUBCELL_M))


def built_share(probe: Probe, scale_m: float) -> Floats:
    return probe.cells(_smoothed(1 - probe.solution.open_share, scale_m))


def mean_height_m(probe: Probe, scale_m: float) -> Floats:
    return probe.cells(_smoothed(probe.solution.heights_m, scale_m))


def _mean_over_open_ground(probe: Probe, layer: Floats, scale_m: float) -> Floats:
    is_open = probe.solution.open_share
    return probe.cells(_smoothed(layer * is_open, scale_m) / (_smoothed(is_open, scale_m) + 1e-4))


def _smoothed(layer: Floats, scale_m: float) -> Floats:
    """A Gaussian filter as two matrix products, which is several times faster on so few cells."""
    along, across = (_gaussian_matrix(length, scale_m / CELL_M) for length in layer.shape)
    return along @ layer @ across.T


@lru_cache(maxsize=16)
def _gaussian_matrix(length: int, scale: float) -> Floats:
    return gaussian_filter1d(np.eye(length, dtype=np.float32), scale, axis=0)


def _clean_ug_m3(probe: Probe) -> float:
    return _CLEAN_SHARE * float(probe.solution.street.near_ug_m3.mean()) + 1e-30

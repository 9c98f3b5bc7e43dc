"""The street level of a solve. Recent ones are kept, since plans, tiles and edits share most of their blocks."""

import hashlib
from collections import OrderedDict
from threading import Lock
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .canopy import Canopy, Ground
from .constants import Constants
from .flow import solve_flow
from .lattice import STREET_LAYER
from .transport import solve_transport

# About 80 MB.
_MOST_KEPT = 250


class Street(NamedTuple):
    """On the solver's cells, (along, across)."""

    open_share: Floats
    along_m_s: Floats
    across_m_s: Floats
    speed_m_s: Floats
    near_ug_m3: Floats
    """From the roads inside the window."""


_kept: OrderedDict[tuple[object, ...], Street] = OrderedDict()
_lock = Lock()


def street_of(ground: Ground, constants: Constants) -> Street:
    key = (constants, ground.heights_m.shape, *(hashlib.sha256(np.ascontiguousarray(a).data).digest() for a in ground))
    with _lock:
        street = _kept.get(key)
    street = street or _solved(ground, constants)
    with _lock:
        _kept[key] = street
        _kept.move_to_end(key)
        if len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
    return street


def forget_solves() -> None:
    """Frees their memory, and lets a benchmark start cold."""
    with _lock:
        _kept.clear()


def _solved(ground: Ground, constants: Constants) -> Street:
    canopy = Canopy.of(ground)
    flow = solve_flow(canopy, constants)
    along, _, across = flow.centre_velocities_m_s
    fields = canopy.open_cells, along, across, flow.speed_m_s, solve_transport(canopy, flow, constants)
    return Street._make(values[:, STREET_LAYER].copy() for values in fields)

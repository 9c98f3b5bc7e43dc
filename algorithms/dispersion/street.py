"""The street level of a solve. Recent ones are kept, since plans, tiles and edits share most of their blocks."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..recent import Recent
from .canopy import Canopy, Ground
from .constants import Constants
from .flow import solve_flow
from .lattice import STREET_LAYER
from .layout import Layout
from .transport import solve_transport

# About 50 MB.
_MOST_KEPT = 250


class Street(NamedTuple):
    """On the solver's cells, (along, across)."""

    along_m_s: Floats
    across_m_s: Floats
    near_ug_m3: Floats
    """From the roads inside the window."""


_kept = Recent[tuple[Constants, bytes], Street](_MOST_KEPT)


def street_of(layout: Layout, ground: Ground, constants: Constants) -> Street:
    key = constants, layout.digest()
    street = _kept.get(key) or _solved(ground, constants)
    _kept.put(key, street)
    return street


def _solved(ground: Ground, constants: Constants) -> Street:
    canopy = Canopy.of(ground)
    flow = solve_flow(canopy, constants)
    fields = flow.along_m_s, flow.across_m_s, solve_transport(canopy, flow, constants)
    return Street(*np.stack([values[STREET_LAYER] for values in fields]))

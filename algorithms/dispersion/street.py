"""The street level of a solve. Recent ones are kept, since plans, tiles and edits share most of their blocks."""

from typing import NamedTuple

from ..arrays import Floats
from ..recent import Recent
from .canopy import SUBCELLS, Canopy, Ground
from .constants import Constants
from .flow import solve_flow
from .lattice import STREET_LAYER, coarsened
from .layout import Layout
from .transport import solve_transport

# About 100 MB.
_MOST_KEPT = 250


class Street(NamedTuple):
    """On the solver's cells, (along, across)."""

    heights_m: Floats
    """The mean, with open ground as zero."""
    open_share: Floats
    along_m_s: Floats
    across_m_s: Floats
    speed_m_s: Floats
    near_ug_m3: Floats
    """From the roads inside the window."""


_kept = Recent[tuple[Constants, bytes], Street](_MOST_KEPT)


def street_of(layout: Layout, constants: Constants) -> Street:
    key = constants, layout.digest()
    street = _kept.get(key) or _solved(layout, constants)
    _kept.put(key, street)
    return street


def _solved(layout: Layout, constants: Constants) -> Street:
    canopy = Canopy.of(Ground.of(layout))
    flow = solve_flow(canopy, constants)
    near_ug_m3 = solve_transport(canopy, flow, constants)
    fields = canopy.open_cells, flow.along_m_s, flow.across_m_s, flow.speed_m_s, near_ug_m3
    return Street(coarsened(canopy.ground.heights_m, SUBCELLS), *(values[STREET_LAYER].copy() for values in fields))

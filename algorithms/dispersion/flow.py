"""The wind among the buildings: a few seconds of momentum advection with artificial compressibility.

The undisturbed wind meets the buildings at time zero. Pressure waves turn it aside, and advection starts the wakes.
The march stops after a fitted time, short of a steady state, so a little divergence remains.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .canopy import Canopy
from .constants import WIND_SPEED_M_S, Constants
from .lattice import (
    ACROSS,
    ALONG,
    AXES,
    CELL_M,
    FACE_AREA_M2,
    HEIGHT_M,
    SPACING_M,
    UP,
    VOLUME_M3,
    Faces,
    between,
    passed_on,
    sending_matrix,
    sent,
)
from .momentum import Advection, Packing

_STEPS = 8
_WAVE_STEPS = 12
"""Within each step of advection."""
_SETTLING_STEPS = 20


@dataclass(frozen=True)
class Flow:
    flows_m3_s: Faces
    along_m_s: Floats
    """At the cells' centres, like the next two."""
    across_m_s: Floats
    speed_m_s: Floats


def solve_flow(canopy: Canopy, constants: Constants) -> Flow:
    packing, shares = Packing(canopy.open_cells.shape), canopy.open_faces
    packed = packing.zeros(len(AXES))
    velocities = packing.faces_in(packed)
    velocities[ALONG][...] = WIND_SPEED_M_S * (HEIGHT_M / 10) ** constants.profile_exponent * (shares[ALONG] > 0)
    areas_m2: Faces = [share * area for share, area in zip(shares, FACE_AREA_M2, strict=True)]
    if canopy.ground.heights_m.any():
        advection = Advection(packing, shares, constants.duration_s / _STEPS, constants)
        pressure = _Pressure(packing, areas_m2, canopy.open_cells, constants)
        for _ in range(_STEPS):
            advection.step(packed)
            pressure.push(packed)
        pressure.settle(packed)
    along, across = (
        between(velocities[axis] * shares[axis], axis) / between(shares[axis], axis).clip(0.05, np.inf)
        for axis in (ALONG, ACROSS)
    )
    flows: Faces = [velocity * area for velocity, area in zip(velocities, areas_m2, strict=True)]
    return Flow(flows, along, across, np.sqrt(along**2 + across**2))


class _Pressure:
    """A damped wave equation, with zero pressure beyond the sides and the top. It changes packed velocities in place.

    The steps work on cell values alone. Their summed impulse is applied to the faces once.
    """

    def __init__(self, packing: Packing, areas_m2: Faces, open_cells: Floats, constants: Constants) -> None:
        steps = _STEPS * _WAVE_STEPS
        self._stiffness_m2 = (constants.pressure_travel_m / steps) ** 2
        self._fading = math.exp(-constants.pressure_loss / steps)
        self._packing, self._smoothing_m2 = packing, constants.pressure_smoothing_m2
        self._areas_m2 = packing.packed(areas_m2)
        self._is_open = self._areas_m2 > 0
        conductances: Faces = [area / spacing for area, spacing in zip(areas_m2, SPACING_M, strict=True)]
        total = sent(conductances, conductances)
        # By Gershgorin's theorem, the steps are stable if no cell's volume is below half this product.
        least_m3 = 0.55 * total * (self._stiffness_m2 + 2 * self._smoothing_m2)
        self._per_m3 = 1 / np.maximum(open_cells.clip(0.01, np.inf) * VOLUME_M3, least_m3)
        shares = {0: -total * self._per_m3}
        for axis, stride in zip(AXES, (open_cells[0].size, open_cells.shape[ACROSS], 1), strict=True):
            shares |= {way * stride: passed_on(conductances, axis, self._per_m3, way > 0) for way in (1, -1)}
        self._laplacian = sending_matrix(shares)
        self._level = np.zeros(open_cells.size, np.float32)

    def push(self, velocities: Floats) -> None:
        surplus, level = self._surplus(velocities), self._level
        impulse, kick = np.full_like(surplus, 0), np.empty_like(surplus)
        for step in range(_WAVE_STEPS):
            if step:
                surplus += self._laplacian @ kick
            level *= self._fading
            level += np.multiply(surplus, self._stiffness_m2, out=kick)
            np.multiply(surplus, self._smoothing_m2, out=kick)
            kick += level
            impulse += kick
        self._apply(impulse, velocities)

    def settle(self, velocities: Floats) -> None:
        """Smooth away the divergence that remains at the scale of a cell."""
        kick = self._smoothing_m2 * self._surplus(velocities)
        impulse, smoothing = kick.copy(), self._laplacian * self._smoothing_m2
        smoothing.setdiag(smoothing.diagonal() + 1)
        for _ in range(_SETTLING_STEPS - 1):
            kick = smoothing @ kick
            impulse += kick
        self._apply(impulse, velocities)

    def _surplus(self, velocities: Floats) -> Floats:
        """What flows into each cell."""
        packing, inflows = self._packing, self._packing.zeros(1)
        for axis in AXES:
            flows = packing.part(velocities, axis) * packing.part(self._areas_m2, axis)
            before, after = packing.part(inflows), packing.part(inflows, 0, axis)
            before -= flows
            after += flows
        return packing.cells_in(inflows).ravel()

    def _apply(self, impulse: Floats, velocities: Floats) -> None:
        packing, potential = self._packing, self._packing.zeros(1)
        packing.cells_in(potential)[...] = impulse.reshape(packing.cells) * self._per_m3
        for axis in AXES:
            own, fall = packing.part(velocities, axis), packing.part(potential) - packing.part(potential, 0, axis)
            fall /= SPACING_M[UP][:, 0] if axis == UP else CELL_M
            own += fall
        velocities *= self._is_open

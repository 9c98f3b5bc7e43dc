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
    ALONG,
    AXES,
    CELL_M,
    FACE_AREA_M2,
    HEIGHT_M,
    SPACING_M,
    THICKNESS_M,
    UP,
    VOLUME_M3,
    Faces,
    after,
    before,
    between,
    exchange_matrix,
    net_inflow,
    on_faces,
    part,
    sent,
)

_STEPS = 8
_WAVE_STEPS = 12
"""Within each step of advection."""
_SETTLING_STEPS = 20


@dataclass(frozen=True)
class Flow:
    flows_m3_s: Faces
    centre_velocities_m_s: list[Floats]
    speed_m_s: Floats
    """Horizontal, at the centres."""


def solve_flow(canopy: Canopy, constants: Constants) -> Flow:
    velocities = [np.zeros_like(share) for share in canopy.open_faces]
    velocities[ALONG] += WIND_SPEED_M_S * (HEIGHT_M / 10) ** constants.profile_exponent * (canopy.open_faces[ALONG] > 0)
    areas_m2: Faces = [share * area for share, area in zip(canopy.open_faces, FACE_AREA_M2, strict=True)]
    if canopy.ground.heights_m.any():
        velocities = _march(velocities, areas_m2, canopy, constants)
    centres: list[Floats] = [
        between(velocities[axis] * share, axis) / np.maximum(between(share, axis), 0.05)
        for axis, share in enumerate(canopy.open_faces)
    ]
    flows: Faces = [velocity * area for velocity, area in zip(velocities, areas_m2, strict=True)]
    return Flow(flows, centres, np.sqrt(centres[0] ** 2 + centres[2] ** 2))


def _march(velocities: Faces, areas_m2: Faces, canopy: Canopy, constants: Constants) -> Faces:
    step_s = constants.duration_s / _STEPS
    pressure = _Pressure(areas_m2, canopy.open_cells, constants)
    drag = [(1 - share) * (constants.wall_drag * step_s / CELL_M) for share in canopy.open_faces]
    for _ in range(_STEPS):
        velocities = [
            _advected(velocities, axis, step_s, constants) / (1 + drag[axis] * np.abs(velocities[axis]))
            for axis in AXES
        ]
        velocities = pressure.push(velocities)
    return pressure.settle(velocities)


def _advected(velocities: Faces, component: int, step_s: float, constants: Constants) -> Floats:
    """One upwind step. The result is a weighted mean of neighbours, so no Courant number can make it grow."""
    own = velocities[component]
    change, weight = np.zeros_like(own), np.zeros_like(own)
    for axis in AXES:
        viscosity_m2_s = constants.viscosity_m2_s
        if axis == component:
            carrier = between(own, axis)
            viscosity_m2_s += constants.lengthwise_viscosity_m2_s
        else:
            carrier = on_faces(part(velocities[axis], axis, 1, -1), component)
        gap_m = CELL_M if axis != UP else THICKNESS_M if component == UP else SPACING_M[UP][1:-1]
        carrier *= step_s / gap_m
        forward = np.maximum(carrier, 0) + viscosity_m2_s * step_s / gap_m**2
        backward = forward - carrier
        difference = np.diff(own, axis=axis)
        after(change, axis)[:] -= forward * difference
        before(change, axis)[:] += backward * difference
        after(weight, axis)[:] += forward
        before(weight, axis)[:] += backward
    return own + change / np.maximum(weight, 1)


class _Pressure:
    """A damped wave equation, with zero pressure beyond the sides and the top.

    The steps work on cell values alone. Their summed impulse is applied to the faces once.
    """

    def __init__(self, areas_m2: Faces, open_cells: Floats, constants: Constants) -> None:
        steps = _STEPS * _WAVE_STEPS
        self._stiffness_m2 = (constants.pressure_travel_m / steps) ** 2
        self._smoothing_m2 = constants.pressure_smoothing_m2
        self._fading = math.exp(-constants.pressure_loss / steps)
        self._areas_m2 = areas_m2
        conductances: Faces = [area / spacing for area, spacing in zip(areas_m2, SPACING_M, strict=True)]
        total = sent(conductances, conductances)
        # By Gershgorin's theorem, the steps are stable if no cell's volume is below half this product.
        least_m3 = 0.55 * total * (self._stiffness_m2 + 2 * self._smoothing_m2)
        self._per_m3 = 1 / np.maximum(np.maximum(open_cells, 0.01) * VOLUME_M3, least_m3)
        self._laplacian = exchange_matrix(conductances, conductances, self._per_m3, -total)
        self._level = np.zeros(open_cells.size, np.float32)

    def push(self, velocities: Faces) -> Faces:
        surplus = self._surplus(velocities)
        impulse = np.zeros_like(surplus)
        for _ in range(_WAVE_STEPS):
            self._level *= self._fading
            self._level += self._stiffness_m2 * surplus
            kick = self._smoothing_m2 * surplus
            kick += self._level
            impulse += kick
            surplus += self._laplacian @ kick
        return self._corrected(velocities, impulse)

    def settle(self, velocities: Faces) -> Faces:
        """Smooth away the divergence that remains at the scale of a cell."""
        surplus = self._surplus(velocities)
        impulse = np.zeros_like(surplus)
        for _ in range(_SETTLING_STEPS):
            kick = self._smoothing_m2 * surplus
            impulse += kick
            surplus += self._laplacian @ kick
        return self._corrected(velocities, impulse)

    def _surplus(self, velocities: Faces) -> Floats:
        return net_inflow([velocity * area for velocity, area in zip(velocities, self._areas_m2, strict=True)]).ravel()

    def _corrected(self, velocities: Faces, impulse: Floats) -> Faces:
        potential = impulse.reshape(self._per_m3.shape) * self._per_m3
        zero = np.float32(0)
        return [
            (velocities[axis] - np.diff(potential, axis=axis, prepend=zero, append=zero) / SPACING_M[axis])
            * (self._areas_m2[axis] > 0)
            for axis in AXES
        ]

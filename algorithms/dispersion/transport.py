"""The steady concentration that a flow makes of the emissions: upwind finite volumes with eddy diffusion."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import dia_matrix

from ..arrays import Floats
from .canopy import Canopy
from .constants import Constants
from .flow import Flow
from .lattice import (
    ACROSS,
    ALONG,
    AXES,
    FACE_AREA_M2,
    HEIGHT_M,
    SPACING_M,
    UP,
    VOLUME_M3,
    Faces,
    after,
    before,
    between,
    coarsened,
    extended,
    mean_of_runs,
    net_inflow,
    on_faces,
    passed_on,
    sending_matrix,
    sent,
)

_SWEEPS = 70
_COARSE_SWEEPS = 180
_ROWS_A_SWEEP = 4
"""How far one sweep can carry pollution downwind."""
_LEAK_M3_S = 0.01
"""Gives a sealed cell a way out."""
_FASTEST_BUILD_UP_PER_S = 0.06
"""Without this limit, air that converges behind a tall wall piles pollution up into a false peak."""
_STREET_HEIGHT_M = 3.0
_SPREAD_GROWS_TO_M = 11.0


def solve_transport(canopy: Canopy, flow: Flow, constants: Constants) -> Floats:
    """The concentration in each cell in ug/m3. It is linear in the emissions, and never negative."""
    forward, backward = _exchanges_m3_s(canopy, flow, constants)
    surplus = np.maximum(net_inflow(flow.flows_m3_s), 0)
    retained = np.minimum(constants.retained_share * surplus, _FASTEST_BUILD_UP_PER_S * VOLUME_M3 * canopy.open_cells)
    escaping = surplus - retained
    balance = _Balance(canopy.emissions_ug_s(constants.lowest_layer_share), forward, backward, escaping + _LEAK_M3_S)
    if not balance.emissions_ug_s.any():
        return balance.emissions_ug_s
    # Sweeps carry a plume only about two metres each. Cells twice as wide take it to the window's end first.
    coarse = balance.coarser()
    guess = coarse.swept(np.zeros_like(coarse.emissions_ug_s), _COARSE_SWEEPS).repeat(2, ALONG).repeat(2, ACROSS)
    return balance.swept(guess, _SWEEPS) * constants.gain


def _exchanges_m3_s(canopy: Canopy, flow: Flow, constants: Constants) -> tuple[Faces, Faces]:
    """The air that crosses each face in each direction, by advection and diffusion together."""
    vertical, horizontal = _diffusivities_m2_s(canopy, flow, constants)
    restlessness = (1 + flow.speed_m_s) ** constants.drift_exponent
    forward, backward = [], []
    for axis in AXES:
        advection = flow.flows_m3_s[axis]
        diffusion = on_faces(vertical if axis == UP else horizontal, axis) * canopy.open_faces[axis]
        diffusion *= FACE_AREA_M2[axis] / SPACING_M[axis]
        onward = back = np.maximum(diffusion - constants.upwind_discount * np.abs(advection), 0)
        if axis != UP:
            sides = extended(restlessness, axis)
            shared = onward / between(sides, axis)
            onward, back = shared * before(sides, axis), shared * after(sides, axis)
        forward.append(onward + np.maximum(advection, 0))
        backward.append(back - np.minimum(advection, 0))
    return forward, backward


def _diffusivities_m2_s(canopy: Canopy, flow: Flow, constants: Constants) -> tuple[Floats, Floats]:
    walls = sum(np.abs(np.diff(canopy.open_faces[axis], axis=axis)) for axis in (ALONG, ACROSS))
    mixing_m = (
        constants.vertical_mixing_by_wind_m * np.sqrt(HEIGHT_M / _STREET_HEIGHT_M) + constants.wall_mixing_m * walls
    )
    growth = (np.minimum(HEIGHT_M, _SPREAD_GROWS_TO_M) / _STREET_HEIGHT_M) ** constants.spread_exponent
    return (
        constants.vertical_mixing_m_s * HEIGHT_M + mixing_m * flow.speed_m_s,
        (constants.calm_spread_m2_s + constants.spread_by_wind_s * flow.speed_m_s**2) * growth,
    )


@dataclass(frozen=True)
class _Balance:
    """What leaves a cell is its emission plus what its neighbours send."""

    emissions_ug_s: Floats
    forward_m3_s: Faces
    backward_m3_s: Faces
    escaping_m3_s: Floats

    def swept(self, guess_ug_m3: Floats, sweeps: int) -> Floats:
        """No cell sends on more than it gets, so the sweeps cannot blow up.

        Rows go in short runs, and within a run each row takes the new value of the row upwind of it.
        """
        per_outflow = 1 / (sent(self.forward_m3_s, self.backward_m3_s) + self.escaping_m3_s)
        from_neighbours, down_the_runs = self._sweep(per_outflow)
        # The trace keeps a plume's thin fringe out of the subnormal numbers, which are very slow on some processors.
        emissions = _by_row_of_run(self.emissions_ug_s).ravel() + self.emissions_ug_s.max() * np.float32(1e-18)
        leaving_ug_s = _by_row_of_run(guess_ug_m3 / per_outflow).ravel()
        for _ in range(sweeps):
            leaving_ug_s = from_neighbours @ leaving_ug_s
            leaving_ug_s += emissions
            leaving_ug_s = down_the_runs @ leaving_ug_s
        concentration = np.empty_like(per_outflow)
        in_runs = _by_row_of_run(concentration)
        in_runs[...] = leaving_ug_s.reshape(in_runs.shape)
        return concentration * per_outflow

    def _sweep(self, per_outflow: Floats) -> tuple[dia_matrix, dia_matrix]:
        """What comes from the last sweep, and how that is handed on within a run. Both are `_by_row_of_run`."""
        (up, downwind, right), (down, upwind, left) = (
            [_by_row_of_run(passed_on(weights, axis, per_outflow, is_forward)) for axis in AXES]
            for weights, is_forward in ((self.forward_m3_s, True), (self.backward_m3_s, False))
        )
        to_row, to_layer = up[0].size, up[0, 0].size
        to_next_run = up.shape[-1] - (_ROWS_A_SWEEP - 1) * to_row
        is_first, is_last = np.eye(_ROWS_A_SWEEP, dtype=np.float32)[[0, -1], :, None, None, None]
        neighbours = {to_layer: up, -to_layer: down, 1: right, -1: left, -to_row: upwind}
        neighbours |= {to_next_run: downwind * is_last, -to_next_run: upwind * is_first}
        handed_on = {0: np.ones_like(per_outflow).reshape(up.shape)}
        for rows in range(1, _ROWS_A_SWEEP):
            handed_on[rows * to_row] = handed_on[(rows - 1) * to_row] * np.roll(downwind, 1 - rows, axis=0)
        return sending_matrix(neighbours), sending_matrix(handed_on)

    def coarser(self) -> "_Balance":
        """The same balance with two by two columns joined."""

        def joined(faces: Faces) -> Faces:
            return [
                4 * coarsened(faces[UP], 2),
                2 * mean_of_runs(faces[ALONG][:, ::2], ACROSS, 2),
                2 * mean_of_runs(faces[ACROSS][:, :, ::2], ALONG, 2),
            ]

        forward, backward = joined(self.forward_m3_s), joined(self.backward_m3_s)
        for axis in (ALONG, ACROSS):
            # What goes both ways is diffusion, and over twice the distance it is half as strong.
            excess = 0.5 * np.minimum(forward[axis], backward[axis])
            forward[axis] -= excess
            backward[axis] -= excess
        return _Balance(4 * coarsened(self.emissions_ug_s, 2), forward, backward, 4 * coarsened(self.escaping_m3_s, 2))


def _by_row_of_run(values: Floats) -> Floats:
    """A view of (row within its run, up, run, across). A sweep's matrices have short diagonals in this order."""
    layers, _, columns = values.shape
    return values.reshape(layers, -1, _ROWS_A_SWEEP, columns).transpose(2, 0, 1, 3)

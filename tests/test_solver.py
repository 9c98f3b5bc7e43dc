"""The solver's flat and reordered kernels against loops over cells."""

import numpy as np
import pytest

from airform.algorithms.dispersion.canopy import Canopy, Ground
from airform.algorithms.dispersion.constants import Constants
from airform.algorithms.dispersion.lattice import AXES, CELL_M, LEVELS_M, SPACING_M, THICKNESS_M, UP
from airform.algorithms.dispersion.momentum import Advection, Packing
from airform.algorithms.dispersion.transport import _Balance

CELLS = (len(THICKNESS_M), 8, 3)
STEPS = np.eye(3, dtype=int)


def random_faces(seed, low=0.0, high=1.0):
    random = np.random.default_rng(seed)
    return [random.uniform(low, high, CELLS + step).astype(np.float32) for step in STEPS]


def advected(velocities, component, at, step_s, constants):
    own, change, weight = velocities[component], 0.0, 0.0
    for axis in AXES:
        for way in (-1, 1):
            other = at + way * STEPS[axis]
            if not 0 <= other[axis] < own.shape[axis]:
                continue
            later, viscosity = np.maximum(at, other), constants.viscosity_m2_s
            if axis == component:
                sides, viscosity = (at, other), viscosity + constants.lengthwise_viscosity_m2_s
                gap_m = THICKNESS_M.flat[later[UP] - 1] if axis == UP else CELL_M
            else:
                sides = [np.clip(later - k * STEPS[component], 0, CELLS + STEPS[axis] - 1) for k in (0, 1)]
                gap_m = SPACING_M[axis].flat[later[UP]] if axis == UP else CELL_M
            carrier = np.mean([velocities[axis][tuple(side)] for side in sides])
            share = step_s * (max(-way * carrier, 0) / gap_m + viscosity / gap_m**2)
            change, weight = change + share * (own[tuple(other)] - own[tuple(at)]), weight + share
    return own[tuple(at)] + change / max(weight, 1)


def test_advection_is_a_weighted_mean_of_upwind_neighbours():
    velocities, shares, constants, packing = random_faces(0, -4, 4), random_faces(1), Constants(), Packing(CELLS)
    velocities[UP][0] = 0
    packed = packing.packed(velocities)
    Advection(packing, shares, 0.5, constants).step(packed)
    for component, result in enumerate(packing.faces_in(packed)):
        for at in np.ndindex(result.shape):
            # The ground is closed, so what is left there is never used.
            if component != UP or at[UP]:
                drag = (1 - shares[component][at]) * constants.wall_drag * 0.5 / CELL_M * abs(velocities[component][at])
                expected = advected(velocities, component, np.array(at), 0.5, constants) / (1 + drag)
                assert result[at] == pytest.approx(expected, abs=1e-5)


def test_sweeps_converge_to_the_balance_of_every_cell():
    forward, backward, random = random_faces(0), random_faces(1), np.random.default_rng(2)
    emissions, escaping = random.random((2, *CELLS), np.float32)
    matrix = np.zeros(CELLS * 2)
    for at in np.ndindex(CELLS):
        matrix[at + at] = escaping[at]
        for axis, step in enumerate(STEPS):
            for other, flow in ((at + step, forward[axis][tuple(at + step)]), (at - step, backward[axis][at])):
                matrix[at + at] += flow
                if 0 <= other[axis] < CELLS[axis]:
                    matrix[(*other, *at)] -= flow
    expected = np.linalg.solve(matrix.reshape(emissions.size, -1), emissions.ravel())
    swept = _Balance(emissions, forward, backward, escaping).swept(np.zeros_like(emissions), 200)
    assert swept.ravel() == pytest.approx(expected, rel=1e-4)


def test_a_face_is_as_open_as_the_subcells_on_its_two_sides():
    heights_m = np.random.default_rng(0).choice([0, 3, 9, 50], (8, 12)).astype(np.float32)
    ground = Ground(heights_m, np.zeros_like(heights_m))
    canopy, is_open = Canopy.of(ground), np.clip((LEVELS_M[1:] - heights_m) / THICKNESS_M, 0, 1)
    up, along, across = canopy.open_faces
    assert canopy.open_cells[:, 1, 2] == pytest.approx(is_open[:, 4:, 8:].mean(axis=(1, 2)))
    assert up[1:, 1, 2] == pytest.approx(np.minimum(2 * is_open[:, 4:, 8:], 1).mean(axis=(1, 2)))
    assert along[:, 1, 2] == pytest.approx(is_open[:, 3:5, 8:].mean(axis=(1, 2)))
    assert across[:, 1, 2] == pytest.approx(is_open[:, 4:, 7:9].mean(axis=(1, 2)))
    assert across[:, 1, 3] == pytest.approx(is_open[:, 4:, 11].mean(axis=1))
    assert np.array_equal(ground.open_share(1), canopy.open_cells[1])

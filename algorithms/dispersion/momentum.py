"""The three components of the wind in one flat array, and a step of their advection.

A neighbour is then a fixed number of entries away, so each operation is one long, contiguous numpy call. Short or
strided calls keep the interpreter busy, and make the other threads wait.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from .constants import Constants
from .lattice import ACROSS, ALONG, AXES, CELL_M, SPACING_M, THICKNESS_M, UP, Faces


@dataclass(frozen=True)
class Packing:
    """The cells in a box with a rim of zeros below and around them. A face has the place of the cell before it."""

    cells: tuple[int, ...]

    @cached_property
    def box(self) -> tuple[int, int, int]:
        layers, rows, columns = self.cells
        return layers + 1, rows + 2, columns + 2

    @cached_property
    def strides(self) -> tuple[int, int, int]:
        return self.box[1] * self.box[2], self.box[2], 1

    @cached_property
    def size(self) -> int:
        return self.box[0] * self.strides[UP]

    def zeros(self, boxes: int) -> Floats:
        """With one more layer, so that the last box can be shifted too."""
        # Not np.zeros, which keeps the other threads waiting.
        return np.full(boxes * self.size + self.strides[UP], 0, np.float32)

    def cells_in(self, packed: Floats) -> Floats:
        return packed[: self.size].reshape(self.box)[1:, 1:-1, 1:-1]

    def faces_in(self, packed: Floats) -> Faces:
        boxes = packed[: len(AXES) * self.size].reshape(-1, *self.box)
        layers, rows, columns = (slice(1, count + 1) for count in self.cells)
        return [boxes[UP, :, rows, columns], boxes[ALONG, layers, :-1, columns], boxes[ACROSS, layers, rows, :-1]]

    def packed(self, faces: Faces) -> Floats:
        packed = self.zeros(len(AXES))
        for place, values in zip(self.faces_in(packed), faces, strict=True):
            place[...] = values
        return packed

    def part(self, packed: Floats, box: int = 0, shifted: int | None = None) -> Floats:
        """A box as (layer, place in it). Shifted along an axis, each entry is that of its next neighbour."""
        start = box * self.size + (0 if shifted is None else self.strides[shifted])
        return packed[start : start + self.size].reshape(self.box[UP], -1)

    def spread(self, profile: Floats, axis: int) -> Floats:
        """Values along one axis, in a shape that broadcasts to a `part`."""
        if axis == UP:
            return profile[:, None]
        return np.broadcast_to(profile[:, None] if axis == ALONG else profile, self.box[1:]).ravel()


class Advection:
    """Upwind steps. A result is a weighted mean of neighbours, so no Courant number can make it grow."""

    def __init__(self, packing: Packing, open_faces: Faces, step_s: float, constants: Constants) -> None:
        self._packing = packing
        self._links = [[_link(packing, own, axis, step_s, constants) for axis in AXES] for own in AXES]
        self._drag = packing.packed([(1 - share) * (constants.wall_drag * step_s / CELL_M) for share in open_faces])

    def step(self, velocities: Floats) -> None:
        """In place. It leaves values on closed faces and on the rim, which the caller must clear."""
        # One component at a time, so that two threads' arrays fit in the cache that they share.
        for component, change in enumerate([self._change(velocities, component) for component in AXES]):
            own = self._packing.part(velocities, component)
            slowing = np.abs(own)
            slowing *= self._packing.part(self._drag, component)
            slowing += 1
            own += change
            own /= slowing

    def _change(self, velocities: Floats, component: int) -> Floats:
        packing, own = self._packing, self._packing.part(velocities, component)
        changes, weights = packing.zeros(1), packing.zeros(1)
        change, weight = packing.part(changes), packing.part(weights)
        carrier, forward, difference = np.empty((3, *own.shape), np.float32)
        for axis, (to_courant, viscous) in enumerate(self._links[component]):
            next_change, next_weight = packing.part(changes, 0, axis), packing.part(weights, 0, axis)
            np.add(packing.part(velocities, axis), packing.part(velocities, axis, component), out=carrier)
            for factor in to_courant:
                carrier *= factor
            carrier.clip(0, np.inf, out=forward)
            forward += viscous
            backward = np.subtract(forward, carrier, out=carrier)
            next_weight += forward
            weight += backward
            np.subtract(packing.part(velocities, component, axis), own, out=difference)
            next_change -= np.multiply(forward, difference, out=forward)
            change += np.multiply(backward, difference, out=backward)
        change /= weight.clip(1, np.inf, out=weight)
        return change


def _link(
    packing: Packing, component: int, axis: int, step_s: float, constants: Constants
) -> tuple[list[Floats], Floats]:
    """The factors that turn the sum of two velocities into a Courant number, and the weight that viscosity gives.

    They are zero where a face has no next one along the axis.
    """
    is_own, count = axis == component, packing.cells[axis]
    gap_m = CELL_M if axis != UP else THICKNESS_M.ravel() if is_own else SPACING_M[UP][1:-1].ravel()
    per_gap = np.zeros(packing.box[axis], np.float32)
    per_gap[0 if is_own else 1 : count] = 1 / gap_m
    viscosity_m2_s = constants.viscosity_m2_s + is_own * constants.lengthwise_viscosity_m2_s
    factors = [packing.spread(per_gap * (step_s / 2), axis)]
    if not is_own:
        # On an outer face, one of the two velocities is the rim's zero.
        doubled = np.ones(packing.box[component], np.float32)
        doubled[:: packing.cells[component]] = 2
        outer = packing.spread(doubled, component)
        factors = [*factors, outer] if UP in (axis, component) else [factors[0] * outer]
    return factors, packing.spread(viscosity_m2_s * step_s * per_gap**2, axis)

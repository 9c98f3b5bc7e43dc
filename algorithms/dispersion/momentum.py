"""The three components of the wind in one flat array, and a step of their advection.

A neighbour is then a fixed number of entries away, so each operation is one long, contiguous numpy call. Short or
strided calls keep the interpreter busy, and make the other threads wait.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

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

    def pairs(self, packed: Floats, box: int, axis: int) -> tuple[Floats, Floats]:
        """A box, and for each of its entries the next along an axis."""
        start, stride = box * self.size, self.strides[axis]
        return packed[start : start + self.size], packed[start + stride : start + stride + self.size]


class Advection:
    """Upwind steps. A result is a weighted mean of neighbours, so no Courant number can make it grow."""

    def __init__(self, packing: Packing, open_faces: Floats, step_s: float, constants: Constants) -> None:
        self._packing, self._length = packing, len(AXES) * packing.size
        self._links = _links(packing, step_s, constants)
        self._drag = (1 - open_faces[: self._length]) * (constants.wall_drag * step_s / CELL_M)

    def step(self, velocities: Floats) -> None:
        """In place. It leaves values on closed faces and on the rim, which the caller must clear."""
        packing, own = self._packing, velocities[: self._length]
        changes, weights = packing.zeros(len(AXES)), packing.zeros(len(AXES))
        change, weight = changes[: self._length], weights[: self._length]
        carrier, forward, difference = (np.empty_like(own) for _ in range(3))
        forward_by_layer = forward.reshape(len(AXES), packing.box[UP], -1)
        for axis, (to_courant, viscous) in enumerate(self._links):
            onward = slice(packing.strides[axis], packing.strides[axis] + self._length)
            for component, sums in enumerate(carrier.reshape(len(AXES), -1)):
                np.add(*packing.pairs(velocities, axis, component), out=sums)
            carrier *= to_courant
            carrier.clip(0, np.inf, out=forward)
            forward_by_layer += viscous
            backward = np.subtract(forward, carrier, out=carrier)
            weights[onward] += forward
            weight += backward
            np.subtract(velocities[onward], own, out=difference)
            changes[onward] -= np.multiply(forward, difference, out=forward)
            change += np.multiply(backward, difference, out=backward)
        change /= weight.clip(1, np.inf, out=weight)
        slowing = np.abs(own, out=weight)
        slowing *= self._drag
        slowing += 1
        own += change
        own /= slowing


@lru_cache(maxsize=1)
def _links(packing: Packing, step_s: float, constants: Constants) -> list[tuple[Floats, Floats]]:
    """For each axis, what turns the sum of two velocities into a Courant number, and the viscosity's own weight.

    Both are zero where the next face along the axis is not there.
    """
    links = []
    for axis, count in enumerate(packing.cells):
        per_gap = np.zeros((len(AXES), packing.box[axis]), np.float32)
        per_gap[:, 1:count] = 1 / SPACING_M[UP][1:-1].ravel() if axis == UP else 1 / CELL_M
        per_gap[axis, :count] = 1 / THICKNESS_M.ravel() if axis == UP else 1 / CELL_M
        viscous = constants.viscosity_m2_s * step_s * per_gap**2
        viscous[axis] += constants.lengthwise_viscosity_m2_s * step_s * per_gap[axis] ** 2
        along_axis = (len(AXES), *(length if own == axis else 1 for own, length in enumerate(packing.box)))
        to_courant = np.broadcast_to(per_gap.reshape(along_axis), (len(AXES), *packing.box)) * (step_s / 2)
        for component in set(AXES) - {axis}:
            # On an outer face, one of the two velocities is the rim's zero.
            np.moveaxis(to_courant[component], component, 0)[:: packing.cells[component]] *= 2
        # Planes that are whole keep the calls long.
        planes = along_axis if axis == UP else (len(AXES), 1, *packing.box[1:])
        by_layer = np.broadcast_to(viscous.reshape(along_axis), planes).reshape(*planes[:2], -1)
        links.append((to_courant.ravel(), by_layer))
    return links

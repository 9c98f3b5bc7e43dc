"""Two plans, read alike."""

from dataclasses import replace

import numpy as np

from ...algorithms.arrays import Bounds, bounds_of
from ...algorithms.errors import InputError
from ...algorithms.grid import Grid
from ...algorithms.model import Model
from ...algorithms.scene import Scene
from ..job import Job
from .scenes import SceneReader
from .vectors import Vector

_LAYERS = ("BUILDINGS", "ROADS", "TREES")


class Plans:
    """Plan B takes from plan A each layer and field that it does not name itself."""

    def __init__(self, job: Job, model: Model) -> None:
        self._own = {name: vector for name in _LAYERS if (vector := Vector.optional(job, f"{name}_B"))}
        if not (self._own or job.given("EMISSION_FIELD_B") or job.given("HEIGHT_FIELD_B")):
            raise InputError("Give plan B's buildings, its roads, or both.")
        self.first = SceneReader.for_model(job, model, [vector.placed for vector in self._own.values()])
        self.second = replace(self.first, vectors={**self.first.vectors, **self._own}, plan="_B")

    def read(self, reach_m: float, default_cell_m: float | None) -> tuple[Scene, Scene, Grid]:
        grid = self.first.grid(self._bounds(), default_cell_m)
        before, after = (reader.read(grid.bounds, reach_m) for reader in (self.first, self.second))
        return before, after, grid

    def _bounds(self) -> Bounds | None:
        """Of both plans' buildings, or else of their roads."""
        for name in _LAYERS:
            layers = [reader.vectors[name].placed for reader in (self.first, self.second) if name in reader.vectors]
            if corners := [self.first.frame.bounds(layer.bounds, layer.crs) for layer in layers if layer.bounds]:
                return bounds_of(np.reshape(corners, (-1, 2)))
        return None

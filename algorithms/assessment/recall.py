"""What the last comparison mapped, so that the next computes only what the edits between the two can reach."""

from __future__ import annotations

from threading import Lock
from typing import NamedTuple

import numpy as np

from ..arrays import Bounds, Floats, Mask, bounds_of, widened
from ..edits import Edits
from ..grid import Grid
from ..prediction import Prediction
from ..recent import Recent
from ..scene import Scene

# About 50 MB for each plan.
_MOST_CELLS = 2_000_000
_adding = Lock()


class _Patch(NamedTuple):
    tile: Grid
    cells: Mask
    bands: Floats


class _Mapped(NamedTuple):
    bounds: Bounds
    """Nothing beyond them reaches the patches."""
    scene: Scene
    patches: list[_Patch]


_last = Recent[tuple[object, ...], _Mapped](3)


class Recall:
    """One plan's unfinished bands on the tiles of a grid. `role` tells it from the other plans of its comparison."""

    def __init__(self, role: str, prediction: Prediction, scene: Scene, grid: Grid, afresh: bool) -> None:
        """With `afresh`, nothing is taken from earlier: features by FFT are rounded differently on other tiles."""
        lattice = grid.cell_m, grid.west % grid.cell_m, grid.north % grid.cell_m
        self._key = role, prediction.model.digest, repr(prediction.situations), lattice
        self._prediction, self._scene = prediction, scene
        earlier = (None if afresh else _last.get(self._key)) or _Mapped((-np.inf, -np.inf, np.inf, np.inf), scene, [])
        self._earlier = earlier.patches
        self._edits = Edits.between(earlier.scene, scene.within(earlier.bounds))
        # A plan that stays as it is, as plan A does, becomes known over ever more ground.
        self._patches = [] if len(self._edits) else list(self._earlier)

    @staticmethod
    def suits(scene: Scene) -> bool:
        """Edits tell nothing of these parts, and a raster's file may have changed."""
        return not (scene.rasters or scene.sources or scene.land_cover is not None)

    def unfinished_on(self, scene: Scene, tile: Grid, wanted: Mask) -> Floats:
        """`scene` is the plan's part within reach of the tile."""
        bands, known = self._recalled(tile)
        known &= wanted
        if known.any() and len(self._edits):
            known &= ~self._prediction.reached(self._edits, tile)
        missing = wanted & ~known
        bands[:, ~known] = np.nan
        if missing.any():
            np.copyto(bands, self._prediction.unfinished_on(scene, tile, missing), where=missing)
        if (wanted if len(self._edits) else missing).any():
            self._add(_Patch(tile, wanted, bands))
        return bands

    def keep(self) -> None:
        """Once all tiles are done. A run that was cancelled must not take the place of a whole one."""
        if self._patches:
            tiles = [patch.tile for patch in self._patches]
            corners = np.reshape([tile.bounds for tile in tiles], (-1, 2))
            bounds = widened(bounds_of(corners), self._prediction.reach_m + 2 * tiles[0].cell_m)
            _last.put(self._key, _Mapped(bounds, self._scene.within(bounds), self._patches))

    def _recalled(self, tile: Grid) -> tuple[Floats, Mask]:
        bands, known = np.empty((self._prediction.band_count, *tile.shape), np.float32), np.zeros(tile.shape, bool)
        for patch in self._earlier:
            if common := tile.shared_with(patch.tile):
                here, there = tile.slices_of(common), patch.tile.slices_of(common)
                np.copyto(bands[:, here[0], here[1]], patch.bands[:, there[0], there[1]], where=patch.cells[there])
                known[here] |= patch.cells[there]
        return bands, known

    def _add(self, patch: _Patch) -> None:
        with _adding:
            self._patches.append(patch)
            while sum(kept.tile.size for kept in self._patches) > _MOST_CELLS:
                del self._patches[0]

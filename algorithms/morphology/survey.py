"""The chosen indicators at every radius, with flags where a circle runs off the data."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Mask, compact_groups, widened
from ..errors import InputError
from ..grid import Grid
from ..progress import Progress, silent
from ..scene import Layer, Scene
from ..tiling import over_points, over_tiles
from ..workers import run_all, thread_count
from .cover import Cover
from .indicators import AtPoints, InZones, Morphology, OnGrid
from .names import DEFAULT_RADII_M, INDICATORS
from .walls import Winds

# Small tiles take little memory, but their halo must not be most of the work.
_LEAST_TILE, _LARGEST_TILE = 320, 480
_THREADS_A_TILE = 3
_ZONES_IN_JOB = 500
_BORDER_STEP_M = 20.0


@dataclass(frozen=True)
class Survey:
    indicators: Sequence[str] = tuple(INDICATORS)
    radii_m: Sequence[float] = DEFAULT_RADII_M
    winds: Winds = None

    @property
    def bands(self) -> list[tuple[str, str]]:
        """The name and unit of each result in circles: the indicators radius by radius, and then the edge flags."""
        values = [(f"{name}_{radius:g}", INDICATORS[name][1]) for radius in self.radii_m for name in self.indicators]
        return values + [(f"edge_{radius:g}", "-") for radius in self.radii_m]

    def covers(self, scene: Scene) -> list[Cover]:
        """Of each layer that the indicators read."""
        buildings = [scene.require_buildings()] if set(self.indicators) - {"RD"} else []
        roads = [scene.require_roads()] if "RD" in self.indicators else []
        return run_all([partial(Cover.estimated, layer) for layer in (*buildings, *roads)])

    def at_points(self, scene: Scene, xy: Floats, covers: Sequence[Cover] = (), progress: Progress = silent) -> Floats:
        """(band, point)"""
        values = over_points(self._around, scene, xy, max(self.radii_m), progress)
        return np.vstack([values, self._flags(covers or self.covers(scene), xy)])

    def on_grid(
        self,
        scene: Scene,
        grid: Grid,
        covers: Sequence[Cover] = (),
        progress: Progress = silent,
        executor: Executor | None = None,
    ) -> Iterator[tuple[Grid, Floats]]:
        """Tiles of (band, row, column)."""
        tiles = grid.tiles(int(np.clip(grid.cells_for(6 * max(self.radii_m)), _LEAST_TILE, _LARGEST_TILE)))
        work, reach_m = partial(self._on_tile, covers or self.covers(scene)), 1.1 * max(self.radii_m)
        # A tile's own jobs keep a few threads busy, and each further tile would take as much memory again.
        at_once = 0 if executor else -(-thread_count() // _THREADS_A_TILE)
        return over_tiles(work, scene, tiles, reach_m, progress, executor, at_once)

    def in_zones(
        self, scene: Scene, zones: Geometries, covers: Sequence[Cover] = (), progress: Progress = silent
    ) -> Floats:
        """(indicator, zone), and last, whether the zone runs off the data."""
        if not len(zones):
            raise InputError("There are no zones with an area.")
        groups = compact_groups(shapely.get_coordinates(shapely.centroid(zones)), _ZONES_IN_JOB)
        jobs = [partial(self._within, scene, zones[rows]) for rows in groups]
        values = np.hstack(run_all(jobs, progress))[:, np.argsort(np.concatenate(groups))]
        border, zone = shapely.get_coordinates(shapely.segmentize(zones, _BORDER_STEP_M), return_index=True)
        outside = np.min([cover.depth_m(border) for cover in covers or self.covers(scene)], axis=0) <= 0
        return np.vstack([values, np.bincount(zone, outside, len(zones)) > 0])

    def _around(self, scene: Scene, xy: Floats) -> Floats:
        if not len(xy):
            return np.empty((len(self.indicators) * len(self.radii_m), 0))
        return np.stack(self._values(AtPoints(scene, xy, self.radii_m)))

    def _on_tile(self, covers: Sequence[Cover], scene: Scene, tile: Grid) -> Floats:
        values = self._values(OnGrid(scene, tile, self.radii_m))
        return np.stack([*values, *self._flags(covers, tile.centres()).reshape(-1, *tile.shape)], dtype=np.float32)

    def _within(self, scene: Scene, zones: Geometries) -> Floats:
        return np.stack(self._values(InZones(scene.within(widened(Layer(zones).bounds, 1)), zones)))

    def _values(self, morphology: Morphology) -> list[Floats]:
        values = morphology.indicators(self.indicators, self.winds)
        return [band for bands in zip(*(values[name] for name in self.indicators), strict=True) for band in bands]

    def _flags(self, covers: Sequence[Cover], xy: Floats) -> Mask:
        return np.min([cover.depth_m(xy) for cover in covers], axis=0) < np.array(self.radii_m)[:, None]

"""A model applied to a scene, on a grid or at points, for one weather situation or a year of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from .arrays import Floats, Mask
from .chemistry import no2_from_nox, nox_from_no2
from .edits import Edits
from .errors import InputError
from .features import registry
from .features.edges import Edges
from .features.feature import Need, sample_cells
from .features.requirements import require_dated_rasters, require_inputs
from .grid import Grid
from .learning.trust import DRIFT_SQUARE_M
from .limits import MAX_CELLS, require_at_most
from .model import Model, Quantity
from .progress import Progress, checkpoint, silent
from .rasters import Raster, block_mean
from .scene import Scene
from .tables.table import simplified
from .tiling import over_points, over_tiles
from .weather import Situation
from .wind_rose import CALM_M_S, WindRose

TRUST_BANDS = ("lower", "upper", "in_range", "dissimilarity", "drift")
_WIND = {Need.WIND_DIRECTION, Need.WIND_SPEED}

FeatureSource = Callable[[Sequence[str], Situation], Floats]
"""Gives (row, feature) for some names."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """Results have the concentration first and, with `trust`, the `TRUST_BANDS` after it."""

    model: Model
    situation: Situation = field(default_factory=Situation)
    rose: WindRose | None = None
    """If given, it takes the place of the situation's wind, and the result is the mean over it."""
    sectors: int = 12
    background: float | Raster | None = None
    """In the result's own terms: NO2 if `to_no2` is set."""
    to_no2: bool = False
    trust: bool = False
    drift: bool = True
    """Without it, the last of the trust bands is NaN, and the others come sooner."""

    @property
    def quantity(self) -> Quantity:
        own = self.model.quantity
        return replace(
            own,
            pollutant="NO2" if self.to_no2 else own.pollutant,
            averaging=own.averaging if self.rose is None else "year",
            includes_background=own.includes_background or self.background is not None,
        )

    @property
    def reach_m(self) -> float:
        return registry.reach_m(self.model.features) + 2 * DRIFT_SQUARE_M * self.trust

    @property
    def notes(self) -> list[str]:
        """What is assumed."""
        notes, own_speed, speed = [], self.model.wind_speed_m_s, self.situations[0][0].wind_speed_m_s
        if own_speed and speed is None:
            notes.append(f"No wind speed was given, so the model's own {own_speed:g} m/s is assumed.")
        if own_speed and speed is not None and speed < CALM_M_S:
            notes.append(f"A wind of {speed:g} m/s is a calm, and is taken as {CALM_M_S} m/s.")
        if self.rose is not None:
            notes.append(f"The result is the mean of {len(self.situations)} wind situations, with steady emissions.")
        if self.to_no2 and self.quantity.averaging != "year":
            notes.append("The conversion from NOx to NO2 was fitted to annual means. For one hour it is rough.")
        return notes

    @cached_property
    def situations(self) -> list[tuple[Situation, float]]:
        """Each with its share of the time."""
        if self.rose is None:
            return [(self.situation, 1.0)]
        needs = registry.needs(self.model.features)
        count = self.sectors if Need.WIND_DIRECTION in needs else 1
        return [
            (
                replace(self.situation, wind_from_deg=direction, wind_speed_m_s=speed or self.situation.wind_speed_m_s),
                share,
            )
            for direction, speed, share in self.rose.sectors(count, by_speed=Need.WIND_SPEED in needs)
        ]

    def require(self, scene: Scene, one_time: bool = True) -> None:
        own = self.model.quantity
        require_inputs(self.model.features, scene, self.situations[0][0])
        if one_time:
            require_dated_rasters(self.model.features, scene, self.situation)
        if self.to_no2 and (simplified(own.pollutant) != "nox" or own.unit != "ug/m3"):
            raise InputError(f"NO2 is derived from NOx in ug/m3, and this model gives '{own.pollutant}' in {own.unit}.")
        if self.background is not None and own.includes_background:
            raise InputError("This model's values already include the background. Adding one would count it twice.")

    def on_grid(
        self, scene: Scene, grid: Grid, progress: Progress = silent, executor: Executor | None = None
    ) -> Iterator[tuple[Grid, Floats]]:
        """Tiles of (band, row, column), with NaN in buildings."""
        self.require(scene)
        work = partial(self.on_tile, edges=Edges.of(self.model.features, scene) if self.trust else None)
        return over_tiles(work, scene, self.tiles(grid), self.reach_m, progress, executor)

    def tiles(self, grid: Grid) -> list[Grid]:
        factor = subdivision(grid, self.model.cell_m)
        require_at_most(grid.size * factor**2, MAX_CELLS, "Cells that the model works on", "Choose a smaller extent.")
        return registry.tiles_for(self.model.features, grid, factor, len(self.situations))

    def on_tile(self, scene: Scene, tile: Grid, edges: Edges | None = None) -> Floats:
        return self.finished_on(self.unfinished_on(scene, tile), tile, edges)

    def unfinished_on(self, scene: Scene, tile: Grid, wanted: Mask | None = None) -> Floats:
        """The bands before the background and the chemistry. Cells that are not wanted are NaN."""
        factor = subdivision(tile, self.model.cell_m)
        fine = tile.subdivided(factor)
        # Drift is judged over whole squares, so a tile must see those that its edge cuts.
        margin = fine.cells_for(DRIFT_SQUARE_M) if self.trust and self.drift and fine.cell_m < DRIFT_SQUARE_M else 0
        working = fine.padded(margin)
        is_open = scene.open_ground(working)
        shown = is_open[working.slices_of(fine)].copy() if factor == 1 else scene.open_ground(tile)
        if wanted is not None:
            is_open &= np.pad(wanted.repeat(factor, 0).repeat(factor, 1), margin)

        def features(names: Sequence[str], situation: Situation) -> Floats:
            return registry.in_cells(names, scene, working, is_open, situation)

        bands = np.full((self.band_count, *working.shape), np.nan, np.float32)
        bands[:, is_open] = self._mean_over_weather(features, working.centres(is_open))
        bands = block_mean(bands[(slice(None), *working.slices_of(fine))], factor)
        bands[:, ~shown] = np.nan
        return bands

    def finished_on(self, bands: Floats, tile: Grid, edges: Edges | None = None) -> Floats:
        background = self.background.read(tile) if isinstance(self.background, Raster) else None
        return self._finished(bands, background, edges.runs_off(tile.centres()).reshape(tile.shape) if edges else None)

    def reached(self, edits: Edits, grid: Grid) -> Mask:
        """At least the cells whose concentration the edits can change."""
        factor, winds = subdivision(grid, self.model.cell_m), {s.wind_from_deg: s for s, _ in self.situations}
        fine = grid.subdivided(factor)
        cells = edits.within_reach(fine, 0)
        for situation in winds.values():
            cells |= registry.reached(self.model.features, edits, fine, situation)
        return cells.reshape(grid.rows, factor, grid.columns, factor).any(axis=(1, 3))

    def at_points(self, scene: Scene, xy: Floats, progress: Progress = silent) -> Floats:
        """(band, point). A model of maps gives NaN inside buildings, and elsewhere the value of its map."""
        self.require(scene)
        bands = over_points(self._at_neighbours, scene, xy, self.reach_m, progress)
        return self.finished_at(bands, xy, Edges.of(self.model.features, scene))

    def features_at(self, scene: Scene, xy: Floats, names: Sequence[str], situation: Situation) -> Floats:
        if self.model.cell_m is None:
            return registry.at_points(names, scene, xy, situation)
        on_grid = partial(registry.on_grid, names, scene, situation=situation)
        return sample_cells(on_grid, len(names), xy, self.model.cell_m).T

    def finished_at(self, bands: Floats, xy: Floats, edges: Edges | None) -> Floats:
        background = self.background.at(xy) if isinstance(self.background, Raster) else None
        return self._finished(bands, background, edges.runs_off(xy) if edges else None)

    @property
    def band_count(self) -> int:
        return 1 + len(TRUST_BANDS) * self.trust

    def _at_neighbours(self, scene: Scene, xy: Floats) -> Floats:
        bands = np.full((self.band_count, len(xy)), np.nan)
        usable = np.ones(len(xy), bool)
        if self.model.cell_m is not None:
            xy, usable = scene.nearest_open_cells(xy, self.model.cell_m)
        bands[:, usable] = self._mean_over_weather(partial(self.features_at, scene, xy[usable]), xy[usable])
        return bands

    def _mean_over_weather(self, source: FeatureSource, xy: Floats) -> Floats:
        names, mean = np.array(self.model.features, dtype=str), np.zeros((self.band_count, len(xy)))
        if not len(xy):
            return mean
        follows = {need: np.array([need in registry.describe(name).needs for name in names], bool) for need in _WIND}
        previous = None
        for done, (situation, share) in enumerate(self.situations):
            checkpoint(done / len(self.situations))
            if previous is None:
                features = source(names.tolist(), situation)
            else:
                turned = situation.wind_from_deg != previous.wind_from_deg
                stale = follows[Need.WIND_SPEED] | (follows[Need.WIND_DIRECTION] & turned)
                features[:, stale] = source(names[stale].tolist(), situation)
            mean += share * self.estimate(features, xy, situation.wind_speed_m_s)
            previous = situation
        return mean

    def scale(self, features: Floats, wind_speed_m_s: float | Floats | None) -> Floats:
        """The factor from the predictor's output to a concentration at that wind speed."""
        return self.model.scale(features) * self._dilution(wind_speed_m_s)

    def _dilution(self, wind_speed_m_s: float | Floats | None) -> float | Floats:
        own = self.model.wind_speed_m_s
        return own / np.maximum(wind_speed_m_s, CALM_M_S) if own and wind_speed_m_s is not None else 1.0

    def estimate(self, features: Floats, xy: Floats, wind_speed_m_s: float | Floats | None) -> Floats:
        """(band, row) for one situation, before the background and the chemistry."""
        fitted, scale = self.model.fitted, self.scale(features, wind_speed_m_s)
        own = features[:, : len(fitted.names)]
        predicted = fitted.predictor(own)
        if not self.trust:
            return (predicted * scale)[None]
        bounds = self.model.interval(features, predicted * self.model.scale(features))
        lower, upper = (bound * self._dilution(wind_speed_m_s) for bound in bounds)
        dissimilarity = fitted.dissimilarity(own)
        drift = fitted.drift(own, predicted, xy) if self.drift else np.full(len(own), np.nan)
        return np.stack([predicted * scale, lower, upper, dissimilarity, dissimilarity, drift * scale])

    def _finished(self, bands: Floats, mapped_background: Floats | None, runs_off: Mask | None) -> Floats:
        """Add the background and the chemistry, which apply to means, and judge the range."""
        background = np.asarray(self.background or 0.0 if mapped_background is None else mapped_background, dtype=float)
        if (np.isnan(background) & np.isfinite(bands[0])).any():
            raise InputError(
                "The background raster does not cover the whole area. Choose a smaller extent, or a value."
            )
        bands = bands.copy()
        amounts = bands[:3]
        amounts[...] = no2_from_nox(amounts + nox_from_no2(background)) if self.to_no2 else amounts + background
        if self.trust:
            bands[3] = np.where(np.isnan(bands[4]), np.nan, (bands[4] <= 1) & (True if runs_off is None else ~runs_off))
        return bands


def subdivision(grid: Grid, model_cell_m: float | None) -> int:
    """How many of a model's own cells lie across one cell of the grid."""
    return 1 if model_cell_m is None else max(1, round(grid.cell_m / model_cell_m))

"""Plan B against plan A, on the ground that is open in both."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..arrays import Floats, Mask, widened
from ..edits import Edits
from ..features.edges import Edges
from ..grid import Grid
from ..prediction import Prediction
from ..progress import Progress, silent
from ..scene import Scene
from ..workers import run_in_order
from .plan_scores import block_cells
from .recall import Recall
from .verdicts import verdicts

BANDS = ("change", "plan_a", "plan_b", "form", "traffic")
"""`form` is the change that B's buildings make with A's traffic, and `traffic` is the rest."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """Results have the `BANDS`, and last the verdict. Plan B is computed only where its edits can reach."""

    prediction: Prediction
    before: Scene
    after: Scene
    changed_only: bool = False
    """Whether plan A, too, is left out beyond that reach. The change there is zero.

    Nor is either plan then computed again where the last comparison's map of it still holds.
    """

    @cached_property
    def edits(self) -> Edits:
        return Edits.between(self.before, self.after)

    def changed_part(self, grid: Grid) -> Grid:
        """The window that holds every change, in whole verdict blocks."""
        side, parts = block_cells(grid.cell_m), []
        for tile in self._tiles(grid):
            reached, (rows, columns) = self.prediction.reached(self.edits, tile), grid.slices_of(tile)
            if reached.any():
                row, column = (np.flatnonzero(reached.any(axis)) for axis in (1, 0))
                parts += [(rows.start + row[end], columns.start + column[end]) for end in (0, -1)]
        if not parts:
            return grid
        first, last = np.min(parts, axis=0) // side * side, (np.max(parts, axis=0) // side + 1) * side
        return grid.window(*first.tolist(), *(np.minimum(last, grid.shape) - first).tolist())

    def on_grid(
        self, grid: Grid, progress: Progress = silent, executor: Executor | None = None
    ) -> Iterator[tuple[Grid, Floats]]:
        """Tiles of (band, row, column)."""
        for scene in (self.before, self.after):
            self.prediction.require(scene)
        edges, tiles = Edges.of(self.prediction.model.features, self.before), self._tiles(grid)
        recalls: dict[str, Recall] = {}
        if executor is None and Recall.suits(self.before) and Recall.suits(self.after):
            recalls = {
                role: Recall(role, *plan, grid, not self.changed_only) for role, plan in self._plans(self.edits).items()
            }

        def near(tile: Grid) -> Comparison:
            bounds = widened(tile.bounds, self.prediction.reach_m + 2 * tile.cell_m)
            return replace(self, before=self.before.within(bounds), after=self.after.within(bounds))

        def results() -> Iterator[tuple[Grid, Floats]]:
            jobs = (partial(near(tile)._on_tile, tile, self.edits, edges, recalls) for tile in tiles)
            yield from zip(tiles, run_in_order(jobs, len(tiles), progress, executor), strict=True)
            for recall in recalls.values():
                recall.keep()

        return results()

    def _plans(self, edits: Edits) -> dict[str, tuple[Prediction, Scene]]:
        """Those to be mapped. The one between has B's form and A's traffic, and is needed only where both differ."""
        judged = replace(self.prediction, trust=True, drift=False)
        plans = {"before": (judged, self.before), "after": (judged, self.after)}
        if len(edits.form) and len(edits.roads):
            plans["between"] = replace(judged, trust=False), replace(self.after, roads=self.before.roads)
        return plans

    def _on_tile(self, tile: Grid, edits: Edits, edges: Edges | None, recalls: Mapping[str, Recall]) -> Floats:
        reached = self.prediction.reached(edits, tile)
        shown = reached if self.changed_only else np.ones(tile.shape, bool)
        first, second, *third = (
            recalls.get(role, prediction).unfinished_on(scene, tile, shown if role == "before" else reached)
            for role, (prediction, scene) in self._plans(edits).items()
        )
        between = third[0] if third else second if len(edits.form) else first
        unchanged: Mask = ~reached & (self.before.open_ground(tile) if self.changed_only else np.isfinite(first[0]))
        plain = replace(self.prediction, trust=False)
        plan_a, plan_b, new_form = (
            plain.finished_on(np.where(reached, bands[:1], first[:1]), tile)[0] for bands in (first, second, between)
        )
        change = np.where(unchanged, 0, plan_b - plan_a)
        form = np.where(unchanged | np.isnan(change), change, new_form - plan_a)
        off_the_data = edges.runs_off(tile.centres()).reshape(tile.shape) if edges else False
        verdict = verdicts(first, second, unchanged, off_the_data, self.prediction.model.change_threshold, tile.cell_m)
        return np.stack([change, plan_a, plan_b, form, change - form, verdict], dtype=np.float32)

    def _tiles(self, grid: Grid) -> list[Grid]:
        return grid.tiles(max(self.prediction.tiles(grid)[0].shape), block_cells(grid.cell_m))

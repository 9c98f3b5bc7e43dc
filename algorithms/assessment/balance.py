"""The headline figures of a comparison, gathered tile by tile."""

from collections import Counter

import numpy as np
import shapely

from ..arrays import Floats
from ..grid import Grid
from ..morphology.indicators import InZones
from ..morphology.names import INDICATORS
from ..morphology.walls import Winds
from ..overview import Overview
from ..scene import Scene
from .comparison import BANDS
from .verdicts import Verdict


class Balance:
    """Means are over the ground that is open in both plans and was computed."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.overview = grid, Overview(grid, len(BANDS) + 1)
        self._sums, self._cells, self._verdicts = np.zeros(len(BANDS)), 0, Counter[Verdict]()

    def add(self, tile: Grid, bands: Floats) -> None:
        compared = np.isfinite(bands[1] + bands[2])
        self._sums += bands[:-1, compared].sum(axis=1, dtype=float)
        self._cells += int(compared.sum())
        self._verdicts.update({verdict: int((bands[-1] == verdict).sum()) for verdict in Verdict})
        self.overview.add(tile, bands)

    def mean(self, band: str) -> float:
        return float(self._sums[BANDS.index(band)]) / max(self._cells, 1)

    def area_m2(self, verdict: Verdict) -> float:
        return self._verdicts[verdict] * self.grid.cell_m**2

    def share(self, verdict: Verdict) -> float:
        return self._verdicts[verdict] / max(self._verdicts.total(), 1)

    def summary(self, unit: str) -> str:
        change, level = self.mean("change"), self.mean("plan_a")
        better, worse, outside = (self.share(v) for v in (Verdict.BETTER, Verdict.WORSE, Verdict.OUTSIDE))
        if not (change or better or worse):
            return "Plan B makes no difference to the air on the ground that is open in both plans."
        share = f" ({change / level:+.1%})" if level else ""
        return (
            f"Plan B {'raises' if change > 0 else 'lowers'} the mean on ground that is open in both plans by "
            f"{abs(change):.2g} {unit}{share}. It is better on {better:.0%} of that ground and worse on {worse:.0%}."
            + f" On {outside:.0%}, a plan is outside the model's training range." * (outside >= 0.005)
            + f" On {'the rest' if better or worse else 'all the rest'}, the change is too small to tell."
        )


def floor_area_m2(scene: Scene, grid: Grid) -> float:
    return form_of(scene, grid, ["PR"])["PR"] * grid.size * grid.cell_m**2 if scene.buildings else 0.0


def form_of(scene: Scene, grid: Grid, indicators: list[str] | None = None, winds: Winds = None) -> dict[str, float]:
    """The indicators that the scene's layers allow, with the grid's extent as one zone."""
    morphology = InZones(scene.within(grid.bounds), np.array([shapely.box(*grid.bounds)]))
    names = [
        name for name in indicators or INDICATORS if (scene.roads if name == "RD" else scene.buildings) is not None
    ]
    return {name: value.item() for name, value in morphology.indicators(names, winds).items()}

"""What a feature is, and what a family of features must offer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ..arrays import Floats, Mask, bounds_of, compact_groups
from ..edits import Edits
from ..grid import Grid
from ..scene import Scene
from ..weather import Situation

NUMBER = r"(\d+(?:\.\d+)?)"
"""How a radius or scale is spelled in a feature's name."""
_SAMPLED_CELLS = 300


class Need(Enum):
    """An input that a feature cannot do without. The value is how messages name it."""

    BUILDINGS = "buildings"
    ROADS = "roads"
    EMISSIONS = "road emissions (an emission field, a traffic field, or a field of OpenStreetMap highway classes)"
    ROAD_CLASSES = "a road class field"
    TRAFFIC = "the traffic field"
    TREES = "trees"
    SOURCES = "the sources of kind"
    LAND_COVER = "land cover"
    RASTER = "the raster"
    WIND_DIRECTION = "a wind direction"
    WIND_SPEED = "a wind speed"
    TIME = "a time"
    VALUE = "a field, value or raster named"


@dataclass(frozen=True)
class Feature:
    name: str
    label: str
    """What it is, in a planner's words."""
    unit: str
    needs: tuple[Need, ...]
    reach_m: float = 0.0
    """Nothing farther away than this changes the value."""
    subject: str = ""
    """The name of the raster, layer or field that it reads."""
    sign: int = 0
    """+1 if more of it can only mean more pollution, -1 if less, and 0 if either."""
    is_circle: bool = False
    """Whether it is a mean over the circle of its reach, and so is wrong where that runs off the data."""


class Family(ABC):
    """Features that share their work. A value depends on the place alone, not on the grid's extent."""

    @abstractmethod
    def describe(self, name: str) -> Feature | None:
        """The feature of that name, or None if it belongs to another family."""

    @abstractmethod
    def on_grid(self, names: Sequence[str], scene: Scene, grid: Grid, situation: Situation) -> Sequence[Floats]:
        """One array of the grid's shape for each name."""

    def at_points(self, names: Sequence[str], scene: Scene, xy: Floats, situation: Situation) -> Sequence[Floats]:
        """One value a point for each name. Unless a family knows better, the value of the 2 m cell under the point."""
        return list(sample_cells(lambda grid: self.on_grid(names, scene, grid, situation), len(names), xy, 2.0))

    def in_cells(
        self, names: Sequence[str], scene: Scene, grid: Grid, wanted: Mask, situation: Situation
    ) -> Sequence[Floats]:
        """One value for each wanted cell, for each name."""
        return [values[wanted] for values in self.on_grid(names, scene, grid, situation)]

    def reached(self, names: Sequence[str], edits: Edits, grid: Grid, situation: Situation) -> Mask:
        """At least the cells whose values the edits can change."""
        reach_m = max(feature.reach_m for name in names if (feature := self.describe(name)))
        return edits.within_reach(grid, 1.1 * reach_m + 2 * grid.cell_m)


class PointFamily(Family):
    """A family whose grids are its values at the cells' centres, so that a cell that is not wanted costs nothing."""

    @abstractmethod
    def at_points(self, names: Sequence[str], scene: Scene, xy: Floats, situation: Situation) -> Sequence[Floats]: ...

    def on_grid(self, names: Sequence[str], scene: Scene, grid: Grid, situation: Situation) -> Sequence[Floats]:
        return [values.reshape(grid.shape) for values in self.at_points(names, scene, grid.centres(), situation)]

    def in_cells(
        self, names: Sequence[str], scene: Scene, grid: Grid, wanted: Mask, situation: Situation
    ) -> Sequence[Floats]:
        return self.at_points(names, scene, grid.centres(wanted), situation)


def sample_cells(on_grid: Callable[[Grid], Iterable[Floats]], bands: int, xy: Floats, cell_m: float) -> Floats:
    """(band, point): the values of the cells under the points, from small grids on multiples of `cell_m`."""
    values = np.empty((bands, len(xy)), np.float32)
    for members in compact_groups(xy, len(xy), _SAMPLED_CELLS * cell_m):
        grid = Grid.around(bounds_of(xy[members]), cell_m)
        row, column, _ = grid.locate(xy[members])
        values[:, members] = [band[row, column] for band in on_grid(grid)]
    return values

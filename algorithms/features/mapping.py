"""Features as a raster of named bands."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial

from ..arrays import Floats
from ..grid import Grid
from ..progress import Progress, silent
from ..scene import Scene
from ..tiling import over_tiles
from ..weather import Situation
from . import registry
from .requirements import require_inputs


def feature_map(
    names: Sequence[str],
    scene: Scene,
    grid: Grid,
    situation: Situation,
    progress: Progress = silent,
    executor: Executor | None = None,
) -> Iterator[tuple[Grid, Floats]]:
    """Tiles of (feature, row, column)."""
    require_inputs(names, scene, situation)
    work = partial(registry.on_grid, names, situation=situation)
    return over_tiles(work, scene, registry.tiles_for(names, grid), registry.reach_m(names), progress, executor)

"""Every feature by its name. Training and prediction both come through here."""

import pkgutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module

import numpy as np

from ..arrays import Floats, Mask
from ..edits import Edits
from ..errors import InputError
from ..grid import Grid
from ..scene import Scene
from ..weather import Situation
from . import families
from .feature import Family, Feature, Need


def describe(name: str) -> Feature:
    return _find(name)[1]


def reach_m(names: Iterable[str]) -> float:
    return max((describe(name).reach_m for name in names), default=0.0)


def needs(names: Iterable[str]) -> set[Need]:
    return {need for name in names for need in describe(name).needs}


def tiles_for(names: Sequence[str], grid: Grid, subdivision: int = 1, winds: int = 1) -> list[Grid]:
    """Tiles wide enough that the halo does not dominate the work, and no wider.

    `subdivision` is how many working cells lie across one cell of the grid. Many winds get wider tiles, and so take
    more memory, since their solves are too many to be kept for the next tile.
    """
    working_cells = np.clip(subdivision * grid.cells_for(3 * reach_m(names)), 384, 800 if winds == 1 else 1024)
    return grid.tiles(max(1, int(working_cells) // subdivision))


def on_grid(names: Sequence[str], scene: Scene, grid: Grid, situation: Situation) -> Floats:
    """An array of (feature, row, column)."""
    return _gather(names, grid.shape, lambda family, own: family.on_grid(own, scene, grid, situation))


def in_cells(names: Sequence[str], scene: Scene, grid: Grid, wanted: Mask, situation: Situation) -> Floats:
    """An array of (wanted cell, feature)."""
    shape = (int(wanted.sum()),)
    return _gather(names, shape, lambda family, own: family.in_cells(own, scene, grid, wanted, situation)).T


def reached(names: Sequence[str], edits: Edits, grid: Grid, situation: Situation) -> Mask:
    """At least the cells where the edits can change one of the features."""
    cells = np.zeros(grid.shape, bool)
    for family, own in _by_family(names).items():
        cells |= family.reached([names[position] for position in own], edits, grid, situation)
    return cells


def at_points(names: Sequence[str], scene: Scene, xy: Floats, situation: Situation) -> Floats:
    """An array of (point, feature)."""
    if not len(xy):
        return np.empty((0, len(names)), np.float32)
    return _gather(names, (len(xy),), lambda family, own: family.at_points(own, scene, xy, situation)).T


def _gather(
    names: Sequence[str], shape: tuple[int, ...], evaluate: Callable[[Family, list[str]], Sequence[Floats]]
) -> Floats:
    # Single precision halves the memory, and rounds away the dust that would make a tree's split depend on the tiling.
    stack = np.empty((len(names), *shape), np.float32)
    for family, own in _by_family(names).items():
        for position, values in zip(own, evaluate(family, [names[position] for position in own]), strict=True):
            stack[position] = values
    return stack


def _by_family(names: Sequence[str]) -> dict[Family, list[int]]:
    positions: defaultdict[Family, list[int]] = defaultdict(list)
    for position, name in enumerate(names):
        positions[_find(name)[0]].append(position)
    return positions


@cache
def _families() -> list[Family]:
    modules = pkgutil.iter_modules(families.__path__)
    return [import_module(f".{module.name}", families.__name__).FAMILY for module in modules]


@cache
def _find(name: str) -> tuple[Family, Feature]:
    for family in _families():
        if feature := family.describe(name):
            return family, feature
    raise InputError(f"This release of AirForm has no feature named '{name}'.")

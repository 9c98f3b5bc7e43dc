"""What differs between two plans."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import shapely

from .arrays import Geometries, Mask
from .grid import Grid
from .rasterize import covered, joined_boxes
from .scene import Layer, Scene


@dataclass(frozen=True, eq=False)
class Edits:
    """The features that only one of the plans has. A feature that moved or got another value is two of them."""

    form: Geometries
    """Buildings and trees."""
    roads: Geometries

    @classmethod
    def between(cls, before: Scene, after: Scene) -> Edits:
        form = [_unshared(before.buildings, after.buildings), _unshared(before.trees, after.trees)]
        return cls(np.concatenate(form), _unshared(before.roads, after.roads))

    def __len__(self) -> int:
        return len(self.form) + len(self.roads)

    def within_reach(self, grid: Grid, reach_m: float) -> Mask:
        """At least the cells whose centres are that near to an edit."""
        margins = (reach_m + grid.cell_m) * np.array([-1, -1, 1, 1])
        return covered(joined_boxes(shapely.bounds(np.concatenate([self.form, self.roads])) + margins), grid)


def _unshared(one: Layer | None, other: Layer | None) -> Geometries:
    if one is other:
        return np.empty(0, object)
    first, second = Counter(_rows(one)), Counter(_rows(other))
    return shapely.from_wkb(np.array([row[0] for row in (first - second) + (second - first)], object))


def _rows(layer: Layer | None) -> list[tuple[Any, ...]]:
    if layer is None:
        return []
    columns = [shapely.to_wkb(layer.geometries)]
    for part in (getattr(layer, column.name) for column in fields(layer)[1:]):
        columns += part.values() if isinstance(part, dict) else [] if part is None else [part]
    return list(zip(*(column.tolist() for column in columns), strict=True))

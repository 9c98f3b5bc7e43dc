"""From rows of predictors, gaps and all, to maps."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Mask
from .familiarity import Familiarity
from .gaps import GapFiller
from .methods.boosting import BoostedMaps, fit_boosted
from .methods.kernel import KernelMaps, fit_kernel
from .methods.lesson import Lesson
from .methods.network import NetworkMaps, fit_network
from .methods.ridge import RidgeMaps, fit_ridge
from .twins import fit_filler

Method = KernelMaps | NetworkMaps | RidgeMaps | BoostedMaps

_FITTERS: dict[str, Callable[[Lesson], Method]] = {
    "kernel": fit_kernel,
    "mlp": fit_network,
    "ridge": fit_ridge,
    "lightgbm": fit_boosted,
}


@dataclass(frozen=True, eq=False)
class Hours:
    """Rows that are ready to be drawn, and how far to trust each."""

    codes: Floats
    dissimilarity: Floats
    is_outside: Mask
    """(row, column before the calendar)."""
    is_blank: Mask
    """The rows with no reading at all."""

    @property
    def in_range(self) -> Mask:
        return (self.dissimilarity <= 1) & ~self.is_outside.any(axis=1) & ~self.is_blank


@dataclass(frozen=True, eq=False)
class Surrogate:
    """`encode` does each row's work once. `decode` then draws any of the rows at any of the cells."""

    filler: GapFiller
    familiarity: Familiarity
    method: Method
    is_never_negative: bool

    @classmethod
    def fit(cls, method: str, lesson: Lesson) -> Surrogate:
        """Here the lesson may have gaps."""
        filler = fit_filler(lesson)
        lesson = replace(lesson, columns=filler.hours)
        familiarity = Familiarity.fit(lesson.readings, lesson.fields.is_direction[: lesson.fields.read_width])
        return cls(filler, familiarity, _FITTERS[method](lesson), bool(lesson.maps.lowest[: len(lesson)].min() >= 0))

    def encode(self, columns: Floats) -> Hours:
        filled = self.filler(columns)
        is_known = (np.isfinite(columns) & self.filler.is_used)[:, : len(self.familiarity.low)]
        dissimilarity, is_outside = self.familiarity(filled)
        return Hours(self.method.encode(filled), dissimilarity, is_outside & is_known, ~is_known.any(axis=1))

    def decode(self, codes: Floats, cells: slice = slice(None)) -> Floats:
        """(row, cell)."""
        maps = self.method.decode(codes, cells)
        return np.maximum(maps, 0, out=maps) if self.is_never_negative else maps

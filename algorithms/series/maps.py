"""The training maps, held once in single precision, and the products of them that the methods need."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce

import numpy as np

from ..arrays import Floats, Mask, batches
from ..errors import InputError
from ..tables.numbers import MISSING_CODES
from ..workers import run_in_order

_VALUES_AT_ONCE = 1_000_000
_SAMPLED_CELLS = 2000


@dataclass(frozen=True, eq=False)
class Maps:
    has_value: Mask
    """(row, column). The cells are the true ones, row after row."""
    values: Floats
    """(map, cell), in order of time, with no gaps."""
    was_missing: Mask | None
    """Which values were filled in. They are never scored."""
    _grams: dict[bool, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, cube: Floats, notes: list[str]) -> tuple[Maps, Mask]:
        """The maps, and which of them are kept. `cube` is (map, row, column), and its memory is taken over."""
        flat, seen = cube.reshape(len(cube), -1), np.zeros(cube[0].size, np.int32)
        for values in flat:
            values[np.isinf(values) | np.isin(values, np.array(MISSING_CODES, values.dtype))] = np.nan
            seen += np.isfinite(values)
        has_value = seen > seen.max() // 2
        cells = np.flatnonzero(has_value)
        if not len(cells):
            raise InputError("The maps hold only nodata.")
        counts = np.array([np.isfinite(values[cells]).sum() for values in flat])
        kept = counts > len(cells) // 2
        packed = flat.reshape(-1)[: kept.sum() * len(cells)].reshape(-1, len(cells))
        for target, source in enumerate(np.flatnonzero(kept)):
            packed[target] = flat[source, cells]
        if sparse := int((seen > 0).sum()) - len(cells):
            notes.append(f"{sparse:,} cells have a value in at most half of the maps, and are nodata in the model.")
        if not kept.all():
            notes.append(f"{(~kept).sum():,} of {len(kept):,} maps are mostly nodata, and are left out.")
        was_missing = None
        if gaps := int(packed.size - counts[kept].sum()):
            notes.append(f"{gaps:,} nodata values in the maps were filled in for training, and are not scored.")
            was_missing = np.isnan(packed)
            _fill(packed, was_missing)
        return cls(has_value.reshape(cube.shape[1:]), packed, was_missing), kept

    def __len__(self) -> int:
        return len(self.values)

    @property
    def cell_count(self) -> int:
        return self.values.shape[1]

    @cached_property
    def levels(self) -> Floats:
        """Each map's mean size."""
        return np.array([np.abs(values).mean(dtype=float) for values in self.values])

    @cached_property
    def lowest(self) -> Floats:
        """Each map's least value."""
        return self.values.min(axis=1)

    def sample(self, count: int) -> Floats:
        """The first maps at a few cells: enough to choose a setting by."""
        cells = np.random.default_rng(0).permutation(self.cell_count)[:_SAMPLED_CELLS]
        return self.values[:count, cells].astype(float)

    def gram(self, rooted: bool) -> Floats:
        """The mean product of each pair of maps, or of their roots. Every split reads its own corner of it."""
        if rooted not in self._grams:
            products = self.over_blocks(_own_products, len(self), rooted)
            self._grams[rooted] = reduce(np.add, (product for _, product in products)) / self.cell_count
        return self._grams[rooted]

    def mixed(self, recipes: Floats, rooted: bool) -> Floats:
        """`recipes` @ the first maps, or their roots."""
        result = np.empty((len(recipes), self.cell_count), np.float32)
        mix = partial(np.matmul, recipes.astype(np.float32))
        for cells, block in self.over_blocks(mix, recipes.shape[1], rooted):
            result[:, cells] = block
        return result

    def over_blocks(self, work: Callable[[Floats], Floats], count: int, rooted: bool) -> Iterator[tuple[slice, Floats]]:
        """`work` on the first `count` maps, or their roots, a block of cells at a time."""

        def on_block(cells: slice) -> tuple[slice, Floats]:
            block = self.values[:count, cells]
            return cells, work(np.copysign(np.sqrt(np.abs(block)), block) if rooted else block)

        jobs = [partial(on_block, cells) for cells in batches(self.cell_count, _VALUES_AT_ONCE // count)]
        return run_in_order(jobs, len(jobs))


def _own_products(block: Floats) -> Floats:
    precise = block.astype(float)
    return precise @ precise.T


def _fill(values: Floats, missing: Mask) -> None:
    """With the cell's mean, scaled to the level of the map's other cells."""
    values[missing] = 0
    usual = values.sum(axis=0, dtype=float) / np.maximum(len(values) - missing.sum(axis=0), 1)
    for own, gaps in zip(values, missing, strict=True):
        if gaps.any():
            own[gaps] = usual[gaps] * np.abs(own).sum(dtype=float) / (np.abs(usual[~gaps]).sum() or 1.0)

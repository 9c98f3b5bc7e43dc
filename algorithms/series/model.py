"""A model of a map series: a surrogate with the fields that feed it and the raster that it draws."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Mask
from ..model import Card, Quantity
from ..modelfile import check
from .fields import Fields
from .layout import Layout
from .surrogate import Surrogate

_PROBED_CELLS = 200


@dataclass(frozen=True, eq=False)
class SeriesModel:
    surrogate: Surrogate
    fields: Fields
    layout: Layout
    has_value: Mask
    quantity: Quantity
    card: Card
    examples: Floats
    """A few training rows, some with a gap."""

    def __post_init__(self) -> None:
        fits = self.has_value.shape == self.layout.shape and 0 < self.cell_count == self.has_value.sum()
        check(fits, "its maps do not fit its raster")
        check(self.examples.shape[1:] == self.fields.groups.shape, "its examples do not fit its fields")

    @property
    def cell_count(self) -> int:
        return self.surrogate.method.cell_count

    def probe_rows(self) -> Floats:
        return self.examples

    def probe(self, rows: Floats) -> Floats:
        check(rows.shape == self.examples.shape and len(rows) <= _PROBED_CELLS, "its probe rows do not fit")
        cells = np.s_[:: self.cell_count // _PROBED_CELLS + 1]
        return self.surrogate.decode(self.surrogate.encode(rows).codes, cells)

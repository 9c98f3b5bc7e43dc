"""What every method learns from."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...arrays import Floats, Integers
from ..fields import Fields
from ..maps import Maps
from ..settings import Settings


@dataclass(frozen=True, eq=False)
class Lesson:
    maps: Maps
    columns: Floats
    """A method gets them with no gaps, and may look only at as many maps as this has rows."""
    fields: Fields
    terrain: Integers
    """The class of each cell."""
    settings: Settings

    def __len__(self) -> int:
        return len(self.columns)

    def first(self, count: int) -> Lesson:
        return replace(self, columns=self.columns[:count])

    @property
    def readings(self) -> Floats:
        """The columns without the calendar."""
        return self.columns[:, : self.fields.read_width]

    def gram(self, rooted: bool) -> Floats:
        return self.maps.gram(rooted)[: len(self), : len(self)]

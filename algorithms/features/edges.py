"""Which places have features that reach past the edge of the data."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Mask
from ..morphology.cover import Cover
from ..scene import Scene
from . import registry
from .feature import Need


@dataclass(frozen=True, eq=False)
class Edges:
    cover: Cover
    radius_m: float

    @classmethod
    def of(cls, names: Iterable[str], scene: Scene) -> Edges | None:
        """For the widest circle of buildings. Roads are not judged: a layer of major roads has wide gaps by nature."""
        features = [registry.describe(name) for name in names]
        radii = [feature.reach_m for feature in features if feature.is_circle and Need.BUILDINGS in feature.needs]
        return cls(Cover.estimated(scene.require_buildings()), max(radii)) if radii else None

    def runs_off(self, xy: Floats) -> Mask:
        return self.cover.depth_m(xy) < self.radius_m

    def notes(self, xy: Floats, what: str) -> list[str]:
        flagged = self.runs_off(xy)
        note = (
            f"Edge of the data: at {np.mean(flagged):.0%} of the {what}, the {self.radius_m:g} m circle runs off the "
            "buildings layer. The ground beyond counts as open, and may not be."
        )
        return [note] if flagged.any() else []

"""Morphology in circles: `BD_300`. `FAI_300` follows the wind, and `FAImean_300` is over all directions."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from ...arrays import Floats
from ...grid import Grid
from ...morphology.indicators import AtPoints, Morphology, OnGrid
from ...morphology.names import INDICATORS
from ...scene import Scene
from ...weather import Situation
from ..feature import NUMBER, Family, Feature, Need

_NAME = re.compile(rf"({'|'.join(INDICATORS)}|FAImean)_{NUMBER}")
# Dense, tall building holds pollution in. The spread of heights can work either way.
_SIGNS = {"SDBH": 0}


class Indicators(Family):
    def describe(self, name: str) -> Feature | None:
        if not (match := _NAME.fullmatch(name)):
            return None
        indicator, radius_m = match[1], float(match[2])
        label, unit = INDICATORS[indicator.removesuffix("mean")]
        needs = {"RD": (Need.ROADS,), "FAI": (Need.BUILDINGS, Need.WIND_DIRECTION)}.get(indicator, (Need.BUILDINGS,))
        return Feature(
            name, f"{label} within {radius_m:g} m", unit, needs, radius_m, sign=_SIGNS.get(indicator, 1), is_circle=True
        )

    def on_grid(self, names: Sequence[str], scene: Scene, grid: Grid, situation: Situation) -> Sequence[Floats]:
        return _evaluate(names, partial(OnGrid, scene, grid), situation)

    def at_points(self, names: Sequence[str], scene: Scene, xy: Floats, situation: Situation) -> Sequence[Floats]:
        return _evaluate(names, partial(AtPoints, scene, xy), situation)


def _evaluate(
    names: Sequence[str], gather: Callable[[Sequence[float]], Morphology], situation: Situation
) -> list[Floats]:
    """The building indicators share their radii and sums. Road density has its own."""
    wanted = [(name.partition("_")[0], float(name.partition("_")[2])) for name in names]
    radii: defaultdict[bool, list[float]] = defaultdict(list)
    for indicator, radius_m in wanted:
        radii[indicator == "RD"] = sorted({*radii[indicator == "RD"], radius_m})
    gathered = {is_road: gather(own) for is_road, own in radii.items()}
    winds = [(situation.wind_from_deg or 0.0, 1.0)]
    values = {
        indicator: gathered[indicator == "RD"].indicator(
            indicator.removesuffix("mean"), winds if indicator == "FAI" else None
        )
        for indicator in dict(wanted)
    }
    return [values[indicator][radii[indicator == "RD"].index(radius_m)] for indicator, radius_m in wanted]


FAMILY = Indicators()

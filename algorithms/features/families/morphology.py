"""Morphology in circles: `BD_300`. `FAI_300` follows the wind, and `FAImean_300` is over all directions."""

import re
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
    values: dict[tuple[str, float], Floats] = {}
    for is_road in {indicator == "RD" for indicator, _ in wanted}:
        own = {(indicator, radius_m) for indicator, radius_m in wanted if (indicator == "RD") == is_road}
        indicators, radii_m = {indicator for indicator, _ in own}, sorted({radius_m for _, radius_m in own})
        morphology = gather(radii_m)
        found = morphology.indicators(indicators - {"FAImean"}, [(situation.wind_from_deg or 0.0, 1.0)])
        if "FAImean" in indicators:
            found["FAImean"] = morphology.indicators(["FAI"])["FAI"]
        values |= {(indicator, radius_m): found[indicator][radii_m.index(radius_m)] for indicator, radius_m in own}
    return [values[key] for key in wanted]


FAMILY = Indicators()

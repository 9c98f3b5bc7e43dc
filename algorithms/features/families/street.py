"""Street geometry: `building_height`, `upwind_distance`, `height_to_width` and the like."""

from collections.abc import Sequence

from ...arrays import Floats
from ...grid import Grid
from ...scene import Scene
from ...streets import SIGHT_M, WIDEST_COURTYARD_M, Streets
from ...weather import Situation
from ..feature import Family, Feature, Need

_STILL, _WINDY = (Need.BUILDINGS,), (Need.BUILDINGS, Need.WIND_DIRECTION)

STREET_FEATURES = (
    Feature("building_height", "Building height", "m", _STILL),
    Feature("canopy_height", "Tree canopy height", "m", (Need.TREES,)),
    Feature("nearest_distance", "Distance to the nearest building", "m", _STILL, SIGHT_M),
    Feature("nearest_direction", "Direction of the nearest building from upwind", "degrees", _WINDY, SIGHT_M),
    Feature("nearest_upwindness", "How nearly upwind the nearest building is", "-", _WINDY, SIGHT_M),
    Feature("nearest_height", "Height of the nearest building", "m", _STILL, SIGHT_M),
    Feature("upwind_distance", "Distance to the building upwind", "m", _WINDY, SIGHT_M),
    Feature("upwind_height", "Height of the building upwind", "m", _WINDY, SIGHT_M),
    Feature("downwind_distance", "Distance to the building downwind", "m", _WINDY, SIGHT_M),
    Feature("downwind_height", "Height of the building downwind", "m", _WINDY, SIGHT_M),
    Feature("height_to_width", "Street height-to-width ratio", "-", _STILL, SIGHT_M),
    Feature("crosswind", "How squarely the wind crosses the street", "-", _WINDY, SIGHT_M),
    Feature("street", "Open ground joined to the streets", "-", _STILL, WIDEST_COURTYARD_M),
    Feature("courtyard", "Closed courtyard", "-", _STILL, WIDEST_COURTYARD_M),
)


class Street(Family):
    def describe(self, name: str) -> Feature | None:
        return next((feature for feature in STREET_FEATURES if feature.name == name), None)

    def on_grid(self, names: Sequence[str], scene: Scene, grid: Grid, situation: Situation) -> Sequence[Floats]:
        streets = Streets(scene, grid, situation.wind_from_deg)
        return [getattr(streets, name) for name in names]


FAMILY = Street()

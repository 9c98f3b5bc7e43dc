from collections.abc import Iterable

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class StreetGeometry(Algorithm):
    theme = "features"

    def displayName(self) -> str:
        return tr("Street geometry")

    def explanation(self) -> list[str]:
        return [
            tr("Maps the shape of the street at each cell, as the wind meets it."),
            tr(
                "The bands are building and canopy height; the distance, direction and height of the nearest "
                "building; distance and height upwind and downwind; the height-to-width ratio; how squarely the "
                "wind crosses the street; and street and courtyard masks."
            ),
            tr("Directions count clockwise from upwind. A building more than 100 m away counts as none."),
        ]

    def definitions(self) -> Iterable[Definition]:
        return [
            *shared.buildings(optional=False),
            *shared.trees(),
            shared.wind_direction(),
            *p.advanced(p.number("WIND_SPEED", tr("Wind speed (m/s)"), tr("The geometry does not depend on it."))),
            *shared.grid(2.0),
            p.raster_output("OUTPUT", tr("Street geometry"), tr("One named band for each quantity.")),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.features.families.street import STREET_FEATURES
        from ...algorithms.features.mapping import feature_map
        from ...algorithms.features.registry import reach_m
        from ...algorithms.weather import Situation
        from .. import layers

        names = [feature.name for feature in STREET_FEATURES]
        reader = layers.SceneReader.of(job)
        scene, grid = reader.read_on_grid(reach_m(names))
        situation = Situation(job.optional_number("WIND_DIRECTION"))
        tiles = feature_map(names, scene.with_no_trees_as_bare(), grid, situation, job.progress())
        output = layers.RasterOutput(job, "OUTPUT", reader.frame.crs, grid, [(f.name, f.unit) for f in STREET_FEATURES])
        output.write_all(tiles).finish(output.ramp(layers.styles.FORM))


ALGORITHM = StreetGeometry

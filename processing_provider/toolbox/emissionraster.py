from collections.abc import Iterable

from qgis.core import QgsProcessingOutputNumber

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class EmissionRaster(Algorithm):
    theme = "features"

    def displayName(self) -> str:
        return tr("Emission raster")

    def explanation(self) -> list[str]:
        return [
            tr("Lays the emissions of lines, points or polygons on a grid, in kg/h for each cell. No mass is lost."),
            tr(
                "Lines emit kg/(km h). A point or a whole polygon emits kg/h. Roads may give traffic counts in "
                "place of emissions."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        return [
            p.vector("INPUT", tr("Sources"), tr("Lines, points or polygons."), p.GEOMETRIES),
            p.field(
                "EMISSION_FIELD",
                tr("Emission field"),
                tr("kg/(km h) for lines, and kg/h for points and polygons."),
                "INPUT",
            ),
            *shared.grid(2.0),
            *p.advanced(*shared.traffic("INPUT")),
            p.raster_output("OUTPUT", tr("Emissions"), tr("kg/h in each cell.")),
            QgsProcessingOutputNumber("TOTAL", tr("Emission on the grid (kg/h)")),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.emissions import emission_map
        from .. import layers

        vector = layers.Vector.of(job, "INPUT")
        reader = layers.SceneReader.of(job, [vector.placed])
        sources = reader.emitters(vector)
        grid = reader.grid(sources.bounds if len(sources) else None)
        output = layers.RasterOutput(job, "OUTPUT", reader.frame.crs, grid, [("emission", "kg/h")])
        job.results["TOTAL"] = 0.0
        for tile, values in emission_map(sources, grid, job.progress()):
            output.write(tile, values)
            job.results["TOTAL"] += float(values.sum())
        output.finish(output.ramp(layers.styles.POLLUTION))


ALGORITHM = EmissionRaster

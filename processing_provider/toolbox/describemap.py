from collections.abc import Iterable

from qgis.core import QgsProcessingOutputNumber, QgsProcessingOutputString

from .. import parameters as p
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import pretty_unit, tr


class DescribeMap(Algorithm):
    theme = "assessment"

    def displayName(self) -> str:
        return tr("Describe a map")

    def explanation(self) -> list[str]:
        return [
            tr("Gives the mean, percentiles and mapped area of a concentration map."),
            tr("Nodata, such as the inside of buildings, is left out. The area is on the ground, in any projection."),
        ]

    def definitions(self) -> Iterable[Definition]:
        figures = {
            "MEAN": tr("Mean"),
            "MINIMUM": tr("Lowest"),
            "P1": tr("1st percentile"),
            "MEDIAN": tr("Median"),
            "P95": tr("95th percentile"),
            "P99": tr("99th percentile"),
            "MAXIMUM": tr("Highest"),
            "AREA_KM2": tr("Mapped area (km²)"),
        }
        return [
            p.raster("INPUT", tr("Map"), tr("From AirForm or from anywhere else.")),
            *p.advanced(p.number("BAND", tr("Band"), tr("Counted from 1."), 1, 1, 65_535, whole=True)),
            *(QgsProcessingOutputNumber(name, label) for name, label in figures.items()),
            QgsProcessingOutputString("POLLUTANT", tr("Pollutant")),
            QgsProcessingOutputString("UNIT", tr("Unit")),
        ]

    def run_job(self, job: Job) -> None:
        from dataclasses import asdict

        from ...algorithms.assessment.distribution import distribution_of
        from .. import layers

        source = layers.RasterSource.of(job, "INPUT")
        frame = layers.Frame.choose([source.placed], job.context.transformContext(), any_north=True)
        distribution = distribution_of(source.band(frame, job.integer("BAND")), source.name, job.progress())
        job.results |= {name.upper(): value for name, value in asdict(distribution).items()}
        quantity = layers.quantity_of(source)
        job.results["POLLUTANT"] = quantity.pollutant if quantity else ""
        job.results["UNIT"] = pretty_unit(quantity.unit) if quantity else ""


ALGORITHM = DescribeMap

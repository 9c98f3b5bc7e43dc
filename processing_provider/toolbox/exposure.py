from collections.abc import Iterable

from qgis.core import QgsProcessingOutputNumber

from ...algorithms.assessment.standards import PERIODS, POLLUTANTS, STANDARDS
from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class Exposure(Algorithm):
    theme = "assessment"

    def displayName(self) -> str:
        return tr("Exposure")

    def explanation(self) -> list[str]:
        return [
            tr(
                "Gives the population-weighted mean of a map, the people and area above WHO, EU and Chinese limits, "
                "and the values at receptors such as schools."
            ),
            tr(
                "People come from a raster, from zones, or from the floor area of buildings. With both zones and "
                "buildings, each zone's people live in its buildings. The result of a plan comparison gives figures "
                "for both plans."
            ),
            tr(
                "A limit needs NO2, PM2.5 or PM10, over the limit's own period, with the background. Any other "
                "comparison is refused."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        recorded, foreign = "as the map records", tr("For a map that AirForm did not make.")
        return [
            p.raster("INPUT", tr("Concentration"), tr("A map, or the result of a plan comparison.")),
            p.choice(
                "STANDARD", tr("Standard"), tr("With 'none', any map gives its means."), ("all", *STANDARDS, "none")
            ),
            p.raster("POPULATION_RASTER", tr("Population raster"), tr("People in each cell."), optional=True),
            p.vector("ZONES", tr("Population zones"), tr("Polygons or address points."), p.GEOMETRIES, optional=True),
            p.field("POPULATION_FIELD", tr("Population field"), tr("By default, one named population."), "ZONES"),
            *shared.buildings(),
            p.vector("RECEPTORS", tr("Receptors"), tr("Schools, hospitals and the like."), p.GEOMETRIES, optional=True),
            *p.advanced(
                p.number(
                    "FLOOR_AREA_EACH",
                    tr("Floor area for each person (m2)"),
                    tr("For buildings with no zones."),
                    50.0,
                    1.0,
                ),
                p.flag(
                    "POPULATION_IS_DENSITY",
                    tr("The raster is people per km2"),
                    tr("If not, it is people in each cell."),
                ),
                p.choice("PERIOD", tr("Limit for one"), tr("The map must be a mean over the same period."), PERIODS),
                p.number(
                    "BAND", tr("Band"), tr("By default the first, or both plans of a comparison."), None, 1, whole=True
                ),
                p.number(
                    "BACKGROUND",
                    tr("Background to add"),
                    tr("To a map that has none. For NO2 from NOx, give it to the prediction instead."),
                ),
                p.choice("POLLUTANT", tr("The map's pollutant"), foreign, (recorded, *POLLUTANTS)),
                p.choice("AVERAGING", tr("The map is the mean of one"), foreign, (recorded, *PERIODS)),
                p.flag("HAS_BACKGROUND", tr("The map includes the background"), foreign),
            ),
            p.vector_output("OUTPUT", tr("Exposure"), tr("A row for each map and standard."), p.TABLES),
            p.vector_output(
                "AT_RECEPTORS",
                tr("Values at receptors"),
                tr("The receptors, with the map's value added."),
                optional=True,
                offered=False,
            ),
            shared.report(),
            QgsProcessingOutputNumber("WEIGHTED_MEAN", tr("Population-weighted mean, of plan B if there are two")),
            shared.summary(),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.assessment.exposure import assess_exposure, at_receptors
        from ...algorithms.reports.exposure import ExposureReport
        from .. import layers
        from ..layers.exposures import ExposureInputs

        inputs = ExposureInputs(job)
        (quantity, limits), maps, background = inputs.quantity_and_limits(), inputs.maps, inputs.background or 0.0
        population, results = inputs.population(), {}
        for done, (name, band) in enumerate(maps.items()):
            progress = job.progress(done / len(maps), (done + 1) / len(maps))
            results[name] = last = assess_exposure(band, population, list(limits.values()), background, progress)
            if last.people_unmapped >= 0.5:
                job.notes.append(
                    f"{name}: {last.people_unmapped:,.0f} people are left out, as the map has no value near them."
                )
        report = ExposureReport(results, limits, quantity)
        rows = report.rows
        layers.write_table(job, "OUTPUT", {name: [row[name] for row in rows] for name in rows[0]})
        xy, names = inputs.receptor_places()
        values = {name: at_receptors(band, xy) + background for name, band in maps.items()}
        if inputs.receptors and job.given("AT_RECEPTORS"):
            fields = ["value"] if len(maps) == 1 else ["plan_a", "plan_b"]
            columns = dict(zip(fields, values.values(), strict=True))
            layers.write_with_columns(job, "AT_RECEPTORS", inputs.receptors, columns, layers.styles.POLLUTION)
        job.results["WEIGHTED_MEAN"] = last.weighted_mean
        layers.write_summary(job, report.summary)
        layers.write_report(job, lambda: report.page(values, names, job.notes))


ALGORITHM = Exposure

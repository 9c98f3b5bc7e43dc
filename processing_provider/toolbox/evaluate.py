from collections.abc import Iterable

from qgis.core import QgsProcessingOutputNumber, QgsProcessingParameterMapLayer

from ...algorithms.assessment.metric_names import METRICS
from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class Evaluate(Algorithm):
    theme = "assessment"

    def displayName(self) -> str:
        return tr("Evaluate a map")

    def explanation(self) -> list[str]:
        return [
            tr("Scores any concentration map against a raster or against points."),
            tr(
                "Against a raster, the map is averaged onto the observed cells. Cells and points where either side "
                "has no value are left out and counted. A residual is predicted minus observed."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        observed = QgsProcessingParameterMapLayer("OBSERVED", tr("Observed"), types=[p.RASTERS, p.POINTS, p.TABLES])
        residuals = tr("A GeoTIFF. For points, also a vector file such as .gpkg or .csv.")
        return [
            p.raster("PREDICTED", tr("Predicted map"), tr("From AirForm or from anywhere else.")),
            p.helped(observed, tr("A raster, or points with a value.")),
            p.field(
                "OBSERVED_FIELD",
                tr("Observed field"),
                tr("For points. Needed if they have several numeric fields."),
                "OBSERVED",
            ),
            *p.advanced(
                p.number("PREDICTED_BAND", tr("Predicted band"), tr("Counted from 1."), 1, 1, whole=True),
                p.number("OBSERVED_BAND", tr("Observed band"), tr("Counted from 1."), 1, 1, whole=True),
                p.flag(
                    "STREETS_ONLY",
                    tr("Score as a plan surrogate"),
                    tr(
                        "Only open ground that is joined to the streets and 40 m inside the observed raster. FAC2 "
                        "then counts cells above 1."
                    ),
                ),
                shared.input_crs(),
            ),
            p.file_output(
                "RESIDUALS",
                tr("Residuals"),
                residuals,
                "GeoTIFF (*.tif);;GeoPackage (*.gpkg);;CSV (*.csv)",
                optional=True,
            ),
            shared.report(),
            *(
                QgsProcessingOutputNumber(name.upper(), label)
                for name, label in {**METRICS, "count": tr("Values compared")}.items()
            ),
            shared.summary(),
        ]

    def run_job(self, job: Job) -> None:
        from dataclasses import asdict

        from ...algorithms.reports.evaluation import evaluation_report, evaluation_summary
        from .. import layers
        from ..layers.evaluations import evaluate_layers

        evaluation, unit = evaluate_layers(job)
        job.results |= {name.upper(): value for name, value in asdict(evaluation.metrics).items()}
        layers.write_summary(job, evaluation_summary(evaluation, unit))
        layers.write_report(job, lambda: evaluation_report(evaluation, unit, job.notes))


ALGORITHM = Evaluate

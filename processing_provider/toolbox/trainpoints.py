from collections.abc import Iterable

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr
from ..training import learning, learning_settings, quantity_labels, trained_outputs


class TrainPoints(Algorithm):
    theme = "training"

    def displayName(self) -> str:
        return tr("Train on monitors")

    def explanation(self) -> list[str]:
        return [
            tr(
                "Learns a city map from diffusion tubes or stations, and says how well it does where there is no "
                "monitor."
            ),
            tr(
                "It builds its own predictors from what it is given: morphology, roads, traffic, other sources, "
                "land cover, rasters, weather, and fields of the table. With fields alone, it needs no geometry."
            ),
            tr("Validation holds out whole sites or areas, and every choice is made inside the folds."),
        ]

    def definitions(self) -> Iterable[Definition]:
        return [
            *shared.readings(),
            p.field(
                "PREDICTOR_FIELDS",
                tr("Predictor fields"),
                tr("With none, and no other layers, every numeric field is tried."),
                "INPUT",
                several=True,
            ),
            *shared.buildings(),
            *shared.roads(),
            *shared.land_use(),
            *learning(),
            *p.advanced(
                shared.radii(),
                *shared.weather_table(),
                p.choice(
                    "AGGREGATE",
                    tr("Average the readings to"),
                    tr("Before training."),
                    ("none", "hour", "day", "month", "year"),
                ),
                p.number(
                    "COMPLETENESS",
                    tr("Least completeness (%)"),
                    tr("A period with fewer of its readings is left out."),
                    75,
                    0,
                    100,
                ),
            ),
            *quantity_labels(),
            *trained_outputs(),
            p.vector_output(
                "CANDIDATES",
                tr("Predictors and held-out predictions"),
                tr("A row for each reading."),
                p.TABLES,
                optional=True,
                offered=False,
            ),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.learning.cards import verdict
        from ...algorithms.model import Quantity
        from ...algorithms.monitors.candidates import REACH_M
        from ...algorithms.monitors.readings import aggregated
        from ...algorithms.monitors.training import as_columns, train_on_readings
        from ...algorithms.pollutants import pollutant_in
        from ...algorithms.reports.monitors import monitors_report
        from .. import layers

        sites, radii, weather = layers.Sites(job), job.distances("RADII"), layers.read_weather(job)
        readings = sites.measured(sites.predictor_fields())
        averaging = readings.averaging
        if job.choice("AGGREGATE") != "none":
            averaging = job.choice("AGGREGATE")
            readings = aggregated(readings, averaging, job.number("COMPLETENESS") / 100, job.notes)
        if weather:
            readings = weather.joined(readings, averaging, job.notes)
        scene, frame = sites.scene(max(REACH_M, *radii)), sites.reader.frame
        quantity = Quantity(
            job.text("POLLUTANT") or pollutant_in(job.text("TARGET_FIELD")), job.text("UNIT"), averaging, True
        )
        settings = learning_settings(job)
        model, training = train_on_readings(
            readings, scene, settings, quantity, radii, frame.name, job.progress(0, 0.95)
        )
        job.note(training.notes)
        scores, summary = training.headline, verdict(training, quantity.unit)
        layers.write_trained(
            job, model, scores.r2, scores.rmse, summary, lambda: monitors_report(model, training, readings, job.notes)
        )
        if job.given("CANDIDATES"):
            columns, points = as_columns(training, scene)
            layers.write_table(job, "CANDIDATES", columns, points, frame.crs)


ALGORITHM = TrainPoints

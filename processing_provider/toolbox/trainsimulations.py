from collections.abc import Iterable

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr
from ..training import learning, learning_settings, quantity_labels, trained_outputs


class TrainSimulations(Algorithm):
    theme = "training"

    def displayName(self) -> str:
        return tr("Train on simulations")

    def explanation(self) -> list[str]:
        return [
            tr("Learns a fast stand-in for a dispersion solver from its runs on several plans."),
            tr(
                "The table has a row for each run, with the fields plan, concentration (a raster), buildings, "
                "roads, wind_direction, and optionally wind_speed and trees. Paths count from the table's folder."
            ),
            tr(
                "Validation holds out whole plans. Cells in buildings are left out. Runs may differ in extent, cell "
                "size and coordinate system."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        same = tr("Its name, the same in every run.")
        return [
            p.vector(
                "RUNS",
                tr("Table of runs"),
                tr("plan, concentration, buildings, roads, wind_direction, wind_speed"),
                p.TABLES,
            ),
            p.text("HEIGHT_FIELD", tr("Height field of the buildings"), same),
            p.text("EMISSION_FIELD", tr("Emission field of the roads, kg/(km h)"), same),
            *learning(),
            *p.advanced(
                p.choice(
                    "FEATURES",
                    tr("Features"),
                    tr(
                        "'paper' keeps to convolutions and street geometry. 'all' adds those that know about buildings."
                    ),
                    ("all", "paper"),
                ),
                p.number(
                    "ROWS",
                    tr("Cells to learn from"),
                    tr("A seeded sample over all runs."),
                    48_000,
                    1000,
                    5_000_000,
                    whole=True,
                ),
                p.flag(
                    "INCLUDES_BACKGROUND",
                    tr("The runs include a background"),
                    tr("If not, concentrations are taken to fall as 1 / wind speed."),
                ),
                p.text("FLOORS_FIELD", tr("Floors field of the buildings"), same),
                p.text("ROAD_CLASS_FIELD", tr("Class field of the roads"), same),
                p.text("TREE_HEIGHT_FIELD", tr("Height field of the trees"), same),
                *shared.height_rules(),
            ),
            *quantity_labels(),
            *trained_outputs(),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.features.registry import reach_m
        from ...algorithms.learning.cards import verdict
        from ...algorithms.model import Quantity
        from ...algorithms.pollutants import pollutant_in
        from ...algorithms.reports.training import training_report
        from ...algorithms.simulations import FEATURE_SETS, train_on_runs
        from .. import layers
        from ..layers.runs import read_runs

        features = FEATURE_SETS[job.choice("FEATURES")]
        runs = read_runs(job, reach_m(features))
        recorded = next((run.quantity for run in runs if run.quantity), Quantity(unit=job.text("UNIT")))
        pollutant = job.text("POLLUTANT") or recorded.pollutant or pollutant_in(job.text("EMISSION_FIELD"))
        has_background = job.flag("INCLUDES_BACKGROUND") or recorded.includes_background
        quantity = Quantity(pollutant, recorded.unit, "hour", has_background)
        settings = learning_settings(job)
        model, training = train_on_runs(runs, settings, quantity, features, job.integer("ROWS"), job.progress(0, 0.95))
        job.note(training.notes)
        scores = training.headline
        layers.write_trained(
            job,
            model,
            scores.r2,
            scores.rmse,
            verdict(training, quantity.unit),
            lambda: training_report(model, training, job.notes),
        )


ALGORITHM = TrainSimulations

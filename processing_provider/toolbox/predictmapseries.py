from collections.abc import Iterable

from qgis.core import QgsProcessingOutputNumber

from ...algorithms.errors import InputError
from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr

_HOUR_ENDING = {"as in training": None, "start": False, "end": True}


class PredictMapSeries(Algorithm):
    theme = "prediction"

    def displayName(self) -> str:
        return tr("Predict a map series")

    def explanation(self) -> list[str]:
        return [
            tr("Turns each row of station readings and weather into a whole map, which the Temporal Controller plays."),
            tr(
                "For a year, skip the maps and ask for the summaries alone: mean, maximum, a percentile, and hours or "
                "days above a limit."
            ),
            tr(
                "A missing reading is estimated from the others. The flags say which rows lacked one, and which are "
                "unlike any in training."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        summarised = tr("Adds a band to the summaries.")
        return [
            p.file("MODEL", tr("Model"), tr("From 'Train on a map series'."), shared.MODEL_FILES),
            p.vector("TABLE", tr("Readings and weather"), tr("With the fields that the model learnt from."), p.TABLES),
            p.number("PERCENTILE", tr("Percentile"), summarised, None, 0, 100),
            p.number("HOUR_LIMIT", tr("Count the hours above"), summarised),
            p.number("DAY_LIMIT", tr("Count the days with a mean above"), summarised),
            *p.advanced(
                p.field("TIME_FIELD", tr("Time field"), tr("By default, the one named as in training."), "TABLE"),
                p.choice(
                    "TIME_MARKS",
                    tr("The table's times mark the hour's"),
                    tr("A band is always named after the start of its hour."),
                    _HOUR_ENDING,
                ),
            ),
            p.raster_output("OUTPUT", tr("Maps"), tr("A band for each row, named after its time."), optional=True),
            p.raster_output(
                "SUMMARIES",
                tr("Summaries"),
                tr("Bands mean and maximum, and those asked for above."),
                optional=True,
                offered=False,
            ),
            p.vector_output(
                "FLAGS",
                tr("Flags"),
                tr("For each row: whether it is like the training hours, and the readings that it lacks."),
                p.TABLES,
                optional=True,
                offered=False,
            ),
            QgsProcessingOutputNumber("OUT_OF_RANGE", tr("Rows unlike any in training")),
            shared.summary(),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.modelfile import load_model
        from ...algorithms.series.forecast import Forecast
        from ...algorithms.series.model import SeriesModel
        from ...algorithms.series.summaries import Summaries, Wanted
        from .. import layers
        from ..layers.series_output import write_maps, write_summaries

        wanted = Wanted(*map(job.optional_number, ("PERCENTILE", "HOUR_LIMIT", "DAY_LIMIT")))
        if wanted != Wanted() and not job.given("SUMMARIES"):
            raise InputError(tr("A percentile or a limit needs the output '{}'.").format(job.label("SUMMARIES")))
        if not any(map(job.given, ("OUTPUT", "SUMMARIES", "FLAGS"))):
            raise InputError(tr("Choose at least one output: the maps, the summaries or the flags."))
        model = load_model(job.input_file("MODEL"), SeriesModel)
        table = layers.Vector.of(job, "TABLE", (model.fields.time, *model.fields.read)).table
        forecast = Forecast.of(model, table, job.text("TIME_FIELD"), _HOUR_ENDING[job.choice("TIME_MARKS")])
        summaries = Summaries(forecast, wanted, job.notes) if job.given("SUMMARIES") else None
        share = job.given("OUTPUT") / (1 + bool(summaries))
        if job.given("OUTPUT"):
            write_maps(job, "OUTPUT", forecast, job.progress(0, share))
        if summaries:
            write_summaries(job, "SUMMARIES", forecast, summaries, job.progress(share, 1))
        if job.given("FLAGS"):
            layers.write_table(job, "FLAGS", forecast.flags())
        job.results["OUT_OF_RANGE"] = int((~forecast.hours.in_range).sum())
        layers.write_summary(job, forecast.verdict)


ALGORITHM = PredictMapSeries

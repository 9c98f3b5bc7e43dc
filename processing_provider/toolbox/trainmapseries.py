import re
from collections.abc import Iterable
from typing import Any

from qgis.core import Qgis, QgsProcessingOutputNumber, QgsProcessingParameterFile, QgsProcessingParameterRasterLayer
from qgis.PyQt.QtCore import QFileInfo

from ...algorithms.errors import InputError
from ...algorithms.series.settings import MAX_MAPS, METHODS, Settings
from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr
from ..training import quantity_labels, seed, trained_outputs


class _MapsParameter(QgsProcessingParameterRasterLayer):
    """Also takes the path of a folder, or of a NetCDF file of several variables. Neither is a layer to QGIS."""

    def checkValueIsAcceptable(self, input: Any, context: Any = None) -> bool:
        is_path = isinstance(input, str) and QFileInfo.exists(input)
        return is_path or super().checkValueIsAcceptable(input, context)


class TrainMapSeries(Algorithm):
    theme = "training"

    def displayName(self) -> str:
        return tr("Train on a map series")

    def explanation(self) -> list[str]:
        return [
            tr(
                "Learns from an archive of dispersion-model maps how to turn an hour's station readings and weather "
                "into the whole map."
            ),
            tr(
                "Maps and rows are matched by time. A map's time is in the name of its band or file, such as "
                "2024-01-31T13:00 or pm25_20240131_13, or on a NetCDF time axis."
            ),
            tr(
                "Validation runs forward in time. A missing reading is estimated from the others, and the report "
                "says what that costs."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        return [
            *_archive(),
            *_table(),
            p.choice("METHOD", tr("Method"), "; ".join(f"{name}: {text}" for name, text in METHODS.items()), METHODS),
            *p.advanced(*_terrain(), *_settings()),
            *quantity_labels(),
            *p.advanced(
                p.flag(
                    "INCLUDES_BACKGROUND",
                    tr("The maps include the background"),
                    tr("Only then can they be held against limit values."),
                )
            ),
            *trained_outputs(),
            QgsProcessingOutputNumber("CV_MAE", tr("Held-out MAE")),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.model import Quantity
        from ...algorithms.pollutants import pollutant_in
        from ...algorithms.reports.series import series_report
        from ...algorithms.series.study import FieldChoice, Study
        from ...algorithms.series.training import train_series
        from .. import layers
        from ..layers.archives import LayerArchive
        from ..layers.series_terrain import read_terrain

        choice = FieldChoice(
            job.text("TIME_FIELD"),
            job.texts("PREDICTOR_FIELDS"),
            job.text("WIND_DIRECTION_FIELD"),
            job.texts("STATION_FIELDS"),
            shared.is_hour_ending(job, "TIME_MARKS"),
        )
        settings, archive = _read_settings(job), LayerArchive(job)
        table = layers.Vector.of(job, "TABLE", (choice.time, *choice.predictors)).table
        terrain = read_terrain(job, archive.frame, archive.layout)
        study = Study.read(archive, table, choice, settings, job.progress(0, 0.2))
        pollutant = job.text("POLLUTANT") or pollutant_in(archive.variable, archive.name)
        quantity = Quantity(pollutant, job.text("UNIT"), includes_background=job.flag("INCLUDES_BACKGROUND"))
        training = train_series(study, settings, quantity, terrain, job.progress(0.2, 0.95))
        scores = training.validation.scores
        layers.write_trained(
            job, training.model, scores.r2, scores.rmse, training.verdict, lambda: series_report(training, job.notes)
        )
        job.results["CV_MAE"] = scores.mae


def _archive() -> list[p.Parameter]:
    maps = _MapsParameter("MAPS", tr("Maps"), optional=True)
    folder = QgsProcessingParameterFile(
        "MAPS_FOLDER", tr("Or a folder of maps"), Qgis.ProcessingFileParameterBehavior.Folder, optional=True
    )
    return [
        p.helped(maps, tr("A raster with a band for each time, or a NetCDF file. Scripts may also give a folder.")),
        p.helped(folder, tr("A raster for each time, with the time in its name, or NetCDF files.")),
        *p.advanced(
            p.text(
                "VARIABLE",
                tr("Variable"),
                tr("Of a NetCDF file with several. In a folder of other rasters, a part of the file names to read."),
            ),
            p.number("LEVEL", tr("Level"), tr("Of a NetCDF variable with several. 1 is the first."), 1, 1, 1e4, True),
            shared.time_marks("MAP_TIME_MARKS", tr("The maps' times mark the hour's")),
            p.extent("EXTENT", tr("Extent"), tr("By default, all of the maps.")),
        ),
    ]


def _table() -> list[p.Parameter]:
    return [
        p.vector("TABLE", tr("Readings and weather"), tr("A row for each time, a field for each station."), p.TABLES),
        p.field("TIME_FIELD", tr("Time field"), tr("Dates and times, or step numbers."), "TABLE", optional=False),
        p.field(
            "PREDICTOR_FIELDS",
            tr("Predictor fields"),
            tr("Stations of any pollutant, and weather. The hour and the season come from the time."),
            "TABLE",
            optional=False,
            several=True,
        ),
        p.field(
            "WIND_DIRECTION_FIELD",
            tr("Wind direction field"),
            tr("It is used as a circle. Needed only if it is not a predictor with a usual name."),
            "TABLE",
        ),
        *p.advanced(
            p.field(
                "STATION_FIELDS",
                tr("Station fields"),
                tr("The predictors that are concentrations. By default they are recognised, and the log lists them."),
                "TABLE",
                several=True,
            ),
            shared.time_marks("TIME_MARKS", tr("The table's times mark the hour's")),
        ),
    ]


def _terrain() -> list[p.Parameter]:
    use = tr("A terrain class. The report gives the error of each, and LightGBM trains a model for each.")
    return [
        p.vector("BUILDINGS", tr("Buildings"), use, p.POLYGONS, optional=True),
        p.vector("ROADS", tr("Roads"), use, p.LINES, p.POLYGONS, optional=True),
        p.vector("GREENERY", tr("Greenery"), use, p.POLYGONS, optional=True),
    ]


def _settings() -> list[p.Parameter]:
    usual = Settings()
    return [
        p.text(
            "TRAINING_SIZES",
            tr("Maps to learn from in validation"),
            tr("Such as 196,336,528. Each is tested on the maps after it. The saved model learns from all."),
        ),
        p.number(
            "MOST_MAPS",
            tr("Most maps to use"),
            tr("A longer archive is sampled. By default, as many as fit in 2 GB, up to 2,000."),
            None,
            8,
            MAX_MAPS,
            whole=True,
        ),
        p.number(
            "COMPONENTS", tr("Components of the MLP"), tr("By default, cross-validation chooses."), None, 1, 500, True
        ),
        p.number("TREE_COUNT", tr("Trees of LightGBM"), tr("For each terrain class."), usual.trees, 1, 5000, True),
        p.number(
            "TREE_ROWS",
            tr("Rows for LightGBM"),
            tr("It learns from a seeded sample of this many pairs of a map and a cell."),
            usual.tree_rows,
            1000,
            10_000_000,
            whole=True,
        ),
        seed(),
    ]


def _read_settings(job: Job) -> Settings:
    sizes = job.text("TRAINING_SIZES")
    if not re.fullmatch(r"[0-9,; ]*", sizes):
        raise InputError(tr("{}: write whole numbers such as 196,336,528.").format(job.label("TRAINING_SIZES")))
    return Settings(
        method=job.choice("METHOD"),
        training_sizes=tuple(map(int, re.findall(r"\d+", sizes))),
        components=job.integer("COMPONENTS") or None,
        trees=job.integer("TREE_COUNT"),
        tree_rows=job.integer("TREE_ROWS"),
        most_maps=job.integer("MOST_MAPS") or None,
        seed=job.integer("SEED"),
    )


ALGORITHM = TrainMapSeries

"""The parameters and outputs that the training algorithms share."""

from qgis.core import QgsProcessingOutputNumber

from ..algorithms.learning.settings import METHODS, SEARCHES, SELECTIONS, VALIDATIONS, Settings
from . import parameters as p
from .base import Definition
from .job import Job
from .parameters import Parameter
from .resources import tr
from .shared import MODEL_FILES, report, summary


def quantity_labels() -> list[Parameter]:
    return list(
        p.advanced(
            p.text(
                "POLLUTANT",
                tr("Pollutant"),
                tr("Such as NOx, NO2 or PM2.5. By default it is read from the names of the fields."),
            ),
            p.text("UNIT", tr("Unit"), tr("Of the concentrations, unless they record their own."), "ug/m3"),
        )
    )


def learning() -> list[Parameter]:
    defaults = Settings()
    methods = "; ".join(f"{name}: {label}" for name, label in METHODS.items())
    return [
        p.choice("METHOD", tr("Method"), methods, METHODS),
        *p.advanced(
            p.choice(
                "VALIDATION",
                tr("Validation"),
                tr(
                    "What is held out together. 'auto' picks what the data calls for. With 'random', the scores are "
                    "those of the papers' 70/30 split, which flatters."
                ),
                VALIDATIONS,
            ),
            p.number(
                "FOLDS", tr("Folds"), tr("The time grows with the square of this."), defaults.folds, 2, 20, whole=True
            ),
            p.choice(
                "SELECTION",
                tr("Feature selection"),
                tr(
                    "'auto' selects for the linear methods and SVR. 'forward' refits any method for each trial, "
                    "which is slow."
                ),
                SELECTIONS,
            ),
            p.choice(
                "SEARCH",
                tr("Hyperparameter search"),
                tr("Over all of a method's grid, or a random part of it."),
                SEARCHES,
            ),
            p.number(
                "SEARCH_TRIALS",
                tr("Trials of a random search"),
                tr("For each method."),
                defaults.search_trials,
                1,
                100,
                whole=True,
            ),
            p.number(
                "KERNEL_ROWS",
                tr("Rows for SVR and the Gaussian process"),
                tr("They train on a seeded sample of this size."),
                defaults.kernel_rows,
                50,
                15_000,
                whole=True,
            ),
            seed(),
        ),
    ]


def seed() -> Parameter:
    return p.number(
        "SEED", tr("Random seed"), tr("The same inputs and seed give the same model."), 0, 0, 2**31 - 1, whole=True
    )


def learning_settings(job: Job) -> Settings:
    return Settings(
        method=job.choice("METHOD"),
        validation=job.choice("VALIDATION"),
        folds=job.integer("FOLDS"),
        selection=job.choice("SELECTION"),
        search=job.choice("SEARCH"),
        search_trials=job.integer("SEARCH_TRIALS"),
        kernel_rows=job.integer("KERNEL_ROWS"),
        seed=job.integer("SEED"),
    )


def trained_outputs() -> list[Definition]:
    return [
        p.file_output("OUTPUT", tr("Model"), tr("It holds plain arrays and no code."), MODEL_FILES),
        report(),
        QgsProcessingOutputNumber("CV_R2", tr("Held-out R2")),
        QgsProcessingOutputNumber("CV_RMSE", tr("Held-out RMSE")),
        summary(),
    ]

"""The names that a script needs, in one place. See docs/library.md."""

from .assessment.comparison import Comparison
from .assessment.distribution import distribution_of
from .assessment.evaluation import against_points, against_raster
from .assessment.exposure import assess_exposure
from .assessment.population import Census, Residents
from .cleaning.buildings import clean_buildings, clean_trees
from .cleaning.sources import clean_sources
from .convolution import Kernel, convolution_map
from .drivers import explain
from .emissions import emission_map
from .errors import AirFormError
from .features.mapping import feature_map
from .grid import Grid
from .learning.settings import Settings
from .model import Model, Quantity, built_in_model
from .modelfile import load_model, save_model
from .monitors.readings import Readings
from .monitors.training import train_on_readings
from .morphology.survey import Survey
from .prediction import Prediction
from .rasters import ArrayRaster
from .scene import Scene
from .series.forecast import Forecast
from .series.model import SeriesModel
from .series.settings import Settings as SeriesSettings
from .series.study import ArrayArchive, FieldChoice, Study
from .series.training import train_series
from .simulations import Run, train_on_runs
from .tables.sheets import read_csv
from .tables.table import Table
from .tiling import mosaic
from .weather import Situation
from .wind_rose import WindRose

__all__ = [
    "AirFormError",
    "ArrayArchive",
    "ArrayRaster",
    "Census",
    "Comparison",
    "FieldChoice",
    "Forecast",
    "Grid",
    "Kernel",
    "Model",
    "Prediction",
    "Quantity",
    "Readings",
    "Residents",
    "Run",
    "Scene",
    "SeriesModel",
    "SeriesSettings",
    "Settings",
    "Situation",
    "Study",
    "Survey",
    "Table",
    "WindRose",
    "against_points",
    "against_raster",
    "assess_exposure",
    "built_in_model",
    "clean_buildings",
    "clean_sources",
    "clean_trees",
    "convolution_map",
    "distribution_of",
    "emission_map",
    "explain",
    "feature_map",
    "load_model",
    "mosaic",
    "read_csv",
    "save_model",
    "train_on_readings",
    "train_on_runs",
    "train_series",
]

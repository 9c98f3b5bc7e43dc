"""The names that a script needs, in one place. See docs/library.md."""

from .assessment.comparison import Comparison
from .assessment.evaluation import against_points, against_raster
from .assessment.exposure import assess_exposure
from .assessment.population import Census, Residents
from .cleaning.buildings import clean_buildings, clean_trees
from .cleaning.sources import clean_sources
from .convolution import Kernel, convolution_map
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
from .simulations import Run, train_on_runs
from .tiling import mosaic
from .weather import Situation
from .wind_rose import WindRose

__all__ = [
    "AirFormError",
    "ArrayRaster",
    "Census",
    "Comparison",
    "Grid",
    "Kernel",
    "Model",
    "Prediction",
    "Quantity",
    "Readings",
    "Residents",
    "Run",
    "Scene",
    "Settings",
    "Situation",
    "Survey",
    "WindRose",
    "against_points",
    "against_raster",
    "assess_exposure",
    "built_in_model",
    "clean_buildings",
    "clean_sources",
    "clean_trees",
    "convolution_map",
    "emission_map",
    "feature_map",
    "load_model",
    "mosaic",
    "save_model",
    "train_on_readings",
    "train_on_runs",
]

"""The one adapter between QGIS layers and the science. Importing it loads numpy, scipy and shapely."""

from . import styles
from .conditions import read_model, read_prediction, read_rose, read_weather
from .frame import Crs, Frame
from .raster_output import RasterOutput, quantity_of
from .rasters import RasterSource
from .results import write_report, write_summary, write_trained
from .scenes import SceneReader
from .sites import Sites
from .surveys import read_covers, read_survey
from .vector_output import write_table, write_with_columns
from .vectors import Vector

__all__ = [
    "Crs",
    "Frame",
    "RasterOutput",
    "RasterSource",
    "SceneReader",
    "Sites",
    "Vector",
    "quantity_of",
    "read_covers",
    "read_model",
    "read_prediction",
    "read_rose",
    "read_survey",
    "read_weather",
    "styles",
    "write_report",
    "write_summary",
    "write_table",
    "write_trained",
    "write_with_columns",
]

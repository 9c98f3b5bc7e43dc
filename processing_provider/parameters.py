"""Parameter definitions, each with its tooltip."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

Parameter = QgsProcessingParameterDefinition
_Kind = TypeVar("_Kind", bound=Parameter)

POINTS = Qgis.ProcessingSourceType.VectorPoint
LINES = Qgis.ProcessingSourceType.VectorLine
POLYGONS = Qgis.ProcessingSourceType.VectorPolygon
GEOMETRIES = Qgis.ProcessingSourceType.VectorAnyGeometry
TABLES = Qgis.ProcessingSourceType.Vector
RASTERS = Qgis.ProcessingSourceType.Raster


def helped(parameter: _Kind, tooltip: str) -> _Kind:
    parameter.setHelp(tooltip)
    return parameter


def advanced(*parameters: Parameter) -> Sequence[Parameter]:
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameters


def vector(name: str, label: str, tooltip: str, *kinds: Qgis.ProcessingSourceType, optional: bool = False) -> Parameter:
    return helped(QgsProcessingParameterFeatureSource(name, label, list(kinds), optional=optional), tooltip)


def raster(name: str, label: str, tooltip: str, optional: bool = False) -> Parameter:
    return helped(QgsProcessingParameterRasterLayer(name, label, optional=optional), tooltip)


def layers(name: str, label: str, tooltip: str, kind: Qgis.ProcessingSourceType) -> Parameter:
    return helped(QgsProcessingParameterMultipleLayers(name, label, kind, optional=True), tooltip)


def field(name: str, label: str, tooltip: str, layer: str, optional: bool = True, several: bool = False) -> Parameter:
    """Of any type, since numbers are often stored as text."""
    definition = QgsProcessingParameterField(
        name, label, parentLayerParameterName=layer, allowMultiple=several, optional=optional
    )
    return helped(definition, tooltip)


def number(
    name: str,
    label: str,
    tooltip: str,
    default: float | None = None,
    least: float = 0.0,
    most: float = 1e12,
    whole: bool = False,
) -> Parameter:
    """Optional if it has no default."""
    kind = Qgis.ProcessingNumberParameterType.Integer if whole else Qgis.ProcessingNumberParameterType.Double
    # Qt's spin box for whole numbers has 32 bits.
    most = min(most, 2**31 - 1) if whole else most
    definition = QgsProcessingParameterNumber(name, label, kind, default, default is None, least, most)
    definition.setMetadata({"widget_wrapper": {"decimals": 2}})
    return helped(definition, tooltip)


def text(name: str, label: str, tooltip: str, default: str | None = None) -> Parameter:
    return helped(QgsProcessingParameterString(name, label, default, optional=default is None), tooltip)


def flag(name: str, label: str, tooltip: str, default: bool = False) -> Parameter:
    return helped(QgsProcessingParameterBoolean(name, label, default), tooltip)


def choice(name: str, label: str, tooltip: str, options: Iterable[str], several: bool = False) -> Parameter:
    """The default is the first option, or with `several`, all of them."""
    options = list(options)
    default = options if several else options[0]
    return helped(QgsProcessingParameterEnum(name, label, options, several, default, usesStaticStrings=True), tooltip)


def extent(name: str, label: str, tooltip: str) -> Parameter:
    return helped(QgsProcessingParameterExtent(name, label, optional=True), tooltip)


def crs(name: str, label: str, tooltip: str) -> Parameter:
    return helped(QgsProcessingParameterCrs(name, label, optional=True), tooltip)


def file(name: str, label: str, tooltip: str, filters: str = "", optional: bool = False) -> Parameter:
    # QGIS refuses a path that no filter matches, and its own *.* does not match a file with no ending.
    any_file = ";;".join(filter(None, (filters, "All files (*)")))
    return helped(QgsProcessingParameterFile(name, label, fileFilter=any_file, optional=optional), tooltip)


def raster_output(name: str, label: str, tooltip: str, optional: bool = False, offered: bool = True) -> Parameter:
    """`offered` is whether the dialog asks for an optional output unless the user declines."""
    definition = QgsProcessingParameterRasterDestination(name, label, optional=optional, createByDefault=offered)
    return helped(definition, tooltip)


def vector_output(
    name: str,
    label: str,
    tooltip: str,
    kind: Qgis.ProcessingSourceType = GEOMETRIES,
    optional: bool = False,
    offered: bool = True,
) -> Parameter:
    definition = QgsProcessingParameterFeatureSink(name, label, kind, optional=optional, createByDefault=offered)
    return helped(definition, tooltip)


def file_output(name: str, label: str, tooltip: str, filters: str, optional: bool = False) -> Parameter:
    return helped(QgsProcessingParameterFileDestination(name, label, filters, optional=optional), tooltip)

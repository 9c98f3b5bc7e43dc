"""How outputs look. A style is a function that dresses a layer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from qgis.core import (
    Qgis,
    QgsClassificationJenks,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsGraduatedSymbolRenderer,
    QgsPalettedRasterRenderer,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
    QgsSymbol,
)
from qgis.PyQt.QtCore import QLocale
from qgis.PyQt.QtGui import QColor

from ..job import Job
from ..resources import pretty_unit

Style = Callable[[Any], object]

# ColorBrewer's YlOrRd, RdBu and YlGnBu, by Cynthia Brewer.
POLLUTION = ("#ffffcc", "#fed976", "#fd8d3c", "#e31a1c", "#800026")
CHANGE = ("#2166ac", "#92c5de", "#f7f7f7", "#f4a582", "#b2182b")
FORM = ("#ffffd9", "#c7e9b4", "#41b6c4", "#225ea8", "#081d58")


def ramp(colours: tuple[str, ...], low: float, high: float, unit: str = "", band: int = 1) -> Style:
    def dress(layer: Any) -> None:
        shading = QgsColorRampShader(low, high, _gradient(colours))
        stops = [low + (high - low) * index / (len(colours) - 1) for index in range(len(colours))]
        items = [
            QgsColorRampShader.ColorRampItem(stop, QColor(c), f"{stop:g}")
            for stop, c in zip(stops, colours, strict=True)
        ]
        if colours is CHANGE:
            # Where nothing changes, the base map shows through.
            middle = items[len(items) // 2]
            middle.color = QColor(*middle.color.getRgb()[:3], 0)
        shading.setColorRampItemList(items)
        legend = QgsColorRampLegendNodeSettings()
        legend.setSuffix(f" {pretty_unit(unit)}" if unit not in ("", "-") else "")
        # The ends of a ramp also stand for all that lies beyond them.
        legend.setMaximumLabel(f"≥ {_spelled(high)}")
        legend.setMinimumLabel(f"≤ {_spelled(low)}" if low < 0 else _spelled(low))
        shading.setLegendSettings(legend)
        shader = QgsRasterShader(low, high)
        shader.setRasterShaderFunction(shading)
        renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), band, shader)
        renderer.setClassificationMin(low)
        renderer.setClassificationMax(high)
        layer.setRenderer(renderer)

    return dress


def classes(entries: Mapping[int, tuple[str, str]], band: int = 1) -> Style:
    """For each value, its colour (#AARRGGBB may give an opacity) and label. Other values are not drawn."""

    def dress(layer: Any) -> None:
        items = [
            QgsPalettedRasterRenderer.Class(value, QColor(colour), label) for value, (colour, label) in entries.items()
        ]
        layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), band, items))

    return dress


def graduated(field: str, colours: tuple[str, ...]) -> Style:
    def dress(layer: Any) -> None:
        if layer.geometryType() in (Qgis.GeometryType.Null, Qgis.GeometryType.Unknown):
            return
        renderer = QgsGraduatedSymbolRenderer(field)
        renderer.setSourceSymbol(QgsSymbol.defaultSymbol(layer.geometryType()))
        renderer.setClassificationMethod(QgsClassificationJenks())
        renderer.setSourceColorRamp(_gradient(colours))
        renderer.updateClasses(layer, len(colours))
        if renderer.ranges():
            layer.setRenderer(renderer)

    return dress


def style_on_loading(job: Job, destination: str, style: Style) -> None:
    if job.context.willLoadLayerOnCompletion(destination):
        job.context.layerToLoadOnCompletionDetails(destination).setPostProcessor(_Dresser(style))


class _Dresser(QgsProcessingLayerPostProcessorInterface):
    # QGIS owns the C++ side, but would call the base class once Python had dropped its own side.
    _waiting: ClassVar[list[_Dresser]] = []

    def __init__(self, style: Style) -> None:
        super().__init__()
        self._style = style
        self._waiting.append(self)

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        self._style(layer)
        layer.triggerRepaint()
        if self in self._waiting:
            self._waiting.remove(self)


def _spelled(value: float) -> str:
    return QLocale().toString(float(value), "g", 6)


def _gradient(colours: tuple[str, ...]) -> QgsGradientColorRamp:
    stops = [QgsGradientStop(index / (len(colours) - 1), QColor(colour)) for index, colour in enumerate(colours)]
    return QgsGradientColorRamp(QColor(colours[0]), QColor(colours[-1]), False, stops[1:-1])

"""The list of algorithms and model graphs in the toolbox."""

import pkgutil
from importlib import import_module

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import toolbox
from .resources import RESOURCES, icon, icon_path


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "airform"

    def name(self) -> str:
        return "AirForm"

    def icon(self) -> QIcon:
        return icon("airform")

    def svgIconPath(self) -> str:
        return icon_path("airform")

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif"]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        return [("GTiff", "tif")]

    def loadAlgorithms(self) -> None:
        for module in pkgutil.iter_modules(toolbox.__path__):
            self.addAlgorithm(import_module(f".{module.name}", toolbox.__name__).ALGORITHM())
        if QgsApplication.processingRegistry().providerById(self.id()) is not None:
            self._add_graphs()

    def register(self) -> None:
        """A graph finds its steps in the registry, so the graphs can be read only once the provider is there."""
        if QgsApplication.processingRegistry().addProvider(self):
            self._add_graphs()
            self.algorithmsLoaded.emit()

    def _add_graphs(self) -> None:
        for path in sorted((RESOURCES / "models").glob("*.model3")):
            graph = QgsProcessingModelAlgorithm()
            if graph.fromFile(str(path)):
                self.addAlgorithm(graph)

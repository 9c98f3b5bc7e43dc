"""What QGIS loads: the Processing provider everywhere, and the menu and dock on the desktop."""

from typing import Any

from qgis.core import QgsApplication

from .processing_provider.provider import Provider


class AirFormPlugin:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._provider: Provider | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = None

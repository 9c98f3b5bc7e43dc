"""What QGIS loads: the Processing provider everywhere, and the menu and toolbar on the desktop."""

import sys
from typing import Any

from qgis import utils  # type: ignore[import-untyped]
from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QLocale, QTranslator

from .processing_provider.provider import Provider
from .processing_provider.resources import RESOURCES
from .ui.desktop import Desktop


class AirFormPlugin:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._provider: Provider | None = None
        self._translator = QTranslator()
        self.desktop: Desktop | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            if self._translator.load(QLocale(QgsApplication.locale()), "airform", "_", str(RESOURCES / "i18n")):
                QCoreApplication.installTranslator(self._translator)
            self._provider = Provider()
            self._provider.register()

    def initGui(self) -> None:
        self.initProcessing()
        self.desktop = Desktop(self._iface)

    def unload(self) -> None:
        if self.desktop is not None:
            self.desktop.remove()
            self.desktop = None
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = None
        QCoreApplication.removeTranslator(self._translator)
        if utils.plugins.get(__package__) is self:
            # QGIS forgets only the modules that an import statement loaded. The others would outlive an upgrade.
            for name in [name for name in sys.modules if name.startswith(f"{__package__}.")]:
                del sys.modules[name]

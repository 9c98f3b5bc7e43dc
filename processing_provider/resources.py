"""The plugin's own files, and its translations."""

from pathlib import Path

from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtGui import QIcon

RESOURCES = Path(__file__).resolve().parents[1] / "resources"


def tr(text: str) -> str:
    # pylupdate files the calls of a bare tr() under this context.
    return QCoreApplication.translate("@default", text)


def icon_path(name: str) -> str:
    return str(RESOURCES / "icons" / f"{name}.svg")


def icon(name: str) -> QIcon:
    return QIcon(icon_path(name))

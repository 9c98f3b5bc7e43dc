"""The plugin's own files, its translations, and how it spells units."""

from pathlib import Path

from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtGui import QIcon

RESOURCES = Path(__file__).resolve().parents[1] / "resources"


def tr(text: str) -> str:
    # pylupdate files the calls of a bare tr() under this context.
    return QCoreApplication.translate("@default", text)


def pretty_unit(unit: str) -> str:
    return unit.replace("ug/", "µg/").replace("m3", "m³").replace("m2", "m²")


def icon_path(name: str) -> str:
    return str(RESOURCES / "icons" / f"{name}.svg")


def icon(name: str) -> QIcon:
    return QIcon(icon_path(name))

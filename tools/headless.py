"""QGIS with the AirForm provider and no window, for scripts."""

from functools import cache
from importlib import import_module
from typing import Any

from qgis.core import QgsApplication


@cache
def start() -> tuple[QgsApplication, Any]:
    application = QgsApplication.instance()
    if application is None:
        application = QgsApplication([], True)
        application.initQgis()
    plugin = import_module("airform").classFactory(None)
    plugin.initProcessing()
    return application, plugin


def run(algorithm: str, feedback: Any = None, **parameters: Any) -> dict[str, Any]:
    """`processing.run` for an AirForm algorithm. Paths may be Path objects, and OUTPUT defaults to a temporary one."""
    start()
    values = {name: str(value) if hasattr(value, "__fspath__") else value for name, value in parameters.items()}
    return import_module("processing").run(
        f"airform:{algorithm}", {"OUTPUT": "TEMPORARY_OUTPUT", **values}, feedback=feedback
    )

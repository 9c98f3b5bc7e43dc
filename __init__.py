"""AirForm: what an urban layout does to street-level air, and how far to trust that."""

from typing import Any


def classFactory(iface: Any) -> Any:
    # Imported here, so that `algorithms` can be used where QGIS is not installed.
    from .plugin import AirFormPlugin

    return AirFormPlugin(iface)

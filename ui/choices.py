"""What the user chose, kept in the QGIS project."""

import json
from typing import Any

from qgis.core import QgsProject

_SCOPE = "AirForm"


class Choices:
    """Nothing is cached, so what is read always belongs to the project that is open."""

    def __init__(self, section: str) -> None:
        self._section = section

    def get(self, name: str, default: Any = None) -> Any:
        """A stored value of another type than the default's is passed over: anyone may have written the project."""
        text, _ = QgsProject.instance().readEntry(_SCOPE, f"{self._section}/{name}")
        try:
            value = json.loads(text)
        except ValueError:
            return default
        return value if default is None or isinstance(value, type(default)) else default

    def set(self, name: str, value: Any) -> None:
        QgsProject.instance().writeEntry(_SCOPE, f"{self._section}/{name}", json.dumps(value))

    def forget(self, name: str) -> None:
        QgsProject.instance().removeEntry(_SCOPE, f"{self._section}/{name}")

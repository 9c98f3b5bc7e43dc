"""How much of the data to map."""

import math
from typing import Any

from qgis.core import (  # type: ignore[attr-defined]
    Qgis,
    QgsCoordinateTransform,
    QgsCsException,
    QgsProject,
    QgsRectangle,
    QgsReferencedRectangle,
)
from qgis.core import QgsUnitTypes as Units

from ..processing_provider.resources import tr
from .choices import Choices
from .editors import Option, Picker
from .widgets import as_tooltip

_LARGEST_DISTRICT_M = 2500.0
# Cells then lie where they do in a map of all the data.
_SNAP_M = 20.0


class AreaPicker(Picker):
    """Until the user chooses, a district is mapped whole, and a city where it is in view."""

    def __init__(self, canvas: Any, choices: Choices) -> None:
        super().__init__()
        self._canvas, self._choices = canvas, choices
        self.setToolTip(as_tooltip(tr("The ground to map. Buildings and roads around it still count.")))
        self.activated.connect(lambda: choices.set("area", self.chosen()))

    def follow(self, layer: Any) -> None:
        """`layer` is the one that marks out the data, if there is any."""
        is_city = layer is not None and not _is_district(layer.extent(), layer.crs())
        options = [Option("all", tr("All of the data")), Option("view", tr("What is in view"))]
        self.offer(options, self._choices.get("area", "view" if is_city else "all"))

    def values(self, layer: Any) -> dict[str, Any] | None:
        """None if nothing of the data is in view."""
        return self._in_view(layer) if self.chosen() == "view" else {}

    def district(self, layer: Any) -> dict[str, Any] | None:
        """Whatever was chosen: all of the data or else what is in view, or None if that is larger than a district."""
        if layer is None:
            return None
        if _is_district(layer.extent(), layer.crs()):
            return {}
        view = self._in_view(layer)
        return view if view and _is_district(view["EXTENT"], view["EXTENT"].crs()) else None

    def _in_view(self, layer: Any) -> dict[str, Any] | None:
        view, crs = self._canvas.extent(), self._canvas.mapSettings().destinationCrs()
        if layer is not None:
            try:
                view = QgsCoordinateTransform(crs, layer.crs(), QgsProject.instance()).transformBoundingBox(view)
            except QgsCsException:
                # Only a view of much of the globe fails so.
                return {}
            if view.contains(layer.extent()):
                return {}
            view, crs = view.intersect(layer.extent()), layer.crs()
        if view.isEmpty():
            return None
        if crs.mapUnits() == Qgis.DistanceUnit.Meters:
            west, south = (math.floor(side / _SNAP_M) * _SNAP_M for side in (view.xMinimum(), view.yMinimum()))
            east, north = (math.ceil(side / _SNAP_M) * _SNAP_M for side in (view.xMaximum(), view.yMaximum()))
            view = QgsRectangle(west, south, east, north)
        return {"EXTENT": QgsReferencedRectangle(view, crs)}


def _is_district(extent: QgsRectangle, crs: Any) -> bool:
    metres = Units.fromUnitToUnitFactor(crs.mapUnits(), Qgis.DistanceUnit.Meters)
    return metres * max(extent.width(), extent.height()) <= _LARGEST_DISTRICT_M

"""Click the map: the value there, its interval, and what drives it."""

from functools import partial
from typing import Any

from qgis.core import QgsPointXY, QgsProject, QgsReferencedPointXY
from qgis.gui import QgsMapToolEmitPoint, QgsVertexMarker
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QWidget

from ..processing_provider.resources import pretty_unit, tr
from .bars import Bar, Bars
from .inputs import Inputs
from .runner import Runner
from .widgets import Banner, Figures, Text, Tone, button, column, number
from .work import Work

_MOST_BARS = 6


class ExplainPage(QWidget):
    def __init__(self, inputs: Inputs, canvas: Any) -> None:
        super().__init__()
        self._inputs, self._canvas = inputs, canvas
        self.tool = QgsMapToolEmitPoint(canvas)
        self._earlier_tool: Any = None
        self._marker: Any = None
        self.pick_button = button(tr("Pick a place"), tr("Then click the map."), self.start_picking, True)
        self._hint = Text(tr("Click open ground to see what drives its air."), faint=True)
        self.runner, self.figures, self.caution, self.bars = Runner(), Figures(), Banner(), Bars()
        parts = (self.pick_button, self._hint, self.runner, self.figures, self.caution, self.bars)
        column(*parts, None, into=self)
        self.tool.canvasClicked.connect(self._explain_click)
        self.tool.activated.connect(self.pick_button.hide)
        self.tool.deactivated.connect(self.pick_button.show)
        inputs.changed.connect(self._forget)
        canvas.destinationCrsChanged.connect(self._forget)
        QgsProject.instance().cleared.connect(self._forget)

    def start_picking(self) -> None:
        if self._canvas.mapTool() is not self.tool:
            self._earlier_tool = self._canvas.mapTool()
            self._canvas.setMapTool(self.tool)

    def stop_picking(self) -> None:
        """The canvas gets back the tool that it had."""
        if self._canvas.mapTool() is self.tool:
            self._canvas.unsetMapTool(self.tool)
            if self._earlier_tool is not None and not sip.isdeleted(self._earlier_tool):
                self._canvas.setMapTool(self._earlier_tool)
        self._earlier_tool = None
        self._forget()

    def _explain_click(self, point: QgsPointXY, mouse_button: Any) -> None:
        facts = self._inputs.facts
        if mouse_button != Qt.MouseButton.LeftButton:
            return
        self._forget()
        if self._inputs.problem() or facts is None:
            self.runner.say(self._inputs.problem(), Tone.WARNING)
            return
        self._mark(point)
        place = QgsReferencedPointXY(point, self._canvas.mapSettings().destinationCrs())
        work = Work(tr("AirForm: explaining a place"))
        work.add("airform:explainpoint", self._inputs.values() | {"POINT": place, "OUTPUT": "memory:"})
        self.runner.start(work, partial(self._show, pretty_unit(facts.quantity.unit)))

    def _show(self, unit: str, work: Work) -> None:
        found = work.results[0]
        interval = tr("{} to {}").format(number(found["LOWER"]), number(found["UPPER"]))
        self.figures.show_figures(
            {tr("{} here").format(unit): number(found["PREDICTED"]), tr("90% interval"): interval}
        )
        unfamiliar = tr("This place is outside the training range, so the interval may not hold.")
        self.caution.say(unfamiliar * (not found["IN_RANGE"]), Tone.WARNING)
        self.bars.show_bars(_bars_of(found["OUTPUT"]))
        self._hint.hide()

    def _mark(self, point: QgsPointXY) -> None:
        self._marker = QgsVertexMarker(self._canvas)
        self._marker.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
        self._marker.setIconSize(14)
        self._marker.setPenWidth(3)
        self._marker.setColor(QColor("black"))
        self._marker.setFillColor(QColor("white"))
        self._marker.setCenter(point)

    def _forget(self) -> None:
        if self._marker is not None:
            self._canvas.scene().removeItem(self._marker)
            self._marker = None
        self.runner.cancel()
        self.figures.show_figures({})
        self.caution.say("")
        self.bars.show_bars([])
        self._hint.show()


def _bars_of(drivers: list[dict[str, Any]]) -> list[Bar]:
    """The strongest in their own order, and one bar for the rest, so that they still add up."""
    strongest = sorted(drivers, key=lambda driver: -abs(driver["effect"]))[: _MOST_BARS - (len(drivers) > _MOST_BARS)]
    bars = [Bar(driver["driver"], driver["effect"], _detail(driver)) for driver in drivers if driver in strongest]
    if rest := [driver for driver in drivers if driver not in strongest]:
        names = "; ".join(driver["driver"] for driver in rest)
        bars.append(Bar(tr("Everything else"), sum(driver["effect"] for driver in rest), names))
    return bars


def _detail(driver: dict[str, Any]) -> str:
    if driver["value"] is None:
        return ""
    here, typical = (f"{number(driver[name])} {driver['value_unit'] or ''}".strip() for name in ("value", "typical"))
    return tr("Here it is {}, and typically {}.").format(here, typical)

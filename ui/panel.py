"""The design panel: the inputs above, and below them a page each for mapping, comparing and explaining."""

from typing import Any

from qgis.core import QgsProject
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtWidgets import QTabWidget

from ..processing_provider.resources import tr
from . import results
from .compare_page import ComparePage
from .explain_page import ExplainPage
from .inputs import PLAN_LAYERS, Inputs
from .map_page import MapPage
from .widgets import column, scrolling


class DesignPanel(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__("AirForm", iface.mainWindow())
        self.setObjectName("AirFormPanel")
        self.inputs = Inputs(iface.mapCanvas())
        self.mapping = MapPage(self.inputs)
        self.comparing = ComparePage(self.inputs, self.mapping.group)
        self.explaining = ExplainPage(self.inputs, iface.mapCanvas())
        self.pages = QTabWidget()
        for page, title in (
            (self.mapping, tr("Map")),
            (self.comparing, tr("Compare")),
            (self.explaining, tr("Explain")),
        ):
            self.pages.addTab(page, title)
        # The inputs scroll, so that Run and the figures stay in sight on a small screen.
        inputs = scrolling(self.inputs)
        self.setWidget(column(inputs, self.pages, margin=0, stretched=inputs))
        self.widget().setMinimumWidth(self.fontMetrics().height() * 21)
        self.pages.currentChanged.connect(self._turn_page)
        self.inputs.models.changed.connect(self._offer_pages)
        self.closed.connect(self._rest)
        QgsProject.instance().writeProject.connect(self._tidy_project)
        self.inputs.restore()

    def start_explaining(self) -> None:
        if self.explaining.isEnabled():
            self.pages.setCurrentWidget(self.explaining)
            self.explaining.start_picking()

    def _turn_page(self) -> None:
        if self.pages.currentWidget() is self.explaining:
            self.explaining.start_picking()
        else:
            self.explaining.stop_picking()

    def _offer_pages(self) -> None:
        if (facts := self.inputs.facts) is None:
            return
        has_plan = any(name in self.inputs.form.editors for name in PLAN_LAYERS)
        if not has_plan:
            self.comparing.live.setChecked(False)
        for page, is_offered in ((self.explaining, not facts.is_series), (self.comparing, has_plan)):
            if not is_offered and self.pages.currentWidget() is page:
                self.pages.setCurrentWidget(self.mapping)
            index = self.pages.indexOf(page)
            self.pages.setTabEnabled(index, is_offered)
            self.pages.setTabToolTip(index, "" if is_offered else tr("This model does not work from a layout."))

    def _rest(self) -> None:
        self.comparing.live.setChecked(False)
        self.explaining.stop_picking()

    def _tidy_project(self) -> None:
        results.drop_unused_files()

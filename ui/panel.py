"""The design panel: the inputs above, and below them a page each for mapping, comparing and explaining."""

from typing import Any

from qgis.core import QgsProject
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtWidgets import QTabWidget, QWidget

from ..processing_provider.resources import tr
from . import result_files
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
            self.pages.addTab(scrolling(page), title)
        # The inputs scroll, so that Run and the figures stay in sight on a small screen.
        self.pages.setMinimumHeight(self.fontMetrics().height() * 17)
        self.setWidget(column(scrolling(self.inputs, is_snug=True), self.pages, margin=0, stretched=self.pages))
        self.widget().setMinimumWidth(self.fontMetrics().height() * 23)
        self.pages.currentChanged.connect(self._turn_page)
        self.inputs.models.changed.connect(self._offer_pages)
        self.closed.connect(self._rest)
        QgsProject.instance().writeProject.connect(self._note_saved)
        QgsProject.instance().cleared.connect(self._drop_unused_files)
        self.inputs.restore()

    def start_explaining(self) -> None:
        if self.explaining.isEnabled():
            self.turn_to(self.explaining)
            self.explaining.start_picking()

    def turn_to(self, page: QWidget) -> None:
        self.pages.setCurrentIndex(self._index_of(page))

    def _index_of(self, page: QWidget) -> int:
        return next(index for index in range(self.pages.count()) if self.pages.widget(index).isAncestorOf(page))

    def _turn_page(self) -> None:
        if self.pages.currentIndex() == self._index_of(self.explaining):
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
            index = self._index_of(page)
            if not is_offered and self.pages.currentIndex() == index:
                self.turn_to(self.mapping)
            self.pages.setTabEnabled(index, is_offered)
            self.pages.setTabToolTip(index, "" if is_offered else tr("This model does not work from a layout."))

    def _rest(self) -> None:
        self.comparing.live.setChecked(False)
        self.explaining.stop_picking()

    def _note_saved(self) -> None:
        result_files.note_saved()

    def _drop_unused_files(self) -> None:
        result_files.drop_unused()

"""One wind on a dial, or a weather file for the mean over all winds."""

from typing import Any

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QRadioButton, QWidget

from ..processing_provider.resources import tr
from .form import Form
from .questions import short_labels
from .widgets import as_tooltip, column, row
from .wind import Wind

_TABLE_PARAMETERS = ("WIND_TABLE", "WIND_DIRECTION_FIELD", "WIND_SPEED_FIELD", "WIND_FREQUENCY_FIELD", "SECTORS")


class Weather(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.table = Form(self, "weather")
        self.table.ask("airform:predictraster", dict.fromkeys(_TABLE_PARAMETERS, ()), lambda _: True, short_labels())
        self.table.more.hide()
        self.wind = Wind(self.table.choices)
        self.one_wind, self.from_table = QRadioButton(tr("One wind")), QRadioButton(tr("Weather file"))
        self.from_table.setToolTip(as_tooltip(tr("Hourly weather or a wind rose. The map is the mean over its winds.")))
        column(row(self.one_wind, self.from_table, None), self.wind, self.table.main, into=self, margin=0)
        for choice in (self.one_wind, self.from_table):
            choice.clicked.connect(self._store)
        self.wind.changed.connect(self.changed)
        self.table.changed.connect(self._pass_on_table_change)
        self.ask(direction=False, speed=False)

    def ask(self, direction: bool, speed: bool) -> None:
        self._is_asked = direction or speed
        self.setVisible(self._is_asked)
        self.wind.ask(direction, speed)
        self.wind.restore()
        self._show_choice()

    def values(self) -> dict[str, Any]:
        return self.table.values() if self._uses_table() else self.wind.values()

    def problem(self) -> str:
        return tr("Choose a weather file, or one wind.") * (self._uses_table() and not self.table.layer("WIND_TABLE"))

    def in_words(self) -> str:
        if self._uses_table():
            return tr("all winds")
        direction = self.wind.values().get("WIND_DIRECTION")
        return "" if direction is None else tr("wind from {:g}°").format(direction)

    def _uses_table(self) -> bool:
        return self._is_asked and self.from_table.isChecked()

    def _store(self) -> None:
        self.table.choices.set("from_table", self.from_table.isChecked())
        self._show_choice()
        self.changed.emit()

    def _show_choice(self) -> None:
        from_table = self.table.choices.get("from_table", False)
        (self.from_table if from_table else self.one_wind).setChecked(True)
        self.wind.setVisible(not from_table)
        self.table.main.setVisible(from_table)

    def _pass_on_table_change(self) -> None:
        if self._uses_table():
            self.changed.emit()

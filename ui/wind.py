"""One wind, set by dragging a dial or by typing."""

import math
from typing import Any

from qgis.PyQt.QtCore import QPointF, QRectF, QSignalBlocker, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QPainter, QPalette, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QAbstractSlider, QFormLayout, QWidget

from ..processing_provider.resources import tr
from .choices import Choices
from .editors import NumberEditor
from .widgets import BLUE, Text, as_tooltip, column, row

_DEFAULT_FROM_DEG, _DEFAULT_SPEED_M_S = 225.0, 3.0
_SNAP_DEG = 5
_ARROW = ((-4, -52), (0, -46), (4, -52), (4, 22), (13, 20), (0, 50), (-13, 20), (-4, 22))
"""For a north wind, on a dial of radius 100."""


class WindDial(QAbstractSlider):
    """Its value is where the wind comes from. The handle sits there, and the arrow flies with the wind."""

    def __init__(self) -> None:
        super().__init__()
        self.setRange(0, 359)
        self.setFixedSize(*[self.fontMetrics().height() * 6] * 2)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(tr("Wind direction"))
        self.setToolTip(as_tooltip(tr("Drag the handle to where the wind comes from. The arrow keys turn it too.")))

    def mousePressEvent(self, event: Any) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: Any) -> None:
        offset = event.pos() - self.rect().center()
        self.setValue(round(math.degrees(math.atan2(offset.x(), -offset.y())) / _SNAP_DEG) * _SNAP_DEG % 360)

    def keyPressEvent(self, event: Any) -> None:
        turns = {Qt.Key.Key_Right: 1, Qt.Key.Key_Up: 1, Qt.Key.Key_Left: -1, Qt.Key.Key_Down: -1}
        if event.key() in turns:
            self.setValue((self.value() + _SNAP_DEG * turns[event.key()]) % 360)
        else:
            event.ignore()

    def wheelEvent(self, event: Any) -> None:
        event.ignore()

    def paintEvent(self, event: Any) -> None:
        painter, palette = QPainter(self), self.palette()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(self.width() / 2, self.height() / 2)
        painter.scale(self.width() / 220, self.height() / 220)
        faint = palette.color(QPalette.ColorRole.Mid)
        accent = QColor(BLUE) if self.isEnabled() else faint
        painter.setPen(QPen(accent if self.hasFocus() else faint, 3))
        painter.setBrush(palette.base())
        painter.drawEllipse(QPointF(), 96, 96)
        font = painter.font()
        font.setPixelSize(25)
        painter.setFont(font)
        painter.setPen(palette.color(QPalette.ColorRole.Text))
        for letter, x, y in ((tr("N"), 0, -70), (tr("E"), 72, 0), (tr("S"), 0, 71), (tr("W"), -70, 0)):
            painter.drawText(QRectF(x - 20, y - 20, 40, 40), Qt.AlignmentFlag.AlignCenter, letter)
        painter.rotate(self.value())
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(accent)
        painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in _ARROW]))
        painter.drawEllipse(QPointF(0, -96), 12, 12)
        painter.end()


class Wind(QWidget):
    changed = pyqtSignal()

    def __init__(self, choices: Choices) -> None:
        super().__init__()
        self._choices = choices
        self.dial, self._words = WindDial(), Text(faint=True)
        self.direction = NumberEditor(0, 359, 0, _DEFAULT_FROM_DEG)
        self.direction.setSuffix("°")
        self.direction.setWrapping(True)
        self.direction.setToolTip(as_tooltip(tr("Clockwise from north: 270 is a west wind.")))
        self.speed = NumberEditor(0.5, 75, 1, _DEFAULT_SPEED_M_S)
        self.speed.setSuffix(" m/s")
        self.speed.setSingleStep(0.5)
        self.speed.setToolTip(as_tooltip(tr("At 10 m above open ground.")))
        numbers = QWidget()
        self._numbers = QFormLayout(numbers)
        self._numbers.setContentsMargins(8, 0, 0, 0)
        self._numbers.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for label, editor in ((tr("Wind from"), self.direction), (tr("Speed"), self.speed)):
            editor.setShowClearButton(False)
            editor.edited.connect(self._store)
            self._numbers.addRow(label, editor)
        self._numbers.addRow(self._words)
        beside = column(None, numbers, None, margin=0)
        column(row(self.dial, beside, stretched=beside), into=self, margin=0)
        self.dial.valueChanged.connect(self.direction.setValue)
        self._asks_direction = self._asks_speed = True
        self.restore()

    def ask(self, direction: bool, speed: bool) -> None:
        self._asks_direction, self._asks_speed = direction, speed
        self.setVisible(direction or speed)
        for widget in (self.dial, self.direction, self._numbers.labelForField(self.direction), self._words):
            widget.setVisible(direction)
        for widget in (self.speed, self._numbers.labelForField(self.speed)):
            widget.setVisible(speed)

    def values(self) -> dict[str, float]:
        direction = {"WIND_DIRECTION": self.direction.value()} if self._asks_direction else {}
        return direction | ({"WIND_SPEED": self.speed.value()} if self._asks_speed else {})

    def restore(self) -> None:
        for name, editor in (("WIND_DIRECTION", self.direction), ("WIND_SPEED", self.speed)):
            with QSignalBlocker(editor):
                editor.present(self._choices.get(name))
        self._follow_direction()

    def _store(self) -> None:
        self._choices.set("WIND_DIRECTION", self.direction.value())
        self._choices.set("WIND_SPEED", self.speed.value())
        self._follow_direction()
        self.changed.emit()

    def _follow_direction(self) -> None:
        names = (
            *(tr("A north wind"), tr("A north-east wind"), tr("An east wind"), tr("A south-east wind")),
            *(tr("A south wind"), tr("A south-west wind"), tr("A west wind"), tr("A north-west wind")),
        )
        self._words.setText(names[round(self.direction.value() / 45) % 8])
        self.dial.setValue(round(self.direction.value()))

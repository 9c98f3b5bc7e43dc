"""A chart of signed amounts, each with its label."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPalette
from qgis.PyQt.QtWidgets import QGridLayout, QWidget

from .widgets import BLUE, ORANGE, Text, as_tooltip, clear, number


class Bar(NamedTuple):
    label: str
    amount: float
    detail: str = ""


class Bars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(0, 1)
        self.shown: Sequence[Bar] = []

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self.shown = bars
        clear(self._grid)
        amounts = [0.0, *(bar.amount for bar in bars)]
        low, span = min(amounts), max(amounts) - min(amounts) or 1.0
        for line, bar in enumerate(bars):
            figure = Text(number(bar.amount, signed=True), wraps=False)
            figure.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            parts: list[QWidget] = [Text(bar.label, scale=0.92), _Stroke(-low / span, bar.amount / span), figure]
            for place, part in enumerate(parts):
                part.setToolTip(as_tooltip(bar.detail) if bar.detail else "")
                self._grid.addWidget(part, line, place)


class _Stroke(QWidget):
    def __init__(self, zero: float, length: float) -> None:
        """Both are shares of the width."""
        super().__init__()
        self._zero, self._length = zero, length
        self.setFixedSize(self.fontMetrics().height() * 4, self.fontMetrics().height())

    def paintEvent(self, event: Any) -> None:
        painter, width, height = QPainter(self), self.width() - 1, self.height()
        stroke = QRectF(self._zero * width, height * 0.15, self._length * width, height * 0.7).normalized()
        painter.fillRect(stroke, QColor(ORANGE if self._length > 0 else BLUE))
        painter.fillRect(QRectF(self._zero * width, 0, 1, height), self.palette().color(QPalette.ColorRole.Mid))
        painter.end()

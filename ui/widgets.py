"""Small widgets and layouts. Text that passes through here stays text, whatever markup a layer's name holds."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from enum import Enum
from html import escape
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QEvent, QLocale, QSize, Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices, QPalette
from qgis.PyQt.QtWidgets import (
    QBoxLayout,
    QFrame,
    QGridLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QToolButton,
    QWidget,
)

from ..processing_provider.resources import tr

BLUE, ORANGE = "#2f6f9f", "#d9661f"


class Tone(Enum):
    """As red, green and blue. They are used as tints, so that they suit light and dark themes."""

    NEUTRAL = "128, 138, 148"
    GOOD = "42, 140, 100"
    WARNING = "224, 150, 40"
    BAD = "200, 60, 40"


class Text(QLabel):
    def __init__(
        self, text: str = "", faint: bool = False, scale: float = 1.0, bold: bool = False, wraps: bool = True
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wraps)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        # Or one long word, such as a path, would widen the whole dock.
        self.setMinimumWidth(int(wraps))
        self.setText(text)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * scale * (0.92 if faint else 1))
        font.setBold(bold)
        self.setFont(font)
        if faint:
            red, green, blue, _ = self.palette().color(QPalette.ColorRole.WindowText).getRgb()
            self.setStyleSheet(f"QLabel {{ color: rgba({red}, {green}, {blue}, 175) }}")


class Banner(Text):
    """A tinted message that takes no room while it is empty."""

    def __init__(self, scale: float = 1.0) -> None:
        super().__init__(scale=scale)
        self.hide()

    def say(self, text: str, tone: Tone = Tone.NEUTRAL) -> None:
        self.setText(text)
        self.setStyleSheet(
            f"QLabel {{ background: rgba({tone.value}, 36); border-left: 4px solid rgb({tone.value}); padding: 5px }}"
        )
        self.setVisible(bool(text))


class Figures(QWidget):
    """A few large numbers in a row, each over its caption."""

    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(0)
        self.shown: dict[str, str] = {}

    def show_figures(self, figures: dict[str, str]) -> None:
        self.shown = figures
        clear(self._grid)
        self.setVisible(bool(figures))
        for place in range(self._grid.columnCount()):
            self._grid.setColumnStretch(place, 0)
        for place, (caption, figure) in enumerate(figures.items()):
            for line, text in enumerate((Text(figure, scale=1.35, bold=True, wraps=False), Text(caption, faint=True))):
                text.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
                self._grid.addWidget(text, line, place)
            self._grid.setColumnStretch(place, 1)


class Notes(QWidget):
    """What a run repaired, dropped or assumed, folded away under its count."""

    def __init__(self) -> None:
        super().__init__()
        self.toggle, self.text = QToolButton(), Text(faint=True)
        self.toggle.setAutoRaise(True)
        self.toggle.setCheckable(True)
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle.toggled.connect(self._unfold)
        self._list = scrolling(column(self.text, None, margin=0))
        self._list.setMaximumHeight(self.fontMetrics().height() * 6)
        column(self.toggle, self._list, into=self, margin=0)
        self._unfold(False)
        self.hide()

    def show_notes(self, notes: Sequence[str]) -> None:
        notes = list(dict.fromkeys(notes))
        self.toggle.setText(tr("Repaired or assumed ({})").format(len(notes)))
        self.text.setText("\n".join(f"• {note}" for note in notes))
        self.setVisible(bool(notes))

    def _unfold(self, is_open: bool) -> None:
        self.toggle.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
        self._list.setVisible(is_open)


def number(value: Any, signed: bool = False) -> str:
    """With about three digits, in the user's locale."""
    if not isinstance(value, int | float) or not math.isfinite(value):
        return "-"
    size = abs(value)
    decimals = 0 if size >= 100 or size == round(size) else 1 if size >= 10 else 2 if size >= 0.1 else 3
    sign = "" if round(size, decimals) == 0 else "\N{MINUS SIGN}" if value < 0 else "+" * signed
    locale = QLocale()
    locale.setNumberOptions(QLocale.NumberOption.DefaultNumberOptions)
    return sign + locale.toString(float(size), "f", decimals)


def as_tooltip(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def button(text: str, tooltip: str, slot: Callable[[], object], is_main: bool = False) -> QPushButton:
    result = QPushButton(text)
    result.setToolTip(as_tooltip(tooltip))
    result.setAutoDefault(False)
    result.clicked.connect(lambda: slot())
    if is_main:
        result.setStyleSheet(
            f"QPushButton {{ background: {BLUE}; color: white; font-weight: bold; border: none; border-radius: 3px;"
            " padding: 6px 18px } QPushButton:hover, QPushButton:focus { background: #255a82 }"
            f" QPushButton:disabled {{ background: rgba({Tone.NEUTRAL.value}, 130) }}"
        )
    return result


def tool_button(theme_icon: str, tooltip: str, slot: Callable[[], object]) -> QToolButton:
    result = QToolButton()
    result.setIcon(QgsApplication.getThemeIcon(theme_icon))
    result.setToolTip(as_tooltip(tooltip))
    result.setAccessibleName(tooltip)
    result.clicked.connect(lambda: slot())
    return result


def row(*parts: QWidget | None, stretched: QWidget | None = None) -> QWidget:
    """None stands for the spare room."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, QWidget(), 0, stretched)


def column(
    *parts: QWidget | None, into: QWidget | None = None, margin: int = 8, stretched: QWidget | None = None
) -> QWidget:
    return _box(QBoxLayout.Direction.TopToBottom, parts, QWidget() if into is None else into, margin, stretched)


class _SnugArea(QScrollArea):
    """Asks for just the height of its content."""

    def sizeHint(self) -> QSize:
        content = self.widget()
        height = content.heightForWidth(content.width()) if content.hasHeightForWidth() else content.sizeHint().height()
        return QSize(super().sizeHint().width(), height)

    def viewportEvent(self, event: Any) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
        return super().viewportEvent(event)


def scrolling(content: QWidget, is_snug: bool = False) -> QScrollArea:
    area = _SnugArea() if is_snug else QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    content.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


def clear(layout: Any) -> None:
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()


def open_in_browser(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))


def _box(
    direction: QBoxLayout.Direction,
    parts: Sequence[QWidget | None],
    holder: QWidget,
    margin: int,
    stretched: QWidget | None,
) -> QWidget:
    layout = QBoxLayout(direction, holder)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        else:
            layout.addWidget(part, int(part is stretched))
    return holder

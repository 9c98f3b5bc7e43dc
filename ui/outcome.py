"""How a training run ends: the verdict, the held-out scores and the plots of its report."""

import base64
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QRect, Qt
from qgis.PyQt.QtGui import QImage, QPainter
from qgis.PyQt.QtWidgets import QSizePolicy, QTabWidget, QWidget

from ..processing_provider.resources import pretty_unit, tr
from .widgets import Banner, Figures, Notes, Text, Tone, column, number


@dataclass
class Digest:
    """What the dialog shows of a report."""

    is_warning: bool = False
    plots: list[tuple[str, str, QImage]] = field(default_factory=list)
    """Each with its heading and its caption."""


def digest_of(report: Path) -> Digest:
    reader = _ReportReader()
    reader.feed(report.read_text(encoding="utf-8"))
    return reader.digest


class Outcome(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verdict, self.figures, self.plots, self.notes = Banner(scale=1.1), Figures(), QTabWidget(), Notes()
        column(self.verdict, self.figures, self.plots, self.notes, into=self, margin=0, stretched=self.plots)

    def show_outcome(self, found: dict[str, Any], digest: Digest, notes: list[str]) -> None:
        self.verdict.say(pretty_unit(found["SUMMARY"]), Tone.WARNING if digest.is_warning else Tone.NEUTRAL)
        self.figures.show_figures(
            {tr("held-out R²"): number(found["CV_R2"]), tr("held-out RMSE"): number(found["CV_RMSE"])}
        )
        self.notes.show_notes(notes)
        while self.plots.count():
            self.plots.widget(0).deleteLater()
            self.plots.removeTab(0)
        # The plot that bears out the verdict comes first.
        for heading, caption, image in sorted(digest.plots, key=lambda plot: "observed" not in plot[0].casefold()):
            picture = _Picture(image)
            picture.setAccessibleName(caption)
            page = column(picture, Text(caption, faint=True), stretched=picture)
            self.plots.addTab(page, heading.partition(",")[0].partition(":")[0].replace("&", "&&"))


class _ReportReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.digest = Digest()
        self._heading = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        self.digest.is_warning |= given.get("class") == "verdict warning"
        if tag == "h2":
            self._heading = ""
        elif tag == "img":
            image = QImage.fromData(base64.b64decode(given["src"].partition(",")[2]))
            self.digest.plots.append((self._heading, given["alt"], image))

    def handle_data(self, data: str) -> None:
        if self.lasttag == "h2":
            self._heading = self._heading or data


class _Picture(QWidget):
    """Whole and centred, and never larger than it was drawn."""

    def __init__(self, image: QImage) -> None:
        super().__init__()
        self._image = image
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def paintEvent(self, event: Any) -> None:
        size = self._image.size().scaled(self.size().boundedTo(self._image.size()), Qt.AspectRatioMode.KeepAspectRatio)
        place, ratio = QRect(self.rect().topLeft(), size), self.devicePixelRatioF()
        place.moveCenter(self.rect().center())
        smooth = Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation
        painter = QPainter(self)
        painter.fillRect(self.rect(), Qt.GlobalColor.white)
        painter.drawImage(place, self._image.scaled(size * ratio, *smooth))
        painter.end()

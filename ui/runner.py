"""One piece of background work at a time, with its progress bar, its Cancel button and its message."""

from collections.abc import Callable

from qgis.core import QgsProject
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QProgressBar, QPushButton, QWidget

from ..processing_provider.resources import tr
from .widgets import Banner, Tone, column, row
from .work import Work


class Runner(QWidget):
    busy_changed = pyqtSignal(bool)

    def __init__(self, ends_with_project: bool = True) -> None:
        super().__init__()
        self._work: Work | None = None
        self._on_success: Callable[[Work], None] | None = None
        self.progress = QProgressBar()
        self.cancel_button = QPushButton(tr("Cancel"))
        self.cancel_button.setAutoDefault(False)
        self.cancel_button.clicked.connect(self._cancel_by_hand)
        self.message = Banner()
        self._busy_row = row(self.progress, self.cancel_button)
        column(self._busy_row, self.message, into=self, margin=0)
        self.say("")
        if ends_with_project:
            QgsProject.instance().aboutToBeCleared.connect(self.cancel)

    @property
    def is_busy(self) -> bool:
        return self._work is not None

    def start(self, work: Work, on_success: Callable[[Work], None]) -> None:
        """Older work is cancelled, and its result is never shown."""
        self.stand_by()
        self._work, self._on_success = work, on_success
        self.progress.setRange(0, 0)
        work.progressChanged.connect(self._show_progress)
        work.start(self._end)
        self.say("")
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        self.stand_by()
        self.say("")
        self.busy_changed.emit(False)

    def stand_by(self) -> None:
        """Cancels, but keeps the progress bar in its place: newer work is about to start."""
        work, self._work, self._on_success = self._work, None, None
        if work is not None:
            work.cancel()

    def say(self, text: str, tone: Tone = Tone.NEUTRAL) -> None:
        self.message.say(text, tone)
        self._busy_row.setVisible(self.is_busy)
        self.setVisible(self.is_busy or bool(text))

    def _cancel_by_hand(self) -> None:
        self.cancel()
        self.say(tr("Cancelled. Nothing was changed."))

    def _show_progress(self, percent: float) -> None:
        if self.sender() is self._work and 0 < percent < 100:
            self.progress.setRange(0, 100)
            self.progress.setValue(round(percent))

    def _end(self, work: Work) -> None:
        if work is not self._work:
            return
        on_success, self._work, self._on_success = self._on_success, None, None
        if work.isCanceled():
            self._cancel_by_hand()
            return
        self.say(work.error, Tone.BAD)
        self.busy_changed.emit(False)
        if on_success and not work.error:
            try:
                on_success(work)
            except OSError as error:
                self.say(tr("The result could not be stored: {}").format(error), Tone.BAD)

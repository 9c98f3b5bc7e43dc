"""The training dialog: choose the truth, train in the background, read the verdict."""

import shutil
from functools import partial
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QApplication, QDialog, QFileDialog, QLabel, QStackedWidget, QTabWidget, QWidget

from ..processing_provider.resources import tr
from ..processing_provider.shared import MODEL_FILES
from .choices import Choices
from .editors import TextEditor
from .files import unused_path
from .model_facts import SUFFIX, library
from .outcome import Outcome, digest_of
from .runner import Runner
from .training_pages import SimulationsPage, TrainingPage
from .widgets import Banner, Text, Tone, as_tooltip, button, column, open_in_browser, row, scrolling
from .work import Results, Work


class TrainingDialog(QDialog):
    trained = pyqtSignal(str)
    """With the model's file."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("AirForm: train a model"))
        self._choices, self._model = Choices("training"), Path()
        self.runner, self.advice = Runner(ends_with_project=False), InstallAdvice()
        self.steps = QStackedWidget()
        self.steps.addWidget(self._build_questions())
        self.steps.addWidget(self._build_outcome())
        column(self.steps, into=self, margin=10)
        self.resize(self.fontMetrics().height() * 54, self.fontMetrics().height() * 42)
        self.runner.busy_changed.connect(self.train_button.setDisabled)
        for signal in (QgsProject.instance().readProject, QgsProject.instance().cleared):
            signal.connect(self._restore)
        self._restore()

    def train(self) -> None:
        page = self.pages[self.kinds.currentIndex()]
        if problem := page.problem():
            self.runner.say(problem, Tone.WARNING)
            return
        self._choices.set("kind", self.kinds.currentIndex())
        work = Work(tr("AirForm: training a model"))
        report = work.file("report.html")
        page.add_to(work, {"OUTPUT": work.file(f"model{SUFFIX}"), "REPORT": report})
        work.add_step(lambda *_: {"digest": digest_of(report)})
        self.runner.start(work, partial(self._finish, self.name.text().strip() or self.name.placeholderText()))

    def _build_questions(self) -> QWidget:
        self.simulations = SimulationsPage(
            tr("Learn a fast stand-in for a dispersion solver. Give a run for each simulated map, over several plans.")
        )
        self.monitors = TrainingPage(
            "airform:trainpoints",
            "monitors",
            tr(
                "Learn a city map from diffusion tubes or stations. Predictors are built from the layers that you give."
            ),
        )
        self.archive = TrainingPage(
            "airform:trainmapseries",
            "archive",
            tr("Learn hourly maps of one place from an archive of them, and a table of weather or station readings."),
        )
        self.pages = (self.simulations, self.monitors, self.archive)
        self.kinds = QTabWidget()
        for page, title in zip(self.pages, (tr("Simulations"), tr("Monitors"), tr("Map archive")), strict=True):
            self.kinds.addTab(scrolling(page), title)
        self.kinds.currentChanged.connect(self._turn_page)
        self.name = TextEditor()
        self.name.setToolTip(as_tooltip(tr("How the design panel lists the model. No earlier model is replaced.")))
        self.name.textEdited.connect(lambda name: self._choices.set("name", name))
        label = QLabel(tr("Model name"))
        label.setBuddy(self.name)
        self.train_button = button(tr("Train"), tr("You can go on working in QGIS meanwhile."), self.train, True)
        close = button(tr("Close"), tr("Any training goes on, and its verdict brings this window back."), self.close)
        last_row = row(label, self.name, self.train_button, close, stretched=self.name)
        return column(self.advice, self.kinds, self.runner, last_row, margin=0, stretched=self.kinds)

    def _build_outcome(self) -> QWidget:
        self.outcome, self.ready = Outcome(), Text()
        buttons = row(
            button(tr("Back"), tr("Change the inputs, and train again."), partial(self.steps.setCurrentIndex, 0)),
            button(tr("Full report"), tr("Opens in your browser."), lambda: open_in_browser(_report_of(self._model))),
            button(tr("Save a copy…"), tr("To pass the model on, or to use it in a script."), self._save_copy),
            None,
            button(tr("Done"), tr("Go on to the design panel."), self._leave, True),
        )
        return column(self.outcome, self.ready, buttons, margin=0, stretched=self.outcome)

    def _finish(self, name: str, work: Work) -> None:
        library().mkdir(parents=True, exist_ok=True)
        self._model = unused_path(library(), name, SUFFIX)
        shutil.move(work.file(f"model{SUFFIX}"), self._model)
        shutil.move(work.file("report.html"), _report_of(self._model))
        self.outcome.show_outcome(work.results[0], work.results[1]["digest"], work.notes)
        self.ready.setText(tr("The model '{}' is ready in the design panel.").format(self._model.stem))
        self.steps.setCurrentIndex(1)
        self.trained.emit(str(self._model))
        self.show()

    def _save_copy(self) -> None:
        suggestion = Path(QgsProject.instance().homePath() or Path.home()) / self._model.name
        path, _ = QFileDialog.getSaveFileName(self, tr("Save a copy"), str(suggestion), MODEL_FILES)
        if not path:
            return
        try:
            shutil.copyfile(self._model, path)
        except OSError as error:
            self.ready.setText(tr("The copy could not be saved: {}").format(error))
        else:
            self.ready.setText(tr("A copy is saved as {}.").format(path))

    def _leave(self) -> None:
        self.steps.setCurrentIndex(0)
        self.close()

    def _restore(self) -> None:
        self.kinds.setCurrentIndex(min(max(self._choices.get("kind", 0), 0), len(self.pages) - 1))
        self.name.present(self._choices.get("name", ""))
        self._turn_page()

    def _turn_page(self) -> None:
        names = (tr("Model from simulations"), tr("Model from monitors"), tr("Model from a map archive"))
        self.name.setPlaceholderText(names[self.kinds.currentIndex()])
        if not self.runner.is_busy:
            self.runner.say("")


class InstallAdvice(QWidget):
    """Takes no room unless a training library is missing."""

    def __init__(self) -> None:
        super().__init__()
        self.message, self._command = Banner(), ""
        self.copy_button = button(tr("Copy the command"), tr("To the clipboard."), self._copy)
        column(self.message, row(self.copy_button, None), into=self, margin=0)
        self.hide()
        work = Work(tr("AirForm: looking for the training libraries"))
        work.add_step(lambda *_: _missing_libraries())
        work.start(self._show)

    def _show(self, work: Work) -> None:
        if work.results and (found := work.results[0]):
            message = tr("This QGIS lacks {}, so only the methods that do without can be trained. {}")
            self.message.say(message.format(found["packages"], found["advice"]), Tone.WARNING)
            self._command = found["advice"].partition(": ")[2]
            self.show()

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._command)


def _missing_libraries() -> Results:
    from ..algorithms.learning.libraries import PACKAGES, install_advice, is_installed

    missing = [name for name in PACKAGES if not is_installed(name)]
    return (
        {"packages": ", ".join(map(PACKAGES.__getitem__, missing)), "advice": install_advice(missing)}
        if missing
        else {}
    )


def _report_of(model: Path) -> Path:
    return model.with_suffix(".html")

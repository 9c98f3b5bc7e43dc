"""Choosing a model, and reading what it was trained on."""

from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QWidget

from ..processing_provider.resources import tr
from ..processing_provider.shared import MODEL_FILES
from .choices import Choices
from .editors import Option, Picker
from .model_facts import SUFFIX, ModelFacts, library, read_facts
from .runner import Runner
from .widgets import Text, as_tooltip, column, number, row, scrolling, tool_button
from .work import Work


class ModelChooser(QWidget):
    changed = pyqtSignal()

    def __init__(self, choices: Choices) -> None:
        super().__init__()
        self._choices = choices
        self.facts: ModelFacts | None = None
        """None while the model is being read, and if it cannot be."""
        self.picker, self.runner, self.summary = Picker(), Runner(), Text(faint=True)
        self.picker.setAccessibleName(tr("Model"))
        self.picker.setToolTip(as_tooltip(tr("The built-in model, those that you trained, and any that you open.")))
        self.picker.activated.connect(lambda: self.choose(self.picker.chosen()))
        browse = tool_button("/mActionFileOpen.svg", tr("Open a model file…"), self._browse)
        self._about = tool_button("/mActionPropertiesWidget.svg", tr("What it knows, and its limits"), self.show_card)
        first_row = row(self.picker, browse, self._about, stretched=self.picker)
        column(first_row, self.summary, self.runner, into=self, margin=0)

    @property
    def name(self) -> str:
        return self.picker.currentText()

    def choose(self, path: str) -> None:
        self._choices.set("MODEL", path)
        self.restore()

    def restore(self) -> None:
        path = _found(self._choices.get("MODEL", ""))
        paths = dict.fromkeys(filter(None, [*sorted(map(str, library().glob(f"*{SUFFIX}"))), path]))
        built_in = Option("", tr("Built-in model of NOx from roads"))
        self.picker.offer([built_in, *(Option(own, Path(own).stem) for own in paths)], path)
        self._show(None)
        work = Work(tr("AirForm: reading a model"))
        work.add_step(lambda *_: {"facts": read_facts(path)})
        self.runner.start(work, lambda work: self._show(work.results[0]["facts"]))

    def show_card(self) -> None:
        if self.facts is not None:
            ModelCard(self, self.facts).show()

    def _show(self, facts: ModelFacts | None) -> None:
        self.facts = facts
        self._about.setEnabled(facts is not None)
        self.summary.setText(next(iter(facts.card.limits), facts.card.title) if facts else "")
        self.summary.setVisible(facts is not None)
        self.changed.emit()

    def _browse(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, tr("Open a model"), QgsProject.instance().homePath(), MODEL_FILES)
        if path:
            self.choose(path)


class ModelCard(QDialog):
    def __init__(self, parent: QWidget, facts: ModelFacts) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("About this model"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        card = facts.card
        sections = {
            tr("Limits"): "\n".join(f"• {limit}" for limit in card.limits),
            tr("Trained on"): card.trained_on,
            tr("Method"): card.method,
            tr("Validated on"): card.validated_on,
            tr("Held-out scores"): "\n".join(f"{name}: {number(score)}" for name, score in card.scores.items()),
            tr("Credit"): card.credit,
            tr("File"): facts.path,
        }
        parts = [Text(card.title, scale=1.2, bold=True)]
        for heading, text in sections.items():
            parts += [Text(heading, bold=True), Text(text)] if text else []
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.close)
        column(scrolling(column(*parts, None)), buttons, into=self)
        self.resize(self.fontMetrics().height() * 40, self.fontMetrics().height() * 38)


def _found(path: str) -> str:
    """A project that came from another computer finds its model beside itself."""
    home = QgsProject.instance().homePath()
    beside = Path(home) / path.replace("\\", "/").rpartition("/")[2]
    return str(beside) if path and home and not Path(path).is_file() and beside.is_file() else path

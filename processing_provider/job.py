"""One run of an algorithm: its parameters, its log, and outputs that appear only when all of it has worked."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterFileDestination,
    QgsProperty,
)
from qgis.PyQt.QtCore import QVariant

from ..algorithms.errors import CancelledError, InputError
from ..algorithms.files import Drafts
from ..algorithms.limits import parse_distances
from ..algorithms.progress import Progress, stage
from .resources import tr


class Job(ExitStack):
    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        super().__init__()
        self.algorithm, self.parameters, self.context, self.feedback = algorithm, parameters, context, feedback
        self.results: dict[str, Any] = {}
        self.notes: list[str] = []
        """What was repaired, dropped or assumed. Whatever is added here reaches the log."""
        self.files_in_use: set[Path] = set()
        self.layers_in_use: set[tuple[Path, str]] = set()
        """Files, each with the name of a layer in it, in lower case."""
        self.drafts = self.enter_context(Drafts())
        self.added_layers: dict[Path, list[Path]] = {}
        """For each database that is written to, the drafts of the layers to add."""
        self.last_steps: list[Callable[[], None]] = []
        """Changes to databases. They cannot be undone, so they come after the files have moved."""
        self._logged: set[str] = set()

    def complete(self) -> None:
        """Publishes the outputs. This is the last moment to cancel."""
        self._advance(1.0)
        with self.drafts.in_place():
            for step in self.last_steps:
                step()

    def __exit__(self, *error: Any) -> bool:
        self._log_notes()
        return bool(super().__exit__(*error))

    def given(self, name: str) -> bool:
        """Whether the algorithm has the parameter, and it has a value or a default."""
        definition = self.algorithm.parameterDefinition(name)
        if definition is None:
            return False
        value = self.parameters.get(name)
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = value.sink
        if isinstance(value, QgsProperty):
            value = value.value(self.context.expressionContext())[0]
        return not (_is_blank(value) and _is_blank(definition.defaultValue()))

    def label(self, name: str) -> str:
        return self.algorithm.parameterDefinition(name).description()

    def text(self, name: str) -> str:
        return self.algorithm.parameterAsString(self.parameters, name, self.context).strip() if self.given(name) else ""

    def texts(self, name: str) -> list[str]:
        """The values of a multiple field parameter."""
        return self.algorithm.parameterAsStrings(self.parameters, name, self.context) if self.given(name) else []

    def choice(self, name: str) -> str:
        return self.algorithm.parameterAsEnumString(self.parameters, name, self.context)

    def choices(self, name: str) -> list[str]:
        return self.algorithm.parameterAsEnumStrings(self.parameters, name, self.context)

    def flag(self, name: str) -> bool:
        return self.algorithm.parameterAsBoolean(self.parameters, name, self.context)

    def integer(self, name: str) -> int:
        return self.algorithm.parameterAsInt(self.parameters, name, self.context)

    def number(self, name: str) -> float:
        value = self.algorithm.parameterAsDouble(self.parameters, name, self.context)
        if not math.isfinite(value):
            raise InputError(tr("'{}' is not a number.").format(self.label(name)))
        return value

    def optional_number(self, name: str) -> float | None:
        return self.number(name) if self.given(name) else None

    def crs(self, name: str) -> QgsCoordinateReferenceSystem:
        """Not valid where none was given."""
        if not self.given(name):
            return QgsCoordinateReferenceSystem()
        return self.algorithm.parameterAsCrs(self.parameters, name, self.context)

    def distances(self, name: str) -> list[float]:
        """A list such as "50,100"."""
        return parse_distances(self.text(name), self.label(name))

    def input_file(self, name: str) -> Path:
        path = Path(self.algorithm.parameterAsFile(self.parameters, name, self.context))
        self.files_in_use.add(path.resolve())
        return path

    def output_file(self, name: str) -> Path:
        """Where to write an output. The file moves to its place when the job has succeeded."""
        is_file = isinstance(self.algorithm.parameterDefinition(name), QgsProcessingParameterFileDestination)
        resolve = self.algorithm.parameterAsFileOutput if is_file else self.algorithm.parameterAsOutputLayer
        self.results[name] = resolve(self.parameters, name, self.context)
        return self.draft_of(Path(self.results[name]))

    def draft_of(self, path: Path) -> Path:
        if path.resolve() in self.files_in_use:
            raise InputError(tr("'{}' is already an input or output of this run. Choose another file.").format(path))
        self.files_in_use.add(path.resolve())
        return self.drafts.add(path)

    def progress(self, start: float = 0.0, end: float = 1.0) -> Progress:
        return stage(self._advance, start, end)

    def note(self, notes: Iterable[str]) -> None:
        self.notes.extend(notes)
        self._log_notes()

    def _advance(self, share: float) -> None:
        if self.feedback.isCanceled():
            raise CancelledError(tr("Cancelled. No output was changed."))
        self._log_notes()
        if share * 100 > self.feedback.progress():
            self.feedback.setProgress(share * 100)

    def _log_notes(self) -> None:
        for note in self.notes:
            if note not in self._logged:
                self._logged.add(note)
                self.feedback.pushInfo(note)


def _is_blank(value: Any) -> bool:
    return value is None or isinstance(value, QVariant) or (isinstance(value, str | list) and not value)

"""Processing algorithms run in a background task, on snapshots of the project's layers."""

from __future__ import annotations

import shutil
import tempfile
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from qgis.core import (  # type: ignore[attr-defined]
    Qgis,
    QgsApplication,
    QgsMapLayer,
    QgsMessageLog,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsTask,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt, QVariant

from ..processing_provider.resources import tr
from .snapshots import Snapshot, snapshot_of

Results = dict[str, Any]
_Result = TypeVar("_Result")
Step = Callable[[QgsProcessingContext, QgsProcessingFeedback], Results]

# Also keeps Python's half of each task alive for as long as QGIS runs the other half.
_unfinished: set[Work] = set()


class Work(QgsTask):
    """Add the steps, and then `start`. The first step is taken to be the long one, and gives the progress."""

    def __init__(self, title: str, near: Path | None = None) -> None:
        """With `near`, outputs are written under that folder, from where even a large one moves in no time."""
        flags: Any = QgsTask.Flag.CanCancel | QgsTask.Flag.CancelWithoutPrompt | QgsTask.Flag.Silent
        super().__init__(title, flags)
        self.results: list[Results] = []
        """Of each step. A temporary table comes as a list of rows."""
        self.error = ""
        self._log: list[str] = []
        self._steps: list[Step] = []
        self._snapshots: dict[str, Snapshot] = {}
        self._feedback: list[QgsProcessingFeedback] = []
        self._transforms = QgsProject.instance().transformContext()
        self._context: QgsProcessingContext | None = None
        self._near = near
        self._folder: Path | None = None
        self._on_end: Callable[[Work], None] | None = None

    @property
    def notes(self) -> list[str]:
        """What the first step repaired, dropped or assumed."""
        summaries = [results.get("SUMMARY") for results in self.results]
        return [line for line in self._log if line not in summaries]

    def file(self, name: str) -> Path:
        """A place for an output. It is cleared away when the work has ended, so move out what should stay."""
        if self._folder is None and self._near is not None:
            with suppress(OSError):
                self._near.mkdir(parents=True, exist_ok=True)
                self._folder = Path(tempfile.mkdtemp(prefix="unfinished-", dir=self._near))
        self._folder = self._folder or Path(tempfile.mkdtemp(prefix="airform-"))
        return self._folder / name

    def reference(self, value: Any) -> Any:
        """The value as a parameter. A layer becomes the id by which the steps find its snapshot."""
        if isinstance(value, list):
            return [self.reference(item) for item in value]
        if isinstance(value, QgsMapLayer):
            if value.id() not in self._snapshots:
                self._snapshots[value.id()] = snapshot_of(value)
            return value.id()
        return str(value) if isinstance(value, Path) else value

    def add(self, algorithm_id: str, parameters: Mapping[str, Any]) -> None:
        algorithm = QgsApplication.processingRegistry().createAlgorithmById(algorithm_id)
        self.add_step(partial(_run, algorithm, {name: self.reference(value) for name, value in parameters.items()}))

    def add_step(self, step: Step) -> None:
        self._steps.append(step)
        self._feedback.append(QgsProcessingFeedback(False) if self._feedback else _Log(self._log))

    def start(self, on_end: Callable[[Work], None]) -> None:
        """`on_end` is called in the main thread, whether the work succeeded, failed or was cancelled."""
        self._on_end = on_end
        progress: Any = self._feedback[0].progressChanged
        progress.connect(self.setProgress, Qt.ConnectionType.DirectConnection)
        _unfinished.add(self)
        QgsApplication.taskManager().addTask(self)

    def cancel(self) -> None:
        for feedback in self._feedback:
            feedback.cancel()
        super().cancel()

    def run(self) -> bool:
        context = self._context = QgsProcessingContext()
        context.setTransformContext(self._transforms)
        context.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.NoCheck)
        try:
            for snapshot in self._snapshots.values():
                layer = _despite_false_deletion(snapshot)
                context.temporaryLayerStore().addMapLayer(layer)
            for step, feedback in zip(self._steps, self._feedback, strict=True):
                if not self.isCanceled():
                    self.results.append(_despite_false_deletion(partial(step, context, feedback)))
        except QgsProcessingException as error:
            self.error = str(error).strip()
            if self.error.startswith("Traceback"):
                self._report_fault(self.error)
        except Exception:
            self._report_fault(traceback.format_exc())
        finally:
            # Its layers are deleted in the main thread, for the reason that `_despite_false_deletion` gives.
            context.pushToThread(self.thread())
        # A failure is shown where the work was started, so the task manager need not announce it too.
        return True

    def finished(self, result: bool) -> None:
        if self not in _unfinished:
            return
        _unfinished.remove(self)
        if self._context is not None:
            self._context.temporaryLayerStore().removeAllMapLayers()
            self._context = None
        try:
            if self._on_end:
                self._on_end(self)
        finally:
            self._on_end = None
            self._snapshots.clear()
            self._steps.clear()
            if self._folder:
                shutil.rmtree(self._folder, ignore_errors=True)

    def _report_fault(self, trace: str) -> None:
        QgsMessageLog.logMessage(trace, "AirForm", Qgis.MessageLevel.Critical, False)
        message = tr("AirForm met a fault of its own: {}. The Log Messages panel has the details.")
        self.error = message.format(trace.strip().splitlines()[-1])


def is_working() -> bool:
    return bool(_unfinished)


def stop_all_work() -> None:
    """Returns when no task is inside the plugin's code any more."""
    works = list(_unfinished)
    for work in works:
        work.cancel()
    for work in works:
        if work in _unfinished:
            work.waitForFinished()
            work.finished(False)


class _Log(QgsProcessingFeedback):
    def __init__(self, lines: list[str]) -> None:
        super().__init__(False)
        self._lines = lines

    def pushInfo(self, info: str | None) -> None:
        self._lines.append(info or "")


def _despite_false_deletion(job: Callable[[], _Result]) -> _Result:
    """PyQt hears of a deletion in another thread only when the main thread is free, and then goes by the address.

    So it may declare a newer object at that address dead. The job itself was sound, and is run once more.
    """
    try:
        return job()
    except (RuntimeError, QgsProcessingException) as error:
        if "wrapped C/C++ object" not in str(error):
            raise
    return job()


def _run(algorithm: Any, parameters: Results, context: QgsProcessingContext, feedback: Any) -> Results:
    is_valid, problem = algorithm.checkParameterValues(parameters, context)
    if not is_valid:
        raise QgsProcessingException(problem)
    results, _ = algorithm.run(parameters, context, feedback, {}, False)
    for name, value in results.items():
        table = context.temporaryLayerStore().mapLayer(value) if isinstance(value, str) else None
        if isinstance(table, QgsVectorLayer):
            results[name] = [
                {field: None if isinstance(cell, QVariant) else cell for field, cell in row.attributeMap().items()}
                for row in table.getFeatures()
            ]
    return results

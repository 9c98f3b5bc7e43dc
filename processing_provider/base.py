"""What every algorithm shares: identity, help, and the one place where errors become messages."""

from collections.abc import Iterable
from html import escape
from typing import Any

from qgis.core import (  # type: ignore[attr-defined]
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ..algorithms.errors import AirFormError
from .job import Job
from .resources import icon, icon_path, tr

Definition = QgsProcessingParameterDefinition | QgsProcessingOutputDefinition


class Algorithm(QgsProcessingAlgorithm):
    """A subclass gives `theme`, `displayName`, `explanation`, `definitions` and `run_job`. Its module names it."""

    theme = ""

    def explanation(self) -> list[str]:
        """The paragraphs of the help."""
        raise NotImplementedError

    def definitions(self) -> Iterable[Definition]:
        raise NotImplementedError

    def run_job(self, job: Job) -> None:
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def groupId(self) -> str:
        return self.theme

    def group(self) -> str:
        return {
            "import": tr("Import"),
            "features": tr("Urban form and emissions"),
            "training": tr("Train"),
            "prediction": tr("Predict"),
            "assessment": tr("Assess and compare"),
        }[self.theme]

    def icon(self) -> QIcon:
        return icon(self.theme)

    def svgIconPath(self) -> str:
        return icon_path(self.theme)

    def shortDescription(self) -> str:
        return self.explanation()[0]

    def shortHelpString(self) -> str:
        return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in self.explanation())

    def createInstance(self) -> "Algorithm":
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        for definition in self.definitions():
            if isinstance(definition, QgsProcessingOutputDefinition):
                self.addOutput(definition)
            else:
                self.addParameter(definition)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        outcome = self._outcome(parameters, context, feedback or QgsProcessingFeedback())
        # QGIS never frees an exception that reaches it, so this one must not lead back to the run's data.
        if isinstance(outcome, str):
            raise QgsProcessingException(outcome)
        return outcome

    def _outcome(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any] | str:
        """The results, or the message that says why there are none."""
        try:
            with Job(self, parameters, context, feedback) as job:
                self.run_job(job)
                job.complete()
        except AirFormError as error:
            return str(error)
        except OSError as error:
            return tr("A file could not be read or written, and no output was changed: {}").format(error)
        except MemoryError:
            return tr("The memory ran out. Choose a smaller extent or larger cells.")
        except ModuleNotFoundError as error:
            message = tr("This QGIS lacks the Python package '{}'. The manual's page on installing says how to add it.")
            return message.format(error.name)
        return job.results

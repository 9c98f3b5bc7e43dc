from collections.abc import Iterable

from qgis.core import QgsProcessingOutputBoolean, QgsProcessingOutputNumber, QgsProcessingParameterPoint

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import pretty_unit, tr


class ExplainPoint(Algorithm):
    theme = "prediction"

    def displayName(self) -> str:
        return tr("Explain a point")

    def explanation(self) -> list[str]:
        return [
            tr("Gives the concentration at one place, its 90% interval, and what drives it there."),
            tr(
                "The effects add up to the concentration. With the built-in model, they are the near roads, the far "
                "roads, the buildings, and the details of the street."
            ),
            tr("A feature's effect is its Shapley value. It shows what the model responds to, not a proven cause."),
        ]

    def definitions(self) -> Iterable[Definition]:
        return [
            shared.model(),
            p.helped(QgsProcessingParameterPoint("POINT", tr("Place")), tr("On open ground.")),
            *shared.scene(),
            *shared.conditions(),
            p.vector_output(
                "OUTPUT",
                tr("Drivers"),
                tr("A row for each: its effect and, for a feature, its value here and its typical value."),
                p.TABLES,
            ),
            QgsProcessingOutputNumber("PREDICTED", tr("Concentration")),
            QgsProcessingOutputNumber("LOWER", tr("Lower end of the 90% interval")),
            QgsProcessingOutputNumber("UPPER", tr("Upper end of the 90% interval")),
            QgsProcessingOutputBoolean("IN_RANGE", tr("Like the training data")),
        ]

    def run_job(self, job: Job) -> None:
        import numpy as np

        from ...algorithms.arrays import bounds_of
        from ...algorithms.drivers import explain
        from ...algorithms.errors import InputError
        from .. import layers
        from ..layers.frame import Placed

        model = layers.read_model(job)
        point = self.parameterAsPoint(job.parameters, "POINT", job.context)
        crs, xy = self.parameterAsPointCrs(job.parameters, "POINT", job.context), np.array([[point.x(), point.y()]])
        reader = layers.SceneReader.for_model(job, model, [Placed("place", crs, bounds_of(xy))] * crs.isValid())
        prediction = layers.read_prediction(job, model, reader.frame, trust=True)
        prediction.require(reader.without_features())
        xy = reader.frame.points(xy, crs)
        found = explain(prediction, reader.read(bounds_of(xy), prediction.reach_m), xy[0], job.progress())
        if found is None:
            raise InputError(tr("This place is inside a building. Choose one on open ground."))
        job.results |= {
            "PREDICTED": found.predicted,
            "LOWER": found.lower,
            "UPPER": found.upper,
            "IN_RANGE": found.in_range,
        }
        columns = {
            "driver": [driver.label for driver in found.drivers],
            "effect": np.array([driver.effect for driver in found.drivers]),
            "value": np.array([driver.value for driver in found.drivers]),
            "typical": np.array([driver.typical for driver in found.drivers]),
            "value_unit": [pretty_unit(driver.unit).strip("-") for driver in found.drivers],
        }
        layers.write_table(job, "OUTPUT", columns)


ALGORITHM = ExplainPoint

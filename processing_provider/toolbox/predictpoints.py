from collections.abc import Iterable

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class PredictPoints(Algorithm):
    theme = "prediction"

    def displayName(self) -> str:
        return tr("Predict at points")

    def explanation(self) -> list[str]:
        return [
            tr(
                "Adds a predicted concentration, its 90% interval and whether it lies in the training range to each "
                "point or row."
            ),
            tr(
                "Fields, times and winds that the model needs are read from the rows, by name. A model of maps "
                "gives no value inside a building. A point on a facade gets the nearest open cell."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        return [
            shared.model(),
            p.vector("INPUT", tr("Points or rows"), tr("A model of fields alone needs no geometry."), p.TABLES),
            *shared.scene(),
            *shared.conditions(),
            *p.advanced(*shared.row_settings()),
            p.vector_output(
                "OUTPUT",
                tr("Predictions"),
                tr("The input with predicted, lower, upper, in_range, dissimilar and drift."),
                p.TABLES,
            ),
        ]

    def run_job(self, job: Job) -> None:
        import numpy as np

        from ...algorithms.monitors.predicting import predict_rows, require_for_rows
        from .. import layers

        model = layers.read_model(job)
        sites = layers.Sites(job, model)
        prediction = layers.read_prediction(job, model, sites.reader.frame, trust=True)
        rows = sites.rows_for(prediction)
        require_for_rows(prediction, sites.reader.without_features(), rows)
        bands = predict_rows(prediction, sites.scene(prediction.reach_m), rows, job.progress(0, 0.95))
        if missing := int(np.isnan(bands[0]).sum()):
            job.note(
                [f"{missing:,} rows have no prediction: they lie in a building, or lack a location, time or wind."]
            )
        if outside := int((bands[3] == 0).sum()):
            job.note(
                [f"{outside:,} rows are outside the training range, lack an input, or lie at the edge of the data."]
            )
        names = ("predicted", "lower", "upper", "in_range", "dissimilar", "drift")
        layers.write_with_columns(
            job, "OUTPUT", sites.vector, dict(zip(names, bands, strict=True)), layers.styles.POLLUTION
        )


ALGORITHM = PredictPoints

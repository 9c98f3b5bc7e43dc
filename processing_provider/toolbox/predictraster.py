from collections.abc import Iterable

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class PredictRaster(Algorithm):
    theme = "prediction"

    def displayName(self) -> str:
        return tr("Predict a map")

    def explanation(self) -> list[str]:
        return [
            tr("Maps the street-level concentration of a layout, for one wind or as a mean over a year of winds."),
            tr(
                "With no model, the built-in screening model maps the NOx that the roads add. It was trained on "
                "simulations, and knows nothing of terrain, trees or stability."
            ),
            tr(
                "The trust layer holds a 90% interval, whether each cell is like the training data, and the Drifter "
                "indicator."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        return [
            shared.model(),
            *shared.scene(),
            *shared.conditions(),
            *shared.grid(None),
            p.raster_output("OUTPUT", tr("Concentration"), tr("Nodata inside buildings.")),
            p.raster_output(
                "TRUST",
                tr("Trust"),
                tr("Bands lower, upper, in_range, dissimilarity and drift."),
                optional=True,
                offered=False,
            ),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.features.edges import Edges
        from ...algorithms.grid import Grid
        from ...algorithms.prediction import TRUST_BANDS
        from .. import layers

        model = layers.read_model(job)
        reader = layers.SceneReader.for_model(job, model)
        prediction = layers.read_prediction(job, model, reader.frame, trust=job.given("TRUST"))
        prediction.require(reader.without_features())
        scene, grid = reader.read_on_grid(prediction.reach_m, model.cell_m)
        if edges := Edges.of(model.features, scene):
            job.note(edges.notes(Grid.over(grid.bounds, grid.cell_m * (max(grid.shape) // 200 + 1)).centres(), "map"))
        tiles, quantity, crs = prediction.on_grid(scene, grid, job.progress()), prediction.quantity, reader.frame.crs
        output = layers.RasterOutput(
            job, "OUTPUT", crs, grid, [(quantity.pollutant or "concentration", quantity.unit)], quantity
        )
        trust_bands = [(name, "-" if name in ("in_range", "dissimilarity") else quantity.unit) for name in TRUST_BANDS]
        trust = layers.RasterOutput(job, "TRUST", crs, grid, trust_bands) if prediction.trust else None
        for tile, bands in tiles:
            output.write(tile, bands[:1])
            if trust:
                trust.write(tile, bands[1:])
        output.finish(output.ramp(layers.styles.POLLUTION))
        if trust:
            dimmed = {0: ("#99606a73", tr("Outside the training range"))}
            trust.finish(layers.styles.classes(dimmed, TRUST_BANDS.index("in_range") + 1))


ALGORITHM = PredictRaster

from collections.abc import Iterable

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class MorphologyRaster(Algorithm):
    theme = "features"

    def displayName(self) -> str:
        return tr("Morphology raster")

    def explanation(self) -> list[str]:
        return [
            tr(
                "Maps building density, volume density, frontal area index, plot ratio, mean height, spread of "
                "heights and road density for a circle around every cell centre."
            ),
            tr(
                "The bands are named BD_50 and so on. The last ones, edge_50 and so on, are 1 where the circle runs "
                "off the data."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        return [
            *shared.survey(),
            *shared.grid(10.0),
            shared.data_area(),
            p.raster_output("OUTPUT", tr("Morphology"), tr("One named band for each indicator and radius.")),
        ]

    def run_job(self, job: Job) -> None:
        from .. import layers

        reader = layers.SceneReader.of(job)
        survey = layers.read_survey(job, reader)
        scene, grid = reader.read_on_grid(max(survey.radii_m))
        output, flagged = layers.RasterOutput(job, "OUTPUT", reader.frame.crs, grid, survey.bands), 0.0
        for tile, bands in survey.on_grid(scene, grid, layers.read_covers(job, reader), job.progress()):
            output.write(tile, bands)
            flagged += float(bands[-1].sum()) / grid.size
        if flagged:
            job.note(
                [f"Edge of the data: the widest circle runs off it in {flagged:.0%} of the cells. See the edge bands."]
            )
        output.finish(output.ramp(layers.styles.FORM))


ALGORITHM = MorphologyRaster

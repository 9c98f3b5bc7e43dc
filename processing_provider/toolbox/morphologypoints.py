from collections.abc import Iterable

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class MorphologyPoints(Algorithm):
    theme = "features"

    def displayName(self) -> str:
        return tr("Morphology at points or in zones")

    def explanation(self) -> list[str]:
        return [
            tr(
                "Adds building density, volume density, frontal area index, plot ratio, mean height, spread of "
                "heights and road density to points or zones."
            ),
            tr(
                "Around points they are exact for true circles, in fields such as BD_50. In a zone, the polygon "
                "takes the circle's place, and the fields are BD and so on. Overlaps count once, party walls do not "
                "count, and courtyard walls do."
            ),
            tr("The edge fields are 1 where a circle or zone runs off the data."),
        ]

    def definitions(self) -> Iterable[Definition]:
        return [
            p.vector(
                "INPUT", tr("Points or zones"), tr("Polygons are zones. A table with coordinates also works."), p.TABLES
            ),
            *shared.survey(),
            shared.data_area(),
            *p.advanced(shared.input_crs()),
            p.vector_output("OUTPUT", tr("Morphology"), tr("The input with the indicators added.")),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.morphology.places import survey_places
        from .. import layers

        vector = layers.Vector.of(job, "INPUT")
        reader = layers.SceneReader.of(job, [vector.placed])
        survey, places = layers.read_survey(job, reader), reader.frame.geometries(vector.own_geometries, vector.crs)
        columns = survey_places(
            survey, places, reader.read, layers.read_covers(job, reader), vector.name, job.notes, job.progress(0, 0.95)
        )
        layers.write_with_columns(job, "OUTPUT", vector, columns, layers.styles.FORM)


ALGORITHM = MorphologyPoints

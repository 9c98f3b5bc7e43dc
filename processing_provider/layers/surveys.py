"""Which morphology indicators a job asks for, and where its data ends."""

from ...algorithms.cleaning.geometry import POLYGONS, repair
from ...algorithms.errors import InputError
from ...algorithms.morphology.cover import Cover
from ...algorithms.morphology.names import INDICATORS
from ...algorithms.morphology.survey import Survey
from ...algorithms.morphology.walls import Winds
from ..job import Job
from .conditions import read_rose
from .scenes import SceneReader
from .vectors import Vector

_FAI_SECTORS = 72


def read_survey(job: Job, reader: SceneReader) -> Survey:
    """An indicator whose layer was not given is left out."""
    chosen = [name for name in INDICATORS if name in job.choices("INDICATORS")]
    possible = [name for name in chosen if ("ROADS" if name == "RD" else "BUILDINGS") in reader.vectors]
    if not possible:
        raise InputError("Give a buildings layer, or for RD a roads layer.")
    if skipped := [name for name in chosen if name not in possible]:
        job.notes.append(f"Left out, as their layer was not given: {', '.join(skipped)}.")
    reader.needs_heights = bool(set(possible) - {"BD", "RD"})
    return Survey(possible, job.distances("RADII"), _winds(job))


def read_covers(job: Job, reader: SceneReader) -> list[Cover]:
    """Empty where the user drew no area, which leaves it to be estimated."""
    vector = Vector.optional(job, "DATA_AREA")
    if vector is None:
        return []
    polygons, _ = repair(vector.read(reader.frame, [])[1], POLYGONS, vector.name, job.notes)
    if not len(polygons):
        raise InputError(f"'{vector.name}' holds no polygon.")
    return [Cover.of_area(polygons)]


def _winds(job: Job) -> Winds:
    if rose := read_rose(job):
        return [(direction, share) for direction, _, share in rose.sectors(_FAI_SECTORS)]
    return [(job.number("WIND_DIRECTION"), 1.0)] if job.given("WIND_DIRECTION") else None

from collections.abc import Iterable
from pathlib import Path

from ...algorithms.errors import InputError
from .. import parameters as p
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class ImportSimulation(Algorithm):
    theme = "import"

    def displayName(self) -> str:
        return tr("Import a simulation")

    def explanation(self) -> list[str]:
        return [
            tr(
                "Turns a file of PALM, GRAL, AERMOD or ADMS into a street-level map in ug/m3 that training takes as "
                "it is."
            ),
            tr(
                "The map is the mean over the chosen times and heights. Scattered receptors are gridded. PALM's "
                "static driver and GRAL's building heights give buildings and trees. GRAL's line sources give roads, "
                "and its weather files a wind table."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        times = tr("A date and time, or for PALM, seconds from the start. By default, all times.")
        return [
            p.file("INPUT", tr("Simulator file"), tr("Its format is told by its content, not its ending.")),
            p.crs(
                "CRS",
                tr("Coordinate system"),
                tr("Where the file names none. Without one, the map is in local metres."),
            ),
            p.text(
                "VARIABLE",
                tr("Variable"),
                tr("Needed if the file holds several: a PALM variable, an ADMS pollutant or an AERMOD source group."),
            ),
            p.file(
                "BUILDINGS_FILE",
                tr("Static driver or building heights"),
                tr("Of the same PALM or GRAL run. It gives the ground, and masks the buildings."),
                optional=True,
            ),
            *p.advanced(
                p.text("FIRST_TIME", tr("First time"), times),
                p.text("LAST_TIME", tr("Last time"), times),
                p.number("LOWEST", tr("Lowest height (m)"), tr("Above the ground."), 1.0),
                p.number(
                    "HIGHEST",
                    tr("Highest height (m)"),
                    tr("If no level lies between the two, the nearest is used."),
                    4.0,
                ),
                p.number(
                    "LEVEL_THICKNESS",
                    tr("Thickness of PALM's levels (m)"),
                    tr("For terrain-following output, which only numbers its levels."),
                    None,
                    0.01,
                ),
                p.number(
                    "CELL_SIZE",
                    tr("Cell size for scattered receptors (m)"),
                    tr("By default, about half their spacing."),
                ),
            ),
            p.raster_output(
                "OUTPUT",
                tr("Map"),
                tr("The concentration, or from a static driver, the heights of buildings, canopy and terrain."),
                optional=True,
            ),
            p.vector_output(
                "BUILDINGS", tr("Buildings"), tr("With a height field."), p.POLYGONS, optional=True, offered=False
            ),
            p.vector_output("TREES", tr("Trees"), tr("With a height field."), p.POLYGONS, optional=True, offered=False),
            p.vector_output(
                "ROADS",
                tr("Roads"),
                tr("From GRAL's line.dat, with an emission field."),
                p.LINES,
                optional=True,
                offered=False,
            ),
            p.vector_output(
                "WIND",
                tr("Wind table"),
                tr("From GRAL's meteopgt.all or mettimeseries.dat."),
                p.TABLES,
                optional=True,
                offered=False,
            ),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.formats import gral
        from .. import layers
        from ..layers.simulators import head_of, write_simulation

        path = job.input_file("INPUT")
        head = head_of(path).decode("utf-8-sig", "replace")
        if gral.is_weather(head):
            _require_output(job, "WIND", path)
            layers.write_table(job, "WIND", gral.read_weather(path, head))
        elif gral.is_line_sources(head):
            _require_output(job, "ROADS", path)
            lines, emissions = gral.read_line_sources(path)
            layers.write_table(job, "ROADS", {"emission": emissions}, lines, job.crs("CRS"), dimension=1)
        else:
            write_simulation(job, path)


def _require_output(job: Job, name: str, path: Path) -> None:
    if not job.given(name):
        raise InputError(tr("'{}' holds no map. Choose the output '{}'.").format(path.name, job.label(name)))


ALGORITHM = ImportSimulation

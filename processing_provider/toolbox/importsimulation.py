from collections.abc import Iterable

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
                "static driver and GRAL's building heights give buildings and trees. GRAL's weather files give a "
                "wind table."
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
                "WIND",
                tr("Wind table"),
                tr("From GRAL's meteopgt.all or mettimeseries.dat."),
                p.TABLES,
                optional=True,
                offered=False,
            ),
        ]

    def run_job(self, job: Job) -> None:
        import numpy as np

        from ...algorithms.formats import gral
        from ...algorithms.formats.simulation import Choice
        from .. import layers
        from ..layers.simulators import head_of, read_simulation

        path = job.input_file("INPUT")
        if gral.is_weather(head := head_of(path).decode("utf-8-sig", "replace")):
            if not job.given("WIND"):
                raise InputError(
                    tr("'{}' holds weather, not a map. Choose a wind table as the output.").format(path.name)
                )
            layers.write_table(job, "WIND", gral.read_weather(path, head))
            return
        times, heights = map(job.text, ("FIRST_TIME", "LAST_TIME")), sorted(map(job.number, ("LOWEST", "HIGHEST")))
        choice = Choice(
            job.text("VARIABLE"),
            next(times),
            next(times),
            heights[0],
            heights[1],
            job.optional_number("LEVEL_THICKNESS"),
            job.optional_number("CELL_SIZE"),
            job.notes,
        )
        simulation, crs = read_simulation(job, path, choice)
        if job.given("OUTPUT"):
            output = layers.RasterOutput(
                job, "OUTPUT", crs, simulation.grid, list(simulation.bands), simulation.quantity
            )
            output.write(simulation.grid, np.stack(list(simulation.bands.values())))
            output.finish(output.ramp(layers.styles.POLLUTION if simulation.quantity else layers.styles.FORM))
        for name, outlines in (("BUILDINGS", simulation.buildings), ("TREES", simulation.trees)):
            if job.given(name):
                if outlines is None:
                    raise InputError(tr("'{}' holds no {}. Leave that output out.").format(path.name, name.lower()))
                layers.write_table(job, name, {"height": outlines.heights_m}, outlines.polygons, crs, dimension=2)


ALGORITHM = ImportSimulation

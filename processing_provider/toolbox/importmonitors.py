from collections.abc import Iterable

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class ImportMonitors(Algorithm):
    theme = "import"

    def displayName(self) -> str:
        return tr("Import monitors")

    def explanation(self) -> list[str]:
        return [
            tr(
                "Turns the export of a monitoring network, wide or long, CSV or spreadsheet, into the points that "
                "training on monitors takes and the table that training on a map series takes."
            ),
            tr(
                "Titles above the header, decimal commas, words for missing values and times of 24:00 are "
                "understood. A file named stations or sites beside the readings is used as the list of stations."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        usual = tr("Needed only if it does not have a usual name.")
        return [
            p.file(
                "INPUT",
                tr("Readings"),
                tr("A CSV file or a spreadsheet. From a script, also a folder of them."),
                "Tables (*.csv *.tsv *.txt *.xlsx *.ods)",
            ),
            p.flag(
                "WHOLE_FOLDER",
                tr("Read every table in its folder"),
                tr("For exports with a file for each station or year."),
            ),
            p.vector(
                "STATIONS",
                tr("List of stations"),
                tr("Points, or a table with coordinates, with the names or codes that the readings use."),
                p.TABLES,
                optional=True,
            ),
            shared.time_marks("TIME_MARKS", tr("Hourly times mark the hour's")),
            *p.advanced(
                p.text("SITE_FIELD", tr("Site field"), usual),
                p.text("TIME_FIELD", tr("Time field"), usual),
                p.text("VALUE_FIELD", tr("Field for the table by time"), tr("By default, the first pollutant.")),
                p.text("SHEET", tr("Sheet"), tr("By default, the first that holds a table.")),
                shared.input_crs(),
            ),
            p.vector_output(
                "OUTPUT",
                tr("Readings by site"),
                tr("A row for each site and time: site, time, and the values."),
                p.TABLES,
            ),
            p.vector_output(
                "TABLE",
                tr("Table by time"),
                tr("A row for each time, and a field for each site."),
                p.TABLES,
                optional=True,
                offered=False,
            ),
        ]

    def run_job(self, job: Job) -> None:
        from .. import layers
        from ..layers.field_names import free_names
        from ..layers.monitor_files import read_monitor_files

        monitors, crs = read_monitor_files(job)
        keys = {"site": monitors.sites} | ({} if monitors.times is None else {"time": monitors.times})
        # The readings may hold another field named site or time than the one that was chosen.
        others = dict(zip(free_names(keys, monitors.columns, None), monitors.columns.values(), strict=True))
        layers.write_table(job, "OUTPUT", keys | others, monitors.locations and monitors.locations.geometries, crs)
        if job.given("TABLE"):
            layers.write_table(job, "TABLE", monitors.wide(job.text("VALUE_FIELD"), job.notes))


ALGORITHM = ImportMonitors

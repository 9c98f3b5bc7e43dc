"""Opening the files of a monitoring network, with their list of stations."""

from pathlib import Path

from ...algorithms.errors import InputError
from ...algorithms.formats.monitors import SITE_NAMES, Layout, Monitors, Stations, read_monitors
from ...algorithms.tables.locations import locations_in
from ...algorithms.tables.sheets import as_table
from ..job import Job
from ..shared import is_hour_ending
from .frame import WGS84, Crs
from .sheets import SHEET_SUFFIXES, sheet_rows
from .vectors import Vector


def read_monitor_files(job: Job) -> tuple[Monitors, Crs]:
    given = job.input_file("INPUT")
    folder = given if given.is_dir() else given.parent
    sheets = sorted(
        path for path in folder.glob("*") if path.suffix.lower() in SHEET_SUFFIXES and path.name[0] not in "~."
    )
    lists = [path for path in sheets if path.stem.lower() in ("stations", "sites") and path != given]
    stations, crs = _stations(job, lists)
    paths = [given]
    if given.is_dir() or job.flag("WHOLE_FOLDER"):
        paths = [
            path for path in sheets if path not in lists and (path == given or path.resolve() not in job.files_in_use)
        ]
    if not paths:
        raise InputError(f"'{folder}' holds no CSV file or spreadsheet of readings.")
    job.files_in_use.update(path.resolve() for path in paths + lists)
    layout, parts = (
        Layout(job.text("SITE_FIELD"), job.text("TIME_FIELD"), is_hour_ending(job, "TIME_MARKS"), stations),
        [],
    )
    for done, path in enumerate(paths):
        job.progress(0, 0.4)(done / len(paths))
        parts.append(read_monitors(path, sheet_rows(path, job.text("SHEET")), layout, job.notes))
    monitors = Monitors.stacked(parts)
    job.note(monitors.notes)
    if stations and (job.given("STATIONS") or monitors.locations is None):
        job.notes.append(f"The locations are from '{stations.name}'.")
        monitors = monitors.placed(stations, job.notes)
    if monitors.locations is None:
        job.notes.append(
            "The sites have no locations, so the result is a plain table. Give a list of stations to place them."
        )
    elif job.given("INPUT_CRS") and not crs.isValid():
        crs = job.algorithm.parameterAsCrs(job.parameters, "INPUT_CRS", job.context)
    return monitors, Crs(WGS84) if monitors.locations and monitors.locations.in_degrees else crs


def _stations(job: Job, beside: list[Path]) -> tuple[Stations | None, Crs]:
    """The list that was given, or else a file named stations or sites beside the readings."""
    if vector := Vector.optional(job, "STATIONS", SITE_NAMES):
        return Stations.of(vector.table, vector.own_geometries, False), vector.crs
    for path in beside:
        table = as_table(path, sheet_rows(path), SITE_NAMES)
        if locations := locations_in(table):
            return Stations.of(table, locations.geometries, locations.in_degrees), Crs()
    return None, Crs()

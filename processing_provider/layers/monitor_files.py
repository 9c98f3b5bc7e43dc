"""Opening the files of a monitoring network, with their list of stations."""

from pathlib import Path

from ...algorithms.errors import InputError
from ...algorithms.formats.monitors import SITE_NAMES, Layout, Monitors, Stations, read_monitors
from ...algorithms.tables.locations import LOCATION_NAMES, locations_in
from ...algorithms.tables.sheets import as_table
from ..job import Job
from ..shared import is_hour_ending
from .frame import Crs
from .sheets import SHEET_SUFFIXES, sheet_rows
from .vectors import Vector, table_crs

_LIST_NAMES = ("stations", "sites")


def read_monitor_files(job: Job) -> tuple[Monitors, Crs]:
    paths, lists = _files(job)
    stations, crs = _stations(job, lists)
    layout = Layout(job.text("SITE_FIELD"), job.text("TIME_FIELD"), is_hour_ending(job, "TIME_MARKS"), stations)
    parts = []
    for done, path in enumerate(paths):
        job.progress(0, 0.4)(done / len(paths))
        parts.append(read_monitors(path, sheet_rows(path, job.text("SHEET"), job.progress()), layout, job.notes))
    monitors = Monitors.stacked(parts)
    job.note(monitors.notes)
    # A list that nobody asked for may belong to other readings.
    fits = stations and monitors.locations is None and any(site in stations for site in set(monitors.sites.tolist()))
    if stations and (job.given("STATIONS") or fits):
        job.notes.append(f"The locations are from '{stations.name}'.")
        return monitors.placed(stations, job.notes), crs
    if monitors.locations is None:
        job.notes.append(
            "The sites have no locations, so the result is a plain table. Give a list of stations to place them."
        )
    return monitors, table_crs(job, monitors.locations)


def _files(job: Job) -> tuple[list[Path], list[Path]]:
    """The files of readings, and the files beside them that are named like a list of stations."""
    given = job.input_file("INPUT")
    folder = given if given.is_dir() else given.parent
    sheets = sorted(p for p in folder.glob("*") if p.suffix.lower() in SHEET_SUFFIXES and p.name[0] not in "~.")
    lists, paths = [path for path in sheets if path.stem.lower() in _LIST_NAMES and path != given], [given]
    if given.is_dir() or job.flag("WHOLE_FOLDER"):
        listed = Vector.optional(job, "STATIONS")
        others = {path.resolve() for path in (*lists, listed and listed.path) if path}
        paths = [path for path in sheets if path == given or path.resolve() not in others]
    if not paths:
        raise InputError(f"'{folder}' holds no CSV file or spreadsheet of readings.")
    job.files_in_use.update(path.resolve() for path in paths + lists)
    return paths, lists


def _stations(job: Job, beside: list[Path]) -> tuple[Stations | None, Crs]:
    site_field = job.text("SITE_FIELD")
    if vector := Vector.optional(job, "STATIONS", (site_field, *SITE_NAMES)):
        return Stations.of(vector.table, vector.own_geometries, False, site_field), vector.crs
    for path in beside:
        table = as_table(path, sheet_rows(path), (site_field, *SITE_NAMES, *LOCATION_NAMES))
        if locations := locations_in(table):
            return Stations.of(table, locations.geometries, locations.in_degrees, site_field), table_crs(job, locations)
    return None, Crs()

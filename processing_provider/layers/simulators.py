"""A simulator's file as layers. Its format is told by its content."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from qgis.core import QgsRasterLayer

from ...algorithms.errors import InputError
from ...algorithms.formats import adms, aermod, gral, palm
from ...algorithms.formats.simulation import Choice, Simulation
from ...algorithms.limits import MAX_IMPORTED_CELLS, require_at_most
from ...algorithms.rasters import Raster
from ..job import Job
from . import styles
from .frame import Crs, Frame
from .netcdf import SIGNATURES, NetCdfFile
from .raster_output import RasterOutput
from .rasters import RasterSource
from .vector_output import write_table

_HEAD_BYTES = 8000


def head_of(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"'{path}' is not a file.")
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def write_simulation(job: Job, path: Path) -> None:
    """The file's map, buildings and trees, each where the job asks for it."""
    simulation, crs = read_simulation(job, path, _choice(job))
    if job.given("OUTPUT"):
        output = RasterOutput(job, "OUTPUT", crs, simulation.grid, list(simulation.bands), simulation.quantity)
        output.write(simulation.grid, np.stack(list(simulation.bands.values())))
        output.finish(output.ramp(styles.POLLUTION if simulation.quantity else styles.FORM))
    for name, outlines in (("BUILDINGS", simulation.buildings), ("TREES", simulation.trees)):
        if job.given(name):
            if outlines is None:
                raise InputError(f"'{path.name}' holds no {name.lower()}. Leave that output out.")
            write_table(job, name, {"height": outlines.heights_m}, outlines.polygons, crs, dimension=2)


def read_simulation(job: Job, path: Path, choice: Choice) -> tuple[Simulation, Crs]:
    """The coordinate system is the job's CRS, or else the file's own. It is not valid where there is neither."""
    crs = job.crs("CRS")
    companion, start = job.input_file("BUILDINGS_FILE") if job.given("BUILDINGS_FILE") else None, head_of(path)
    if start.startswith(SIGNATURES):
        return _read_palm(job, NetCdfFile(path), NetCdfFile(companion) if companion else None, crs, choice)
    head = start.decode("utf-8-sig", "replace")
    if gral.is_ascii_grid(head):
        return _read_gral(job, path, head, companion, choice), crs
    if aermod.is_aermod(head):
        return aermod.read_aermod(path, choice, job.progress(0, 0.9)), crs
    if adms.is_adms(head):
        return adms.read_adms(path, choice), crs
    raise InputError(f"'{path.name}' is not a file of PALM, GRAL, AERMOD or ADMS that AirForm can read.")


def _choice(job: Job) -> Choice:
    lowest_m, highest_m = sorted(map(job.number, ("LOWEST", "HIGHEST")))
    return Choice(
        variable=job.text("VARIABLE"),
        first_time=job.text("FIRST_TIME"),
        last_time=job.text("LAST_TIME"),
        lowest_m=lowest_m,
        highest_m=highest_m,
        level_m=job.optional_number("LEVEL_THICKNESS"),
        cell_m=job.optional_number("CELL_SIZE"),
        notes=job.notes,
    )


def _read_palm(
    job: Job, file: NetCdfFile, static: NetCdfFile | None, crs: Crs, choice: Choice
) -> tuple[Simulation, Crs]:
    if palm.is_static_driver(file):
        simulation = palm.read_static(file, choice)
    else:
        simulation = palm.read_output(file, static, choice, job.progress(0, 0.9))
        if static and (job.given("BUILDINGS") or job.given("TREES")):
            city = palm.read_static(static, choice)
            simulation = replace(simulation, buildings=city.buildings, trees=city.trees)
    crs = crs if crs.isValid() else Crs(palm.epsg_of(file) or (palm.epsg_of(static) if static else ""))
    if not crs.isValid():
        raise InputError(
            f"'{file.name}' does not name its coordinate system. Choose the CRS of its origin_x and origin_y."
        )
    return simulation, crs


def _read_gral(job: Job, path: Path, head: str, companion: Path | None, choice: Choice) -> Simulation:
    def opened(file: Path) -> Raster:
        layer = QgsRasterLayer(str(file), file.name, "gdal", QgsRasterLayer.LayerOptions(False))
        if not layer.isValid():
            raise InputError(f"'{file.name}' cannot be read as an ESRI ASCII grid.")
        require_at_most(layer.width() * layer.height(), MAX_IMPORTED_CELLS, f"Cells in '{file.name}'", "Export a part.")
        return RasterSource(job, layer).band(Frame(Crs(), job.context.transformContext()))

    raster = opened(path)
    choice.require_no_times(path.name)
    if path.match(gral.HEIGHTS_FILE):
        return gral.read_heights(raster)
    if companion is None:
        companion = next(
            (file for file in sorted(path.parent.glob(gral.HEIGHTS_FILE)) if opened(file).grid == raster.grid), None
        )
        choice.notes.extend([f"Buildings are masked with '{companion.name}'."] if companion else [])
    return gral.read_concentration(raster, head, path.name, opened(companion) if companion else None, choice)

"""Opening a simulator's file, whose format is told by its content."""

from pathlib import Path

from qgis.core import QgsRasterLayer

from ...algorithms.errors import InputError
from ...algorithms.formats import adms, aermod, gral, palm
from ...algorithms.formats.simulation import Choice, Simulation
from ...algorithms.rasters import Raster
from ...algorithms.tables.sheets import read_text
from ..job import Job
from .frame import Crs, Frame
from .netcdf import SIGNATURES, NetCdfFile
from .rasters import RasterSource

_HEAD_BYTES = 8000


def head_of(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"'{path}' is not a file.")
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def read_simulation(job: Job, path: Path, choice: Choice) -> tuple[Simulation, Crs]:
    """The coordinate system is the job's CRS, or else the file's own. It is not valid where there is neither."""
    crs = job.algorithm.parameterAsCrs(job.parameters, "CRS", job.context) if job.given("CRS") else Crs()
    companion, start = job.input_file("BUILDINGS_FILE") if job.given("BUILDINGS_FILE") else None, head_of(path)
    if start.startswith(SIGNATURES):
        return _read_palm(job, NetCdfFile(path), NetCdfFile(companion) if companion else None, crs, choice)
    head = start.decode("utf-8-sig", "replace")
    if gral.is_ascii_grid(head):
        return _read_gral(job, path, head, companion, choice), crs
    if aermod.is_aermod(head):
        return aermod.read_aermod(read_text(path), path.name, choice), crs
    if adms.is_adms(head):
        return adms.read_adms(path, choice), crs
    raise InputError(f"'{path.name}' is not a file of PALM, GRAL, AERMOD or ADMS that AirForm can read.")


def _read_palm(
    job: Job, file: NetCdfFile, static: NetCdfFile | None, crs: Crs, choice: Choice
) -> tuple[Simulation, Crs]:
    if palm.is_static_driver(file):
        simulation = palm.read_static(file, choice)
    else:
        simulation = palm.read_output(file, static, choice, job.progress(0, 0.9))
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
        return RasterSource(job, layer).band(Frame(Crs(), job.context.transformContext()))

    raster = opened(path)
    if path.match(gral.HEIGHTS_FILE):
        return gral.read_heights(raster)
    if companion is None:
        companion = next(
            (file for file in sorted(path.parent.glob(gral.HEIGHTS_FILE)) if opened(file).grid == raster.grid), None
        )
        choice.notes.extend([f"Buildings are masked with '{companion.name}'."] if companion else [])
    return gral.read_concentration(raster, head, path.name, opened(companion) if companion else None, choice)

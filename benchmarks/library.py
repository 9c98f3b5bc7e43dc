"""Each algorithm's job through the Python API, from geometries and arrays in memory to arrays in memory.

Each function reads its inputs, and returns the job to time. For an importer, reading is the job.
"""

import csv
from pathlib import Path

import numpy as np
import rasterio
import shapely

from airform.algorithms import api
from airform.algorithms.features.families.street import STREET_FEATURES
from airform.algorithms.formats import aermod, monitors, palm
from airform.algorithms.formats.simulation import Choice
from airform.algorithms.geotiff import GeoTiff
from airform.algorithms.monitors.radii import fit_radii
from airform.algorithms.series.stamps import Stamps
from airform.algorithms.tables.sheets import read_rows

from .files import bounds_in, read_vector


def _scene(parameters, buildings="BUILDINGS"):
    """A function that cleans the geometries."""
    footprints, heights = (read := read_vector(parameters[buildings]))[0], read[1]["height"]
    lines, columns = read_vector(parameters["ROADS"]) if "ROADS" in parameters else ([], {})
    return lambda: api.Scene(
        api.clean_buildings(footprints, heights), api.clean_sources(lines, columns.get("nox_kg_km_h"))
    )


def _grid(parameters, cell_m=2):
    return api.Grid.over(bounds_in(parameters["EXTENT"]), cell_m)


def _raster(path):
    file = GeoTiff(path)
    return api.ArrayRaster(file.grid, file.read(file.grid).astype(np.float32))


def _readings(parameters):
    sites, columns = read_vector(parameters["INPUT"])
    return api.Readings(columns.get("no2"), shapely.get_coordinates(sites), np.arange(len(sites)))


def _prediction(parameters, **settings):
    return api.Prediction(api.built_in_model(), api.Situation(parameters["WIND_DIRECTION"]), **settings)


def morphologypoints(parameters):
    scene, xy = _scene(parameters), _readings(parameters).xy
    return lambda: api.Survey(winds=[(315, 1)]).at_points(scene(), xy)


def morphologyraster(parameters):
    scene, grid = _scene(parameters), _grid(parameters, 10)
    return lambda: api.mosaic(grid, api.Survey(winds=[(315, 1)]).on_grid(scene(), grid))


def streetgeometry(parameters):
    scene, grid, names = _scene(parameters), _grid(parameters), [feature.name for feature in STREET_FEATURES]
    return lambda: api.mosaic(grid, api.feature_map(names, scene().with_no_trees_as_bare(), grid, api.Situation(200)))


def emissionraster(parameters):
    (lines, columns), grid = read_vector(parameters["INPUT"]), _grid(parameters)
    return lambda: api.mosaic(
        grid, api.emission_map(api.clean_sources(lines, columns[parameters["EMISSION_FIELD"]]), grid)
    )


def emissionconvolution(parameters):
    source = _raster(parameters["INPUT"])
    kernels = [*map(api.Kernel, (2, 4, 8, 16, 32)), *(api.Kernel(scale, 200) for scale in (16, 32, 64))]
    return lambda: api.mosaic(source.grid, api.convolution_map(source, kernels, source.grid))


def selectradii(parameters):
    scene, readings = _scene(parameters), _readings(parameters)
    return lambda: fit_radii(readings, scene(), api.Survey())


def trainpoints(parameters):
    scene, readings = _scene(parameters), _readings(parameters)
    return lambda: api.train_on_readings(readings, scene())


def trainsimulations(parameters):
    folder = Path(parameters["RUNS"]).parent
    with Path(parameters["RUNS"]).open() as file:
        rows = list(csv.DictReader(file))
    scenes = [_scene({"BUILDINGS": folder / row["buildings"], "ROADS": folder / row["roads"]}) for row in rows]
    rest = [(api.Situation(float(row["wind_direction"]), 3), _raster(folder / row["concentration"])) for row in rows]
    parts = list(zip(rows, scenes, rest, strict=True))
    return lambda: api.train_on_runs(
        [api.Run(row["plan"], row["concentration"], scene(), *own) for row, scene, own in parts]
    )


def predictraster(parameters):
    scene, grid = _scene(parameters), _grid(parameters)
    return lambda: api.mosaic(grid, _prediction(parameters).on_grid(scene(), grid))


def predictpoints(parameters):
    scene, xy = _scene(parameters), _readings(parameters).xy
    return lambda: _prediction(parameters, trust=True).at_points(scene(), xy)


def compareplans(parameters):
    before, after, grid = _scene(parameters), _scene(parameters, "BUILDINGS_B"), _grid(parameters)
    return lambda: api.mosaic(grid, api.Comparison(_prediction(parameters), before(), after()).on_grid(grid))


def explainpoint(parameters):
    scene, place = _scene(parameters), np.array(parameters["POINT"].partition("[")[0].split(","), float)
    return lambda: api.explain(_prediction(parameters, trust=True), scene(), place)


def describemap(parameters):
    values = _raster(parameters["INPUT"])
    return lambda: api.distribution_of(values)


def trainmapseries(parameters):
    table, time = api.read_csv(Path(parameters["TABLE"])), parameters["TIME_FIELD"]
    with rasterio.open(parameters["MAPS"]) as file:
        maps = file.read(masked=True, out_dtype=np.float32).filled(np.nan) * np.float32(file.scales[0])
        archive = api.ArrayArchive(maps, np.zeros(len(maps), int), api.Grid(0, 0, 1, *file.shape))
    archive.stamps = Stamps.of_column(table, time, False)
    choice, settings = api.FieldChoice(time, parameters["PREDICTOR_FIELDS"]), api.SeriesSettings()
    return lambda: api.train_series(api.Study.read(archive, table, choice, settings), settings, api.Quantity())


def predictmapseries(parameters):
    model, table = api.load_model(parameters["MODEL"], api.SeriesModel), api.read_csv(Path(parameters["TABLE"]))
    return lambda: list(api.Forecast.of(model, table).rasters())


def importmonitors(parameters):
    path = Path(parameters["INPUT"])
    paths = set(path.parent.glob("*.csv")) - {path.with_stem("stations")} if "WHOLE_FOLDER" in parameters else [path]
    return lambda: monitors.Monitors.stacked(
        [monitors.read_monitors(own, read_rows(own), monitors.Layout(), []) for own in sorted(paths)]
    )


def importsimulation(parameters):
    path = Path(parameters["INPUT"])
    if path.suffix == ".PLT":
        return lambda: aermod.read_aermod(path, Choice())
    # The library takes NetCDF from any reader. This one needs GDAL alone.
    from airform.processing_provider.layers.netcdf import NetCdfFile

    return lambda: palm.read_static(NetCdfFile(path), Choice())


def evaluate(parameters):
    maps = [_raster(parameters[name]) for name in ("PREDICTED", "OBSERVED")]
    return lambda: api.against_raster(*maps).metrics


def exposure(parameters):
    scene, values = _scene(parameters), _raster(parameters["INPUT"])
    return lambda: api.assess_exposure(values, api.Residents.by_floor_area(scene().buildings, 50))

"""Each algorithm's job through the Python API, from geometries and arrays in memory to arrays in memory.

Each function reads its inputs, and returns the job to time.
"""

import csv
from pathlib import Path

import numpy as np
import shapely

from airform.algorithms import api
from airform.algorithms.features.families.street import STREET_FEATURES
from airform.algorithms.geotiff import GeoTiff
from airform.algorithms.monitors.radii import fit_radii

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
    return api.ArrayRaster(file.grid, file.read(file.grid))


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
    return lambda: api.mosaic(grid, api.emission_map(api.clean_sources(lines, columns["nox_kg_km_h"]), grid))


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


def evaluate(parameters):
    maps = [_raster(parameters[name]) for name in ("PREDICTED", "OBSERVED")]
    return lambda: api.against_raster(*maps).metrics


def exposure(parameters):
    scene, values = _scene(parameters), _raster(parameters["INPUT"])
    return lambda: api.assess_exposure(values, api.Residents.by_floor_area(scene().buildings, 50))

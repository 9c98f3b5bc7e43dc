"""The best script that we could write for each algorithm with the usual libraries, reading and writing included.

Each takes the algorithm's parameters and returns its seconds. One that would run for minutes is timed on a sample.
"""

import time
import warnings

import lightgbm
import numpy as np
import rasterio
import shapely
from rasterio import features
from scipy import ndimage, signal
from sklearn import ensemble, feature_selection, gaussian_process, linear_model, metrics, model_selection, preprocessing

from airform.algorithms.convolution import Kernel
from airform.algorithms.morphology.names import DEFAULT_RADII_M

from . import files
from .files import bounds_in
from .harness import timed

_SAMPLED_SITES = 200
_FITS_IN_NESTED_SEARCH = 22
_CORES = 2
_file_seconds = []


def seconds_of(algorithm, parameters):
    """With the files, and without them."""
    _file_seconds.clear()
    seconds = globals()[algorithm](parameters)
    return seconds, seconds - sum(_file_seconds)


def _clocked(function):
    def call(*inputs):
        seconds, result = timed(lambda: function(*inputs))
        _file_seconds.append(seconds)
        return result

    return call


read_band, read_vector, write_bands = map(_clocked, (files.read_band, files.read_vector, files.write_bands))


def morphologypoints(parameters):
    return _footprint_seconds(parameters, files.read_vector(parameters["INPUT"])[0])


def selectradii(parameters):
    return morphologypoints(parameters)


def morphologyraster(parameters):
    west, south, east, north = bounds_in(parameters["EXTENT"])
    x, y = np.meshgrid(np.arange(west + 5, east, 10), np.arange(south + 5, north, 10))
    return _footprint_seconds(parameters, shapely.points(x.ravel(), y.ravel()))


def _footprint_seconds(parameters, sites):
    """Footprint area alone, with an STRtree, prepared circles, and clipping only on the rim."""
    start, footprints = time.perf_counter(), read_vector(parameters["BUILDINGS"])[0]
    footprints = shapely.make_valid(footprints)
    tree, areas = shapely.STRtree(footprints), shapely.area(footprints)
    sample, reading = np.random.default_rng(0).permutation(sites)[:_SAMPLED_SITES], time.perf_counter() - start

    def area_in(circle):
        shapely.prepare(circle)
        near = tree.query(circle)
        inside = shapely.contains_properly(circle, footprints[near])
        rim = near[~inside][shapely.intersects(circle, footprints[near[~inside]])]
        return areas[near[inside]].sum() + shapely.area(shapely.intersection(footprints[rim], circle)).sum()

    seconds = timed(lambda: [area_in(site.buffer(radius)) for site in sample for radius in DEFAULT_RADII_M])[0]
    return reading + seconds * len(sites) / len(sample)


def trainpoints(parameters):
    """Footprint area stands for the features, and one fit of each method for each of the search's, on two cores."""
    sites, columns = files.read_vector(parameters["INPUT"])
    rows, random = round(0.64 * len(sites)), np.random.default_rng(0)
    inputs, target = preprocessing.scale(random.normal(size=(rows, 60)).cumsum(axis=1)), columns["no2"][:rows]
    folds = model_selection.KFold(4)

    def fit_each():
        selector = feature_selection.SequentialFeatureSelector(
            linear_model.LinearRegression(), n_features_to_select=3, cv=folds
        )
        selector.fit(inputs, np.log(target))
        ridge = linear_model.Ridge(positive=True)
        model_selection.GridSearchCV(ridge, {"alpha": rows * np.array([0.01, 0.05, 0.25, 1, 4])}, cv=folds).fit(
            inputs, target
        )
        ensemble.ExtraTreesRegressor(max_features=0.33, min_samples_leaf=2).fit(inputs, target)
        lightgbm.LGBMRegressor(n_estimators=200, num_leaves=6, max_bin=63, n_jobs=1, verbose=-1).fit(inputs, target)
        kernel = gaussian_process.kernels.Matern(8.0) + gaussian_process.kernels.WhiteKernel()
        gaussian_process.GaussianProcessRegressor(kernel, normalize_y=True).fit(inputs, target)

    with warnings.catch_warnings(action="ignore"):
        return _footprint_seconds(parameters, sites) + timed(fit_each)[0] * _FITS_IN_NESTED_SEARCH / _CORES


def emissionraster(parameters):
    """Lines cut into pieces of a tenth of a cell, each counted where its middle lies."""

    def script():
        (lines, columns), (west, south, east, north) = read_vector(parameters["INPUT"]), bounds_in(parameters["EXTENT"])
        xy, line = shapely.get_coordinates(shapely.segmentize(lines, 0.2), return_index=True)
        first = np.flatnonzero(line[1:] == line[:-1])
        amounts = np.hypot(*(xy[first + 1] - xy[first]).T) * columns[parameters["EMISSION_FIELD"]][line[first]] / 1000
        x, y = ((xy[first] + xy[first + 1]) / 2).T
        cells = np.histogram2d(
            y,
            x,
            (round((north - south) / 2), round((east - west) / 2)),
            ((south, north), (west, east)),
            weights=amounts,
        )[0]
        write_bands(parameters["OUTPUT"], [cells[::-1]], rasterio.Affine(2, 0, west, 0, -2, north))

    return timed(script)[0]


def emissionconvolution(parameters):
    kernels = [
        *map(Kernel, (2, 4, 8, 16, 32)),
        *(Kernel(scale, parameters["WIND_DIRECTION"]) for scale in (16, 32, 64)),
    ]

    def script():
        values, profile = read_band(parameters["INPUT"])
        values = np.nan_to_num(values).astype(float)
        bands = [np.maximum(signal.fftconvolve(values, kernel.weights(2), "same"), 0) for kernel in kernels]
        write_bands(parameters["OUTPUT"], bands, profile["transform"], profile["crs"])

    return timed(script)[0]


def evaluate(parameters):
    """Four of the eleven metrics."""

    def script():
        observed, predicted = (read_band(parameters[name])[0] for name in ("OBSERVED", "PREDICTED"))
        both = np.isfinite(observed + predicted)
        scores = (
            metrics.r2_score,
            metrics.mean_absolute_error,
            metrics.mean_squared_error,
            metrics.mean_absolute_percentage_error,
        )
        return [score(observed[both], predicted[both]) for score in scores]

    return timed(script)[0]


def describemap(parameters):
    def script():
        values = read_band(parameters["INPUT"])[0]
        known = values[np.isfinite(values)]
        return known.mean(), np.percentile(known, [0, 1, 50, 95, 99, 100])

    return timed(script)[0]


def exposure(parameters):
    """Floors burned into the cells, and the nearest value outdoors. Overlaps and missing heights are not repaired."""

    def script():
        (values, profile), (footprints, columns) = read_band(parameters["INPUT"]), read_vector(parameters["BUILDINGS"])
        floors = features.rasterize(
            zip(footprints, columns["height"] / 3, strict=True), values.shape, transform=profile["transform"]
        )
        nearest = ndimage.distance_transform_edt(np.isnan(values), return_distances=False, return_indices=True)
        return np.average(values[tuple(nearest)], weights=floors)

    return timed(script)[0]

"""Rasters as users have them are read right and aligned."""

import numpy as np
import pytest
import rasterio
import shapely
from helpers import CRS, ORIGIN, Log, band_of, columns_of, extent, layer, points, write_raster
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingException, QgsRasterLayer, QgsRasterRange

from airform.algorithms.grid import Grid
from airform.algorithms.rasters import ArrayRaster
from airform.processing_provider.layers import RasterSource

TRUTH = np.add.outer(np.arange(20.0), np.arange(30.0)) / 2
HOLE = np.zeros(TRUTH.shape, bool)
HOLE[5:8, 10:14] = True


def holed(value, values=TRUTH, dtype="f4"):
    return np.where(HOLE, value, values).astype(dtype)


def with_mask(path):
    with rasterio.open(write_raster(path, holed(77)), "r+") as raster:
        raster.write_mask(~HOLE)
    return str(path)


def with_alpha(path):
    with gdal.ExceptionMgr():
        gdal.Warp(str(path), write_raster(path.with_name("source.tif"), holed(-1), nodata=-1), dstAlpha=True)
    return str(path)


def with_layer_settings(path):
    """The layer knows the coordinate system and the nodata range, and the file does not."""
    raster = QgsRasterLayer(write_raster(path, holed(777), crs=None))
    raster.setCrs(QgsCoordinateReferenceSystem(CRS))
    raster.dataProvider().setUserNoDataValue(1, [QgsRasterRange(700, 800)])
    return raster


def south_up(path):
    with rasterio.open(write_raster(path, holed(np.nan)[::-1], nodata=np.nan), "r+") as raster:
        raster.transform = rasterio.Affine(2, 0, ORIGIN[0], 0, 2, ORIGIN[1])
    return str(path)


FORMS = {
    "NaN with no tag": lambda path: write_raster(path, holed(np.nan)),
    "-9999 with no tag": lambda path: write_raster(path, holed(-9999)),
    "the lowest float with no tag": lambda path: write_raster(path, holed(np.finfo("f4").min)),
    "a tag that float32 rounds": lambda path: write_raster(path, holed(-99.9), nodata=-99.9),
    "scaled": lambda path: write_raster(path, holed(65535, TRUTH * 2, "u2"), scale=(0.5, 0), nodata=65535),
    "a value that scales to the tag": lambda path: write_raster(
        path, holed(0, TRUTH * 2 + 10, "u2"), scale=(0.5, -5), nodata=0
    ),
    "finer cells": lambda path: write_raster(path, np.kron(holed(np.nan), np.ones((4, 4))), cell=0.5),
    "mask": with_mask,
    "alpha band": with_alpha,
    "layer settings": with_layer_settings,
    "south up": south_up,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_values(run, tmp_path, form):
    raster, zeros = FORMS[form](tmp_path / "哈尔滨 ä.tif"), write_raster(tmp_path / "zeros.tif", TRUTH * 0)
    residuals = run("evaluate", PREDICTED=raster, OBSERVED=zeros, RESIDUALS=tmp_path / "out.tif")["RESIDUALS"]
    np.testing.assert_allclose(band_of(residuals), holed(np.nan), atol=1e-5)
    mean = run(
        "exposure", INPUT=raster, POPULATION_RASTER=write_raster(tmp_path / "people.tif", 1.0 * ~HOLE), STANDARD="none"
    )
    assert mean["WEIGHTED_MEAN"] == pytest.approx(TRUTH[~HOLE].mean())
    if form != "finer cells":
        clean = write_raster(tmp_path / "clean.tif", holed(0))
        spread = (band_of(run("emissionconvolution", INPUT=own, SCALES="4")["OUTPUT"]) for own in (raster, clean))
        np.testing.assert_allclose(*spread, atol=1e-4)


def test_untagged_nodata_is_noted(run, tmp_path):
    log = Log()
    run("emissionconvolution", log, INPUT=write_raster(tmp_path / "sources.tif", holed(-9999)))
    assert "'sources' has no nodata value, and -9999 is taken for one" in log.text


@pytest.mark.parametrize("change", ["half a cell", "3 m cells", "oblong cells", "EPSG:4326", "EPSG:3857"])
def test_other_cells_are_aligned(run, tmp_path, change):
    def plane(cell, start, count):
        centres = start + cell * (np.arange(count) + 0.5)
        return np.add.outer(2 * centres[::-1], centres)

    cell, start = {"half a cell": (2, -21), "3 m cells": (3, -21)}.get(change, (0.3, -20))
    count = round(120 / cell)
    path = write_raster(tmp_path / "map.tif", plane(cell, start, count), cell, start, start + count * cell)
    if cell < 1:
        options = {"dstSRS": change} if "EPSG" in change else {"xRes": 0.5, "yRes": 2}
        with gdal.ExceptionMgr():
            gdal.Warp(str(tmp_path / "warped.tif"), path, resampleAlg="bilinear", **options)
        path = tmp_path / "warped.tif"
    result = run(
        "evaluate",
        PREDICTED=path,
        OBSERVED=write_raster(tmp_path / "truth.tif", plane(2, 0, 36)),
        RESIDUALS=tmp_path / "out.tif",
    )
    assert result["COUNT"] == 36 * 36
    assert abs(band_of(result["RESIDUALS"]).mean()) < 0.02
    assert result["RMSE"] < (1.5 if cell == 3 else 0.3)


@pytest.mark.parametrize("cell_m", [0.7, 2.0, 3.0, 11.0])
def test_amounts_and_means_equal_those_of_overlaid_boxes(cell_m):
    def boxes(grid):
        return shapely.buffer(shapely.points(grid.centres()), grid.cell_m / 2, cap_style="square")

    raster, grid = (
        ArrayRaster(Grid(0, 16, 2, 8, 9), holed(np.nan, dtype="f8")[:8, 5:14]),
        Grid.over((-3.3, -2, 22, 13.1), cell_m),
    )
    shares = shapely.area(shapely.intersection(boxes(grid)[:, None], boxes(raster.grid))) / 4
    amounts, known = shares @ np.nan_to_num(raster.values).ravel(), shares @ np.isfinite(raster.values).ravel()
    np.testing.assert_allclose(raster.amounts(grid).ravel(), amounts, atol=1e-9)
    if cell_m >= 1:
        np.testing.assert_allclose(raster.read(grid).ravel(), amounts / np.where(known > 0, known, np.nan))


@pytest.mark.parametrize(
    "algorithm", ["emissionconvolution", "predictraster", "morphologypoints", "exposure", "evaluate"]
)
def test_only_a_window_of_a_vast_raster_is_read(run, tmp_path, monkeypatch, algorithm):
    vast, cells, pixels = tmp_path / "vast.vrt", [], RasterSource.pixels
    vast.write_text(
        f'<VRTDataset rasterXSize="260000" rasterYSize="280000"><SRS>{CRS}</SRS>'
        "<GeoTransform>300000, 2, 0, 6900000, 0, -2</GeoTransform>"
        '<VRTRasterBand dataType="Float32" band="1"><Offset>1</Offset></VRTRasterBand></VRTDataset>'
    )

    def counted(*window):
        values = pixels(*window)
        cells.append(values.size)
        return values

    monkeypatch.setattr(RasterSource, "pixels", counted)
    small = write_raster(tmp_path / "small.tif", TRUTH)
    scene = {"BUILDINGS": layer("Polygon", [shapely.box(0, 0, 9, 9)], floors=[3]), "WIND_DIRECTION": 0}
    scene |= {"ROADS": layer("LineString", [shapely.LineString([(0, 20), (60, 20)])], highway=["primary"])}
    parameters = {
        "emissionconvolution": {"INPUT": vast},
        "predictraster": {**scene, "BACKGROUND_RASTER": vast},
        "morphologypoints": {**scene, "INPUT": points((0, 0)), "SURFACE": vast, "ASSUMED_HEIGHT": 9},
        "exposure": {"INPUT": small, "POPULATION_RASTER": vast, "STANDARD": "none"},
        "evaluate": {"PREDICTED": small, "OBSERVED": vast},
    }
    run(algorithm, **parameters[algorithm], EXTENT=extent(0, 0, 60, 40))
    assert 0 < sum(cells) < 1_000_000
    if algorithm == "emissionconvolution":
        with pytest.raises(QgsProcessingException, match="Cells in the grid"):
            run(algorithm, INPUT=vast)


def test_a_covariate_has_no_alpha_band(run, tmp_path):
    sites = [(x, y) for x in range(3, 60, 12) for y in (3, 11, 37)]
    levels = [10 + TRUTH[(40 - y) // 2, x // 2] for x, y in sites]
    raster = with_alpha(tmp_path / "satellite.tif")
    result = run(
        "trainpoints",
        INPUT=points(*sites, no2=levels),
        TARGET_FIELD="no2",
        RASTERS=[raster],
        METHOD="linear",
        CANDIDATES="TEMPORARY_OUTPUT",
    )
    assert not any("band" in name for name in columns_of(result["CANDIDATES"]))
    assert result["CV_R2"] > 0.95


def test_a_file_that_was_cut_short_is_refused(run, tmp_path):
    path = tmp_path / "map.tif"
    write_raster(path, np.ones((300, 300), "f4"))
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(QgsProcessingException, match="'map' cannot be read"):
        run("emissionconvolution", INPUT=path)


def test_a_run_lets_go_of_the_rasters_that_it_read(run, tmp_path):
    path = write_raster(tmp_path / "map.tif", np.ones((600, 600), np.float32))
    cached = gdal.GetCacheUsed()
    assert run("evaluate", PREDICTED=path, OBSERVED=path)["COUNT"] == 360_000
    assert gdal.GetCacheUsed() <= cached

"""`trainmapseries` and `predictmapseries` as QGIS runs them, on simulated hourly maps."""

import csv
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
from helpers import CRS, Log, bands_of, columns_of, layer
from qgis.core import (
    QgsDateTimeRange,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QDateTime, QSize, Qt
from rasterio.transform import xy
from rasterio.warp import transform_bounds
from scipy.io import netcdf_file

from airform.algorithms.model import BUILT_IN
from tools import ROOT

HOURLY = ROOT / "tests" / "data" / "hourly"
PREDICTORS = ["wind_speed", "wind_direction", *(f"nox_s{number:02}" for number in range(1, 12))]
COUNT = 36

with rasterio.open(HOURLY / "nox.tif") as sample:
    MAPS = (sample.read(masked=True)[:COUNT].astype("f4") * np.float32(0.1)).filled(np.nan)
    TIMES, TRANSFORM = sample.descriptions[:COUNT], sample.transform
with (HOURLY / "hours.csv").open() as file:
    ROWS = list(csv.DictReader(file))[:COUNT]


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_maps(path, maps=MAPS, names=TIMES, transform=TRANSFORM, crs=CRS):
    size = dict(zip(("count", "height", "width"), maps.shape, strict=True))
    with rasterio.open(path, "w", "GTiff", dtype="float32", crs=crs, transform=transform, **size) as raster:
        raster.write(maps)
        raster.descriptions = names or [None] * len(maps)
    return path


def write_netcdf(path, rows=slice(None), levels=0, others=(), units="hours since 2022-01-01 00:00:00"):
    """With y running north, as CF files do."""
    hours = (np.array(TIMES, "datetime64[h]") - np.datetime64("2022-01-01T00"))[rows].astype(float)
    centres = np.arange(MAPS.shape[1]) + 0.5
    x, y = TRANSFORM.c + centres * TRANSFORM.a, TRANSFORM.f + centres[::-1] * TRANSFORM.e
    axes = {"time": hours, **({"z": np.arange(levels)} if levels else {}), "y": y, "x": x}
    with netcdf_file(path, "w") as file:
        for name, values in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "d", (name,))[:] = values
        file.variables["time"].units = units
        file.createVariable("crs", "i", ()).spatial_ref = rasterio.CRS.from_string(CRS).to_wkt()
        for name in "xy":
            file.variables[name].standard_name, file.variables[name].units = f"projection_{name}_coordinate", "m"
        maps = np.nan_to_num(MAPS[rows, ::-1], nan=-1)
        for name in ("nox", *others):
            variable = file.createVariable(name, "f", tuple(axes))
            variable._FillValue, variable.grid_mapping, variable.units = np.float32(-1), "crs", "ug m-3"
            variable[:] = np.stack([0 * maps] * (levels - 1) + [maps], axis=1) if levels else maps * (name == "nox")
    return path


def folder_of_rasters(folder, prefixes=("nox",)):
    folder.mkdir()
    for prefix in prefixes:
        for time, values in zip(TIMES, MAPS, strict=True):
            write_maps(folder / f"{prefix}_{time[:10].replace('-', '')}_{time[11:13]}00.tif", values[None], None)
    (folder / "notes.txt").write_text("not a map")
    return folder


def folder_of_netcdf(folder):
    folder.mkdir()
    for start in range(0, COUNT, 12):
        write_netcdf(folder / f"day{start}.nc", slice(start, start + 12))
    return folder


def folder_of_flat_netcdf(folder):
    for path in list(folder_of_rasters(folder).glob("*.tif")):
        rasterio.shutil.copy(path, path.with_suffix(".nc"), "netCDF")
        path.unlink()
    return folder


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("series") / "hours.csv", ROWS)


@pytest.fixture(scope="module")
def train(run, table):
    usual = {"TABLE": table, "TIME_FIELD": "time", "PREDICTOR_FIELDS": PREDICTORS, "METHOD": "ridge"}
    return lambda log=None, **parameters: run("trainmapseries", log, **usual | parameters)


@pytest.fixture(scope="module")
def reference(train):
    return train(MAPS=HOURLY / "nox.tif")


@pytest.fixture(scope="module")
def predict(run, table, reference):
    usual = {"MODEL": reference["OUTPUT"], "TABLE": table}
    return lambda log=None, **parameters: run("predictmapseries", log, **usual | parameters)


def stack_of(path):
    return np.array(list(bands_of(path).values()))


def test_the_public_parameters_are_enough(run, table, tmp_path):
    folder = tmp_path / "Wrocław 哈尔滨 ä"
    inputs = {"MAPS": HOURLY / "nox.tif", "TABLE": table, "TIME_FIELD": "time", "PREDICTOR_FIELDS": PREDICTORS}
    trained = run("trainmapseries", **inputs, OUTPUT=folder / "model.airform")
    path = run("predictmapseries", MODEL=trained["OUTPUT"], TABLE=table, OUTPUT=folder / "maps.tif")["OUTPUT"]
    assert trained["CV_R2"] > 0.7 and 0 < trained["CV_MAE"] < trained["CV_RMSE"]
    assert np.array_equal(np.isnan(stack_of(path)), np.isnan(MAPS))
    assert np.nanmean(np.abs(stack_of(path) - MAPS)) < 0.1 * np.nanmean(MAPS)
    with rasterio.open(path) as raster:
        assert (raster.descriptions, raster.transform, raster.crs.to_string()) == (TIMES, TRANSFORM, CRS)
        assert (raster.tags()["AIRFORM_POLLUTANT"], raster.tags()["AIRFORM_AVERAGING"]) == ("NOx", "hour")


ARCHIVES = {
    "a layer": lambda at: {"MAPS": QgsRasterLayer(str(write_maps(at / "maps.tif")))},
    "unnamed bands": lambda at: {"MAPS": write_maps(at / "maps.tif", names=None)},
    "a folder": lambda at: {"MAPS": folder_of_rasters(at / "maps")},
    "a mixed folder": lambda at: {"MAPS_FOLDER": folder_of_rasters(at / "maps", ("nox", "co")), "VARIABLE": "NOx"},
    "NetCDF": lambda at: {"MAPS": write_netcdf(at / "maps.nc")},
    "NetCDF with variables": lambda at: {"MAPS": write_netcdf(at / "maps.nc", others=["co"]), "VARIABLE": "NOX"},
    "a NetCDF layer": lambda at: {"MAPS": QgsRasterLayer(f'NETCDF:"{write_netcdf(at / "m.nc", others=["co"])}":nox')},
    "NetCDF with levels": lambda at: {"MAPS": write_netcdf(at / "maps.nc", levels=2), "LEVEL": 2},
    "a folder of NetCDF": lambda at: {"MAPS": folder_of_netcdf(at / "maps")},
    "a folder of NetCDF with no time axis": lambda at: {"MAPS": folder_of_flat_netcdf(at / "maps")},
    "hour-ending NetCDF": lambda at: {
        "MAPS": write_netcdf(at / "maps.nc", units="hours since 2022-1-1 1:00"),
        "MAP_TIME_MARKS": "end",
    },
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_every_kind_of_archive_gives_the_same_maps(train, predict, tmp_path, kind, monkeypatch):
    monkeypatch.setattr("airform.processing_provider.layers.archives._VALUES_AT_ONCE", 2000)
    path = predict(MODEL=train(**ARCHIVES[kind](tmp_path))["OUTPUT"])["OUTPUT"]
    assert stack_of(path) == pytest.approx(stack_of(predict()["OUTPUT"]), abs=1e-3, nan_ok=True)
    with rasterio.open(path) as raster:
        assert (raster.transform, raster.crs.to_string()) == (TRANSFORM, CRS)


def test_oblong_cells_in_degrees_are_kept_and_an_extent_crops_them(train, predict, tmp_path):
    maps = write_maps(tmp_path / "maps.tif", transform=rasterio.Affine(0.02, 0, 24, 0, -0.01, 60), crs="EPSG:4326")
    model = train(MAPS=maps, EXTENT="24.04,24.2,59.9,59.97 [EPSG:4326]")["OUTPUT"]
    path = predict(MODEL=model)["OUTPUT"]
    assert np.array_equal(np.isnan(stack_of(path)), np.isnan(MAPS[:, 3:10, 2:10]))
    with rasterio.open(path) as raster:
        assert raster.bounds == pytest.approx((24.04, 59.9, 24.2, 59.97))


@pytest.mark.parametrize("crs", ["", "EPSG:3857"])
def test_an_extent_is_in_its_own_system_or_else_that_of_the_maps(train, predict, crs):
    (west, north), (east, south) = xy(TRANSFORM, 3, 2), xy(TRANSFORM, 9, 9)
    west, south, east, north = transform_bounds(CRS, crs or CRS, west, south, east, north)
    model = train(MAPS=HOURLY / "nox.tif", EXTENT=f"{west},{east},{south},{north}" + f" [{crs}]" * bool(crs))["OUTPUT"]
    assert np.array_equal(np.isnan(stack_of(predict(MODEL=model)["OUTPUT"])), np.isnan(MAPS[:, 3:10, 2:10]))


def test_the_temporal_controller_shows_each_hours_own_band(reference, table, tmp_path):
    import processing

    output = QgsProcessingOutputLayerDefinition(str(tmp_path / "maps.tif"), QgsProject.instance())
    inputs = {"MODEL": reference["OUTPUT"], "TABLE": str(table), "OUTPUT": output}
    context = QgsProcessingContext()
    path = processing.run("airform:predictmapseries", inputs, context=context, is_child_algorithm=True)["OUTPUT"]
    raster = QgsRasterLayer(path)
    assert len(raster.temporalProperties().fixedRangePerBand()) == COUNT
    context.layerToLoadOnCompletionDetails(path).postProcessor().postProcessLayer(raster, context, Log())

    def picture(time=None):
        settings = QgsMapSettings()
        settings.setLayers([raster])
        settings.setExtent(raster.extent())
        settings.setOutputSize(QSize(28, 28))
        if time:
            start = QDateTime.fromString(f"{time}Z", Qt.DateFormat.ISODate)
            settings.setIsTemporal(True)
            settings.setTemporalRange(QgsDateTimeRange(start, start.addSecs(3600), True, False))
        job = QgsMapRendererSequentialJob(settings)
        job.start()
        job.waitForFinished()
        return job.renderedImage()

    # The maps of 06:00, 07:00 and 08:00 follow one another.
    played = [picture(time) for time in TIMES[2:5]]
    assert played[0] != played[1] != played[2]
    for band, image in enumerate(played, 3):
        raster.renderer().setInputBand(band)
        assert picture() == image


def test_one_colour_scale_spans_all_hours(predict):
    path = predict()["OUTPUT"]
    maps, raster = stack_of(path), QgsRasterLayer(path)
    assert raster.renderer().classificationMax() == float(f"{np.percentile(maps[maps > 0], 99):.2g}")


def test_summaries_alone(predict, tmp_path):
    maps, log = stack_of(predict()["OUTPUT"]), Log()
    result = predict(log, OUTPUT=None, SUMMARIES=tmp_path / "summaries.tif", PERCENTILE=90.4, HOUR_LIMIT=10)
    bands = bands_of(result["SUMMARIES"])
    assert "OUTPUT" not in result and "of their span" in log.text
    assert bands["mean"] == pytest.approx(maps.mean(axis=0), rel=1e-4, nan_ok=True)
    assert bands["percentile_90.4"] == pytest.approx(np.percentile(maps, 90.4, axis=0), rel=1e-4, nan_ok=True)
    assert np.array_equal(np.nan_to_num(bands["hours_above_10"]), (maps > 10).sum(axis=0))


def test_dropped_stations_and_strange_hours_are_reported(predict, tmp_path):
    rows = [ROWS[0], ROWS[1] | {"nox_s01": "-999"}, ROWS[2] | {"nox_s03": "5000"}]
    rows, log = [{name: cell for name, cell in row.items() if name != "nox_s11"} for row in rows], Log()
    result = predict(log, TABLE=write_rows(tmp_path / "later.csv", rows), FLAGS="TEMPORARY_OUTPUT")
    flags = columns_of(result["FLAGS"])
    assert flags["missing"] == ["nox_s11", "nox_s01, nox_s11", "nox_s11"]
    assert (flags["in_range"], flags["outside"][2], result["OUT_OF_RANGE"]) == ([1, 1, 0], "nox_s03", 1)
    assert "no field for 'nox_s11'" in log.text and "(2022-01-08T06:00:00) are unlike any in training" in log.text


@pytest.mark.parametrize("method", ["mlp", "lightgbm"])
def test_the_report_has_the_papers_tables_and_keeps_text_as_text(train, tmp_path, method):
    west, north, name = TRANSFORM.c, TRANSFORM.f, "<script>$x^$"
    terrain = {
        "ROADS": layer("LineString", [f"LINESTRING({west} {north - 120}, {west + 2000} {north - 120})"]),
        "GREENERY": layer("Polygon", [shapely.box(west, north - 400, west + 400, north).wkt]),
        "BUILDINGS": layer("Polygon", [shapely.box(0, 0, 9, 9)], name="elsewhere"),
    }
    table = write_rows(tmp_path / "hours.csv", [row | {name: row["temperature"]} for row in ROWS])
    inputs = {"MAPS": HOURLY / "nox.tif", "TABLE": table, "PREDICTOR_FIELDS": [*PREDICTORS, name], "UNIT": name}
    result = train(**inputs, **terrain, METHOD=method, TREE_COUNT=10, TRAINING_SIZES="6", REPORT=tmp_path / "r.html")
    html = Path(result["REPORT"]).read_text(encoding="utf-8")
    pair = f"<td>{result['CV_MAE']:.3g} / {result['CV_RMSE']:.3g}</td>"
    assert f"<td>1 to 6</td>{pair}{'<td>-</td>' * 3}{pair}" in html
    assert f'<td>Roads</td><td class="number">{np.isfinite(MAPS[0, 1]).sum()}</td>' in html
    for part in (
        "Next 100",
        "by hour of the day",
        "<td>Greenery",
        "Error map",
        "drop out",
        "elsewhere&#x27; gives no cell",
    ):
        assert part in html
    assert "<script>" not in html and "&lt;script&gt;" in html


def shifted_file(at):
    folder = folder_of_rasters(at / "maps")
    write_maps(
        folder / "nox_20220108_0300.tif", MAPS[:1], None, rasterio.Affine(80, 0, TRANSFORM.c + 40, *TRANSFORM[3:6])
    )
    return {"MAPS": folder}


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (lambda at: {}, "Give either 'Maps' or"),
        (lambda at: {"MAPS": at}, "holds no raster"),
        (shifted_file, "'nox_20220108_0300.tif' has other cells than"),
        (lambda at: {"MAPS": write_netcdf(at / "m.nc", others=["co"])}, "Choose the variable of 'm.nc'.*'nox', 'co'"),
        (lambda at: {"MAPS": write_netcdf(at / "m.nc"), "LEVEL": 2}, "has no level 2"),
        (lambda at: {"MAPS": write_netcdf(at / "m.nc", units="months since 2022-01-01")}, "counts time in 'months"),
        (lambda at: {"MAPS": write_maps(at / "m.tif", MAPS[:20], None)}, "20 maps cannot be matched with the 36 rows"),
        (lambda at: {"MAPS": HOURLY / "nox.tif", "EXTENT": f"0,9,0,9 [{CRS}]"}, "outside the maps"),
        (lambda at: {"MAPS": HOURLY / "nox.tif", "TRAINING_SIZES": "36"}, "from 4 to 35"),
        (lambda at: {"MAPS": HOURLY / "nox.tif", "PREDICTOR_FIELDS": ["pm"]}, "has no field 'pm'"),
    ],
)
def test_training_names_what_is_wrong(train, tmp_path, inputs, message):
    with pytest.raises(QgsProcessingException, match=message):
        train(**inputs(tmp_path))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (lambda at: {"MODEL": BUILT_IN}, "needs a map-series model"),
        (lambda at: {"OUTPUT": None}, "at least one output"),
        (lambda at: {"PERCENTILE": 98}, "needs the output 'Summaries'"),
        (lambda at: {"DAY_LIMIT": 25, "SUMMARIES": at / "s.tif"}, "No day has rows for 18 of its hours"),
        (lambda at: {"TABLE": write_rows(at / "t.csv", [ROWS[0] | {"nox_s02": "high"}])}, "'nox_s02', row 2: 'high'"),
        (lambda at: {"TABLE": write_rows(at / "t.csv", [ROWS[0], ROWS[1] | {"time": ""}])}, "'time', row 3"),
        (lambda at: {"TABLE": write_rows(at / "t.csv", [{"time": TIMES[0], "nox_s01": 1}])}, "no field 'wind_speed'"),
    ],
)
def test_predicting_names_what_is_wrong(predict, tmp_path, inputs, message):
    with pytest.raises(QgsProcessingException, match=message):
        predict(**inputs(tmp_path))


def test_a_saved_model_remembers_a_row_of_units(train, predict, tmp_path):
    celsius, fahrenheit = (
        write_rows(tmp_path / f"{unit}.csv", [dict.fromkeys(ROWS[0]) | {"temperature": f"°{unit}"}, *ROWS])
        for unit in "CF"
    )
    model = train(MAPS=HOURLY / "nox.tif", TABLE=celsius, PREDICTOR_FIELDS=[*PREDICTORS, "temperature"])["OUTPUT"]
    with pytest.raises(QgsProcessingException, match="'temperature' is in '°F', and the model learnt it in '°C'"):
        predict(MODEL=model, TABLE=fahrenheit)


def test_a_cancelled_run_leaves_the_old_output_whole(predict, tmp_path):
    output, log = tmp_path / "maps.tif", Log()
    output.write_text("old")
    log.progressChanged.connect(lambda _: log.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        predict(log, OUTPUT=output, SUMMARIES=tmp_path / "summaries.tif")
    assert [path.name for path in tmp_path.iterdir()] == ["maps.tif"] and output.read_text() == "old"


def test_undated_cfd_maps_with_no_stations(run, shared):
    table, log = shared / "cfd_day" / "wind_derived.csv", Log()
    inputs = {"TABLE": table, "TIME_FIELD": "hour", "PREDICTOR_FIELDS": ["speed_ms"]}
    model = run(
        "trainmapseries", log, MAPS=table.with_name("no2_24h.tif"), **inputs, WIND_DIRECTION_FIELD="wind_from_deg"
    )
    assert "Stations: none" in log.text and "no coordinate system" in log.text
    assert list(bands_of(run("predictmapseries", MODEL=model["OUTPUT"], TABLE=table)["OUTPUT"]))[23] == "step 23"


def test_a_date_and_an_hour_in_two_fields_are_one_time(run, tmp_path):
    split = [{**row, "date": row["time"][:10], "time": str(int(row["time"][11:13]))} for row in ROWS]
    inputs = {"MAPS": write_maps(tmp_path / "maps.tif"), "TIME_FIELD": "time", "PREDICTOR_FIELDS": PREDICTORS}
    tables = write_rows(tmp_path / "one.csv", ROWS), write_rows(tmp_path / "two.csv", split)
    one, two = (run("trainmapseries", **inputs, TABLE=table, METHOD="ridge")["CV_RMSE"] for table in tables)
    assert two == one

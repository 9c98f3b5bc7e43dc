"""A made-up city whose air follows known rules, which training must recover."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import band_of, columns_of, extent, layer, points, write_raster
from qgis.core import QgsRasterLayer

from airform.algorithms.model import Model
from airform.algorithms.modelfile import load_model

random = np.random.default_rng(0)
XY = 300 + random.random((70, 2)) * 1400
ROADS = np.array([shapely.LineString(ends) for ends in random.random((14, 2, 2)) * 2000])
TRAFFIC = random.integers(1, 30, 14) * 1000.0
CORNERS = (1000 + 900 * np.sin(random.random((700, 2)) * [9, 5])) // 30 * 30
FOOTPRINTS = shapely.box(*np.hstack([np.unique(CORNERS, axis=0), np.unique(CORNERS, axis=0) + 25]).T)


def city():
    return {
        "BUILDINGS": layer("Polygon", FOOTPRINTS, height=random.integers(6, 30, len(FOOTPRINTS))),
        "ROADS": layer("LineString", ROADS, aadt=TRAFFIC, type=["main", "side"] * 7),
        "TRAFFIC_FIELD": "aadt",
        "ROAD_CLASS_FIELD": "type",
    }


def within(geometries, xy, radius, measure):
    return measure(shapely.intersection(shapely.buffer(shapely.points(xy), radius, quad_segs=64)[:, None], geometries))


def traffic_load(xy):
    return within(ROADS, xy, 100, shapely.length) @ TRAFFIC


def test_every_kind_of_layer_gives_exact_candidates(run, tmp_path):
    parks, chimneys = [shapely.box(0, 0, 900, 2000), shapely.box(900, 0, 2000, 2000)], XY[:20] + 170
    height = write_raster(tmp_path / "elevation.tif", np.tile(np.arange(100, dtype=np.float32), (100, 1)), cell=20)
    others = {
        "LAND_COVER": layer("Polygon", parks, use=["Park", "Town"]),
        "LAND_COVER_FIELD": "use",
        "POINT_SOURCES": points(*chimneys, kg=[2] * 20),
        "POINT_EMISSION_FIELD": "kg",
        "AREA_SOURCES": layer("Polygon", parks[:1], kg=[1.8e6]),
        "AREA_EMISSION_FIELD": "kg",
        "RASTERS": [height],
    }
    sites = points(*XY, no2=random.random(70))
    result = run(
        "trainpoints",
        INPUT=sites,
        TARGET_FIELD="no2",
        **city(),
        **others,
        METHOD="constant",
        CANDIDATES="TEMPORARY_OUTPUT",
    )
    apart, park_m2 = np.linalg.norm(XY[:, None] - chimneys, axis=2), within(parks[0], XY, 300, shapely.area)[:, 0]
    expected = {
        "traffic_100:aadt": traffic_load(XY),
        "road_300:main": within(ROADS[::2], XY, 300, shapely.length).sum(axis=1),
        "road_distance": shapely.distance(shapely.points(XY), shapely.union_all(ROADS)),
        "BD_100": within(FOOTPRINTS, XY, 100, shapely.area).sum(axis=1) / (100 * np.pi),
        "cover_300:park": park_m2 / (900 * np.pi),
        "sources_300:areas": park_m2,
        "sources_500:points": 2 * (apart <= 500).sum(axis=1),
        "source_distance:points": apart.min(axis=1),
        "value:elevation": XY[:, 0] // 20,
        "mean_100:elevation": XY[:, 0] / 20 - 0.5,
    }
    candidates = columns_of(result["CANDIDATES"])
    for name, values in expected.items():
        assert candidates[name] == pytest.approx(values, abs=3e-3 * values.max()), name


def test_tubes_become_a_map(run):
    level = 20 + 4e-6 * traffic_load(XY) + random.normal(0, 1, 70)
    trained = run(
        "trainpoints", INPUT=points(*XY, no2=level), TARGET_FIELD="no2", **city(), FOLDS=3, REPORT="TEMPORARY_OUTPUT"
    )
    assert trained["CV_R2"] > 0.85
    assert all(
        word in Path(trained["REPORT"]).read_text("utf-8") for word in ("Moran", "70/30", "Partial", "morphology")
    )
    mapped = run("predictraster", MODEL=trained["OUTPUT"], **city(), EXTENT=extent(400, 400, 1600, 1600), CELL_SIZE=40)
    x, y = np.meshgrid(np.arange(420, 1600, 40), np.arange(1580, 400, -40))
    errors = band_of(mapped["OUTPUT"]).ravel() - (20 + 4e-6 * traffic_load(np.column_stack([x.ravel(), y.ravel()])))
    assert np.nanmean(np.abs(errors)) < 1.5


def test_kriged_residuals_help_where_the_layers_miss_a_trend(run):
    level = 30 + 4e-6 * traffic_load(XY) + 12 * np.sin(XY[:, 0] / 300) * np.cos(XY[:, 1] / 400)
    inputs = {"INPUT": points(*XY, no2=level), "TARGET_FIELD": "no2", "ROADS": city()["ROADS"], "TRAFFIC_FIELD": "aadt"}
    plain, kriged = (
        run("trainpoints", **inputs, METHOD=name, VALIDATION="site")["CV_RMSE"] for name in ("monotone", "spatial")
    )
    assert kriged < 0.8 * plain


def test_hourly_rows_are_joined_to_the_weather(run):
    times = [f"{datetime(2024, 1, 1) + timedelta(hours=hour):%Y-%m-%d %H:%M}" for hour in range(96)]
    background, site = random.uniform(10, 60, 96), np.repeat(np.arange(12), 96)
    level = np.tile(background, 12) + 4e-6 * traffic_load(XY[:12])[site]
    weather = layer("None", [None] * 96, time=times[::-1], observatory=background[::-1], humidity=random.random(96))
    given = {"WEATHER": weather, "ROADS": city()["ROADS"], "TRAFFIC_FIELD": "aadt"}
    readings = points(*XY[site], pm25=level, time=times * 12)
    trained = run(
        "trainpoints",
        INPUT=readings,
        TARGET_FIELD="pm25",
        TIME_FIELD="time",
        **given,
        METHOD="linear",
        REPORT="TEMPORARY_OUTPUT",
    )
    assert trained["CV_R2"] > 0.99
    assert "differences between sites" in trained["SUMMARY"]
    weather_alone = run(
        "trainpoints", INPUT=readings, TARGET_FIELD="pm25", TIME_FIELD="time", WEATHER=weather, METHOD="linear"
    )
    assert "cannot tell one site from another" in weather_alone["SUMMARY"]
    assert all(word in Path(trained["REPORT"]).read_text("utf-8") for word in ("daily cycle", "observatory"))
    rows = columns_of(
        run("predictpoints", MODEL=trained["OUTPUT"], INPUT=points(*XY[:12]), **given, TIME=times[7])["OUTPUT"]
    )
    assert rows["predicted"] == pytest.approx(level[7::96], rel=0.01)


def test_dated_rasters_are_matched_by_name_and_month(run, tmp_path):
    fields = {
        (name, month): random.random((10, 10)).astype(np.float32) for name in ("column", "rain") for month in (1, 2, 3)
    }
    rasters = [
        write_raster(tmp_path / f"{name}_2019_{month:02}.tif", values, cell=200)
        for (name, month), values in fields.items()
    ]
    rows, columns = (9 - XY[:, 1] // 200).astype(int), (XY[:, 0] // 200).astype(int)

    def truth(month):
        return 30 + 20 * fields["column", month] - 10 * fields["rain", month]

    level = np.concatenate([truth(month)[rows, columns] for month in (1, 2, 3)])
    readings = points(*np.tile(XY, (3, 1)), no2=level, month=np.repeat(["2019-01", "2019-02", "2019-03"], 70))
    model = run(
        "trainpoints", INPUT=readings, TARGET_FIELD="no2", TIME_FIELD="month", RASTERS=rasters, METHOD="linear"
    )["OUTPUT"]
    mapped = run(
        "predictraster",
        MODEL=model,
        RASTERS=rasters[::-1],
        TIME="2019-02",
        EXTENT=extent(0, 0, 2000, 2000),
        CELL_SIZE=200,
    )
    assert band_of(mapped["OUTPUT"]) == pytest.approx(truth(2), abs=0.01)
    with pytest.raises(Exception, match="'rain'"):
        run("predictraster", MODEL=model, RASTERS=[*rasters[:3], QgsRasterLayer(rasters[4], "snow")], TIME="2019-02")


def test_months_with_too_few_days_are_left_out(run):
    days = np.concatenate([np.arange("2023-01-01", "2023-03-01", dtype="datetime64[D]"), [np.datetime64("2023-03-05")]])
    site = np.repeat(np.arange(8), len(days))
    readings = points(*XY[site], no2=10.0 + site, day=np.tile(days.astype(str), 8), rank=site)
    settings = {"TIME_FIELD": "day", "PREDICTOR_FIELDS": ["rank"], "AGGREGATE": "month", "METHOD": "linear"}
    result = run("trainpoints", INPUT=readings, TARGET_FIELD="no2", **settings, CANDIDATES="TEMPORARY_OUTPUT")
    assert sorted(columns_of(result["CANDIDATES"])["observed"]) == np.repeat(np.arange(10, 18), 2).tolist()
    assert load_model(result["OUTPUT"], Model).quantity.averaging == "month"


def test_the_true_radius_is_found_and_repeats_add_no_significance(run):
    level = within(FOOTPRINTS, XY, 200, shapely.area).sum(axis=1) / 1000 + random.normal(0, 1, 70)
    scene = {
        "TARGET_FIELD": "no2",
        "BUILDINGS": city()["BUILDINGS"],
        "INDICATORS": ["BD"],
        "REPORT": "TEMPORARY_OUTPUT",
    }
    once, repeated = (
        columns_of(
            run("selectradii", INPUT=points(*np.tile(XY, (count, 1)), no2=np.tile(level, count)), **scene)["OUTPUT"]
        )
        for count in (1, 5)
    )
    assert [radius for radius, best in zip(once["radius"], once["best"], strict=True) if best] == [200]
    assert repeated["sites"] == [70] * 6
    assert repeated["p_value"] == pytest.approx(once["p_value"], rel=1e-6, abs=0)


def warm_days(path, unit):
    rows = [f"2024-01-{day:02},{day % 7},{10 + 3 * (day % 7)}" for day in range(1, 32)]
    path.write_text("\n".join(["time,temp,no2", f",{unit},ug/m3", *rows]), "utf-8")
    return path


def test_a_predictor_in_another_unit_is_refused(run, tmp_path):
    learnt, same, other = (warm_days(tmp_path / f"{n}.csv", unit) for n, unit in enumerate(("°C", "(deg C)", "°F")))
    model = run("trainpoints", INPUT=learnt, TARGET_FIELD="no2", PREDICTOR_FIELDS=["temp"], METHOD="linear")["OUTPUT"]
    assert columns_of(run("predictpoints", MODEL=model, INPUT=same)["OUTPUT"])["predicted"][0] == pytest.approx(
        13, abs=1
    )
    for tables in ({"INPUT": other}, {"INPUT": layer("None", [None], time=["2024-01-02"]), "WEATHER": other}):
        with pytest.raises(Exception, match="'temp' is in '°F', and the model learnt it in '°C'"):
            run("predictpoints", MODEL=model, **tables)


def test_readings_are_not_averaged_to_a_shorter_period(run, tmp_path):
    months = layer("None", [None] * 12, time=[f"2024-{month:02}" for month in range(1, 13)], no2=list(range(12)))
    with pytest.raises(Exception, match="whole month, so they cannot be averaged by day"):
        run("trainpoints", INPUT=months, TARGET_FIELD="no2", TIME_FIELD="time", AGGREGATE="day")

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio
from helpers import SAMPLE, Log, band_of, bands_of, columns_of, layer, sample_plan, sample_scene
from rasterio.warp import Resampling, calculate_default_transform, reproject

from airform.algorithms.features import registry
from airform.algorithms.grid import Grid
from airform.algorithms.model import Model, Quantity
from airform.algorithms.modelfile import load_model, save_model
from airform.algorithms.prediction import Prediction
from airform.algorithms.tiling import mosaic
from airform.algorithms.weather import Situation

FIELDS = {"HEIGHT_FIELD": "height", "EMISSION_FIELD": "nox_kg_km_h"}
TRUTH = str(SAMPLE / "b_built_225.tif")
NEW_DISTRICT = {**sample_plan("b_built"), "WIND_DIRECTION": 225, "EXTENT": TRUTH}


def runs_table(*runs):
    """Each run is a plan, a wind, and optionally another raster."""
    return layer(
        "None",
        [None] * len(runs),
        plan=[run[0] for run in runs],
        concentration=[str(run[2] if len(run) > 2 else SAMPLE / f"{run[0]}_{run[1]:03}.tif") for run in runs],
        buildings=[sample_plan(run[0])["BUILDINGS"] for run in runs],
        roads=[sample_plan(run[0])["ROADS"] for run in runs],
        wind_direction=[run[1] for run in runs],
    )


@pytest.fixture(scope="module")
def trained(run):
    return run("trainsimulations", RUNS=SAMPLE / "runs.csv", **FIELDS, ROWS=12_000, REPORT="TEMPORARY_OUTPUT")


@pytest.fixture(scope="module")
def mapped(run, trained):
    return run("predictraster", MODEL=trained["OUTPUT"], **NEW_DISTRICT, TRUST="TEMPORARY_OUTPUT")


def test_a_surrogate_maps_a_district_that_it_has_not_seen(run, mapped):
    assert run("evaluate", PREDICTED=mapped["OUTPUT"], OBSERVED=TRUTH, STREETS_ONLY=True)["R2"] > 0.45
    values = band_of(mapped["OUTPUT"])
    assert np.nanmin(values) >= 0
    assert (np.isnan(values) == np.isnan(band_of(TRUTH))).mean() > 0.97


def test_its_interval_holds_on_that_district(mapped):
    trust, truth = bands_of(mapped["TRUST"]), band_of(TRUTH)
    assert list(trust) == ["lower", "upper", "in_range", "dissimilarity", "drift"]
    inside = (trust["lower"] <= truth) & (truth <= trust["upper"])
    assert 0.85 < inside[np.isfinite(truth + trust["lower"])].mean() < 0.97


def test_the_report_stands_alone_and_opens_with_the_verdict(trained):
    html = Path(trained["REPORT"]).read_text("utf-8")
    assert "plans that it has not seen" in trained["SUMMARY"]
    assert html.index("plans that it has not seen") < html.index("<table")
    assert {source[:10] for source in re.findall(r'src="([^"]*)', html)} == {"data:image"}


def test_a_saved_model_predicts_the_same_whatever_the_tiles(trained, tmp_path, monkeypatch):
    model, scene = load_model(trained["OUTPUT"], Model), sample_scene("b_built")
    grid = Grid.around(scene.buildings.bounds, 2).window(20, 20, 110, 130)
    whole = mosaic(grid, Prediction(model, Situation(90), trust=True).on_grid(scene, grid))
    save_model(model, tmp_path / "again.airform")
    monkeypatch.setattr(registry, "tiles_for", lambda names, grid, *_: grid.tiles(70))
    again = Prediction(load_model(tmp_path / "again.airform", Model), Situation(90), trust=True)
    assert np.allclose(mosaic(grid, again.on_grid(scene, grid)), whole, rtol=1e-4, atol=1e-4, equal_nan=True)


def test_points_get_the_value_of_the_map(run, trained, mapped):
    with rasterio.open(mapped["OUTPUT"]) as raster:
        values = band_of(mapped["OUTPUT"])
        cells = np.argwhere(np.isfinite(values))[::3000]
        sites = layer("Point", ["POINT({} {})".format(*raster.xy(*cell)) for cell in cells])
    result = run("predictpoints", MODEL=trained["OUTPUT"], INPUT=sites, **sample_plan("b_built"), WIND_DIRECTION=225)
    assert columns_of(result["OUTPUT"])["predicted"] == pytest.approx(values[tuple(cells.T)], rel=1e-3, abs=1e-3)


def test_missing_inputs_are_all_named_before_any_work(run, trained):
    log = Log()
    with pytest.raises(Exception, match=r"roads.*wind direction"):
        run("predictraster", log, MODEL=trained["OUTPUT"], BUILDINGS=sample_plan("b_built")["BUILDINGS"])
    assert log.progress() == 0


def test_runs_may_differ_in_extent_cells_and_coordinate_system(run, tmp_path):
    with rasterio.open(SAMPLE / "a_opened_090.tif") as source:
        transform, width, height = calculate_default_transform(source.crs, "EPSG:32635", 120, 120, *source.bounds)
        profile = {**source.profile, "crs": "EPSG:32635", "transform": transform, "width": width, "height": height - 30}
        with rasterio.open(tmp_path / "other.tif", "w", **profile) as target:
            reproject(rasterio.band(source, 1), rasterio.band(target, 1), resampling=Resampling.average)
    mixed = runs_table(("a_built", 90), ("a_opened", 90, tmp_path / "other.tif"), ("a_towers", 90))
    assert run("trainsimulations", RUNS=mixed, **FIELDS, METHOD="loglinear", ROWS=6000)["CV_R2"] > 0.75


def test_the_model_is_of_what_the_maps_record(run, tmp_path):
    with rasterio.open(shutil.copy(SAMPLE / "a_built_090.tif", tmp_path), "r+") as raster:
        raster.update_tags(**Quantity("PM10", "mg/m3").tags)
    runs = runs_table(("a_built", 90, raster.name))
    model = run("trainsimulations", RUNS=runs, **FIELDS, METHOD="linear", FEATURES="paper", ROWS=1000)["OUTPUT"]
    assert load_model(model, Model).quantity == Quantity("PM10", "mg/m3", "hour")


def test_the_drifter_rises_on_towers_when_only_low_buildings_were_seen(run):
    lowrise = runs_table(("a_lowrise", 90), ("a_lowrise", 225))
    model = run("trainsimulations", RUNS=lowrise, **FIELDS, METHOD="loglinear", FEATURES="paper")["OUTPUT"]
    low, tall = (
        bands_of(
            run("predictraster", MODEL=model, **sample_plan(plan), WIND_DIRECTION=90, TRUST="TEMPORARY_OUTPUT")["TRUST"]
        )
        for plan in ("a_lowrise", "a_towers")
    )
    assert np.nanmean(tall["drift"]) > 1.2 * np.nanmean(low["drift"])
    assert np.nanmean(tall["in_range"]) < np.nanmean(low["in_range"])

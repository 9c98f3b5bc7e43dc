"""The built-in model obeys physics."""

from dataclasses import replace

import numpy as np
import pytest
import rasterio
import shapely
from helpers import (
    ORIGIN,
    SAMPLE,
    Log,
    band_of,
    columns_of,
    extent,
    layer,
    points,
    sample_plan,
    sample_scene,
    write_raster,
)

from airform.algorithms.assessment.metrics import score
from airform.algorithms.chemistry import no2_from_nox, nox_from_no2
from airform.algorithms.dispersion import street
from airform.algorithms.features import registry
from airform.algorithms.grid import Grid
from airform.algorithms.model import built_in_model
from airform.algorithms.prediction import Prediction
from airform.algorithms.recent import forget_all
from airform.algorithms.scene import Scene
from airform.algorithms.tiling import mosaic
from airform.algorithms.weather import Situation

ROAD = shapely.LineString([(100, -100), (100, 300)])
BLOCKS = [shapely.box(50, 40, 88, 160), shapely.box(112, 40, 150, 160)]


@pytest.fixture(scope="module")
def canyon(run):
    """The map of a street from south to north."""

    def predict(log=None, emission=0.5, **settings):
        scene = {
            "BUILDINGS": layer("Polygon", BLOCKS, height=[20, 20]),
            "ROADS": layer("LineString", [ROAD], e=[emission]),
        }
        defaults = {"EMISSION_FIELD": "e", "EXTENT": extent(0, 0, 200, 200), "WIND_DIRECTION": 270}
        return band_of(run("predictraster", log, **{**scene, **defaults, **settings})["OUTPUT"])

    return predict


def same(one, other, tolerance=1e-4):
    return np.allclose(one, other, rtol=tolerance, atol=tolerance * np.nanmean(other), equal_nan=True)


def test_it_maps_a_simulated_district(run):
    truth = str(SAMPLE / "b_built_225.tif")
    mapped = run("predictraster", **sample_plan("b_built"), WIND_DIRECTION=225, EXTENT=truth)["OUTPUT"]
    scores = run("evaluate", PREDICTED=mapped, OBSERVED=truth, STREETS_ONLY=True)
    assert scores["R2"] > 0.68
    assert scores["FAC2"] > 0.87


def test_its_card_gives_credit_scores_and_limits():
    card = built_in_model().card
    assert "OpenStreetMap" in card.credit
    assert "simulated" in card.trained_on
    assert {"R2", "FAC2", "Sign agreement"} <= set(card.scores)
    assert all(word in " ".join(card.limits) for word in ("screening", "terrain", "trees", "stability", "chemistry"))


def test_no_emissions_give_zero_and_twice_as_much_gives_twice(canyon):
    log = Log()
    assert np.nanmax(canyon(log, emission=0)) == 0
    assert "every emission is zero" in log.text
    assert same(canyon(emission=1.0), 2 * canyon(emission=0.5))


def test_it_falls_with_wind_speed_and_stays_finite_in_a_calm(canyon):
    assert same(canyon(WIND_SPEED=6), canyon(WIND_SPEED=2) / 3)
    assert same(canyon(WIND_SPEED=0), canyon(WIND_SPEED=0.5))


def test_a_west_wind_puts_the_plume_to_the_east_and_walls_hold_it_in(canyon):
    open_ground = canyon(BUILDINGS=layer("Polygon", [], height=[]))
    assert open_ground[:, 55:].mean() > 50 * open_ground[:, :45].mean()
    assert np.nanmean(canyon()[40:60, 44:56]) > 1.5 * open_ground[40:60, 44:56].mean()


@pytest.mark.parametrize(
    ("matrix", "wind"),
    [([[0, 1], [-1, 0]], 225 + 90), ([[-1, 0], [0, 1]], 360 - 225), ([[0.8, 0.6], [-0.6, 0.8]], 225 + 36.87)],
)
def test_turning_or_mirroring_the_city_with_the_wind_turns_the_map(matrix, wind):
    scene = sample_scene("b_built")
    grid = Grid.around(scene.buildings.bounds, 2)
    xy = grid.centres(scene.open_ground(grid))[::7]

    def moved(places):
        return (places - xy.mean(axis=0)) @ np.array(matrix).T + ORIGIN

    parts = [
        replace(part, geometries=shapely.transform(part.geometries, moved)) for part in (scene.buildings, scene.roads)
    ]
    model = built_in_model()

    def predicted(own, places, direction):
        features = registry.at_points(model.features, own, places, Situation(direction))
        return Prediction(model).estimate(features, places, None)[0]

    agreement = score(predicted(scene, xy, 225), predicted(Scene(*parts), moved(xy), wind))
    # Not exactly, since the solver's cells then fall elsewhere on the walls.
    assert agreement.r2 > 0.99
    assert abs(agreement.fractional_bias) < 0.02


def test_any_extent_and_cell_size_give_the_same_air(canyon):
    whole = canyon()
    assert same(canyon(EXTENT=extent(80, 60, 130, 120)), whole[40:70, 40:65])
    coarse = canyon(CELL_SIZE=10)
    assert same(coarse[:4], whole[:20].reshape(4, 5, 20, 5).mean(axis=(1, 3)))
    assert np.nanmean(canyon(CELL_SIZE=0.7)) == pytest.approx(np.nanmean(whole), rel=0.03)


def test_a_long_road_shows_no_seams():
    road = replace(
        sample_scene("b_built").roads.take([0]), geometries=np.array([shapely.LineString([(-3000, 0), (3000, 0)])])
    )
    scene, grid = Scene(sample_scene("b_built").buildings.take([]), road), Grid(-500, -10, 2, 300, 500)
    values = mosaic(grid, Prediction(built_in_model(), Situation(0)).on_grid(scene, grid))[0]
    assert (np.ptp(values, axis=1) < 0.03 * values.mean(axis=1)).all()
    steps = np.diff(np.log(values.mean(axis=1)))[20:]
    assert np.abs(steps).max() < 0.04


def test_road_classes_stand_in_for_emissions_and_the_result_says_so(canyon, tmp_path):
    log, roads = Log(), layer("LineString", [ROAD], highway=["secondary"])
    assert same(canyon(log, ROADS=roads, EMISSION_FIELD=None, OUTPUT=tmp_path / "map.tif"), canyon(emission=0.4))
    with rasterio.open(tmp_path / "map.tif") as raster:
        assert all("assumed from their class" in text for text in (log.text, raster.tags()["AIRFORM_NOTES"]))


def test_a_year_is_the_mean_of_its_hours_and_each_sector_is_solved_once(canyon, monkeypatch):
    hours = [(270, 2), (270, 4), (90, 3), (0, 0)]
    weather = layer(
        "None", [None] * 4, wind_direction=[hour[0] for hour in hours], wind_speed=[hour[1] for hour in hours]
    )
    solves, solve = [], street._solved
    monkeypatch.setattr(street, "_solved", lambda *inputs: solves.append(1) or solve(*inputs))
    forget_all()
    year = canyon(WIND_TABLE=weather, SECTORS=4)
    count = len(solves)
    calm = np.mean([canyon(WIND_DIRECTION=direction, WIND_SPEED=0) for direction in (0, 90, 180, 270)], axis=0)
    winds = [canyon(WIND_DIRECTION=direction, WIND_SPEED=speed) for direction, speed in hours[:3]]
    assert same(year, np.mean([*winds, calm], axis=0))
    assert len(solves) == count


def test_backgrounds_and_no2(canyon, tmp_path):
    nox, level = canyon(), write_raster(tmp_path / "background.tif", np.full((3, 3), 12, np.float32), cell=100)
    assert same(canyon(BACKGROUND=12), nox + 12)
    assert same(canyon(BACKGROUND_RASTER=level), nox + 12)
    no2 = canyon(BACKGROUND=12, TO_NO2=True)
    assert np.nanmin(no2) == pytest.approx(12, abs=0.05)
    assert same(no2, no2_from_nox(nox + nox_from_no2(np.array(12.0))))


def test_points_in_a_building_have_no_value(run):
    scene = {
        "BUILDINGS": layer("Polygon", BLOCKS, height=[20, 20]),
        "ROADS": layer("LineString", [ROAD], highway=["primary"]),
    }
    rows = columns_of(run("predictpoints", INPUT=points((101, 101), (70, 100)), **scene, WIND_DIRECTION=270)["OUTPUT"])
    assert 0 < rows["lower"][0] < rows["predicted"][0] < rows["upper"][0]
    assert rows["predicted"][1] is None


def test_a_place_has_one_value_however_far_the_others_lie():
    scene, names, wind = sample_scene("b_built"), built_in_model().features, Situation(200)
    near = np.mean(np.reshape(scene.buildings.bounds, (2, 2)), axis=0) + np.array([[0, 0], [50, 20]])
    with_far = registry.at_points(names, scene, np.vstack([near, near + 2e6]), wind)
    assert np.array_equal(with_far[:2], registry.at_points(names, scene, near, wind))

import numpy as np
import pytest
import shapely
from helpers import CRS, ORIGIN, columns_of, layer, points, write_raster
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsProcessingException, QgsProject

PLACE = (-21.0, 3.0)


def point(x, y):
    return f"{ORIGIN[0] + x},{ORIGIN[1] + y} [{CRS}]"


def street(road_y=0, height=18.0):
    blocks = [shapely.box(-40, y, 40, y + 24) for y in (-34, 10)]
    return {
        "BUILDINGS": layer("Polygon", blocks, height=[height] * 2),
        "ROADS": layer("LineString", [shapely.LineString([(-60, road_y), (60, road_y)])], nox=[0.5]),
        "HEIGHT_FIELD": "height",
        "EMISSION_FIELD": "nox",
        "WIND_DIRECTION": 0,
    }


def effects_of(found):
    table = columns_of(found["OUTPUT"])
    return dict(zip(table["driver"], table["effect"], strict=True))


@pytest.mark.parametrize("more", [{}, {"WIND_SPEED": 1.5, "BACKGROUND": 12, "TO_NO2": True}])
def test_the_effects_add_up_to_the_prediction(run, more):
    found = run("explainpoint", POINT=point(*PLACE), **street(), **more)
    truth = columns_of(run("predictpoints", INPUT=points(PLACE), **street(), **more)["OUTPUT"])
    for name in ("predicted", "lower", "upper"):
        assert found[name.upper()] == pytest.approx(truth[name][0], rel=1e-5)
    assert sum(effects_of(found).values()) == pytest.approx(found["PREDICTED"], rel=1e-4)


def test_a_canyon_is_blamed_on_its_buildings_and_a_far_road_on_itself(run):
    canyon = effects_of(run("explainpoint", POINT=point(*PLACE), **street()))
    assert canyon["Buildings that trap or block the exhaust"] > canyon["Roads within 50 m, on open ground"] > 0
    far = effects_of(run("explainpoint", POINT=point(*PLACE), **street(road_y=90)))
    assert far["Roads within 50 m, on open ground"] == pytest.approx(0, abs=1e-3)
    assert far["Roads farther away, on open ground"] > 0.1


def test_the_place_may_be_given_in_degrees(run):
    systems = QgsCoordinateReferenceSystem(CRS), QgsCoordinateReferenceSystem("EPSG:4326")
    place = QgsCoordinateTransform(*systems, QgsProject.instance()).transform(*ORIGIN + PLACE)
    found = run("explainpoint", POINT=f"{place.x()},{place.y()} [EPSG:4326]", **street())
    assert found["PREDICTED"] == pytest.approx(run("explainpoint", POINT=point(*PLACE), **street())["PREDICTED"])


def test_a_linear_models_effect_is_its_slope_times_the_distance_from_the_mean(run, tmp_path):
    random = np.random.default_rng(0)
    heat = random.uniform(0, 10, 40)
    sites = points(*random.uniform(0, 3000, (40, 2)), heat=heat, no2=10 + 3 * heat)
    model = run("trainpoints", INPUT=sites, TARGET_FIELD="no2", PREDICTOR_FIELDS=["heat"], METHOD="linear")["OUTPUT"]
    low, high = (
        list(effects_of(run("explainpoint", MODEL=model, POINT=point(5, 5), VALUES=f"heat={value}")).values())
        for value in (2, 8)
    )
    assert low[0] == high[0] == pytest.approx(10 + 3 * heat.mean(), rel=0.1)
    assert high[1] - low[1] == pytest.approx(18, rel=1e-3)


def test_a_place_inside_a_building_is_refused(run):
    with pytest.raises(QgsProcessingException, match="inside a building"):
        run("explainpoint", POINT=point(0, 22), **street())


def test_a_map_is_described_without_its_nodata(run, tmp_path):
    values = np.random.default_rng(0).gamma(2, 10, (600, 700)).astype(np.float32)
    values[:100], values[100] = -1, 0
    found = run("describemap", INPUT=write_raster(tmp_path / "map.tif", values, nodata=-1))
    known = values[100:].astype(float)
    truth = [known.mean(), 0, np.median(known), np.percentile(known, 95), known.max(), known.size * 4e-6]
    assert [found[name] for name in ("MEAN", "MINIMUM", "MEDIAN", "P95", "MAXIMUM", "AREA_KM2")] == pytest.approx(truth)
    with pytest.raises(QgsProcessingException, match="only nodata"):
        run("describemap", INPUT=write_raster(tmp_path / "empty.tif", values[:5], nodata=-1))

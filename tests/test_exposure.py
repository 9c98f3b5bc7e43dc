import numpy as np
import pytest
import shapely
from helpers import columns_of, extent, layer, points, write_raster

DECLARED = {"POLLUTANT": "NO2", "AVERAGING": "year", "HAS_BACKGROUND": True, "STANDARD": "EU from 2030"}
WEST, EAST = shapely.box(0, 0, 100, 200), shapely.box(100, 0, 200, 200)
HOMES = [shapely.box(20, 20, 40, 40), shapely.box(150, 20, 170, 40)]


@pytest.fixture
def assess(run, tmp_path):
    """10 ug/m3 in the west and 30 in the east, with no value in two buildings."""
    values = np.repeat(np.float32([10, 30]), 10) * np.ones((20, 1), np.float32)
    values[16:18, 2:4] = values[16:18, 15:17] = np.nan
    concentration = write_raster(tmp_path / "no2.tif", values, cell=10)
    return lambda **settings: run("exposure", **{"INPUT": concentration, **DECLARED, **settings})


def figures(result):
    rows = columns_of(result["OUTPUT"])
    return [rows[name][0] for name in ("people", "people_above", "weighted_mean")]


def test_people_from_zones_points_floor_area_or_rasters(assess, tmp_path):
    counts, density = (
        write_raster(tmp_path / f"{name}.tif", np.float32([[a, 3 * a]] * 2), cell=100)
        for name, a in (("n", 20), ("d", 2000))
    )
    sources = [
        {"ZONES": layer("Polygon", [WEST, EAST], population=[40, 120])},
        {"ZONES": points((30, 30), (160, 30), population=[40, 120])},
        {"BUILDINGS": layer("Polygon", HOMES, floors=[5, 15]), "FLOORS_FIELD": "floors"},
        {
            "ZONES": layer("Polygon", [WEST | EAST], population=[160]),
            "BUILDINGS": layer("Polygon", HOMES, height=[15, 45]),
        },
        {"POPULATION_RASTER": counts},
        {"POPULATION_RASTER": density, "POPULATION_IS_DENSITY": True},
    ]
    for source in sources:
        assert figures(assess(**source)) == pytest.approx([160, 120, 25], rel=2e-3), source


def test_each_standard_has_its_own_area_above(assess):
    rows = columns_of(assess(STANDARD="all")["OUTPUT"])
    assert rows["limit"] == [10, 40, 20, 40]
    assert rows["area_above_m2"] == pytest.approx([19_600, 0, 19_600, 0], rel=2e-3)


def test_a_school_gets_the_air_at_its_door(assess):
    schools = points((160, 30), (50, 100), (900, 900), label=["East", "West", "Far"])
    assert columns_of(assess(RECEPTORS=schools, AT_RECEPTORS="TEMPORARY_OUTPUT")["AT_RECEPTORS"])["value"] == [
        30,
        10,
        None,
    ]


@pytest.mark.parametrize(
    ("settings", "is_annual", "obstacle"),
    [
        ({"BACKGROUND": 15}, True, "It is NOx"),
        ({"BACKGROUND": 15, "TO_NO2": True}, False, "one hour"),
        ({"TO_NO2": True}, True, "no background"),
    ],
)
def test_comparisons_that_make_no_sense_are_refused(run, settings, is_annual, obstacle):
    mapped = run("predictraster", **street(is_annual), **settings)["OUTPUT"]
    with pytest.raises(Exception, match=obstacle):
        run("exposure", INPUT=mapped)
    assert columns_of(run("exposure", INPUT=mapped, STANDARD="none")["OUTPUT"])["mean"][0] > 0


def test_a_comparison_gives_figures_for_both_plans(run):
    quieter = layer("LineString", [shapely.LineString([(0, 60), (200, 60)])], highway=["residential"])
    compared = run("compareplans", **street(True), ROADS_B=quieter, BACKGROUND=15, TO_NO2=True)["OUTPUT"]
    result = run(
        "exposure", INPUT=compared, BUILDINGS=street(True)["BUILDINGS"], STANDARD="WHO 2021", REPORT="TEMPORARY_OUTPUT"
    )
    rows = columns_of(result["OUTPUT"])
    assert rows["map"] == ["Plan A", "Plan B"]
    assert rows["weighted_mean"][0] > rows["weighted_mean"][1] > 15


def street(is_annual):
    return {
        "BUILDINGS": layer("Polygon", HOMES, height=[9, 9]),
        "ROADS": layer("LineString", [shapely.LineString([(0, 60), (200, 60)])], highway=["primary"]),
        "EXTENT": extent(0, 0, 200, 100),
        **(
            {"WIND_TABLE": layer("None", [None], wind_direction=[0], wind_speed=[3])}
            if is_annual
            else {"WIND_DIRECTION": 0}
        ),
    }

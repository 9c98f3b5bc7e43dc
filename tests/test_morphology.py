import csv

import numpy as np
import pytest
import shapely
from helpers import bands_of, columns_of, extent, layer, points, sample_scene, write_raster
from hypothesis import given
from hypothesis import strategies as st
from shapely import affinity

from airform.algorithms.cleaning.buildings import clean_buildings
from airform.algorithms.grid import Grid
from airform.algorithms.morphology import survey as surveys
from airform.algorithms.morphology.names import INDICATORS
from airform.algorithms.morphology.survey import Survey
from airform.algorithms.scene import Scene
from airform.algorithms.tiling import mosaic
from airform.algorithms.weather import downwind_vector

OF_BUILDINGS = [name for name in INDICATORS if name != "RD"]
blocks = st.lists(
    st.tuples(*[st.integers(-60, 50)] * 2, *[st.integers(4, 40)] * 2, st.integers(3, 40), st.sampled_from([0, 0, 25])),
    min_size=1,
    max_size=7,
)


def city(parts):
    """Whole numbers make party walls, overlaps and equal heights common."""
    footprints = [affinity.rotate(shapely.box(x, y, x + w, y + d), turn) for x, y, w, d, _, turn in parts]
    return footprints, [part[4] for part in parts]


def around(footprints, heights, xy=(0.3, 0.2), wind=270.0):
    survey = Survey(OF_BUILDINGS, [50.0], [(wind, 1.0)])
    values = survey.at_points(Scene(clean_buildings(footprints, heights)), np.array([xy]))
    return dict(zip(OF_BUILDINGS, values[:, 0], strict=False))


def slowly(footprints, heights, circle, wind):
    """The definitions, one building and one small piece of wall at a time."""
    buildings = clean_buildings(footprints, heights)
    inside = buildings.take(shapely.intersects(buildings.geometries, circle))
    areas, tall, frontal = shapely.area(shapely.intersection(inside.geometries, circle)), inside.heights_m, 0.0
    for start, end, owner in zip(*inside.edges, strict=True):
        outward = np.array([end[1] - start[1], start[0] - end[0]])
        middles = start + np.linspace(0, 1, 801)[1::2, None] * (end - start)
        probes = middles + 0.1 * outward / np.hypot(*outward)
        beyond = (shapely.contains_xy(buildings.geometries[:, None], probes) * buildings.heights_m[:, None]).max(axis=0)
        exposed = np.maximum(tall[owner] - beyond, 0) * shapely.contains_xy(circle, middles)
        frontal += exposed.mean() * max(-outward @ downwind_vector(wind), 0)
    if not len(inside):
        return dict.fromkeys(OF_BUILDINGS, 0)
    sums = {"BD": 100 * areas.sum(), "BVD": 100 * areas @ tall / tall.max(), "PR": areas @ inside.floors}
    by_ground = {name: value / circle.area for name, value in {**sums, "FAI": 100 * frontal}.items()}
    return {**by_ground, "AH": tall.mean(), "SDBH": tall.std()}


@given(blocks, st.integers(0, 359))
def test_the_fast_sums_equal_the_definitions(parts, wind):
    expected = slowly(*city(parts), shapely.Point(0.3, 0.2).buffer(50, 2000), wind)
    assert around(*city(parts), wind=wind) == pytest.approx(expected, rel=3e-3, abs=0.03)


@given(blocks, st.integers(1, 359), st.floats(-1e6, 1e6))
def test_moving_and_turning_the_city_with_the_wind_changes_nothing(parts, turn, shift):
    footprints, heights = city(parts)

    def moved(shape):
        return affinity.translate(affinity.rotate(shape, -turn, origin=(0, 0)), shift, -shift)

    site = moved(shapely.Point(0.3, 0.2)).coords[0]
    after = around([moved(shape) for shape in footprints], heights, site, 270.0 + turn)
    assert after == pytest.approx(around(footprints, heights), rel=1e-4, abs=1e-3)


@given(blocks, st.integers(-30, 30), st.integers(0, 359))
def test_cutting_blocks_into_parts_changes_no_density(parts, cut, wind):
    footprints, heights = city(parts)
    halves = [shapely.box(-200, -200, cut, 200), shapely.box(cut, -200, 200, 200)]
    pieces = [shape.intersection(half) for half in halves for shape in footprints]
    whole, in_parts = around(footprints, heights, wind=wind), around(pieces, heights * 2, wind=wind)
    for name in ("BD", "BVD", "PR", "FAI"):
        assert in_parts[name] == pytest.approx(whole[name], rel=1e-6, abs=0.05 if name == "FAI" else 1e-6)


def test_a_podium_around_a_tower(run):
    buildings = layer("Polygon", [shapely.box(0, 0, 20, 20), shapely.box(5, 5, 15, 15)], h=[10, 40])
    scene = {"BUILDINGS": buildings, "HEIGHT_FIELD": "h", "RADII": "50", "WIND_DIRECTION": 270}
    row, ground = columns_of(run("morphologypoints", INPUT=points((10, 10)), **scene)["OUTPUT"]), np.pi * 50**2 / 100
    measured = [row[f"{name}_50"][0] for name in ("BD", "BVD", "FAI", "AH", "SDBH")]
    assert measured == pytest.approx([400 / ground, 7000 / 40 / ground, 500 / ground, 25, 15], rel=2e-3)


@pytest.mark.parametrize("shift", [0, 30])
def test_a_cube_in_a_zone_has_one_frontal_area_wherever_it_stands(run, shift):
    cube = layer("Polygon", [shapely.box(40, 40 + shift, 60, 60 + shift)], h=[20])
    zone = layer("Polygon", [shapely.box(0, 0, 100, 100)])
    road = layer("LineString", [shapely.LineString([(-50, 5), (150, 5)])])
    result = run("morphologypoints", INPUT=zone, BUILDINGS=cube, HEIGHT_FIELD="h", ROADS=road, WIND_DIRECTION=270)
    row = columns_of(result["OUTPUT"])
    assert [row[name][0] for name in ("FAI", "BD", "AH", "RD")] == pytest.approx([4, 4, 20, 10], rel=2e-3)


def test_a_wind_rose_averages_the_frontal_area(run):
    scene = {"INPUT": points((0, 0)), "BUILDINGS": layer("Polygon", [shapely.box(-20, -5, 20, 5)], height=[10])}
    rose = layer("None", [None] * 2, wind_direction=[0, 90], frequency=[3, 1])

    def frontal(**wind):
        return columns_of(run("morphologypoints", **scene, RADII="50", INDICATORS=["FAI"], **wind)["OUTPUT"])["FAI_50"]

    north, east = frontal(WIND_DIRECTION=0)[0], frontal(WIND_DIRECTION=90)[0]
    assert north == pytest.approx(4 * east)
    assert frontal(WIND_TABLE=rose) == pytest.approx([0.75 * north + 0.25 * east])


def test_heights_from_floors_or_a_surface_model(run, tmp_path):
    surface = np.full((50, 50), 100, np.float32)
    surface[20:30, 20:30] = 118
    site = {"INPUT": points((50, 50)), "BUILDINGS": layer("Polygon", [shapely.box(40, 40, 60, 60)], n=[4])}
    sources = {"FLOORS_FIELD": "n"}, {"SURFACE": write_raster(tmp_path / "surface.tif", surface)}
    assert [columns_of(run("morphologypoints", **site, **own)["OUTPUT"])["AH_50"] for own in sources] == [[12], [18]]


def test_floors_that_nobody_chose_only_fill_missing_heights(run):
    blocks = layer("Polygon", [shapely.box(0, 0, 10, 10), shapely.box(500, 0, 510, 10)], h=[30, None], levels=[2, 4])
    result = run("morphologypoints", INPUT=points((5, 5), (505, 5)), BUILDINGS=blocks, HEIGHT_FIELD="h", RADII="50")
    rows = columns_of(result["OUTPUT"])
    assert rows["AH_50"] == [30, 12]
    assert 100 * np.divide(rows["PR_50"], rows["BD_50"]) == pytest.approx([10, 4])


def test_the_raster_names_its_bands_and_flags_the_edge(run):
    buildings = layer(
        "Polygon",
        [shapely.box(x, y, x + 30, y + 30) for x in range(0, 600, 50) for y in range(0, 600, 50)],
        h=[9] * 144,
    )
    result = run("morphologyraster", BUILDINGS=buildings, HEIGHT_FIELD="h", RADII="100", EXTENT=extent(0, 0, 600, 600))
    bands = bands_of(result["OUTPUT"])
    assert list(bands) == [*(f"{name}_100" for name in OF_BUILDINGS), "edge_100"]
    assert bands["BD_100"][30, 30] == pytest.approx(36, abs=1)
    assert (bands["edge_100"][30, 30], bands["edge_100"][30, 3]) == (0, 1)


def test_rasters_agree_with_points_whatever_the_tiles(monkeypatch):
    scene, survey = sample_scene("b_built"), Survey(radii_m=(50.0, 200.0, 500.0), winds=[(315.0, 1.0)])
    grid = Grid.around(scene.buildings.bounds, 10)
    whole = mosaic(grid, survey.on_grid(scene, grid))
    monkeypatch.setattr(surveys, "_LARGEST_TILE", 17)
    exact = survey.at_points(scene, grid.centres()).reshape(whole.shape)
    largest = exact.max(axis=(1, 2), keepdims=True)
    assert (np.abs(whole - exact) <= 0.01 * largest).mean(axis=(1, 2)).min() >= 0.95
    assert (np.abs(mosaic(grid, survey.on_grid(scene, grid)) - whole) <= 1e-3 * largest).all()


def test_helsinki_equals_a_separate_implementation(run, shared):
    with (shared / "helsinki" / "morphology_expected.csv").open() as file:
        expected = list(csv.DictReader(file))
    sites = layer("Point", [f"POINT({row['x']} {row['y']})" for row in expected])
    layers = {part.upper(): f"{shared}/helsinki/city.gpkg|layername={part}" for part in ("buildings", "roads")}
    result = run(
        "morphologypoints", INPUT=sites, **layers, HEIGHT_FIELD="height", FLOORS_FIELD="floors", WIND_DIRECTION=315
    )
    columns = columns_of(result["OUTPUT"])
    names = [name for name in expected[0] if name.partition("_")[0] in INDICATORS]
    assert len(names) == 42
    for name in names:
        truth = np.array([float(row[name]) for row in expected])
        assert columns[name] == pytest.approx(truth, abs=truth.max() * (0.01 if "FAI" in name else 0.002)), name

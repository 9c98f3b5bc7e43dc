"""Vector layers as users have them give what clean ones give, in every algorithm that reads them."""

import numpy as np
import pytest
import rasterio
import shapely
from helpers import CRS, ORIGIN, Log, band_of, columns_of, extent, layer, placed, points, write_raster
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)

US_FEET = "PROJ:+proj=tmerc +lon_0=27 +k=0.9996 +x_0=500000 +ellps=GRS80 +units=us-ft"
BLOCKS = [shapely.box(x + 0.3, y + 0.3, x + 24.7, y + 20.7) for x in (0, 36, 72) for y in (0, 40)]
HEIGHTS = [22, 12.192, 12.5, 9, 30, 15]
STREET = shapely.LineString([(-10, 30.4), (110, 30.4)])
SITES = np.array([(x, y) for x in (5.2, 31.2, 67.2, 91.2) for y in (25.2, 35.2, 65.2)])
CIRCLE_M2 = np.pi * 50**2


def moved(source, crs):
    """The layer in another coordinate system. With none, its coordinates stay."""
    result = source.materialize(QgsFeatureRequest())
    target = QgsCoordinateReferenceSystem(crs)
    for feature in source.getFeatures():
        geometry = feature.geometry()
        geometry.transform(QgsCoordinateTransform(source.crs(), target, QgsProject.instance()))
        result.dataProvider().changeGeometryValues({feature.id(): geometry})
    result.setCrs(target)
    result.updateExtents()
    return result


def selected(source, expression):
    QgsProject.instance().addMapLayer(source)
    source.selectByExpression(expression)
    return QgsProcessingFeatureSourceDefinition(source.id(), selectedFeaturesOnly=True)


def clean_city():
    return {
        "BUILDINGS": layer("Polygon", BLOCKS, name="blocks", h=HEIGHTS),
        "ROADS": layer("LineString", [STREET], name="streets", nox=[0.5]),
        "INPUT": points(*SITES, no2=20 + SITES[:, 0] / 9 - SITES[:, 1] / 7),
    }


def in_three_systems():
    city = clean_city() | {"BUILDINGS": layer("Polygon", BLOCKS, h=np.array(HEIGHTS) / 0.3048)}
    systems = {"BUILDINGS": US_FEET, "ROADS": "EPSG:3857", "INPUT": "EPSG:4326"}
    return {name: moved(city[name], crs) for name, crs in systems.items()} | {"HEIGHT_UNIT": "feet"}


def with_no_system():
    return {name: moved(source, "") for name, source in clean_city().items()} | {
        "EXTENT": extent(0, 0, 100, 70).split()[0]
    }


def untidy():
    """With text for numbers, curves, Z and M, parts, duplicates, a covered footprint and null geometries."""
    shapes = [shapely.force_3d(placed(BLOCKS[0]), 5).wkt, *BLOCKS[1:], BLOCKS[1], BLOCKS[4].buffer(-3), None]
    shapes[2] = f"CurvePolygon(CompoundCurve({placed(BLOCKS[2]).exterior.wkt.removeprefix('LINEARRING')}))"
    shapes[3] = shapely.MultiPolygon([BLOCKS[3], BLOCKS[3].buffer(-2)])
    heights = ["22 m", "40'", "12,5", "tall", "30m", None, "40 ft", "4", "7"]
    (x0, y), (x1, _) = placed(STREET).coords
    street = f"MultiLineStringZM(({x0} {y} 1 2, {x0 + 50} {y} 1 2), ({x0 + 50} {y} 1 2, {x1} {y} 1 2))"
    return clean_city() | {
        "BUILDINGS": layer("Polygon", shapes, h=heights, levels=[None, None, None, "3", None, "5", None, None, "3;4"]),
        "FLOORS_FIELD": "levels",
        "ROADS": layer("MultiLineStringZM", [street, None], nox=["0,5", "NA"]),
    }


def as_in_a_project():
    """Heights from a join, a filter, an unsaved building, and a selection of the roads."""
    project, stray = QgsProject.instance(), shapely.box(26, 0, 34, 20)
    buildings = layer("Polygon", [*BLOCKS[:-1], stray], key=[0, 1, 2, 3, 4, -1])
    heights = layer("None", [None] * 6, key=range(6), h=HEIGHTS)
    project.addMapLayers([buildings, heights])
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(heights), join.setJoinFieldName("key"), join.setTargetFieldName("key"), join.setPrefix("")
    assert buildings.addJoin(join) and buildings.setSubsetString("key >= 0") and buildings.startEditing()
    drawn = QgsFeature(buildings.fields())
    drawn["key"] = 5
    drawn.setGeometry(QgsGeometry.fromWkt(placed(BLOCKS[-1]).wkt))
    assert buildings.addFeature(drawn)
    roads = layer("LineString", [STREET, shapely.LineString([(30, 0), (30, 60)])], nox=[0.5, 9])
    return clean_city() | {"BUILDINGS": buildings, "ROADS": selected(roads, "nox < 1")}


def at_sites(path):
    with rasterio.open(path) as raster:
        return np.array(list(raster.sample(SITES + ORIGIN)))


def fields(result, *names):
    return np.array([columns_of(result["OUTPUT"])[name] for name in names], float)


def runs_of(city, folder, crs):
    """A table that names layers of the project. It can name a filtered one, but no selection."""
    project, roads = QgsProject.instance(), city["ROADS"]
    if not isinstance(roads, QgsVectorLayer):
        roads = project.mapLayer(roads.source.staticValue())
        roads.setSubsetString("nox < 1")
    project.addMapLayers([city["BUILDINGS"], roads])
    plume = 40 * np.exp(-np.abs(np.arange(80) - 44.5) / 8)[:, None] * np.ones(100)
    maps = [write_raster(folder / "run.tif", plume, west=-50, north=120, crs=crs or None)] * 2
    layers = {"buildings": [city["BUILDINGS"].id()] * 2, "roads": [roads.id()] * 2}
    return layer("None", [None] * 2, plan=["a", "b"], concentration=maps, **layers, wind_direction=[0, 200])


def figures(run, folder, algorithm, city):
    """The numbers that an algorithm gives for a city."""
    city = {"HEIGHT_FIELD": "h", "EMISSION_FIELD": "nox", "EXTENT": extent(0, 0, 100, 70), "WIND_DIRECTION": 200} | city
    city |= {"RADII": "30", "TARGET_FIELD": "no2", "METHOD": "ridge", "FOLDS": 2}
    crs = CRS if "[" in city["EXTENT"] else ""
    if algorithm == "emissionraster":
        city["INPUT"] = city["ROADS"]
    if algorithm == "compareplans":
        city["BUILDINGS_B"] = layer("Polygon", BLOCKS[:3], crs, h=["40 m"] * 3, levels=[9] * 3)
    if algorithm == "exposure":
        city["INPUT"] = write_raster(folder / "no2.tif", np.arange(3500.0).reshape(50, 70), crs=crs or None)
        city["STANDARD"] = "none"
    if algorithm == "explainpoint":
        city["POINT"] = "{},{}".format(*SITES[4] + ORIGIN) + f" [{crs}]" * bool(crs)
    if algorithm == "trainsimulations":
        city |= {"RUNS": runs_of(city, folder, crs), "FEATURES": "paper", "ROWS": 1000}
    result = run(algorithm, **city)
    match algorithm:
        case "morphologypoints":
            return fields(result, "BD_30", "BVD_30", "AH_30", "FAI_30", "PR_30", "RD_30")
        case "predictpoints":
            return fields(result, "predicted")
        case "selectradii":
            return fields(result, "r2")
        case "explainpoint":
            return result["PREDICTED"]
        case "trainpoints" | "trainsimulations":
            return result["CV_RMSE"]
        case "exposure":
            return result["WEIGHTED_MEAN"]
        case "emissionraster":
            return result["TOTAL"]
    return at_sites(result["OUTPUT"])


@pytest.fixture(autouse=True)
def _empty_project(qgis_app):
    yield
    QgsProject.instance().clear()


@pytest.fixture
def survey(run):
    """Indicators within 50 m of the origin, and the log."""

    def at_origin(buildings, **parameters):
        log, given = Log(), {"INPUT": points((0, 0)), "BUILDINGS": buildings, "RADII": "50"} | parameters
        columns = columns_of(run("morphologypoints", log, **given)["OUTPUT"])
        return {name.removesuffix("_50"): cells[0] for name, cells in columns.items()}, log.text

    return at_origin


@pytest.mark.parametrize(
    "algorithm",
    [
        *("morphologypoints", "morphologyraster", "streetgeometry", "emissionraster", "selectradii", "trainpoints"),
        *("predictraster", "predictpoints", "explainpoint", "compareplans", "exposure", "trainsimulations"),
    ],
)
def test_layers_in_any_form_give_the_same_result(run, tmp_path, algorithm):
    expected = figures(run, tmp_path, algorithm, clean_city())
    assert np.any(expected)
    for city in (in_three_systems, with_no_system, untidy, as_in_a_project):
        found = figures(run, tmp_path, algorithm, city())
        np.testing.assert_allclose(found, expected, rtol=2e-3, atol=1e-3, err_msg=city.__name__)


def test_a_virtual_layer(survey):
    QgsProject.instance().addMapLayer(layer("Polygon", BLOCKS, name="blocks", h=HEIGHTS))
    doubled = QgsVectorLayer("?query=select geometry, 2 * h as height from blocks where h = 22", "doubled", "virtual")
    doubled.setCrs(QgsCoordinateReferenceSystem(CRS))
    assert survey(doubled)[0]["AH"] == 44


def test_only_the_selected_rows_are_written(run):
    city = clean_city()
    everything = columns_of(run("morphologypoints", **city, HEIGHT_FIELD="h")["OUTPUT"])
    city["INPUT"] = selected(city["INPUT"], "$id in (9, 2, 5)")
    some = columns_of(run("morphologypoints", **city, HEIGHT_FIELD="h")["OUTPUT"])
    expected = {everything["no2"][row]: everything["BD_50"][row] for row in (8, 1, 4)}
    assert dict(zip(some["no2"], some["BD_50"], strict=True)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "true_crs", "label", "cause"),
    [
        ("ROADS", CRS, "", "'streets' has no coordinate system"),
        ("BUILDINGS", "EPSG:4326", CRS, "'blocks' seems to be in degrees"),
        ("INPUT", "EPSG:4326", CRS, "'points' seems to be in degrees"),
        ("BUILDINGS", CRS, "EPSG:4326", "'blocks' is labelled as degrees"),
    ],
)
def test_a_wrong_coordinate_system_is_named(run, name, true_crs, label, cause):
    city = clean_city() | {"INPUT": points((0, 0))}
    city[name] = moved(city[name], true_crs)
    city[name].setCrs(QgsCoordinateReferenceSystem(label))
    for algorithm in ("morphologypoints", "predictpoints"):
        with pytest.raises(QgsProcessingException, match=cause):
            run(algorithm, **city, HEIGHT_FIELD="h", EMISSION_FIELD="nox", WIND_DIRECTION=0)


def test_a_stray_feature_does_not_move_the_frame(run):
    city, log = {name: moved(source, "EPSG:4326") for name, source in clean_city().items()}, Log()
    settings = {"HEIGHT_FIELD": "h", "WIND_DIRECTION": 0, "RADII": "50"}
    expected = columns_of(run("morphologypoints", **city, **settings)["OUTPUT"])["FAI_50"]
    city["INPUT"].dataProvider().changeGeometryValues({1: QgsGeometry.fromWkt("POINT(0 0)")})
    city["INPUT"].updateExtents()
    assert columns_of(run("morphologypoints", log, **city, **settings)["OUTPUT"])["FAI_50"] == [None, *expected[1:]]
    assert "1 points at 0, 0 count as having no location" in log.text
    city["BUILDINGS"].dataProvider().changeGeometryValues(
        {1: QgsGeometry.fromWkt("POLYGON((20 0,20.001 0,20 0.001,20 0))")}
    )
    city["BUILDINGS"].updateExtents()
    with pytest.raises(QgsProcessingException, match="A stray feature may lie far from the rest"):
        run("morphologyraster", **city, **settings)


@pytest.mark.parametrize(
    ("wkt", "area", "note"),
    [
        ("POLYGON((0 0,10 10,10 0,0 10,0 0))", 50, "1 invalid geometries were repaired"),
        ("CURVEPOLYGON(CIRCULARSTRING(-10 0,10 0,-10 0))", np.pi * 100, ""),
        ("POLYGON ZM((0 0 1 1,10 0 1 1,10 10 1 1,0 0 1 1))", 50, ""),
        ("MULTIPOLYGON Z(((0 0 9,10 0 9,10 10 9,0 0 9)),((0 0 0,10 0 0,10 0 9,0 0 0)))", 50, "repaired"),
        ("POLYHEDRALSURFACE Z(((0 0 9,10 0 9,10 10 9,0 0 9)),((0 0 0,10 0 0,10 10 0,0 0 0)))", 50, "repaired"),
        ("TIN Z(((0 0 9,10 0 9,10 10 9,0 0 9)))", 50, ""),
        ("GEOMETRYCOLLECTION(POINT(1 1),GEOMETRYCOLLECTION(POLYGON((0 0,10 0,10 10,0 0))))", 50, ""),
        ("POLYGON((0 0,10 0,20 0,0 0))", 0, "1 features were skipped"),
        ("POLYGON((0 0,10 0))", 0, "1 features were skipped"),
        ("POLYGON((0 0,10 0,nan nan,0 10,0 0))", 0, "1 features were skipped"),
        ("POLYGON EMPTY", 0, "1 features were skipped"),
        ("", 0, "1 features were skipped"),
    ],
)
def test_one_bad_feature_never_stops_a_city(survey, wkt, area, note):
    buildings = layer("Polygon", ["POLYGON((-30 -30,-20 -30,-20 -20,-30 -20,-30 -30))"] * 2, height=[10, 10])
    buildings.dataProvider().changeGeometryValues({2: QgsGeometry.fromWkt(wkt)})
    values, log = survey(buildings, INPUT=layer("Point", ["POINT(0 0)"]))
    assert values["BD"] / 100 * CIRCLE_M2 == pytest.approx(100 + area, 1e-4)
    assert note in log


def test_a_layer_of_another_kind_is_refused(survey):
    outlines = layer(
        "LineString", [block.exterior.wkt.replace("LINEARRING", "LINESTRING") for block in BLOCKS], name="cad"
    )
    with pytest.raises(QgsProcessingException, match="'cad' holds lines, and polygons are needed"):
        survey(outlines, INPUT=layer("Point", ["POINT(0 0)"]), ASSUMED_HEIGHT=10)


@pytest.mark.parametrize(
    ("height", "floors", "expected", "source"),
    [
        *[(text, None, metres, "") for text, metres in (("22 m", 22), ("22m", 22), ("40'", 12.192), ("12,5", 12.5))],
        *[(cell, "4", 12, "floors") for cell in ("tall", None, 0, -5, 999)],
        ("tall", "3;4", 27, "their nearest neighbours"),
    ],
)
def test_heights(survey, height, floors, expected, source):
    far = shapely.box(200, 0, 210, 10)
    other = "27" if isinstance(height, str) else 27
    values, log = survey(layer("Polygon", [BLOCKS[0], far], height=[height, other], floors=[floors, None]))
    assert values["AH"] == pytest.approx(expected)
    assert (f"1 heights (50%) were filled in from {source}" in log) == bool(source)


def test_no_height_at_all_is_never_zero(survey):
    buildings = layer("Polygon", BLOCKS[:1], name="blocks", height=["tall"])
    with pytest.raises(QgsProcessingException, match="No feature of 'blocks' has a usable height"):
        survey(buildings)
    assert survey(buildings, ASSUMED_HEIGHT=8)[0]["AH"] == 8


def test_shared_ground_counts_once(survey):
    podium, towers = shapely.box(-20, -10, 20, 10), [shapely.box(x, -5, x + 2, 5) for x in range(-15, 15, 3)]
    values, log = survey(layer("Polygon", [podium, podium, *towers], height=[10, 10] + [40] * 10))
    assert values["BD"] / 100 * CIRCLE_M2 == pytest.approx(800)
    assert values["BVD"] / 100 * CIRCLE_M2 * 40 == pytest.approx(600 * 10 + 200 * 40)
    assert "1 footprints were dropped" in log


@pytest.mark.parametrize(
    ("street", "emission", "cause"),
    [
        (shapely.LineString([(10_000, 0), (10_000, 99)]), 1, "no features in reach"),
        (STREET, 0, "every emission is zero"),
    ],
)
@pytest.mark.parametrize("algorithm", ["predictraster", "predictpoints", "emissionraster"])
def test_roads_that_add_nothing_give_zeros_and_the_cause(run, tmp_path, algorithm, street, emission, cause):
    log, city = Log(), clean_city() | {"ROADS": layer("LineString", [street], nox=[emission])}
    assert not np.any(figures(lambda name, **given: run(name, log, **given), tmp_path, algorithm, city))
    assert cause in log.text


def test_no_buildings_is_open_ground(run, survey):
    nothing = layer("Polygon", [], name="blocks", height=[])
    values, log = survey(nothing)
    assert [values[name] for name in ("BD", "BVD", "AH", "FAI", "PR", "SDBH")] == [0] * 6
    assert "'blocks' has no buildings in reach" in log
    result = run("predictraster", **clean_city() | {"BUILDINGS": nothing}, EMISSION_FIELD="nox", WIND_DIRECTION=0)
    assert band_of(result["OUTPUT"]).min() > 0


def test_a_circle_that_runs_off_the_data_is_flagged(run):
    blocks = [shapely.box(x, y, x + 30, y + 30) for x in range(0, 1000, 50) for y in range(0, 1000, 50)]
    city, log = {"BUILDINGS": layer("Polygon", blocks, height=[9] * 400), "RADII": "200"}, Log()
    assert columns_of(run("morphologypoints", log, INPUT=points((50, 490), (490, 490)), **city)["OUTPUT"])[
        "edge_200"
    ] == [1, 0]
    assert "1 of 2 places run off it" in log.text


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"EXTENT": extent(0, 0, 5e5, 9e5), "CELL_SIZE": 0.01}, "Choose at least 0.1 m"),
        ({"CELL_SIZE": 0.01}, "Choose at least 0.1 m"),
        ({"EXTENT": extent(0, 0, 5e5, 9e5), "CELL_SIZE": 1}, "Choose larger cells or a smaller extent"),
        ({"EXTENT": "24.9,25.0,60.1,60.2"}, "'extent' seems to be in degrees"),
        ({"EMISSION_FIELD": "pm"}, "'streets' has no field 'pm'. Its fields are 'nox'"),
        ({"nox": -1}, "'streets', field 'nox', feature 1: '-1.0' is negative"),
        ({"nox": "busy"}, "'streets', field 'nox', feature 1: 'busy' is not a number"),
    ],
)
@pytest.mark.parametrize("algorithm", ["predictraster", "emissionraster"])
def test_a_grid_or_a_field_that_cannot_be_used_is_refused(run, algorithm, parameters, cause):
    roads = layer("LineString", [STREET], name="streets", nox=[parameters.get("nox", 1)])
    city = clean_city() | {
        "HEIGHT_FIELD": "h",
        "EMISSION_FIELD": "nox",
        "WIND_DIRECTION": 0,
        "ROADS": roads,
        "INPUT": roads,
    }
    with pytest.raises(QgsProcessingException, match=cause):
        run(algorithm, **city | parameters)


@pytest.mark.parametrize(
    ("radii", "cause"),
    [("50000", "the limit is 20,000"), ("0", "positive distances"), (",".join(map(str, range(1, 50))), "Choose fewer")],
)
def test_radii_have_limits(survey, radii, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        survey(layer("Polygon", BLOCKS, height=HEIGHTS), RADII=radii)


@pytest.mark.parametrize("algorithm", ["trainpoints", "selectradii", "exposure", "compareplans", "evaluate"])
def test_names_stay_text_in_reports(run, tmp_path, algorithm):
    name, report = "<script>=1+1 $\\frac$", tmp_path / "Wrocław" / "哈尔滨 ä" / "report.html"
    sites = layer(
        "Point", [*shapely.points(SITES), None], name=name, no2=range(13), name_=[name] * 13, other=range(3, 16)
    )
    sites.dataProvider().renameAttributes({2: name})
    sites.updateFields()
    no2 = write_raster(tmp_path / "no2.tif", np.arange(3500.0).reshape(50, 70))
    city = clean_city() | {
        "BUILDINGS": layer("Polygon", [*BLOCKS, None], name=name, height=[*HEIGHTS, 1]),
        "INPUT": sites,
    }
    own = {
        "trainpoints": {"PREDICTOR_FIELDS": [name], "METHOD": "ridge", "FOLDS": 2, "UNIT": name},
        "exposure": {"INPUT": no2, "STANDARD": "none", "RECEPTORS": sites},
        "compareplans": {"BUILDINGS_B": layer("Polygon", BLOCKS[:2], height=[9, 9]), "WIND_DIRECTION": 0},
        "evaluate": {"PREDICTED": no2, "OBSERVED": sites, "OBSERVED_FIELD": name},
    }
    run(algorithm, **city | own.get(algorithm, {}), TARGET_FIELD="no2", EMISSION_FIELD="nox", RADII="30", REPORT=report)
    html = report.read_text(encoding="utf-8")
    assert "<script" not in html
    assert "&lt;script&gt;=1+1" in html or algorithm == "evaluate"

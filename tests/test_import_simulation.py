"""Simulators' files. Those written here follow the formats' descriptions, with made-up fields of a known shape."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from helpers import Log, band_of, bands_of, columns_of
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsVectorLayer

from airform.algorithms.formats.palm import Domain
from airform.processing_provider.layers.netcdf import NetCdfFile

FILL = -999999.0
EAST, NORTH = 390_000.0, 5_819_000.0
LEVELS = np.array([0.0, 1, 3, 5, 7, 9])
PLANE, VOLUME = ("y", "x"), ("time", "zu_3d", "y", "x")


def netcdf(path, variables, **attributes):
    """`variables` maps a name to its axes, values and unit. Cells are 2 m, and row 0 is the southernmost."""

    def describe(owner, name, value):
        kind = gdal.ExtendedDataType.CreateString() if isinstance(value, str) else double
        owner.CreateAttribute(name, [], kind).Write(value)

    double, axes = gdal.ExtendedDataType.Create(gdal.GDT_Float64), {}
    rows, columns = next(np.shape(values)[-2:] for own, values, _ in variables.values() if own[-2:] == PLANE)
    variables = {
        "x": (("x",), np.arange(columns) * 2 + 1, "m"),
        "y": (("y",), np.arange(rows) * 2 + 1, "m"),
    } | variables
    with gdal.ExceptionMgr():
        root = gdal.GetDriverByName("netCDF").CreateMultiDimensional(str(path)).GetRootGroup()
        for name, (own, values, unit) in variables.items():
            for axis, size in zip(own, np.shape(values), strict=True):
                axes[axis] = axes.get(axis) or root.CreateDimension(axis, None, None, size)
            array = root.CreateMDArray(name, [axes[a] for a in own], gdal.ExtendedDataType.Create(gdal.GDT_Float32))
            array.SetNoDataValueDouble(FILL)
            array.SetUnit(unit)
            array.Write(np.ascontiguousarray(np.nan_to_num(values, nan=FILL), "f4"))
        attributes = {"origin_x": EAST, "origin_y": NORTH, "epsg_code": "EPSG:25833"} | attributes
        if code := attributes.pop("epsg_code"):
            describe(root.CreateMDArray("crs", [], double), "epsg_code", code)
        for name, value in attributes.items():
            describe(root, name, value)
    return path


def static_driver(path, terrain=0.0, **attributes):
    """A 12 m building of 4 x 4 m in the south-west, and a tree of 6 m in the north-east."""
    buildings, leaves = np.full((6, 8), np.nan), np.full((6, 6, 8), np.nan)
    buildings[1:3, 1:3], leaves[2:4, 5, 7] = 12, 0.5
    variables = {
        "buildings_2d": (PLANE, buildings, "m"),
        "zt": (PLANE, np.zeros((6, 8)) + terrain, "m"),
        "zlad": (("zlad",), LEVELS, "m"),
        "lad": (("zlad", *PLANE), leaves, "m2 m-3"),
    }
    return netcdf(path, variables, **attributes)


def palm_output(path, ground_m=0.0, **attributes):
    """PM10 in ug/m3 is the height above the ground, plus 10 for each hour gone by."""
    above = LEVELS[:, None, None] - ground_m + np.zeros((6, 8))
    values = np.where(above > 0, above, np.nan) + np.array([10, 20, 30])[:, None, None, None]
    variables = {
        "time": (("time",), [3600, 7200, 10800], "seconds"),
        "zu_3d": (("zu_3d",), LEVELS, "m"),
        "kc_PM10": (VOLUME, values * 1e-9, "kg m-3"),
        "kc_NO2": (VOLUME, values * 0 + 0.01, "ppm"),
    }
    return netcdf(path, variables, **attributes)


def ascii_grid(path, values, unit=""):
    header = f"ncols {values.shape[1]}\nnrows {len(values)}\nxllcorner 1000\nyllcorner 2000\ncellsize 4\n"
    rows = "\n".join(" ".join(f"{value:g}" for value in row) + " " for row in values)
    path.write_bytes(
        f"{header}NODATA_value  -9999 ".encode() + ((unit and b"\t Unit:\t" + unit) or b"") + f"\n{rows}\n".encode()
    )
    return path


def aermod(path, rows, header="* AERMOD ( 23132): test\n"):
    lines = (f" {x:13.5f} {y:13.5f} {value:>13} {0:8.2f} {0:8.2f} {z:8.2f}  {tail}\n" for x, y, value, z, tail in rows)
    path.write_text(header + "".join(lines))
    return path


def lattice():
    return [(x, y) for y in (0, 10, 20) for x in (0, 10, 20, 30)]


def shapes_of(source):
    return [shapely.from_wkt(feature.geometry().asWkt()) for feature in QgsVectorLayer(source).getFeatures()]


def value_at(path, x, y):
    with rasterio.open(path) as raster:
        return float(next(raster.sample([(x, y)]))[0])


@pytest.fixture
def imported(run, tmp_path):
    def outputs(path, *names, log=None, **parameters):
        files = {name: tmp_path / f"{name.lower()}.gpkg" for name in names}
        return run("importsimulation", log, INPUT=path, OUTPUT=tmp_path / "map.tif", **files, **parameters)

    return outputs


@pytest.mark.parametrize("angle", [0.0, 30.0, 90.0])
def test_palm_static_driver(imported, tmp_path, angle):
    (tmp_path / "哈尔滨 ä").mkdir()
    result = imported(static_driver(tmp_path / "哈尔滨 ä" / "run_static", rotation_angle=angle), "BUILDINGS", "TREES")
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    for name, (x, y), area, height in (("BUILDINGS", (4, 4), 16, 12), ("TREES", (15, 11), 4, 6)):
        (shape,) = shapes_of(result[name])
        centre = EAST + x * cos + y * sin, NORTH - x * sin + y * cos
        assert shape.centroid.coords[0] == pytest.approx(centre, abs=1e-3)
        assert (shape.area, columns_of(result[name])["height"]) == (pytest.approx(area, 1e-4), [height])
        assert QgsVectorLayer(result[name]).crs().authid() == "EPSG:25833"
    assert value_at(result["OUTPUT"], EAST + 4 * cos + 4 * sin, NORTH - 4 * sin + 4 * cos) == 12


def test_palm_asks_for_a_coordinate_system_that_it_lacks(imported, tmp_path):
    path = static_driver(tmp_path / "static", epsg_code="", origin_lat=52.5)
    with pytest.raises(QgsProcessingException, match="does not name its coordinate system"):
        imported(path)
    with rasterio.open(imported(path, CRS="EPSG:32633")["OUTPUT"]) as raster:
        assert (raster.crs.to_epsg(), tuple(raster.bounds)) == (32633, (EAST, NORTH, EAST + 16, NORTH + 12))


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, 22),
        ({"FIRST_TIME": "7200"}, 27),
        ({"LAST_TIME": "3600", "LOWEST": 5, "HIGHEST": 9}, 17),
        ({"LOWEST": 1.2, "HIGHEST": 1.5}, 21),
        ({"VARIABLE": "NO2"}, 19.125),
    ],
)
def test_palm_output_is_averaged_over_time_and_height(imported, tmp_path, parameters, expected):
    result = imported(palm_output(tmp_path / "run_3d"), **{"VARIABLE": "pm10"} | parameters)
    assert band_of(result["OUTPUT"]) == pytest.approx(np.full((6, 8), expected), 1e-4)


@pytest.mark.parametrize("floor_m", [30.0, 28.0], ids=["alone", "nested in a lower domain"])
def test_palm_heights_count_from_the_ground(imported, tmp_path, floor_m):
    terrain = np.repeat([30.0, 32.0], 4)
    static = static_driver(tmp_path / "static", terrain, origin_z=5.0)
    output = palm_output(tmp_path / "run_3d", terrain - floor_m, origin_z=5 + floor_m)
    result = imported(output, "BUILDINGS", VARIABLE="kc_PM10", BUILDINGS_FILE=static)
    expected = np.full((6, 8), 22.0)
    expected[3:5, 1:3] = np.nan
    np.testing.assert_allclose(band_of(result["OUTPUT"]), expected, 1e-5)
    assert columns_of(result["BUILDINGS"])["height"] == [12]


@pytest.mark.parametrize(("parameters", "expected"), [({}, 1), ({"LEVEL_THICKNESS": 2, "LOWEST": 2}, 2)])
def test_palm_levels_that_follow_the_terrain_are_numbers(imported, tmp_path, parameters, expected):
    axes, values = ("time", "ku_above_surf", *PLANE), np.arange(1, 4)[None, :, None, None] * np.full((6, 8), 1e-9)
    variables = {"time": (axes[:1], [60], ""), axes[1]: (axes[1:2], [1, 2, 3], ""), "salsa_PM2.5": (axes, values, "")}
    result = imported(netcdf(tmp_path / "masked", variables), **parameters)
    assert bands_of(result["OUTPUT"])["PM2.5"] == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({}, "Choose one variable .* kc_PM10, kc_NO2"),
        ({"VARIABLE": "NO2", "FIRST_TIME": "20000"}, "runs from 3600.0 to 10800.0"),
        ({"VARIABLE": "NO2", "FIRST_TIME": "noon"}, "seconds from the start"),
    ],
)
def test_palm_names_what_it_holds(imported, tmp_path, parameters, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        imported(palm_output(tmp_path / "run_3d"), **parameters)


@pytest.mark.parametrize(("unit", "factor"), [("µg/m³".encode(), 1), ("µg/m³".encode("cp1252"), 1), (b"mg/m3", 1000)])
def test_gral_is_masked_by_its_building_heights(imported, tmp_path, unit, factor):
    ascii_grid(tmp_path / "building_heights.txt", np.array([[0, 9.5, 0], [0, 0, 0]]))
    result = imported(
        ascii_grid(tmp_path / "Mean_NOx_total_3m.txt", np.array([[0, 0, 2], [3, 4, 5.5]]), unit), "BUILDINGS"
    )
    np.testing.assert_array_equal(bands_of(result["OUTPUT"])["NOx"], np.array([[0, np.nan, 2], [3, 4, 5.5]]) * factor)
    assert shapes_of(result["BUILDINGS"])[0].equals(shapely.box(1004, 2004, 1008, 2008))


@pytest.mark.parametrize(
    "text",
    [
        "11.01,1,2.5,27,4\n11.01,2,3,36,4\n",
        "10,1,0, !classified\n"
        "Wind direction sector,Wind speed class,stability class, frequency\n27,2.5,4,600\n36,3,4,400\n",
    ],
)
def test_gral_directions_are_tens_of_degrees(imported, tmp_path, text):
    (tmp_path / "weather").write_text(text)
    columns = columns_of(imported(tmp_path / "weather", "WIND")["WIND"])
    assert (columns["wind_direction"], columns["wind_speed"]) == ([270, 0], [2.5, 3])
    with pytest.raises(QgsProcessingException, match="Choose the output 'Wind table'"):
        imported(tmp_path / "weather")


def test_gral_runs_go_straight_into_training(run, tmp_path):
    header = "StrName,Section,Sourcegroup,x1,y1,z1,x2,y2,z2,width,wall,Length[km],--,NOx[kg/(km*h)],--\n"
    (tmp_path / "line.dat").write_text(
        "Generated: \n" * 4 + header + "High St,1,1,1040,2100,0,1160,2100,0,7,-3,0,0,2,0,0,0"
    )
    run("importsimulation", INPUT=tmp_path / "line.dat", ROADS=tmp_path / "roads.gpkg")
    assert shapes_of(str(tmp_path / "roads.gpkg"))[0].equals(shapely.LineString([(1040, 2100), (1160, 2100)]))
    table = "plan,concentration,buildings,roads,wind_direction\n"
    for plan in range(3):
        heights = np.zeros((50, 50))
        heights[15:20, 15 + 3 * plan : 30] = 15
        plume = 50 * np.exp(-np.abs(np.arange(50)[:, None] - 24.5) / 5) * (heights == 0)
        run(
            "importsimulation",
            INPUT=ascii_grid(tmp_path / "NOx.txt", plume),
            BUILDINGS_FILE=ascii_grid(tmp_path / "heights.txt", heights),
            OUTPUT=tmp_path / f"{plan}.tif",
            BUILDINGS=tmp_path / f"{plan}.gpkg",
        )
        table += f"p{plan},{plan}.tif,{plan}.gpkg,roads.gpkg,0\n"
    (tmp_path / "runs.csv").write_text(table)
    settings = {"METHOD": "tree", "FEATURES": "paper", "ROWS": 1000}
    assert run("trainsimulations", RUNS=tmp_path / "runs.csv", EMISSION_FIELD="emission", **settings)["CV_R2"] > 0.8


@pytest.mark.parametrize("header", ["", "* AERMOD ( 23132): test\n*   X   Y   AVERAGE CONC   ZELEV\n"])
def test_aermod_lattice_with_and_without_header_and_net_id(imported, tmp_path, header):
    rows = [(x, y, f"{x + y / 10:.5f}", 0, "ANNUAL  ALL  00000001  " + "GRID1" * (x > 0)) for x, y in lattice()]
    rows[0] = (0, 0, "0.282465-103", 0, "ANNUAL  ALL  00000001")
    path = imported(aermod(tmp_path / "run.plt", rows, header))["OUTPUT"]
    np.testing.assert_allclose(band_of(path), np.add.outer([2, 1, 0], [0, 10, 20, 30]))
    assert value_at(path, 30, 20) == 32


def test_aermod_scattered_receptors_are_gridded(imported, tmp_path):
    places = [(r * np.sin(a), r * np.cos(a)) for r in (20, 50, 100) for a in np.radians(range(0, 360, 30))]
    rows = [(x, y, f"{200 + x - y / 2:.5f}", 0, "PERIOD  ALL  00008760  POL1") for x, y in places]
    path = imported(aermod(tmp_path / "run.plt", rows), CELL_SIZE=10, CRS="EPSG:32633")["OUTPUT"]
    assert value_at(path, 35, -25) == pytest.approx(247.5)
    assert np.isnan(band_of(path)[0, 0])


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, 3),
        ({"LAST_TIME": "2023-06-29"}, 1.5),
        ({"FIRST_TIME": "2023-06-30 00:00"}, 6),
        ({"LAST_TIME": "2023-06"}, 3),
        ({"VARIABLE": "stack"}, 50),
        ({"LOWEST": 20, "HIGHEST": 40}, 99),
    ],
)
def test_aermod_hours_end_at_their_stamp(imported, tmp_path, parameters, expected):
    hours = [(1, 1.5, "ALL 23062923"), (2, 1.5, "ALL 23062924"), (6, 1.5, "ALL 23063001"), (99, 30, "ALL 23063001")]
    rows = [(x, y, f"{v:.5f}", z, f"1-HR {t}") for v, z, t in (*hours, (50, 0, "STACK 23063001")) for x, y in lattice()]
    assert band_of(imported(aermod(tmp_path / "run.pst", rows), **parameters)["OUTPUT"]) == pytest.approx(expected)


def test_a_ranked_aermod_map_is_not_trained_on(run, imported, tmp_path):
    log = Log()
    imported(aermod(tmp_path / "run.plt", [(x, y, "1.0", 0, "24-HR ALL 1ST 88030124") for x, y in lattice()]), log=log)
    assert "not one weather situation" in log.text
    (tmp_path / "runs.csv").write_text("plan,concentration,buildings,roads,wind_direction\na,map.tif,b,r,0\n")
    with pytest.raises(QgsProcessingException, match=r"row 2: 'map\.tif' is a ranked map"):
        run("trainsimulations", RUNS=tmp_path / "runs.csv")


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"VARIABLE": "NO2"}, 15),
        ({"VARIABLE": "PM10"}, 2000),
        ({"VARIABLE": "NO2", "FIRST_TIME": "2023-02-01 01:00"}, 20),
    ],
)
def test_adms_stacked_hours(imported, tmp_path, parameters, expected):
    header = "Year,Day,Hour,Time(s),X(m),Y(m),Z(m),"
    header += "Conc|ug/m3|NO2|<All sources>|-|  1hr,Conc|mg/m3|PM10|<All sources>|-|  1hr\n"
    hours = (1, 10), (2, 20), (3, -999)
    rows = "".join(
        f"2023, 32, {hour}, -999, {x - 99}, {y}, 1.5, {no2}, 2,\n" for hour, no2 in hours for x, y in lattice()
    )
    (tmp_path / "run.pst").write_text(header + rows)
    assert band_of(imported(tmp_path / "run.pst", **parameters)["OUTPUT"]) == pytest.approx(np.full((3, 4), expected))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a file of PALM"),
        (b"\x89HDF\r\n\x1a\n cut short", "cannot be read as NetCDF"),
        (b"ncols 3\nnrows", "cannot be read as an ESRI ASCII grid"),
        (b"ncols 2\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 2\n1.5 2\n3", "may be damaged"),
        (b"* AERMOD\n", "holds no receptors"),
        (b"* AERMOD\n 1.0 2.0 ******* 0.0 0.0 0.0 1-HR ALL 23010101\n", "line 2"),
        (b"* AERMOD\n 1.0 2.0 3.0 0.0 0.0 0.0 1-HR ALL 23130101\n", "'23130101' is not a date"),
        (b"* AERMOD\n 1.0 2.0 3.0 0.0 0.0 0.0 1-HR ALL 23010101\n", "too few"),
        (b"* AERMOD\n*  X  Y  DRY DEPO  ZELEV\n", "deposition"),
        (b"X(m),Y(m),Dry|ug/m2/s|NO2\n0,0,1\n", "no column of concentrations"),
    ],
)
def test_a_faulty_file_gets_its_cause(imported, tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(QgsProcessingException, match=cause):
        imported(tmp_path / "file")


def test_real_palm_static_driver(imported, shared):
    path = shared / "formats/palm/berlin_tiergarten_root"
    result, heights = imported(path, "BUILDINGS"), np.nan_to_num(NetCdfFile(path).read("buildings_2d"))
    volume = shapely.area(shapes_of(result["BUILDINGS"])) @ columns_of(result["BUILDINGS"])["height"]
    assert volume == pytest.approx(heights.sum() * 15**2, 1e-3)
    row, column = np.unravel_index(heights.argmax(), heights.shape)
    east, north = (NetCdfFile(path).read(name).squeeze() for name in ("E_UTM", "N_UTM"))
    assert value_at(result["OUTPUT"], east[row, column], north[row, column]) == heights.max()


def test_real_palm_rotation(qgis_app, shared):
    file = NetCdfFile(shared / "formats/palm/diff_berlin_tiergarten_no_coordinates_30_N02")
    domain = Domain.of(file)
    expected = np.column_stack([file.read(name)[::-1].ravel() for name in ("E_UTM", "N_UTM")])
    np.testing.assert_allclose(domain.to_map(domain.cells.centres()), expected, rtol=0, atol=0.5)


def test_real_gral_files(imported, shared):
    folder = shared / "formats/gral"
    values, heights = (
        folder / f"AscendingBridge_{name}.txt" for name in ("Mean_Sample_NOx_total_3m", "building_heights")
    )
    expected = np.where(np.loadtxt(heights, skiprows=6) > 0, np.nan, np.loadtxt(values, skiprows=6, encoding="utf-8"))
    np.testing.assert_allclose(band_of(imported(values)["OUTPUT"]), expected, 1e-6)
    assert columns_of(imported(folder / "AscendingBridge_line.dat", "ROADS")["ROADS"])["emission"] == [2.3]
    for name, first in (("AscendingBridge_mettimeseries.dat", 248), ("PointSourceProject_meteopgt.all", 270)):
        assert columns_of(imported(folder / name, "WIND")["WIND"])["wind_direction"][0] == first


@pytest.mark.parametrize(
    ("name", "averaging"),
    [("ALLSRCS_AREA_24HR.PLT", "ranked"), ("GAS2ANN.PLT", "year"), ("PSET2PA.PST", "month"), ("lovettan.plt", "year")],
)
def test_real_aermod_files(imported, shared, name, averaging):
    path = shared / "formats/aermod" / name
    values, output = np.loadtxt(path, comments="*", usecols=2), Path(imported(path)["OUTPUT"])
    assert values.min() <= np.nanmin(band_of(output)) < np.nanmax(band_of(output)) <= values.max()
    with rasterio.open(output) as raster:
        assert raster.tags()["AIRFORM_AVERAGING"] == averaging

"""Tables as people save them give what clean ones give, or a message that names the cause. The values are made up."""

import shutil

import numpy as np
import pytest
import shapely
from helpers import CRS, ORIGIN, SAMPLE, Log, columns_of, layer, points, write_raster
from qgis.core import QgsProcessingException, QgsVectorLayer

from airform.algorithms.tables import sheets


def spreadsheet(text):
    """As a European spreadsheet saves it: a title, semicolons, decimal commas, other case and empty rows."""
    header, *rows = text.replace(",", ";").splitlines()
    rows = [";".join(c.replace(".", ",") if c.replace(".", "").isdigit() else c for c in r.split(";")) for r in rows]
    blank = ";" * header.count(";")
    return "\r\n".join(["\ufeffSurvey, 2024" + blank, blank, header.upper(), rows[0], blank, *rows[1:], blank])


@pytest.fixture
def saved(tmp_path):
    def file(text, name="table.csv"):
        path = tmp_path / "Wrocław" / "哈尔滨 ä" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return file


@pytest.fixture
def scene():
    wall = layer("Polygon", [shapely.box(-20, -3, 20, 3)], height=[10])
    road = layer("LineString", [shapely.LineString([(-30, 12), (30, 12)])], highway=["primary"])
    return {"BUILDINGS": wall, "ROADS": road, "INPUT": points((1, 7))}


@pytest.fixture
def frontal_area(run, scene):
    def index(log=None, **wind):
        return columns_of(run("morphologypoints", log, **scene, RADII="50", **wind)["OUTPUT"])["FAI_50"][0]

    return index


@pytest.fixture
def predicted(run, scene):
    return lambda **given: columns_of(run("predictpoints", **scene | given)["OUTPUT"])["predicted"]


def test_one_calm_and_three_northerlies(frontal_area, saved):
    log, table = Log(), saved("wind_speed,wind_direction\n0,0\n3,360\n3,1\n3,359\n")
    expected = 0.75 * frontal_area(WIND_DIRECTION=0) + 0.25 * frontal_area()
    assert frontal_area(log, WIND_TABLE=table) == pytest.approx(expected, 0.005)
    assert "4 of 4 rows have a usable wind. 1 are calm (25% of the time)" in log.text


def test_compass_points(frontal_area, saved):
    assert frontal_area(WIND_TABLE=saved("wd\nNNW\n")) == pytest.approx(frontal_area(WIND_DIRECTION=337.5))


ROSE = "wind_direction,wind_speed,frequency\n0,1.5,0.25\n0,4,0.5\n180,4,0.25\n"


def test_every_form_of_a_wind_table_gives_the_same_mean(predicted, saved):
    forms = [
        spreadsheet(ROSE),
        "Dir\tMean speed [km/h]\t%\nNorth\t5.4\t25 %\nN\t14.4\t50 %\n180°\t14.4\t25 %\nTotal\t\t100 %\n",
        "wd,ws (km h-1),hours\n0,5.4,1\n0,14.4,2\n180,14.4,1\n",
        "time,wd,ws\n,deg,knots\n"
        + "".join(f"2024-01-01,{wd},{ws * 3600 / 1852}\n" for wd, ws in ((360, 1.5), (0, 4), (0, 4), (180, 4)))
        + "2024-01-02,-999,NA\n",
        "Direction,1-2 m/s,2-6 m/s,Total\nN,25,50,75\nS,0,25,25\nTotal,25,75,100\n",
    ]
    expected = predicted(WIND_TABLE=saved(ROSE))
    for number, text in enumerate(forms):
        assert predicted(WIND_TABLE=saved(text, f"{number}.csv")) == pytest.approx(expected, 1e-5), text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Richtung,Tempo\n90,3\n", "no field 'wind_direction'. Its fields are 'Richtung', 'Tempo'"),
        ("wd,ws\n90,3\n400,3\n", "field 'wd', row 3: '400' is not a wind direction"),
        ("wd,ws\n90,99\n", "row 2: '99' is not a wind speed in m/s"),
        ("wd,ws\n90,-3\n", "negative speed"),
        ("wd,ws\n,3\n", "no wind direction in 'wd'"),
        ("wd,ws\n", "no row with a usable wind"),
        ("sector,frequency\n1,5\n2,5\n3,5\n4,5\n", "numbers of sectors"),
        ("dir,Häufigkeit\nN,70\nE,10\nS,10\nW,10\n", "Choose its frequency field.*'Häufigkeit'"),
        ("dir;hours\nN;1.250\nS;850\n", "row 2: '1.250' is ambiguous"),
    ],
)
def test_a_faulty_wind_table_gets_its_cause(frontal_area, saved, text, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        frontal_area(WIND_TABLE=saved(text))


@pytest.fixture
def against_zero(run, tmp_path):
    """The mean of the observed values, their count, and the log."""

    def observed(table):
        log, zeros = Log(), write_raster(tmp_path / "zeros.tif", np.zeros((4, 4)), crs=None, origin=(0, 0))
        result = run("evaluate", log, PREDICTED=zeros, OBSERVED=table, OBSERVED_FIELD="pm25")
        return result["MAE"], result["COUNT"], log.text

    return observed


@pytest.mark.parametrize(
    ("text", "mean"),
    [
        ("x;y;site;pm25\n3;3;A;12,5\n", 12.5),
        ("Title, with a comma\nx;y;pm25\n3;3;12,5\n5;5;7.5\n", 10),
        ('x,y,PM2.5 (µg/m³)\n3,3,"12,5"\n', 12.5),
        ('x,y,pm25\n3.5,3,"1,250"\n', 1250),
        ("x;y;pm25\n3,5;3;1.250\n", 1250),
        ("x;y;pm25\n3,5;3;1,250\n", 1.25),
        ("x;y;pm25\n3;3;1\u00a0250,5\n", 1250.5),
        ("x,y,pm25\n3,3,1.250\n", 1.25),
    ],
)
def test_numbers(against_zero, saved, text, mean):
    assert against_zero(saved(text))[0] == mean


def test_missing_values_are_counted(against_zero):
    cells = ["12,5", " 7.5 ", "NA", "No data", "-999", "#DIV/0!", None]
    mean, count, log = against_zero(layer("Point", ["POINT(3 3)"] * 7, "", "tubes", pm25=cells))
    assert (mean, count) == (10, 2)
    assert "'tubes': 5 of 7 values of 'pm25' are missing" in log


def test_the_fields_of_a_sheet_keep_their_values(run, scene, saved):
    x, y = ORIGIN
    table = saved(f"code,id,no2,x,y\n007,9007199254740993,12.5,{x},{y}\n1.10,,3,{x},\n")
    result = run("morphologypoints", **scene | {"INPUT": table}, INPUT_CRS=CRS, RADII="50")["OUTPUT"]
    columns = columns_of(result)
    assert (columns["code"], columns["id"], columns["no2"]) == (["007", "1.10"], [2**53 + 1, None], [12.5, 3])
    assert (columns["AH_50"], result.crs().authid()) == ([10, None], CRS)


def test_an_edited_or_filtered_csv_layer_is_honoured(frontal_area, saved):
    table = QgsVectorLayer(str(saved("wd,ws\n0,3\n90,3\n")))
    table.setSubsetString("wd = '90'")
    assert frontal_area(WIND_TABLE=table) == pytest.approx(frontal_area(WIND_DIRECTION=90))
    table.setSubsetString("")
    assert table.startEditing() and table.deleteFeature(2)
    assert frontal_area(WIND_TABLE=table) == pytest.approx(frontal_area(WIND_DIRECTION=0))


def test_readings_and_weather_are_joined_whatever_their_clocks(run, saved):
    temperatures = np.random.default_rng(0).uniform(0, 20, 24).round(1)
    readings = "site,time,no2\n" + "".join(
        f"{site},2023-06-29 {hour:02}:00,{40 - t:.1f}\n" for site in "ABCDEF" for hour, t in enumerate(temperatures)
    )

    def weather(header, line):
        return header + "".join(line.format(hour, hour + 1, t) for hour, t in enumerate(temperatures))

    cases = [
        (readings, weather("time,temp\n", "2023-06-29T{0:02}:00:00,{2}\n"), "start"),
        (spreadsheet(readings), spreadsheet(weather("date,time,temp\n", "29/06/2023,{1}:00:00,{2}\n")), "end"),
        (readings, weather("No,year,month,day,hour,temp\n", "{1},2023,6,29,{0},{2}\n"), "start"),
        (readings, weather("date,hour,temp\n", "20230629,{1},{2}\n"), "end"),
    ]
    fields = {"TARGET_FIELD": "no2", "SITE_FIELD": "site", "TIME_FIELD": "time", "METHOD": "linear", "FOLDS": 2}
    for number, (own, joined, marks) in enumerate(cases):
        tables = {"INPUT": saved(own, f"r{number}.csv"), "WEATHER": saved(joined, f"w{number}.csv")}
        assert run("trainpoints", **tables, **fields, WEATHER_TIME_MARKS=marks)["CV_RMSE"] < 1e-3, joined


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,no2\n01/02/2024,1\n", "row 2: '01/02/2024' is ambiguous: the day or the month"),
        ("time,no2,lon,lat\n", "No row of 'table.csv' has a value in 'no2'"),
    ],
)
def test_faulty_readings_get_their_cause(run, saved, text, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        run("trainpoints", INPUT=saved(text), TARGET_FIELD="no2", TIME_FIELD="time")


def test_a_map_series_takes_a_table_from_a_spreadsheet(run, saved, tmp_path):
    rng = np.random.default_rng(0)
    levels, hours = rng.uniform(5, 50, 72).round(1), np.datetime64("2023-06-20T00:00") + np.arange(72).astype("m8[h]")
    maps = write_raster(tmp_path / "maps.tif", levels[:, None, None] * rng.uniform(1, 2, (6, 6)))
    text = "time,s01\n" + "".join(f"{hour},{level}\n" for hour, level in zip(hours, levels, strict=True))
    fields = {"MAPS": maps, "TIME_FIELD": "time", "PREDICTOR_FIELDS": ["s01"], "METHOD": "ridge"}
    clean, other = (run("trainmapseries", TABLE=saved(t, f"{len(t)}.csv"), **fields) for t in (text, spreadsheet(text)))
    assert clean["CV_RMSE"] == other["CV_RMSE"]
    assert clean["CV_R2"] > 0.9


RUNS = """plan,concentration,buildings,roads,wind_direction,wind_speed
built,a_built_090.tif,a_built.gpkg|layername=buildings,a_built.gpkg|layername=roads,90,3.5
towers,a_towers_225.tif,a_towers.gpkg|layername=buildings,a_towers.gpkg|layername=roads,225,3
"""


@pytest.fixture
def trained(run, saved):
    def rmse(text):
        table = saved(text, f"runs{len(text)}.csv")
        for name in ("a_built_090.tif", "a_built.gpkg", "a_towers_225.tif", "a_towers.gpkg"):
            if not (table.parent / name).exists():
                shutil.copy(SAMPLE / name, table.parent)
        settings = {"METHOD": "tree", "FEATURES": "paper", "ROWS": 1000, "EMISSION_FIELD": "nox_kg_km_h"}
        return run("trainsimulations", RUNS=table, **settings)["CV_RMSE"]

    return rmse


def test_a_table_of_runs_from_a_spreadsheet(trained):
    typed = RUNS.replace("|layername=buildings", "").replace("|layername=roads", "").replace(",a_", ",.\\a_")
    assert trained(spreadsheet(typed.replace(",225,", ",SW,"))) == trained(RUNS)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("a_built_090.tif", "lost.tif", r"field 'concentration', row 2: 'lost\.tif' cannot be opened"),
        ("layername=buildings", "layername=roads", "holds lines, and polygons are needed"),
        (",225,3", ",,3", "row 3: an empty cell is not a wind direction"),
        (",225,3", ",225,0", "row 3: '0' is not a wind speed above zero"),
        (",roads,", ",streets,", "no field 'roads'"),
        (RUNS.partition("\n")[2], "", "lists no runs"),
    ],
)
def test_a_faulty_table_of_runs_gets_its_cause(trained, old, new, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        trained(RUNS.replace(old, new))


def test_runs_of_different_pollutants_are_refused(run, saved):
    for pollutant in ("NOx", "PM10"):
        grid = saved("ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 2\n1.5 2\n", f"{pollutant}.txt")
        run("importsimulation", INPUT=grid, OUTPUT=grid.with_suffix(".tif"))
    with pytest.raises(QgsProcessingException, match=r"row 3: 'PM10\.tif' holds PM10, and an earlier run holds NOx"):
        run("trainsimulations", RUNS=saved("plan,concentration,wd\na,NOx.tif,0\nb,PM10.tif,0\n"))


def test_rows_have_a_limit(frontal_area, saved, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 2)
    with pytest.raises(QgsProcessingException, match=r"Rows in 'table\.csv': 4, and the limit is 2\. Split the table"):
        frontal_area(WIND_TABLE=saved(ROSE))

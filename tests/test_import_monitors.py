"""Exports of monitoring networks. The readings in the files written here are made up."""

from zipfile import ZipFile

import pytest
from helpers import Log, columns_of
from osgeo import gdal, ogr
from qgis.core import QgsProcessingException, QgsVectorLayer

STATIONS = "station,lon,lat\nA,24.9,60.1\nB,25.0,60.2\n"
HOURS = ["2023-06-29T23:00:00", "2023-06-30T00:00:00"]
EXPECTED = {("A", HOURS[0]): 12.5, ("A", HOURS[1]): None, ("B", HOURS[0]): 7, ("B", HOURS[1]): 8}
LAYOUTS = {
    "long": "site,time,NO2\nA,2023-06-29 23:00,12.5\nA,2023-06-29 24:00:00,NA\nB,2023-06-29 23:00,7\nB,2023-06-30,8\n",
    "wide": "Export\n\nDatum;NO2 A;B_NO2\n29.06.2023 23:00;12,5;7\n;;\n30.06.2023 00:00;-999;8\nMean;12,5;7,5\n",
    "calendar": "No,year,month,day,hour,NO2,station\n1,2023,6,29,23,12.5,A\n2,2023,6,30,0,,A\n3,2023,6,29,23,7,B\n"
    "4,2023,6,29,24,8,B\n",
    "date and hour": "id\tDate\tHour\tNO2\nA\t6/29/2023\t23\t12.5\nA\t6/29/2023\t24\tNo data\nB\t6/29/2023\t23\t7\n"
    "B\t6/30/2023\t0\t8\n",
    "by pollutant": "location,datetime,parameter,value,units\nA,2023-06-30T02:00+03:00,NO2,12.5,µg/m³\n"
    "A,2023-06-30T00:00Z,O3,0.03,ppm\nB,2023-06-29T23:00Z,NO2,0.007,mg/m3\nB,2023-06-30T00:00Z,NO2,8,ug/m3\n",
    "UK-AIR": 'All Data GMT hour ending\nSite Name,,"A",,,,"B",\nDate,Time,Nitrogen dioxide,Status,Nitric oxide,Status,'
    "Nitrogen dioxide,Status\n2023-06-29,23:00:00,12.5,V ugm-3,1,V,7,V\n2023-06-29,24:00:00,No data,,1,V,8,V\n\nEnd\n",
    "GIOS": "Nr;1;2\nKod stacji;A;B\nWskaźnik;NO2;NO2\nJednostka;ug/m3;ug/m3\n2023-06-29 22:59:59,999;12,5;7\n"
    "2023-06-30 00:00;;8\n",
}


@pytest.fixture
def imported(run, tmp_path):
    def result(text, stations=None, log=None, name="readings.csv", **parameters):
        if text:
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        if stations:
            (tmp_path / "list.csv").write_text(stations, encoding="utf-8")
            parameters["STATIONS"] = tmp_path / "list.csv"
        return run("importmonitors", log, INPUT=tmp_path / name, **parameters)

    return result


def values_of(result, field="no2"):
    columns = {name.lower(): cells for name, cells in columns_of(result["OUTPUT"]).items()}
    return dict(zip(zip(columns["site"], columns["time"], strict=True), columns[field], strict=True))


def places_of(result):
    return {f["site"]: f.geometry().asWkt(3) for f in result["OUTPUT"].getFeatures()}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_readings(imported, layout):
    result = imported(LAYOUTS[layout], STATIONS, TABLE="TEMPORARY_OUTPUT", VALUE_FIELD="NO2")
    assert values_of(result) == pytest.approx(EXPECTED)
    assert places_of(result) == {"A": "Point (24.9 60.1)", "B": "Point (25 60.2)"}
    assert result["OUTPUT"].crs().authid() == "EPSG:4326"
    table = columns_of(result["TABLE"])
    assert (table["time"], table["A"], table["B"]) == (HOURS, [12.5, None], [7, 8])


def workbook(path):
    """With a cover sheet, and with dates, numbers and texts in typed cells."""
    with gdal.ExceptionMgr(), ogr.ExceptionMgr():
        file = ogr.GetDriverByName(path.suffix[1:]).CreateDataSource(str(path))
        file.CreateLayer("About").CreateField(ogr.FieldDefn("A network"))
        sheet = file.CreateLayer("NO2")
        sheet.CreateFields(list(map(ogr.FieldDefn, ("time", "A", "B"), (ogr.OFTDateTime, ogr.OFTString, ogr.OFTReal))))
        for row in zip(HOURS, ("12,5", "n/a"), (7, 8), strict=True):
            feature = ogr.Feature(sheet.GetLayerDefn())
            for index, cell in enumerate(row):
                feature.SetField(index, cell)
            sheet.CreateFeature(feature)
        file.Close()
    return path


@pytest.mark.parametrize("name", ["readings.xlsx", "readings.ods"])
def test_a_workbook(imported, tmp_path, name):
    workbook(tmp_path / name)
    assert values_of(imported(None, name=name), "value") == EXPECTED
    assert values_of(imported(None, name=name, SHEET="NO2"), "value") == EXPECTED
    with pytest.raises(QgsProcessingException, match=r"no sheet 'O3'\. Its sheets are: .*NO2"):
        imported(None, name=name, SHEET="O3")


def test_dates_that_count_from_1904_are_not_read_four_years_early(imported, tmp_path):
    with ZipFile(workbook(tmp_path / "usual.xlsx")) as usual, ZipFile(tmp_path / "mac.xlsx", "w") as mac:
        for member in usual.namelist():
            mac.writestr(member, usual.read(member).replace(b"<sheets>", b'<workbookPr date1904="1"/><sheets>'))
    with pytest.raises(QgsProcessingException, match="1904 date system"):
        imported(None, name="mac.xlsx")


def test_hour_ending_is_a_setting(imported):
    log = Log()
    imported(LAYOUTS["UK-AIR"], log=log)
    assert "seem to mark the end of each hour" in log.text
    assert values_of(imported(LAYOUTS["UK-AIR"], TIME_MARKS="end"))["B", "2023-06-29T23:00:00"] == 8
    assert values_of(imported("site,date,no2\nA,2023-06-29,5\n", TIME_MARKS="end")) == {("A", "2023-06-29T00:00:00"): 5}


def test_a_folder_with_its_list_of_stations(run, tmp_path):
    for site, header, value in (("A", "time,PM2.5", 1), ("B", "Time,pm2.5", 2)):
        (tmp_path / f"{site}.csv").write_text(f"{header}\n{HOURS[0]},{value}\n")
    (tmp_path / "stations.csv").write_text("Name;X;Y\na;385000;6672000\nb;386000,5;6673000\n")
    result = run("importmonitors", INPUT=tmp_path / "A.csv", WHOLE_FOLDER=True, INPUT_CRS="EPSG:3067")
    assert values_of(result, "pm2.5") == {("A", HOURS[0]): 1, ("B", HOURS[0]): 2}
    assert (places_of(result)["B"], result["OUTPUT"].crs().authid()) == ("Point (386000.5 6673000)", "EPSG:3067")


def test_a_list_beside_other_readings_is_left_alone(imported, tmp_path):
    (tmp_path / "stations.csv").write_text("station,lon,lat\nZ,1,2\n")
    assert not imported(LAYOUTS["long"])["OUTPUT"].isSpatial()


def test_no_column_is_lost_or_merged(imported):
    assert columns_of(imported("site,NO,NO2\nA,1,5\nB,2,6\n")["OUTPUT"])["NO"] == [1, 2]
    text = "site,Time (UTC),Time (local),ws (km/h),ws (mph)\nA,2023-06-29 10:00,2023-06-29 13:00,16,10\n"
    columns = columns_of(imported(text, TIME_FIELD="Time (local)")["OUTPUT"])
    assert (columns["time"], columns["ws (km/h)"], columns["ws (mph)"]) == (["2023-06-29T13:00:00"], [16], [10])
    text = "Site Name,,A,,\nDate,Time,PM<sub>10</sub> (hourly),Volatile PM10,PM10 daily\n2023-06-29,01:00,20,3,21\n"
    columns = columns_of(imported(text)["OUTPUT"])
    assert (columns["PM10"], columns["Volatile PM10"], columns["PM10 (2)"]) == ([20], [3], [21])


def test_weather_goes_to_every_site_and_an_unlisted_site_is_named(imported):
    log = Log()
    result = imported(f"time,wd,Wind speed (km/h),no2_A,no2_C\n{HOURS[0]},NNW,36,1,2\n", STATIONS, log)
    columns = columns_of(result["OUTPUT"])
    assert (columns["site"], columns["no2"]) == (["A", "C"], [1, 2])
    assert (columns["wd"], columns["wind_speed"]) == ([337.5] * 2, pytest.approx([10] * 2))
    assert "gives no location for: C" in log.text


def test_stations_are_matched_by_their_exact_name_first(imported):
    stations = "code;lon;lat\n1-12;-99,000;19,432\n11-2;-99,133;19,500\nTöölö;24,921;60,183\n"
    result = imported("site,no2\n11-2,1\n1-12,2\nTO\u0308O\u0308LO\u0308,3\n", stations, INPUT_CRS="EPSG:3067")
    assert list(places_of(result).values()) == ["Point (-99.133 19.5)", "Point (-99 19.432)", "Point (24.921 60.183)"]
    assert result["OUTPUT"].crs().authid() == "EPSG:4326"


@pytest.mark.parametrize(
    ("text", "stations", "cause"),
    [
        ("site,time,no2\nA,01/02/2024,1\n", None, "'time', row 2: '01/02/2024' is ambiguous"),
        ("site,time,no2\nA,24-01-31,1\n", None, "row 2: '24-01-31' is not a time"),
        ("site,no2\nA,1\nB,2\nC,<0.5\n", None, "'no2', row 4: '<0.5' is not a number"),
        ("site,no2\nA,12,5\n", None, "row 2 has more cells than the header"),
        ('site,no2,note\nA,1,"wet\nB,2,\nC,3,\n', None, "quotation mark is never closed"),
        ("site,no2\n东四,1\n天坛,2\n".encode("gbk"), None, "row 2: .* not UTF-8"),
        ("site,no2\nA,1\n".encode("utf-16"), None, "Save it as 'CSV UTF-8'"),
        ("site,no2\n", None, "holds no readings"),
        ("\n", None, "is empty"),
        ("site,no2\nZ,1\n", STATIONS, "lists none of the sites, such as 'Z'"),
        ("site,no2\nA,1\n", STATIONS + "A,30,61\n", "gives 'A' 2 different locations"),
        ("site,no2\nA,1\n", "station,type\nA,urban\n", "no fields such as x and y"),
        ("site,lat,lon,no2\nA,116.4,39.9,1\n", None, "'116.4' is not a latitude"),
    ],
)
def test_a_faulty_file_gets_its_cause(imported, text, stations, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        imported(text, stations)


def test_other_fields_named_site_or_time_do_not_replace_the_chosen_ones(imported):
    text = f"code,site,utc,time,no2\nA,kerb,{HOURS[0]},{HOURS[1]},1\nB,kerb,{HOURS[0]},{HOURS[1]},2\n"
    result = imported(text, SITE_FIELD="code", TIME_FIELD="utc")
    assert values_of(result) == {("A", HOURS[0]): 1, ("B", HOURS[0]): 2}
    assert columns_of(result["OUTPUT"])["site_2"] == ["kerb", "kerb"]


def test_the_result_goes_straight_into_training(run, imported):
    rows = [f"s{s},{24 + s / 50},60,2023-06-{d + 10},{d},{5 + 2 * d}" for s in range(8) for d in range(6)]
    points = imported("\n".join(["site,lon,lat,date,traffic,no2", *rows]))["OUTPUT"]
    result = run("trainpoints", INPUT=points, TARGET_FIELD="no2", TIME_FIELD="time", SITE_FIELD="site", METHOD="linear")
    assert result["CV_R2"] > 0.95


@pytest.mark.parametrize(
    ("file", "rows", "first", "place"),
    [
        ("gios/2018_PM25_1g.xlsx", 51 * 8760, {"time": "2018-01-01T01:00:00", "PM2.5": 43.0102}, (15.766, 50.913)),
        ("ukair/AirQualityDataHourly.csv", 8784, {"site": "Dundee Mains Loan", "NO2": 15.90871}, (-2.96, 56.475)),
        ("beijing/Dongsi.csv", 8760, {"time": "2016-03-01T00:00:00", "PM2.5": 64, "wd": 180}, (116.417, 39.929)),
        ("bangalore/with_ground(in)_2019_old.csv", 156, {"time": "Jan", "LandUse_14": 1}, (784605, 1429452)),
    ],
)
def test_real_exports_load_as_they_are(run, shared, file, rows, first, place):
    layer: QgsVectorLayer = run("importmonitors", INPUT=shared / file)["OUTPUT"]
    feature = next(layer.getFeatures())
    assert (layer.featureCount(), {name: feature[name] for name in first}) == (rows, first)
    assert tuple(feature.geometry().asPoint()) == pytest.approx(place, abs=1e-3)

"""Outputs are written whole or not at all, and harm nothing that is already there."""

import csv
import gc
import signal
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import CRS, Log, band_of, columns_of, extent, layer, points, write_raster
from osgeo import gdal
from qgis.core import (
    QgsCoordinateTransformContext,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from airform.algorithms.scene import Scene
from airform.processing_provider.job import Job

DENSITY = 100 * 400 / (np.pi * 50**2)


def block():
    return layer("Polygon", [shapely.box(-10, -10, 10, 10)], name="block", height=[10])


def road():
    return layer("LineString", [shapely.LineString([(-40, 20), (40, 20)])], name="road", nox=[1])


def save(source, path, name=None):
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = QgsVectorFileWriter.driverForExtension(path.suffix), name or path.stem
    if path.exists():
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    assert not QgsVectorFileWriter.writeAsVectorFormatV3(source, str(path), QgsCoordinateTransformContext(), options)[0]
    return f"{path}|layername={name}" if name else str(path)


def layers_in(path):
    with gdal.ExceptionMgr():
        file = gdal.OpenEx(str(path), gdal.OF_VECTOR)
        return {own.GetName(): own.GetFeatureCount() for own in map(file.GetLayer, range(file.GetLayerCount()))}


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def density(run):
    def at(output, sites=None, **parameters):
        inputs = {"INPUT": points((0, 0)) if sites is None else sites, "BUILDINGS": block(), "RADII": "50"}
        return run("morphologypoints", **inputs | {"INDICATORS": ["BD"]} | parameters, OUTPUT=output)["OUTPUT"]

    return at


@pytest.fixture
def readings(tmp_path_factory):
    path = tmp_path_factory.mktemp("readings") / "readings.csv"
    path.write_text("site,time,no2\nA,2024-01-31 13:00,12\nB,2024-01-31 13:00,14\n")
    return path


@contextmanager
def disk_full_at(size):
    resource = pytest.importorskip("resource")
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


class Cancelling(Log):
    """Presses Cancel once the run has passed a percentage, and keeps the progress that it reports afterwards."""

    def __init__(self, percent):
        super().__init__()
        self.afterwards = []
        self.progressChanged.connect(lambda now: self.afterwards.append(now) if self.isCanceled() else None)
        self.progressChanged.connect(lambda now: now > percent and self.cancel())


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".csv", ".geojson", ".fgb", ".sqlite", ".xlsx", ".ods"])
def test_each_format_is_written_and_replaced(density, tmp_path, suffix):
    path = tmp_path / "Wrocław" / "哈尔滨 ä" / f"out{suffix}"
    density(path, points((0, 0), (1, 1)))
    columns = {name.upper(): cells for name, cells in columns_of(density(path, points((0, 0), n=[1]))).items()}
    assert list(map(float, columns["BD_50"])) == pytest.approx([DENSITY])
    assert not list(path.parent.glob(".*"))


@pytest.mark.parametrize("form", ["{}", "{}|layername=city", "ogr:dbname='{}' table=\"city\" (geom)"])
def test_a_geopackage_keeps_its_other_layers(density, tmp_path, form):
    path = tmp_path / "city.gpkg"
    buildings = QgsVectorLayer(save(block(), path, "buildings"))
    save(road(), path, "roads")
    density(form.format(path), points((0, 0), (1, 1)), BUILDINGS=buildings)
    result = density(form.format(path), BUILDINGS=buildings)
    assert layers_in(path) == {"buildings": 1, "roads": 1, "city": 1}
    assert columns_of(result)["BD_50"] == pytest.approx([DENSITY])
    assert QgsVectorLayer(result).crs().authid() == CRS
    assert columns_of(buildings)["height"] == [10]


def test_a_geopackage_keeps_its_rasters(density, tmp_path):
    path = tmp_path / "city.gpkg"
    with gdal.ExceptionMgr():
        gdal.Translate(str(path), write_raster(tmp_path / "terrain.tif", np.full((4, 4), 7, "f4")), format="GPKG")
    density(f"{path}|layername=density")
    assert (band_of(path) == 7).all()


@pytest.mark.parametrize("exists", [False, True])
def test_two_outputs_share_a_geopackage(run, tmp_path, readings, exists):
    path = tmp_path / "all.gpkg"
    others = {"roads": 1} if exists and save(road(), path, "roads") else {}
    run("importmonitors", INPUT=readings, OUTPUT=f"{path}|layername=long", TABLE=f"{path}|layername=wide")
    assert layers_in(path) == {"long": 2, "wide": 1, **others}


@pytest.mark.parametrize(("file", "name"), [("sites.shp", None), ("sites.gpkg", None), ("city.gpkg", "sites")])
def test_an_input_is_never_overwritten(density, tmp_path, file, name):
    source = save(points((0, 0), n=[1]), tmp_path / file, name)
    with pytest.raises(QgsProcessingException, match="already an input"):
        density(source, source)
    assert "BD_50" not in columns_of(source)


def test_a_csv_file_leaves_the_shapefile_of_its_name_alone(density, tmp_path):
    save(layer("Point", ["POINT (25 60)"], "EPSG:4326"), tmp_path / "sites.shp")
    before = contents(tmp_path)
    with pytest.raises(QgsProcessingException, match=r"coordinate system of 'sites\.shp'"):
        density(tmp_path / "sites.csv")
    assert contents(tmp_path) == before


def test_shapefile_names_do_not_clash(density, tmp_path):
    sites = points((0, 0), bd_50=[1], concentration_a=[2], concentration_b=[3], 浓度浓度=[4])
    columns = columns_of(density(tmp_path / "out.shp", sites, RADII="50,10000,10001"))
    assert list(columns)[:5] == ["bd_50", "concentrat", "concentr_2", "浓度浓", "BD_50_2"]
    assert [cells[0] for cells in columns.values()][:5] == pytest.approx([1, 2, 3, 4, DENSITY])
    assert len(columns) == 4 + 3 + 3


def test_a_geopackage_keeps_fields_named_like_its_own(density, tmp_path):
    columns = columns_of(density(tmp_path / "out.gpkg", points((0, 0), (1, 1), fid=["a", "a"], geom=[5, 6])))
    assert (columns["fid_2"], columns["geom_2"]) == (["a", "a"], [5, 6])


def test_a_geopackage_keeps_the_keys_of_its_input(density, tmp_path):
    sites = QgsVectorLayer(save(points((0, 0), (1, 1), (2, 2), n=[1, 2, 3]), tmp_path / "sites.gpkg"))
    sites.setSubsetString("n > 1")
    for _ in ("a new file", "an existing file"):
        assert columns_of(density(tmp_path / "out.gpkg", sites))["fid"] == [2, 3]


def test_formulas_stay_text(density, tmp_path):
    sites = points((0, 0), (1, 1), (2, 2), **{"@name": ["=1+1", "-5.5", "+cmd"]})
    with Path(density(tmp_path / "out.csv", sites)).open(encoding="utf-8") as file:
        assert [row[1] for row in csv.reader(file)] == ["'@name", "'=1+1", "-5.5", "'+cmd"]
    with zipfile.ZipFile(density(tmp_path / "out.xlsx", sites)) as workbook:
        assert b"<f>" not in workbook.read("xl/worksheets/sheet1.xml")
    assert columns_of(density(tmp_path / "out.gpkg", sites))["@name"] == ["=1+1", "-5.5", "+cmd"]


def test_an_output_that_is_loaded_has_its_style(density, tmp_path):
    import processing

    project, path = QgsProject.instance(), tmp_path / "city.gpkg"
    save(road(), path, "roads")
    output = QgsProcessingOutputLayerDefinition(f"ogr:dbname='{path}' table=\"density\" (geom)", project)
    parameters = {"INPUT": points((0, 0), (45, 0), (200, 0)), "BUILDINGS": block(), "RADII": "50", "OUTPUT": output}
    context = QgsProcessingContext()
    result = processing.run("airform:morphologypoints", parameters, context=context, is_child_algorithm=True)["OUTPUT"]
    loaded = QgsVectorLayer(result)
    context.layerToLoadOnCompletionDetails(result).postProcessor().postProcessLayer(loaded, context, Log())
    assert loaded.renderer().classAttribute() == "BD_50"


def test_a_raster_leaves_no_trace_of_the_one_it_replaces(run, tmp_path):
    path = tmp_path / "哈尔滨 ä" / "map.tif"
    run("emissionraster", INPUT=road(), EMISSION_FIELD="nox", OUTPUT=path)
    Path(f"{path}.ovr").write_bytes(b"overviews of the old map")
    run("emissionraster", INPUT=road(), EMISSION_FIELD="nox", OUTPUT=path)
    assert sorted(contents(path.parent)) == ["map.qml", "map.tif"]
    assert QgsRasterLayer(str(path)).renderer().type() == "singlebandpseudocolor"


@pytest.mark.parametrize(("name", "cause"), [("map.png", "GeoTIFF"), ("folder.tif", "is a folder")])
def test_a_raster_needs_a_geotiff_to_go_to(run, tmp_path, name, cause):
    (tmp_path / "folder.tif").mkdir()
    with pytest.raises(QgsProcessingException, match=cause):
        run("emissionraster", INPUT=road(), EMISSION_FIELD="nox", OUTPUT=tmp_path / name)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".csv", ".geojson", ".xlsx"])
def test_a_full_disk_leaves_a_vector_file_whole(density, tmp_path, suffix):
    path, rng = tmp_path / f"out{suffix}", np.random.default_rng(0)
    density(path, points((0, 0), n=[1]))
    before, sites = contents(tmp_path), points(*[(0, 0)] * 1500, note=[rng.bytes(120).hex() for _ in range(1500)])
    with disk_full_at(150_000), pytest.raises(QgsProcessingException, match="no output was changed"):
        density(path, sites)
    assert contents(tmp_path) == before


def test_a_disk_that_fills_while_a_layer_is_added_leaves_the_geopackage_whole(density, tmp_path):
    path, many = tmp_path / "city.gpkg", points(*[(0, 0)] * 1000, note=["x" * 200] * 1000)
    save(many, path, "sites")
    save(many, path, "more")
    density(path)
    with disk_full_at(path.stat().st_size + 100_000), pytest.raises(QgsProcessingException, match="no output was"):
        density(path, many)
    assert layers_in(path) == {"sites": 1000, "more": 1000, "city": 1}
    assert list(contents(tmp_path)) == ["city.gpkg"]


@pytest.mark.parametrize("suffix", [".shp", ".fgb", ".tif"])
@pytest.mark.parametrize("lacking", [20, 5000])
def test_a_file_that_lacks_only_its_end_is_not_published(run, density, tmp_path, suffix, lacking):
    def write(path):
        if suffix == ".tif":
            run("emissionraster", INPUT=road(), EMISSION_FIELD="nox", EXTENT=extent(-99, -99, 99, 99), OUTPUT=path)
        else:
            density(path, points(*[(0, 0)] * 100, note=["x" * 200] * 100))

    write(tmp_path / "whole" / f"out{suffix}")
    size = max(map(len, contents(tmp_path / "whole").values()))
    with disk_full_at(size - lacking), pytest.raises(QgsProcessingException, match="no output was changed"):
        write(tmp_path / "cut" / f"out{suffix}")
    assert not contents(tmp_path / "cut")


def test_a_table_is_no_shapefile(run, tmp_path, readings):
    with pytest.raises(QgsProcessingException, match="a table with no geometry"):
        run("importmonitors", INPUT=readings, OUTPUT=tmp_path / "out.shp")


def test_text_that_a_shapefile_cuts_short_is_noted(run, tmp_path):
    (tmp_path / "readings.csv").write_text(f"site,lon,lat,no2\n{'long name ' * 40},25,60,1\n")
    run("importmonitors", log := Log(), INPUT=tmp_path / "readings.csv", OUTPUT=tmp_path / "out.shp")
    assert "truncated" in log.text


def test_a_full_disk_leaves_a_raster_whole(run, tmp_path):
    parameters = {"INPUT": road(), "EMISSION_FIELD": "nox", "OUTPUT": tmp_path / "map.tif"}
    run("emissionraster", **parameters)
    before = contents(tmp_path)
    with disk_full_at(150_000), pytest.raises(QgsProcessingException, match="no output was changed"):
        run("emissionraster", **parameters, EXTENT=extent(-300, -300, 300, 300))
    assert contents(tmp_path) == before


def test_an_output_that_cannot_be_replaced_brings_the_others_back(run, tmp_path, readings, monkeypatch):
    outputs, replace = {"OUTPUT": tmp_path / "long.csv", "TABLE": tmp_path / "wide.csv"}, Path.replace
    for path in outputs.values():
        path.write_text("old")

    def as_on_windows(path, target):
        if path == outputs["TABLE"]:
            raise PermissionError(13, "The file is open in another program", str(path))
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(QgsProcessingException, match="open in another program"):
        run("importmonitors", INPUT=readings, **outputs)
    assert contents(tmp_path) == {"long.csv": b"old", "wide.csv": b"old"}


@pytest.mark.parametrize("algorithm", ["morphologyraster", "streetgeometry", "predictraster", "morphologypoints"])
def test_cancelling_stops_the_run_and_leaves_the_output(run, tmp_path, algorithm):
    path, log = tmp_path / ("out.csv" if algorithm == "morphologypoints" else "out.tif"), Cancelling(0)
    path.write_text("old")
    scene = {"BUILDINGS": block(), "ROADS": road(), "EMISSION_FIELD": "nox", "WIND_DIRECTION": 0}
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run(algorithm, log, INPUT=points((0, 0)), **scene, OUTPUT=path)
    assert contents(tmp_path) == {path.name: b"old"}
    assert not log.afterwards


def test_finished_and_cancelled_runs_keep_nothing_alive(run):
    def alive():
        gc.collect()
        return sum(type(own) in (Job, Scene) for own in gc.get_objects())

    before, scene = alive(), {"BUILDINGS": block(), "ROADS": road(), "RADII": "50"}
    for _ in range(5):
        run("morphologyraster", **scene)
        with pytest.raises(QgsProcessingException, match="Cancelled"):
            run("morphologyraster", Cancelling(0), **scene)
    assert alive() <= before

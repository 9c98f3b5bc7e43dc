"""The real widgets, driven by mouse and keyboard, on a small street."""

import sys
import threading
import time
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import numpy as np
import pytest
import rasterio
import shapely
from helpers import CRS, ORIGIN, band_of, bands_of, layer, placed, points, write_raster
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas, QgsMapToolPan
from qgis.PyQt.QtCore import QEvent, QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QFileDialog, QLabel, QMainWindow, QMessageBox

from airform.algorithms.learning import libraries
from airform.algorithms.prediction import Prediction
from airform.ui import compare_page, files, plan_a
from airform.ui.area import AreaPicker
from airform.ui.choices import Choices
from airform.ui.model_chooser import ModelCard
from airform.ui.panel import DesignPanel
from airform.ui.project_layers import ROLE
from airform.ui.side_by_side import SideBySide
from airform.ui.training import TrainingDialog
from airform.ui.widgets import number
from airform.ui.work import Work, is_working, stop_all_work
from tools import ROOT, headless

BLOCKS = [shapely.box(x, y, x + 36, y + 24) for x in (-40, 4) for y in (-34, 10)]
PATIENCE_S = 120


def wait_until(condition):
    end = time.monotonic() + PATIENCE_S
    while True:
        QTest.qWait(10)
        if condition():
            return
        assert time.monotonic() < end


def settle(panel=None):
    QTest.qWait(10)
    wait_until(lambda: not is_working() and not (panel and panel.comparing.is_pending))
    QApplication.processEvents()


def click(widget):
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=QPoint(8, widget.height() // 2))


def pick(picker, text):
    index = picker.findText(text)
    assert index >= 0
    picker.setCurrentIndex(index)
    picker.activated.emit(index)


def added(*layers):
    QgsProject.instance().addMapLayers(list(layers))
    QTest.qWait(10)
    return layers[0] if len(layers) == 1 else layers


def saved(source, folder):
    path = str(folder / f"{len(list(folder.glob('*.gpkg')))}.gpkg")
    options, context = QgsVectorFileWriter.SaveVectorOptions(), QgsProject.instance().transformContext()
    QgsVectorFileWriter.writeAsVectorFormatV3(source, path, context, options)
    return QgsVectorLayer(path, source.name())


def raster(path, values, name, **options):
    return QgsRasterLayer(write_raster(path, np.asarray(values, np.float32), **options), name)


def results(role, group="AirForm"):
    nodes = QgsProject.instance().layerTreeRoot().findGroup(group)
    return [node.layer() for node in nodes.findLayers() if node.layer().customProperty(ROLE) == role] if nodes else []


def mapped(panel):
    panel.turn_to(panel.mapping)
    click(panel.mapping.run_button)
    settle()
    assert not panel.mapping.runner.message.text()
    (result,) = results("concentration", panel.mapping.group().name())
    return result


def go_live(panel):
    panel.turn_to(panel.comparing)
    click(panel.comparing.keep_button)
    settle(panel)
    assert panel.comparing.live.isChecked(), panel.comparing.side_runner.message.text()


def set_value(source, field, value, feature_id=1):
    source.startEditing()
    assert source.changeAttributeValue(feature_id, source.fields().indexOf(field), value)


@pytest.fixture
def window(run, tmp_path, monkeypatch):
    """A main window with a canvas, an empty project and a profile of its own. No slot may raise."""
    headless.start()
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda *error: errors.append(error[1]))
    monkeypatch.setattr(files, "QgsApplication", SimpleNamespace(qgisSettingsDirPath=lambda: str(tmp_path)))
    QgsProject.instance().clear()
    main, canvas = QMainWindow(), QgsMapCanvas()
    canvas.setDestinationCrs(QgsCoordinateReferenceSystem(CRS))
    main.setCentralWidget(canvas)
    main.resize(1200, 900)
    main.show()
    yield main
    stop_all_work()
    main.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    QgsProject.instance().clear()
    if errors:
        raise errors[0]


@pytest.fixture
def street(window, tmp_path):
    parks = layer("Polygon", [shapely.box(-40, -40, 40, 40)], name="Parks", area=[1.0])
    buildings = layer("Polygon", BLOCKS, name="Rakennukset", year=[1950.0] * 4, korkeus=[18.0] * 4)
    roads = layer("LineString", [shapely.LineString([(-60, 0), (60, 0)])], name="Net", nox_kg_km_h=[0.5])
    buildings, roads, _ = added(*(saved(own, tmp_path) for own in (buildings, roads, parks)))
    return SimpleNamespace(buildings=buildings, roads=roads)


@pytest.fixture
def panel(window, street):
    dock = DesignPanel(SimpleNamespace(mainWindow=lambda: window, mapCanvas=window.centralWidget))
    window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
    settle()
    # From the north, the street lies in one of the solver's blocks.
    dock.inputs.weather.wind.direction.setValue(0)
    yield dock
    dock.close()


@pytest.fixture
def training(window):
    dialog = TrainingDialog(window)
    dialog.show()
    settle()
    return dialog


def expected(run, street, algorithm="predictraster", **more):
    scene = {"BUILDINGS": street.buildings, "HEIGHT_FIELD": "korkeus", "ROADS": street.roads}
    return run(algorithm, **{**scene, "EMISSION_FIELD": "nox_kg_km_h", "WIND_DIRECTION": 0, "WIND_SPEED": 3, **more})


class TestMapping:
    def test_one_click_gives_the_algorithms_map_styled_and_under_the_layout(self, panel, street, run):
        result, truth = mapped(panel), band_of(expected(run, street)["OUTPUT"])
        np.testing.assert_allclose(band_of(result.source()), truth, rtol=1e-5)
        assert result.name() == "NOx, wind from 0°"
        assert result.renderer().shader().rasterShaderFunction().legendSettings().suffix() == " µg/m³"
        assert [kind.value for kind in results("trust")[0].renderer().classes()] == [0]
        assert panel.mapping.figures.shown["mean, µg/m³"] == number(float(np.nanmean(truth)))
        order = QgsProject.instance().layerTreeRoot().layerOrder()
        assert order.index(result) > max(order.index(street.buildings), order.index(street.roads))

    def test_the_map_goes_over_a_layer_that_would_hide_it(self, panel):
        cover = added(layer("Polygon", [shapely.box(-99, -99, 99, 99)], name="District"))
        result, order = mapped(panel), QgsProject.instance().layerTreeRoot().layerOrder()
        assert order.index(result) < order.index(cover)

    def test_running_again_replaces_only_the_panels_own_layers(self, panel):
        first = mapped(panel)
        source, slow = Path(first.source()), band_of(first.source())
        first.setOpacity(0.5)
        own = QgsProject.instance().addMapLayer(points((0, 0)), False)
        panel.mapping.group().addLayer(own)
        panel.inputs.weather.wind.speed.setValue(6)
        assert "changed" in panel.mapping.caution.text()
        assert mapped(panel) is first and first.opacity() == 0.5 and not source.exists()
        np.testing.assert_allclose(band_of(first.source()), slow / 2, rtol=1e-5)
        assert panel.mapping.group().findLayer(own) and not panel.mapping.caution.text()
        QTest.keyClicks(panel.mapping.group_name, "Breezy")
        assert mapped(panel) is not first and results("concentration") == [first]

    def test_the_dial_turns_to_the_pointer_and_by_the_keys(self, panel):
        dial = panel.inputs.weather.wind.dial
        QTest.mouseClick(dial, Qt.MouseButton.LeftButton, pos=dial.rect().center() - QPoint(30, 0))
        assert panel.inputs.values()["WIND_DIRECTION"] == 270
        QTest.keyClick(dial, Qt.Key.Key_Left)
        assert panel.inputs.values()["WIND_DIRECTION"] == 265

    def test_a_weather_file_takes_the_dials_place(self, panel, street, run, tmp_path, monkeypatch):
        weather, path = panel.inputs.weather, tmp_path / "year.csv"
        click(weather.from_table)
        click(panel.mapping.run_button)
        assert "weather file" in panel.mapping.runner.message.text() and not weather.wind.isVisible()
        path.write_text("wind_direction,wind_speed\n0,2\n0,2\n180,4\n")
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        click(weather.table.editors["WIND_TABLE"].parent().children()[-1])
        truth = expected(run, street, WIND_TABLE=path, WIND_DIRECTION=None, WIND_SPEED=None)["OUTPUT"]
        np.testing.assert_allclose(band_of(mapped(panel).source()), band_of(truth), rtol=1e-5)

    def test_the_view_limits_the_map(self, panel, window):
        pick(panel.inputs.area, "What is in view")
        window.centralWidget().setExtent(QgsRectangle(*ORIGIN + 900, *ORIGIN + 950))
        click(panel.mapping.run_button)
        assert "None of the data is in view" in panel.mapping.runner.message.text()
        window.centralWidget().setExtent(QgsRectangle(*ORIGIN + np.array([8, -4]), *ORIGIN + np.array([12, 0])))
        assert mapped(panel).extent() == QgsRectangle(*ORIGIN + np.array([0, -20]), *ORIGIN + 20)

    def test_a_saved_project_keeps_its_choices_and_its_files(self, panel, tmp_path):
        project, path = QgsProject.instance(), str(tmp_path / "study.qgz")
        project.setFileName(path)
        pick(panel.inputs.form.editors["HEIGHT_FIELD"], "fid")
        panel.inputs.weather.wind.speed.setValue(5)
        kept = Path(mapped(panel).source())
        go_live(panel)
        assert project.write() and kept.parent == tmp_path / "study (AirForm)"
        unsaved = Path(mapped(panel).source())
        project.clear()
        settle(panel)
        assert panel.inputs.weather.values()["WIND_SPEED"] == 3 and not unsaved.exists()
        assert project.read(path)
        settle(panel)
        values = panel.inputs.values()
        assert (values["HEIGHT_FIELD"], values["WIND_SPEED"], values["WIND_DIRECTION"]) == ("fid", 5, 0)
        assert results("concentration")[0].isValid() and plan_a.kept_layers()["BUILDINGS"].featureCount() == 4
        assert panel.comparing.live.isEnabled() and not panel.comparing.live.isChecked()

    def test_cancel_changes_nothing(self, panel, tmp_path):
        click(panel.mapping.run_button)
        click(panel.mapping.runner.cancel_button)
        settle()
        assert "Cancelled" in panel.mapping.runner.message.text() and not results("concentration")
        assert not list((tmp_path / "airform" / "results").iterdir())

    def test_a_layer_may_be_removed_while_it_is_mapped(self, panel, street):
        set_value(street.roads, "nox_kg_km_h", 1.0)
        click(panel.mapping.run_button)
        QgsProject.instance().removeMapLayer(street.roads)
        settle()
        assert results("concentration")
        click(panel.mapping.run_button)
        assert panel.mapping.runner.message.text() == "Still to choose: Roads."

    def test_bad_input_gives_a_message_in_which_names_stay_text(self, panel, street):
        street.roads.setName("<b>Net</b>")
        set_value(street.roads, "nox_kg_km_h", -1.0)
        click(panel.mapping.run_button)
        settle()
        message = panel.mapping.runner.message
        assert "<b>Net</b>" in message.text() and "negative" in message.text() and "Traceback" not in message.text()
        assert message.textFormat() == Qt.TextFormat.PlainText

    def test_a_damaged_model_is_named_and_cannot_run(self, panel, tmp_path):
        panel.inputs.models.show_card()
        assert any("GRAL" in label.text() for label in panel.findChild(ModelCard).findChildren(QLabel))
        (tmp_path / "broken.airform").write_text("no zip")
        panel.inputs.models.choose(str(tmp_path / "broken.airform"))
        settle()
        assert "'broken.airform' is not an AirForm model" in panel.inputs.models.runner.message.text()
        assert not panel.mapping.run_button.isEnabled()

    def test_a_damaged_map_series_model_is_not_blamed_for_its_kind(self, panel, tmp_path):
        with ZipFile(ROOT / "tests" / "stored" / "series-v1-ridge.airform") as whole:
            manifest = whole.read("manifest.json")
        with ZipFile(tmp_path / "hollow.airform", "w") as hollow:
            hollow.writestr("manifest.json", manifest)
        panel.inputs.models.choose(str(tmp_path / "hollow.airform"))
        settle()
        assert "'hollow.airform' is damaged" in panel.inputs.models.runner.message.text()

    def test_a_step_is_run_again_when_pyqt_takes_a_live_object_for_deleted(self, window):
        faults = [RuntimeError("wrapped C/C++ object of type QgsRasterDataProvider has been deleted")]

        def step(*_):
            if faults:
                raise faults.pop()
            return {"done": True}

        work = Work("unlucky")
        work.add_step(step)
        work.start(lambda _: None)
        settle()
        assert work.results == [{"done": True}] and not work.error

    def test_a_fault_of_the_plugin_shows_no_traceback(self, window):
        work = Work("faulty")
        work.add_step(lambda *_: 1 / 0)
        work.start(lambda _: None)
        settle()
        assert "ZeroDivisionError" in work.error and "Traceback" not in work.error


class TestLiveMode:
    def test_the_change_follows_unsaved_edits_and_their_undoing(self, panel, street, run):
        before = street.buildings.clone()
        mapped(panel)
        go_live(panel)
        assert not results("change")
        set_value(street.buildings, "korkeus", 48.0)
        settle(panel)
        truth = expected(run, street, "compareplans", BUILDINGS=before, BUILDINGS_B=street.buildings)
        (change,) = results("change")
        assert np.nanmax(np.abs(band_of(change.source()))) > 1
        np.testing.assert_allclose(band_of(change.source()), band_of(truth["OUTPUT"]), atol=1e-4)
        assert panel.comparing.figures.shown["m² of floor"] == number(36 * 24 * 10, signed=True)
        assert not panel.mapping.group().findLayer(results("concentration")[0]).isVisible()
        street.buildings.undoStack().undo()
        settle(panel)
        assert results("change") == [change] and np.nanmax(np.abs(band_of(change.source()))) == 0
        assert street.buildings.isEditable()

    def test_plan_a_is_mapped_ahead_and_again_for_another_wind(self, panel, street, monkeypatch):
        heights, compute = [], Prediction.unfinished_on

        def noted(prediction, scene, *inputs):
            heights.append(scene.buildings.heights_m.max())
            return compute(prediction, scene, *inputs)

        monkeypatch.setattr(Prediction, "unfinished_on", noted)
        go_live(panel)
        for height in (148.0, 160.0):
            heights.clear()
            set_value(street.buildings, "korkeus", height)
            settle(panel)
            assert heights == [height]
            street.buildings.undoStack().undo()
            panel.inputs.weather.wind.direction.setValue(height)
            settle(panel)

    def test_a_newer_edit_cancels_the_older_run(self, panel, street, monkeypatch):
        go_live(panel)
        started, released, start = [], threading.Event(), Work.start

        def hold_the_first(work, on_end):
            if not started:
                work.add_step(lambda *_: released.wait(PATIENCE_S) and {})
            started.append(work)
            start(work, on_end)

        monkeypatch.setattr(Work, "start", hold_the_first)
        set_value(street.roads, "nox_kg_km_h", 5.0)
        wait_until(lambda: started)
        set_value(street.roads, "nox_kg_km_h", 1.0)
        was_cancelled = started[0].isCanceled()
        released.set()
        settle(panel)
        bands = bands_of(results("change")[0].source())
        assert was_cancelled and len(started) == 2
        np.testing.assert_allclose(bands["plan_b"], 2 * bands["plan_a"], rtol=1e-3, atol=1e-3)

    def test_plan_a_holds_unsaved_features_and_outlasts_a_save(self, panel, street, monkeypatch):
        buildings = street.buildings
        buildings.startEditing()
        for fid, west in ((1, -40), ("Autogenerate", 4)):
            feature = QgsFeature(buildings.fields())
            feature.setAttributes([fid, 2030.0, 9.0])
            feature.setGeometry(QgsGeometry.fromWkt(placed(shapely.box(west, 40, west + 10, 50)).wkt))
            assert buildings.addFeature(feature)
        go_live(panel)
        assert "no difference" in panel.comparing.verdict.text()
        buildings.rollBack(False)
        buildings.deleteFeature(2)
        assert buildings.commitChanges()
        settle(panel)
        assert panel.comparing.figures.shown["m² of floor"] == number(-(36 * 24 * 6 + 600), signed=True)
        for answer, count in ((QMessageBox.StandardButton.No, 6), (QMessageBox.StandardButton.Yes, 3)):
            monkeypatch.setattr(QMessageBox, "question", lambda *_, answer=answer: answer)
            go_live(panel)
            assert plan_a.kept_layers()["BUILDINGS"].featureCount() == count
        assert len(QgsProject.instance().layerTreeRoot().findGroup("Plan A").findLayers()) == 2

    def test_another_layer_can_be_plan_b_and_be_reported(self, panel, tmp_path, monkeypatch):
        go_live(panel)
        added(layer("Polygon", BLOCKS[:3], name="Option 2", height=[18.0] * 3))
        pick(panel.inputs.form.editors["BUILDINGS"], "Option 2")
        settle(panel)
        assert panel.comparing.figures.shown["m² of floor"] == number(-36 * 24 * 6, signed=True)
        opened, report = [], tmp_path / "report.html"
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(report), ""))
        monkeypatch.setattr(compare_page, "open_in_browser", opened.append)
        click(panel.comparing.report_button)
        settle(panel)
        assert opened == [report] and "Plan B" in report.read_text(encoding="utf-8")

    def test_live_mode_ends_when_plan_a_is_removed(self, panel, street):
        go_live(panel)
        QgsProject.instance().removeMapLayer(plan_a.kept_layers()["ROADS"])
        set_value(street.buildings, "korkeus", 30.0)
        settle(panel)
        assert not panel.comparing.live.isChecked() and not results("change")


def test_a_click_explains_the_value_of_the_map(panel, window):
    canvas, result, page = window.centralWidget(), mapped(panel), panel.explaining
    pan = QgsMapToolPan(canvas)
    canvas.setMapTool(pan)
    canvas.setExtent(result.extent())
    items = len(canvas.scene().items())
    panel.start_explaining()

    def explain(*local):
        place = QgsPointXY(*ORIGIN + local)
        pixel = canvas.getCoordinateTransform().transform(place).toQPointF().toPoint()
        QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=pixel)
        settle()
        return result.dataProvider().sample(place, 1)[0]

    value = explain(-21, 3)
    assert page.figures.shown["µg/m³ here"] == number(value)
    assert sum(bar.amount for bar in page.bars.shown) == pytest.approx(value, rel=1e-3)
    explain(-21, 21)
    assert "inside a building" in page.runner.message.text() and not page.bars.shown
    panel.turn_to(panel.mapping)
    assert canvas.mapTool() is pan and len(canvas.scene().items()) == items


class TestTraining:
    @staticmethod
    def trained(dialog, panel, method):
        pick(dialog.pages[dialog.kinds.currentIndex()].form.editors["METHOD"], method)
        dialog.trained.connect(panel.inputs.models.choose)
        click(dialog.train_button)
        settle()
        assert dialog.outcome.isVisible(), dialog.runner.message.text()
        assert dialog.outcome.plots.tabText(0)
        return float(dialog.outcome.figures.shown["held-out R²"].replace("\N{MINUS SIGN}", "-"))

    def test_runs_are_put_together_from_the_projects_layers(self, training, panel, street, run):
        for height in (9, 18, 30):
            plan = added(layer("Polygon", BLOCKS, name=f"h{height} buildings", height=[float(height)] * 4))
            made = expected(run, street, BUILDINGS=plan, HEIGHT_FIELD="height", WIND_DIRECTION=180)["OUTPUT"]
            added(QgsRasterLayer(made, f"h{height}_180"))
        table = training.simulations.runs
        names = {tuple(own.name() for own in one.layers) for one in table.runs() if one.wind_direction == 180}
        assert names == {(f"h{height}_180", f"h{height} buildings", "Net") for height in (9, 18, 30)}
        click(table.add_button)
        click(training.train_button)
        assert training.runner.message.text() == "Run 4 needs a simulated map, buildings and roads."
        click(table.table.cellWidget(3, 6))
        QTest.keyClicks(training.name, "Solver: v1.2/b")
        assert self.trained(training, panel, "log-linear regression") > 0.5
        assert "plans" in training.outcome.verdict.text() and panel.inputs.models.name == "Solver  v1.2 b"
        assert np.nanmax(band_of(mapped(panel).source())) > 1

    def test_a_model_of_monitors_asks_for_its_raster_and_for_no_wind(self, training, panel, street, tmp_path):
        QgsProject.instance().removeMapLayers([street.buildings.id(), street.roads.id()])
        random = np.random.default_rng(0)
        lights, cells = random.uniform(0, 10, (20, 20)), random.permutation(400)[:60]
        xy = np.column_stack([cells % 20 * 100 + 50, 1950 - cells // 20 * 100])
        added(points(*xy, no2=10 + 3 * lights.ravel()[cells]), raster(tmp_path / "a.tif", lights, "lights", cell=100))
        training.kinds.setCurrentIndex(1)
        editors = training.monitors.form.editors
        editors["RASTERS"].setCheckedItems(["lights"])
        assert self.trained(training, panel, "linear regression") > 0.95
        assert [name for name, own in panel.inputs.form.editors.items() if own.isVisible()] == ["RASTERS", "VALUES"]
        assert not panel.inputs.weather.isVisible() and not panel.comparing.isEnabled()
        assert np.nanmean(band_of(mapped(panel).source())) == pytest.approx(10 + 3 * lights.mean(), rel=0.02)
        first = Path(panel.inputs.facts.path)
        training.steps.setCurrentIndex(0)
        self.trained(training, panel, "constant baseline")
        assert "No skill" in training.outcome.verdict.text() and first.exists()
        assert panel.inputs.models.name == f"{first.stem} 2"

    def test_a_model_of_an_archive_maps_every_row(self, training, panel, tmp_path):
        random = np.random.default_rng(0)
        level, times = random.uniform(5, 50, 60), [datetime(2024, 1, 1) + timedelta(hours=n) for n in range(60)]
        maps = level[:, None, None] * random.uniform(0.5, 1.5, (8, 8))
        path = write_raster(tmp_path / "pm25.tif", maps.astype(np.float32), cell=10)
        with rasterio.open(path, "r+") as archive:
            archive.descriptions = [f"{moment:%Y-%m-%dT%H:%M}" for moment in times]
        rows = "".join(f"{moment},{value}\n" for moment, value in zip(times, level, strict=True))
        (tmp_path / "hours.csv").write_text("time,pm25_north\n" + rows)
        added(QgsRasterLayer(path, "pm25"), QgsVectorLayer(str(tmp_path / "hours.csv"), "hours"))
        training.kinds.setCurrentIndex(2)
        assert self.trained(training, panel, "ridge regression") > 0.8
        np.testing.assert_allclose(band_of(mapped(panel).source()), maps.mean(axis=0), rtol=0.1)
        (series,) = results("series")
        assert series.bandCount() == 60 and series.temporalProperties().isActive()
        assert not panel.explaining.isEnabled()

    def test_a_missing_library_gives_the_install_command(self, window, training, monkeypatch):
        assert not training.advice.isVisible()
        monkeypatch.setattr(libraries, "is_installed", lambda name: name != "lightgbm")
        dialog = TrainingDialog(window)
        dialog.show()
        settle()
        click(dialog.advice.copy_button)
        command = QApplication.clipboard().text()
        assert "install" in command and "lightgbm" in command and "scikit-learn" not in command
        assert dialog.advice.message.text().endswith(f"restart QGIS: {command}")


class TestSideBySide:
    VALUES = np.arange(1, 101).reshape(10, 10)

    @staticmethod
    def shown(window):
        dialog = SideBySide(window)
        dialog.show()
        settle()
        pick(dialog.sides[0].picker, "first")
        pick(dialog.sides[1].picker, "second")
        settle()
        return dialog

    def test_two_maps_share_one_scale_and_one_view(self, window, tmp_path):
        first = added(raster(tmp_path / "a.tif", self.VALUES, "first"))
        added(raster(tmp_path / "b.tif", 2 * self.VALUES, "second"))
        dialog = self.shown(window)
        left, right = dialog.maps.canvases
        assert [side.figures.shown["mean"] for side in dialog.sides] == ["50.5", "101"]
        assert {canvas.layer(0).renderer().classificationMax() for canvas in (left, right)} == {200}
        assert "MAE 50.5" in dialog.agreement.text() and first.renderer().type() == "singlebandgray"
        right.setExtent(QgsRectangle(*ORIGIN + 2, *ORIGIN + 6))
        assert left.center().distance(QgsPointXY(*ORIGIN + 4)) < 1e-6
        assert left.scale() == pytest.approx(right.scale(), rel=0.01)
        QgsProject.instance().clear()
        settle()
        assert "no maps" in dialog.runner.message.text() and not left.layers()

    def test_two_cities_are_shown_at_one_ground_scale(self, window, tmp_path):
        elsewhere = {"crs": "EPSG:4326", "origin": (77.5, 13.0), "cell": 0.001}
        added(raster(tmp_path / "a.tif", self.VALUES, "first", cell=100))
        added(raster(tmp_path / "b.tif", self.VALUES, "second", **elsewhere))
        dialog = self.shown(window)
        left, right = dialog.maps.canvases
        assert not dialog.agreement.isVisible() and not dialog.runner.message.text()
        assert right.mapSettings().mapToLayerCoordinates(right.layer(0), right.center()).x() == pytest.approx(77.505)
        before = right.center()
        left.setCenter(QgsPointXY(left.center().x() + 300, left.center().y()))
        assert right.center().x() - before.x() == pytest.approx(300)
        assert left.extent().width() == pytest.approx(right.extent().width(), rel=0.01)


def test_a_city_is_mapped_ahead_only_where_a_district_of_it_is_in_view(window):
    canvas = QgsMapCanvas(window)
    district, city = (layer("Polygon", [shapely.box(0, 0, side, side)]) for side in (2000, 9000))
    canvas.setDestinationCrs(city.crs())
    picker = AreaPicker(canvas, Choices("area"))
    canvas.setExtent(city.extent().scaled(1.1))
    assert picker.district(district) == {}
    assert picker.district(city) is None
    canvas.setExtent(city.extent().scaled(0.05))
    assert picker.district(city)["EXTENT"].contains(canvas.extent())

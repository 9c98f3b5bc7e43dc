"""One designer's visit to the real QGIS desktop, from the built zip in a clean profile."""

import hashlib
import sys
from pathlib import Path

import pytest
from qgis import utils
from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtWidgets import QApplication

from tools import desktop


def traces(user):
    """Everything of the plugin that QGIS still holds."""
    items = [*user.window.findChildren(QObject), *QApplication.allWidgets()]
    own = [item for item in items if type(item).__module__.startswith("airform")]
    named = [item for item in items if item.objectName().startswith("AirForm")]
    return {
        "objects": sorted({item.objectName() or type(item).__name__ for item in own + named}),
        "menus": sum("Air&Form" in action.text() for action in user.window.menuBar().actions()),
        "provider": QgsApplication.processingRegistry().providerById("airform") is not None,
        "modules": any(name.partition(".")[0] == "airform" for name in sys.modules),
        "tasks": QgsApplication.taskManager().countActiveTasks(),
        "map tool": type(user.canvas.mapTool()).__name__,
        "canvas items": len(user.canvas.scene().items()),
    }


def digest(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}


def batch(user, folder):
    """The sample at two wind speeds, in QGIS's batch dialog. Gives the mean of each map."""
    import processing
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    values = user.desktop.panel.inputs.values()
    rows = [values | {"WIND_SPEED": speed, "OUTPUT": f"{folder}/batch{speed}.tif"} for speed in (3, 6)]
    dialog = BatchAlgorithmDialog(QgsApplication.processingRegistry().createAlgorithmById("airform:predictraster"))
    dialog.show()
    dialog.execute(rows)
    yield lambda: dialog.runButton().isEnabled() and user.is_idle()
    dialog.close()
    return [processing.run("airform:describemap", {"INPUT": row["OUTPUT"]})["MEAN"] for row in rows]


def visit(user, outputs):
    shipped = Path(sys.modules["airform"].__file__).parent / "resources" / "sample"
    seen = {"plugin": str(shipped), "sample before": digest(shipped)}
    panel = yield from user.open_sample()
    seen["loaded"] = traces(user)
    user.click(panel.mapping.run_button)
    yield from user.wait()
    seen["map"] = panel.mapping.figures.shown
    seen["drawn"] = [layer.name() for layer in user.canvas.layers()]
    seen["batch"] = yield from batch(user, outputs)

    panel.turn_to(panel.comparing)
    user.click(panel.comparing.keep_button)
    yield from user.wait()
    buildings = user.layer("Buildings")
    user.iface.actionToggleEditing().trigger()
    buildings.selectByIds([max(buildings.getFeatures(), key=lambda feature: feature.geometry().area()).id()])
    user.iface.actionCutFeatures().trigger()
    yield from user.wait()
    seen["change"] = panel.comparing.verdict.text()
    seen["still editing"] = user.iface.activeLayer() is buildings and buildings.isModified()
    user.click(panel.comparing.live)
    user.iface.actionSaveActiveLayerEdits().trigger()
    user.iface.actionToggleEditing().trigger()

    user.choose("explain")
    user.click_map(386125, 6672300)
    user.choose("compare")
    user.choose("training")
    yield from user.wait()
    seen["drivers"] = len(panel.explaining.bars.shown)
    seen["agreement"] = user.desktop.side_by_side.agreement.text() or user.desktop.side_by_side.runner.message.text()
    seen["runs"] = len(user.desktop.training.simulations.runs.runs())

    QgsApplication.setUITheme("Night Mapping")

    layers = QgsProject.instance().count()
    user.click(user.desktop.training.train_button)
    yield lambda: QgsApplication.taskManager().countActiveTasks()
    del panel
    utils.unloadPlugin("airform")
    yield from user.wait(0.2)
    seen["unloaded"] = traces(user)
    # Nothing of the old plugin may answer these.
    buildings.setName("Houses")
    QgsProject.instance().write()
    utils.loadPlugin("airform")
    utils.startPlugin("airform")
    user.choose("airform")
    yield from user.wait()
    seen["reloaded"] = traces(user)
    seen["layers lost"] = layers - QgsProject.instance().count()
    seen["plan A is kept"] = user.desktop.panel.comparing.live.isEnabled()
    seen["sample after"] = digest(shipped)
    return seen


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    if not desktop.has_screen():
        pytest.skip("needs xvfb-run")
    folder = tmp_path_factory.mktemp("desktop")
    return desktop.play(visit, folder, timeout_s=400, outputs=str(folder))


def test_the_sample_is_mapped_with_one_click(seen):
    assert "profiles" in Path(seen["plugin"]).parts
    assert 5 < float(seen["map"]["mean, µg/m³"]) < 30
    assert seen["drawn"] == ["Buildings", "Roads", "Trust", "NOx, wind from 225°"]


def test_batch_mode_gives_the_panels_map_and_another(seen):
    mean = float(seen["map"]["mean, µg/m³"])
    assert seen["batch"] == pytest.approx([mean, mean / 2], rel=0.01)


def test_an_edit_with_the_tools_of_qgis_is_compared_and_never_reaches_the_plugins_files(seen):
    assert "Plan B lowers the mean" in seen["change"] and seen["still editing"]
    assert seen["sample after"] == seen["sample before"]


def test_the_other_windows_are_ready_for_the_sample(seen):
    assert seen["drivers"] >= 4 and "R²" in seen["agreement"] and seen["runs"] == 8


def test_unloading_in_the_middle_of_work_leaves_nothing_behind(seen):
    nothing = {"objects": [], "menus": 0, "provider": False, "modules": False}
    assert seen["unloaded"] == seen["loaded"] | nothing
    assert seen["reloaded"] == seen["loaded"] and seen["loaded"]["menus"] == 1
    assert seen["layers lost"] == 0 and seen["plan A is kept"]

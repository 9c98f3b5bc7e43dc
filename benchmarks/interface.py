"""The interface in the real desktop: how long the window stalls, and how soon an edit shows.

The district is the sample's, repeated five times each way: 2 x 2 km. Each edit is in another place. Each row's
edits are new, so that none finds its solves among those of an earlier row.
"""

import sys
import time
from itertools import product
from statistics import median

from qgis import utils
from qgis.core import QgsPointXY, QgsProject, QgsVectorFileWriter, QgsVectorLayer
from qgis.PyQt.QtCore import Qt, QTimer

from benchmarks import harness
from tools import desktop

REPEAT_M, REPEATS = 400, 5
EDITED_PLACES = ((0.5, 0.5), (0.2, 0.3), (0.8, 0.25), (0.3, 0.8), (0.72, 0.7))
"""As shares of the district's width and height."""
BEAT_MS = 5
LOADINGS = 5


class Stalls:
    """The longest gap between the beats of a timer in the window's thread, for each thing that the user does."""

    def __init__(self, user):
        self._user, self._timer, self.rows = user, QTimer(), []
        self._restart()
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self._timer.start(BEAT_MS)

    def during(self, label, action, least_s=0.0):
        """Gives the time until all is computed and shown."""
        self._restart()
        start = time.perf_counter()
        action()
        yield from self._user.wait(least_s)
        seconds = time.perf_counter() - start
        yield from self._user.wait(0.4)
        self.rows.append((label, seconds, *self._longest))
        return seconds

    def stop(self):
        self._timer.stop()

    def _beat(self):
        now = _clocks()
        self._longest = [max(most, new - old) for most, new, old in zip(self._longest, now, self._last, strict=True)]
        self._last = now

    def _restart(self):
        self._last, self._longest = _clocks(), [0.0, 0.0]


def _clocks():
    """The second runs only while the window's thread has a core, so other programs do not affect it."""
    return time.perf_counter(), time.thread_time()


def scenario(user):
    yield from user.wait(3)
    loading = yield from _loading(user)
    stalls = Stalls(user)
    yield from stalls.during("Baseline: QGIS idle", lambda: None, 2)
    yield from stalls.during("Open the panel, the first time", lambda: user.choose("airform"))
    yield from stalls.during("Open the sample project", lambda: user.choose("sample"))
    QgsProject.instance().write()
    project = QgsProject.instance().fileName()
    yield from stalls.during("Baseline: QGIS opens the same project", lambda: user.iface.addProject(project))
    refreshes = yield from _sample(user, stalls)
    refreshes += yield from _district(user, stalls)
    stalls.stop()
    return loading, stalls.rows, refreshes


def _loading(user):
    """With the compiled files that every start but the first finds."""
    rows, sys.dont_write_bytecode = [], False
    for label, name in (("AirForm", "airform"), ("Baseline: QGIS's DB Manager", "db_manager")):
        seconds = []
        for _ in range(LOADINGS):
            utils.unloadPlugin(name)
            yield from user.wait(0.2)
            start = time.perf_counter()
            utils.loadPlugin(name)
            utils.startPlugin(name)
            seconds.append(time.perf_counter() - start)
        rows.append((label, median(seconds)))
    return rows


def _sample(user, stalls):
    import processing

    from airform.algorithms.recent import forget_all

    panel, seconds = user.desktop.panel, []
    yield from stalls.during("Run on the sample", lambda: user.click(panel.mapping.run_button))
    parameters = panel.inputs.values() | {
        "EXTENT": user.layer("Simulated as built, 225°"),
        "OUTPUT": "TEMPORARY_OUTPUT",
    }
    for _ in range(3):
        forget_all()
        seconds.append(harness.timed(lambda: processing.run("airform:predictraster", parameters))[0])
    forget_all()
    label = "Baseline: a 240 x 240 prediction in the window's thread"
    yield from stalls.during(label, lambda: processing.run("airform:predictraster", parameters))
    user.choose("explain")
    yield from stalls.during("Explain a place", lambda: user.click_map(386125, 6672300))
    assert panel.explaining.bars.shown, panel.explaining.runner.message.text()
    yield from stalls.during("Open two maps side by side", lambda: user.choose("compare"))
    user.desktop.side_by_side.close()
    yield from stalls.during("Open the training dialog", lambda: user.choose("training"))
    training = user.desktop.training
    yield from stalls.during("Train on the sample's 8 runs", lambda: user.click(training.train_button))
    assert training.outcome.isVisible(), training.runner.message.text()
    training.close()
    panel.inputs.models.choose("")
    return [("Baseline: one 240 x 240 prediction", seconds)]


def _district(user, stalls):
    from airform.algorithms.recent import forget_all

    panel = user.desktop.panel
    buildings, roads = (_repeated(user.layer(name)) for name in ("Buildings", "Roads"))
    QgsProject.instance().clear()
    QgsProject.instance().addMapLayers([roads, buildings])
    panel.turn_to(panel.mapping)
    yield from user.wait(0.5)
    forget_all()
    whole = yield from stalls.during("Run on 2 x 2 km", lambda: user.click(panel.mapping.run_button))
    assert panel.mapping.figures.shown, panel.mapping.runner.message.text()
    panel.turn_to(panel.comparing)
    forget_all()
    keeping = "Keep 2 x 2 km as plan A, and map it in the background"
    yield from stalls.during(keeping, lambda: user.click(panel.comparing.keep_button))

    def start_afresh():
        forget_all()
        buildings.undoStack().undo()

    rows = [("Baseline: all 2 x 2 km again", [whole])]
    for label, layer, field, factor, before_each in (
        ("A building is raised", buildings, "height", 2, buildings.undoStack().undo),
        ("A road's traffic is doubled", roads, "nox_kg_km_h", 2, roads.undoStack().undo),
        ("One building after another is raised", buildings, "height", 1.5, lambda: None),
        ("A building is raised before plan A is mapped", buildings, "height", 2, start_afresh),
    ):
        seconds = []
        layer.startEditing()
        for place in EDITED_PLACES:
            before_each()
            seconds.append((yield from stalls.during(label, _scaling(layer, field, place, factor))))
            assert panel.comparing.figures.isEnabled(), panel.comparing.runner.message.text()
        layer.rollBack()
        yield from user.wait()
        rows.append((label, seconds))
    return rows


def _repeated(layer):
    path = f"{QgsProject.instance().homePath()}/district_{layer.name()}.gpkg"
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.layerOptions = ["FID=row"]
    context = QgsProject.instance().transformContext()
    writer = QgsVectorFileWriter.create(path, layer.fields(), layer.wkbType(), layer.crs(), context, options)
    for east, north in product(range(REPEATS), repeat=2):
        for feature in layer.getFeatures():
            geometry = feature.geometry()
            geometry.translate(east * REPEAT_M, north * REPEAT_M)
            feature.setGeometry(geometry)
            writer.addFeature(feature)
    del writer
    return QgsVectorLayer(path, layer.name())


def _scaling(layer, field, place, factor):
    """Of the field, in the feature nearest to the place."""
    extent = layer.extent()
    point = QgsPointXY(extent.xMinimum() + place[0] * extent.width(), extent.yMinimum() + place[1] * extent.height())
    feature = min(layer.getFeatures(), key=lambda own: own.geometry().centroid().asPoint().distance(point))
    return lambda: layer.changeAttributeValue(feature.id(), layer.fields().indexOf(field), factor * feature[field])


def main():
    if not desktop.has_screen():
        raise SystemExit("Skipped: this benchmark needs xvfb-run.")
    with harness.scratch() as folder:
        loading, stalls, refreshes = desktop.play(scenario, folder)
    harness.show("Loading the plugin", ["Plugin", "Seconds"], loading)
    columns = {label: list(zip(*(row[1:] for row in stalls if row[0] == label), strict=True)) for label, *_ in stalls}
    harness.show(
        "The window's longest stall",
        ["Action", "Takes (s)", "Longest stall (s)", "Longest in the window's own CPU time (s)"],
        [(label, median(takes), max(gaps), max(own)) for label, (takes, gaps, own) in columns.items()],
    )
    baseline = median(refreshes[0][1])
    harness.show(
        "From an edit in 2 x 2 km to the new figures",
        ["Case", "Median (s)", "Slowest (s)", "Median / one prediction"],
        [(label, median(seconds), max(seconds), median(seconds) / baseline) for label, seconds in refreshes],
    )


if __name__ == "__main__":
    main()

"""Retakes the manual's pictures in the real QGIS desktop: `python -m tools.screenshots`."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QAction, QDockWidget, QLabel

from tools import ROOT, desktop

IMAGES = ROOT / "docs" / "images"
_IN_THE_STREET = (386090, 6672350)


def tour(user: Any, album: str) -> Iterator[Any]:
    def picture(widget: Any, name: str) -> Iterator[Any]:
        return user.photograph(widget, f"{album}/{name}.png")

    panel = yield from user.open_sample()
    _credit(user.canvas)
    user.click(panel.mapping.run_button)
    yield from picture(user.window, "result")

    user.choose("explain")
    user.click_map(*_IN_THE_STREET)
    yield from picture(user.window, "explain")

    panel.turn_to(panel.comparing)
    user.click(panel.comparing.keep_button)
    yield from user.wait()
    buildings = user.layer("Buildings")
    user.iface.actionToggleEditing().trigger()
    buildings.deleteFeature(max(buildings.getFeatures(), key=lambda feature: feature.geometry().area()).id())
    yield from picture(user.window, "live")

    user.choose("compare")
    yield from picture(user.desktop.side_by_side, "side-by-side")
    user.desktop.side_by_side.close()

    user.choose("training")
    training = user.desktop.training
    yield from picture(training, "training")
    user.click(training.train_button)
    yield from picture(training, "verdict")
    training.close()

    designer = _designer("Plan comparison to exposure")
    yield from picture(designer, "graph")
    designer.close()
    yield from user.wait(0.3)


def _credit(canvas: Any) -> None:
    label = QLabel("Streets and footprints © OpenStreetMap contributors, ODbL", canvas)
    label.setStyleSheet("color: #55626d; font-size: 10px")
    label.adjustSize()
    label.move(26, canvas.height() - label.height() - 3)
    label.show()


def _designer(name: str) -> Any:
    from processing.modeler.ModelerDialog import ModelerDialog

    graph = QgsProcessingModelAlgorithm()
    graph.loadVariant(QgsApplication.processingRegistry().algorithmById(f"airform:{name}").toVariant())
    designer = ModelerDialog.create(graph)
    designer.resize(1200, 860)
    designer.show()
    for dock in designer.findChildren(QDockWidget):
        dock.hide()
    QTimer.singleShot(200, designer.findChild(QAction, "mActionZoomToItems").trigger)
    return designer


def main() -> None:
    if not desktop.has_screen():
        raise SystemExit("This needs xvfb-run.")
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        desktop.play(tour, Path(folder), album=folder)
        for path in sorted(Path(folder).glob("*.png")):
            # A palette makes a picture a third of its size.
            picture = Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)
            picture.save(IMAGES / path.name, optimize=True)
            print(f"Wrote {(IMAGES / path.name).relative_to(ROOT)}")


if __name__ == "__main__":
    main()

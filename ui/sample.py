"""The sample project. It is made of copies, so that edits never reach the plugin's own files."""

import csv
import shutil
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFillSymbol,
    QgsLayerTreeGroup,
    QgsLineSymbol,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)

from ..processing_provider.resources import RESOURCES, tr
from .choices import Choices
from .files import own_folder, unused_path
from .runs import Run, store_runs
from .work import Results, Work

_CREDIT = "© OpenStreetMap contributors, ODbL"
_BUILDING = {"color": "#cfd4d9", "outline_color": "#46535e", "outline_width": "0.2"}
_ROAD = {"line_color": "#46535e", "line_width": "0.2"}
_TOP_UG_M3 = 100


def open_sample(iface: Any, on_open: Callable[[], object]) -> None:
    """Returns at once. The user is asked before an open project with changes is closed."""
    work = Work(tr("AirForm: copying the sample"))
    work.add_step(partial(_copy, work.file("sample")))
    work.start(partial(_open, iface, on_open))


def _copy(folder: Path, *_: Any) -> Results:
    folder.mkdir()
    for path in (RESOURCES / "sample").iterdir():
        # Without their permissions: the plugin's folder may be read-only.
        shutil.copyfile(path, folder / path.name)
    # Imported in the background, as its package loads scipy.
    from ..processing_provider.layers.styles import POLLUTION, ramp

    return {"style": ramp(POLLUTION, 0, _TOP_UG_M3, "ug/m3")}


def _open(iface: Any, on_open: Callable[[], object], work: Work) -> None:
    problem = work.error
    if not (problem or work.isCanceled()) and iface.newProject(True):
        folder = unused_path(own_folder(), "sample")
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(work.file("sample"), folder)
        except OSError as error:
            problem = str(error)
        else:
            _lay_out(iface, folder, work.results[0]["style"])
            on_open()
    if problem:
        message = tr("The sample could not be copied: {}").format(escape(problem))
        iface.messageBar().pushMessage("AirForm", message, Qgis.MessageLevel.Critical)


def _lay_out(iface: Any, folder: Path, style: Callable[[Any], object]) -> None:
    project = QgsProject.instance()
    buildings = _fill(project, folder)
    for layer in project.mapLayers().values():
        if isinstance(layer, QgsRasterLayer):
            style(layer)
    view = buildings.extent().scaled(1.06)
    project.setCrs(buildings.crs())
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(view, buildings.crs()))
    # Left to itself, QGIS would zoom to all the layers a moment later.
    iface.layerTreeCanvasBridge().setCanvasLayers()
    iface.mapCanvas().setExtent(view)
    iface.setActiveLayer(buildings)
    project.write(str(folder / "AirForm sample.qgz"))


def _fill(project: Any, folder: Path) -> Any:
    """Returns the buildings."""
    root = project.layerTreeRoot()
    present = _plan(folder / "b_built.gpkg", "")
    others = {
        tr("A redesign"): _plan(folder / "b_redesign.gpkg", tr("Redesign")),
        tr("Simulated NOx"): [
            _simulated(folder / "b_built_225.tif", tr("Simulated as built"), 225),
            _simulated(folder / "b_redesign_225.tif", tr("Simulated redesign"), 225),
        ],
        tr("Simulated runs to train on"): _training_runs(folder),
    }
    project.addMapLayers([*present, *(layer for layers in others.values() for layer in layers)], False)
    for layer in present:
        root.addLayer(layer)
    for name, layers in others.items():
        group = QgsLayerTreeGroup(name, False)
        group.setExpanded(False)
        for layer in layers:
            group.addLayer(layer).setExpanded(False)
        root.addChildNode(group)
    for name, layer in zip(("BUILDINGS", "ROADS"), present, strict=True):
        Choices("panel").set(name, layer.id())
    return present[0]


def _training_runs(folder: Path) -> list[Any]:
    titles = {
        "a_built": tr("Boulevard"),
        "a_lowrise": tr("Low-rise"),
        "a_opened": tr("Opened"),
        "a_towers": tr("Towers"),
    }
    plans = {plan: _plan(folder / f"{plan}.gpkg", title) for plan, title in titles.items()}
    maps, runs = [], []
    for row in csv.DictReader((folder / "runs.csv").read_text(encoding="utf-8").splitlines()):
        (buildings, roads), direction = plans[row["plan"]], float(row["wind_direction"])
        maps.append(_simulated(folder / row["concentration"], titles[row["plan"]], direction))
        runs.append(Run(maps[-1].id(), buildings.id(), roads.id(), "", direction, float(row["wind_speed"])))
    store_runs(runs)
    return [*(layer for layers in plans.values() for layer in layers), *maps]


def _plan(path: Path, title: str) -> list[Any]:
    layers = []
    for part, name, symbol in (
        ("buildings", tr("Buildings"), QgsFillSymbol.createSimple(_BUILDING)),
        ("roads", tr("Roads"), QgsLineSymbol.createSimple(_ROAD)),
    ):
        options = QgsVectorLayer.LayerOptions(False)
        layer = QgsVectorLayer(f"{path}|layername={part}", f"{title}: {name}" if title else name, "ogr", options)
        layer.setRenderer(QgsSingleSymbolRenderer(symbol))
        layers.append(_credited(layer))
    return layers


def _simulated(path: Path, title: str, wind_from_deg: float) -> Any:
    layer = QgsRasterLayer(str(path), f"{title}, {wind_from_deg:g}°", "gdal", QgsRasterLayer.LayerOptions(False))
    return _credited(layer, tr("Simulated with GRAL (Graz University of Technology). These are not measurements."))


def _credited(layer: Any, abstract: str = "") -> Any:
    metadata = layer.metadata()
    metadata.setRights([_CREDIT])
    metadata.setAbstract(abstract)
    layer.setMetadata(metadata)
    return layer

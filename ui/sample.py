"""The sample project. It is made of copies, so that edits never reach the plugin's own files."""

import csv
import shutil
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import (  # type: ignore[attr-defined]
    Qgis,
    QgsApplication,
    QgsFillSymbol,
    QgsLayerTreeGroup,
    QgsLineSymbol,
    QgsProcessingException,
    QgsProject,
    QgsRasterLayer,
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


class _Sample(NamedTuple):
    present: list[Any]
    """The buildings and the roads."""
    groups: dict[str, list[Any]]
    runs: list[Run]

    @property
    def layers(self) -> list[Any]:
        return [*self.present, *(layer for layers in self.groups.values() for layer in layers)]


def open_sample(iface: Any) -> None:
    """Returns at once. The user is asked before an open project with changes is closed."""
    work = Work(tr("AirForm: copying the sample"))
    work.add_step(_prepare)
    work.start(partial(_open, iface))


def _prepare(*_: Any) -> Results:
    folder = unused_path(own_folder(), "sample")
    try:
        folder.mkdir(parents=True)
        for path in (RESOURCES / "sample").iterdir():
            # Without their permissions: the plugin's folder may be read-only.
            shutil.copyfile(path, folder / path.name)
    except OSError as error:
        raise QgsProcessingException(tr("The sample could not be copied: {}").format(error)) from None
    to_train_on, runs = _training_runs(folder)
    groups = {
        tr("A redesign"): _plan(folder / "b_redesign.gpkg", tr("Redesign")),
        tr("Simulated NOx"): [
            _simulated(folder / "b_built_225.tif", tr("Simulated as built"), 225),
            _simulated(folder / "b_redesign_225.tif", tr("Simulated redesign"), 225),
        ],
        tr("Simulated runs to train on"): to_train_on,
    }
    sample = _Sample(_plan(folder / "b_built.gpkg", ""), groups, runs)
    for layer in sample.layers:
        layer.moveToThread(QgsApplication.instance().thread())
    return {"folder": folder, "sample": sample}


def _open(iface: Any, work: Work) -> None:
    if work.error:
        iface.messageBar().pushMessage("AirForm", escape(work.error), Qgis.MessageLevel.Critical)
    if not work.results:
        return
    folder = work.results[0]["folder"]
    if not work.isCanceled() and iface.newProject(True):
        _lay_out(iface, work.results[0]["sample"])
        QgsProject.instance().setFileName(str(folder / "AirForm sample.qgz"))
        QgsProject.instance().setDirty(False)
    else:
        work.results.clear()
        shutil.rmtree(folder, ignore_errors=True)


def _lay_out(iface: Any, sample: _Sample) -> None:
    project, buildings = QgsProject.instance(), sample.present[0]
    project.setCrs(buildings.crs())
    project.addMapLayers(sample.layers, False)
    for name, layer in zip(("BUILDINGS", "ROADS"), sample.present, strict=True):
        project.layerTreeRoot().addLayer(layer)
        Choices("panel").set(name, layer.id())
    for name, layers in sample.groups.items():
        group = QgsLayerTreeGroup(name, False)
        group.setExpanded(False)
        for layer in layers:
            group.addLayer(layer).setExpanded(False)
        project.layerTreeRoot().addChildNode(group)
    store_runs(sample.runs)
    # Left to itself, QGIS would zoom to all the layers a moment later.
    iface.layerTreeCanvasBridge().setCanvasLayers()
    iface.mapCanvas().setExtent(buildings.extent().scaled(1.06))
    iface.setActiveLayer(buildings)


def _training_runs(folder: Path) -> tuple[list[Any], list[Run]]:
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
    return [*(layer for layers in plans.values() for layer in layers), *maps], runs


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
    # Imported in the background, as its package loads scipy.
    from ..processing_provider.layers.styles import POLLUTION, ramp

    layer = QgsRasterLayer(str(path), f"{title}, {wind_from_deg:g}°", "gdal", QgsRasterLayer.LayerOptions(False))
    ramp(POLLUTION, 0, _TOP_UG_M3, "ug/m3")(layer)
    return _credited(layer, tr("Simulated with GRAL (Graz University of Technology). These are not measurements."))


def _credited(layer: Any, abstract: str = "") -> Any:
    metadata = layer.metadata()
    metadata.setRights([_CREDIT])
    metadata.setAbstract(abstract)
    layer.setMetadata(metadata)
    return layer

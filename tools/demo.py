"""`make demo`: trains on the sample's simulated runs, and maps and scores a district that the model has not seen."""

import shutil
from pathlib import Path

from qgis.core import (
    QgsFillSymbol,
    QgsLayout,
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutSize,
    QgsMapLayerLegendUtils,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsTextFormat,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF

from . import ROOT
from .headless import run

SAMPLE = ROOT / "resources" / "sample"
FIELDS = {"HEIGHT_FIELD": "height", "EMISSION_FIELD": "nox_kg_km_h"}


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    district, simulated = (Path(shutil.copy(SAMPLE / name, folder)) for name in ("b_built.gpkg", "b_built_225.tif"))
    print("Training on 8 simulated runs of a Helsinki boulevard ...", flush=True)
    model, predicted = folder / "boulevard.airform", folder / "predicted.tif"
    print(
        run("trainsimulations", RUNS=SAMPLE / "runs.csv", **FIELDS, OUTPUT=model, REPORT=folder / "training.html")[
            "SUMMARY"
        ]
    )
    layers = {part.upper(): f"{district}|layername={part}" for part in ("buildings", "roads")}
    run("predictraster", MODEL=model, **layers, **FIELDS, WIND_DIRECTION=225, EXTENT=simulated, OUTPUT=predicted)
    scores = run("evaluate", PREDICTED=predicted, OBSERVED=simulated, STREETS_ONLY=True, REPORT=folder / "score.html")
    print(
        "Another district, against its simulation: R2 {R2:.2f}, MAE {MAE:.1f} ug/m3, FAC2 {FAC2:.2f}".format(**scores)
    )
    project = _project(predicted, simulated, layers["BUILDINGS"])
    if not project.write(str(folder / "demo.qgz")):
        raise OSError(project.error())
    _draw(project, folder / "predicted.png")
    print(f"Wrote predicted.tif, predicted.png, demo.qgz, the model and two reports to {folder}")


def _project(predicted: Path, simulated: Path, buildings: str) -> QgsProject:
    project, blocks = QgsProject(), QgsVectorLayer(buildings, "Buildings")
    blocks.renderer().setSymbol(QgsFillSymbol.createSimple({"color": "#b8bec4", "outline_color": "#7b8794"}))
    surrogate, truth = QgsRasterLayer(str(predicted), "Predicted NOx"), QgsRasterLayer(str(simulated), "Simulated NOx")
    truth.loadNamedStyle(str(predicted.with_suffix(".qml")))
    for layer in (truth, surrogate, blocks):
        project.addMapLayer(layer, False)
        project.layerTreeRoot().insertLayer(0, layer)
    project.setCrs(truth.crs())
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(truth.extent(), truth.crs()))
    return project


def _draw(project: QgsProject, path: Path) -> None:
    """The two maps side by side, on one colour scale."""
    blocks, *maps = project.layerTreeRoot().layerOrder()
    layout = QgsLayout(project)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize(QgsLayoutSize(250, 118))
    for left, layer in zip((4, 106), maps, strict=True):
        frame = QgsLayoutItemMap(layout)
        frame.attemptSetSceneRect(QRectF(left, 11, 100, 100))
        frame.setLayers([blocks, layer])
        frame.zoomToExtent(layer.extent().buffered(-36))
        layout.addLayoutItem(frame)
        _label(layout, layer.name(), QRectF(left, 3, 100, 8), 13)
    _label(
        layout,
        "Simulated with GRAL. Streets and footprints (c) OpenStreetMap contributors, ODbL.",
        QRectF(4, 112, 200, 5),
        8,
    )
    legend = QgsLayoutItemLegend(layout)
    legend.setLinkedMap(frame)
    legend.setAutoUpdateModel(False)
    for layer in (blocks, maps[1]):
        legend.model().rootGroup().removeLayer(layer)
    # The first of a raster's entries only names its band.
    QgsMapLayerLegendUtils.setLegendNodeOrder(node := legend.model().rootGroup().findLayer(maps[0]), [1])
    node.setCustomProperty("legend/title-label", "NOx")
    legend.model().refreshLayerLegend(node)
    legend.attemptSetSceneRect(QRectF(208, 9, 40, 60))
    layout.addLayoutItem(legend)
    if not QgsLayoutExporter(layout).renderPageToImage(0, dpi=130).save(str(path)):
        raise OSError(f"{path} could not be written.")


def _label(layout: QgsLayout, text: str, place: QRectF, points: float) -> None:
    label, style = QgsLayoutItemLabel(layout), QgsTextFormat()
    style.setSize(points)
    label.setTextFormat(style)
    label.setText(text)
    label.attemptSetSceneRect(place)
    layout.addLayoutItem(label)


if __name__ == "__main__":
    main(ROOT / "build" / "demo")

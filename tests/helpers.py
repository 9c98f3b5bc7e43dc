"""Small layers to feed the algorithms, and independent readers for what they write."""

import re

import numpy as np
import rasterio
import shapely
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsProcessingFeedback,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QVariant

from airform.algorithms.cleaning.buildings import clean_buildings
from airform.algorithms.cleaning.sources import clean_sources
from airform.algorithms.scene import Scene
from tools import ROOT

SAMPLE = ROOT / "resources" / "sample"
CRS = "EPSG:3067"
ORIGIN = np.array([500_000.0, 6_670_000.0])
"""On the central meridian, where the grid's north is true north."""


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.text = ""

    def pushInfo(self, line):
        self.text += line + "\n"


def placed(geometry):
    """A geometry in local metres, moved to ORIGIN."""
    geometry = shapely.from_wkt(geometry) if isinstance(geometry, str) else geometry
    return shapely.transform(geometry, lambda xy: xy + ORIGIN)


def extent(west, south, east, north):
    return f"{west + ORIGIN[0]},{east + ORIGIN[0]},{south + ORIGIN[1]},{north + ORIGIN[1]} [{CRS}]"


def layer(kind, geometries, crs=CRS, name="layer", **columns):
    """A memory layer. Shapely geometries are in local metres. WKT is taken as it is."""
    types = {key: "string" if any(isinstance(v, str) for v in values) else "double" for key, values in columns.items()}
    result = QgsVectorLayer(kind + "?" + "&".join(f"field={key}:{kind}" for key, kind in types.items()), name, "memory")
    result.setCrs(QgsCoordinateReferenceSystem(crs))
    features = []
    for row, geometry in enumerate(geometries):
        feature = QgsFeature(result.fields())
        feature.setAttributes([_plain(values[row]) for values in columns.values()])
        if geometry is not None:
            feature.setGeometry(QgsGeometry.fromWkt(geometry if isinstance(geometry, str) else placed(geometry).wkt))
        features.append(feature)
    assert result.dataProvider().addFeatures(features)[0]
    result.updateExtents()
    return result


def points(*xy, **columns):
    return layer("Point", shapely.points(xy), name="points", **columns)


def sample_plan(name, plan=""):
    """The scene parameters of a sample plan, such as b_built. With `plan` "_B", those of a comparison's plan B."""
    layers = {f"{part.upper()}{plan}": f"{SAMPLE / name}.gpkg|layername={part}" for part in ("buildings", "roads")}
    return layers if plan else {**layers, "HEIGHT_FIELD": "height", "EMISSION_FIELD": "nox_kg_km_h"}


def sample_scene(name):
    buildings, roads = (QgsVectorLayer(sample_plan(name)[part]) for part in ("BUILDINGS", "ROADS"))
    return Scene(
        clean_buildings(geometries_of(buildings), columns_of(buildings)["height"]),
        clean_sources(geometries_of(roads), columns_of(roads)["nox_kg_km_h"]),
    )


def geometries_of(source):
    return shapely.from_wkb([feature.geometry().asWkb().data() for feature in source.getFeatures()])


def columns_of(source):
    """Each field of a layer or file as a list, with None for NULL."""
    source = source if isinstance(source, QgsVectorLayer) else QgsVectorLayer(str(source))
    rows = [[None if isinstance(cell, QVariant) else cell for cell in f.attributes()] for f in source.getFeatures()]
    return {name: [row[index] for row in rows] for index, name in enumerate(source.fields().names())}


def bands_of(path):
    """Each band by its description, with NaN for nodata."""
    with rasterio.open(path) as raster:
        values = raster.read().astype(float)
        values[values == raster.nodata] = np.nan
        return {name or index: band for index, (name, band) in enumerate(zip(raster.descriptions, values, strict=True))}


def band_of(path):
    return next(iter(bands_of(path).values()))


def write_raster(path, values, cell=2.0, west=0.0, north=None, crs=CRS, origin=ORIGIN, scale=None, **profile):
    """By default its south-west corner is at the origin."""
    values = np.asarray(values)
    values = values if values.ndim == 3 else values[None]
    north = values.shape[1] * cell if north is None else north
    transform = rasterio.Affine(cell, 0, origin[0] + west, 0, -cell, origin[1] + north)
    size = dict(zip(("count", "height", "width"), values.shape, strict=True))
    with rasterio.open(path, "w", "GTiff", dtype=values.dtype, crs=crs, transform=transform, **size, **profile) as file:
        file.write(values)
        if scale:
            file.scales, file.offsets = [scale[0]] * len(values), [scale[1]] * len(values)
    return str(path)


def code_blocks(page, language):
    """All of a manual page's examples in one language, as one script."""
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL))


def _plain(value):
    return value.item() if isinstance(value, np.generic) else value

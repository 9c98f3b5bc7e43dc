"""Layers as they are at one moment, for another thread to read while the user goes on editing or removes them."""

from collections.abc import Callable
from typing import Any

from qgis.core import (  # type: ignore[attr-defined]
    QgsFeature,
    QgsField,
    QgsFields,
    QgsMapLayer,
    QgsMemoryProviderUtils,
    QgsProcessingException,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ..processing_provider.resources import tr

Snapshot = Callable[[], QgsMapLayer]
"""Builds a layer that belongs to the calling thread alone."""


def snapshot_of(layer: Any) -> Snapshot:
    """Takes no time to speak of: the features are read when the snapshot is called."""
    if isinstance(layer, QgsRasterLayer):
        build = _reopened_raster(layer)
    else:
        is_as_saved = not layer.isEditable() and layer.fields() == layer.dataProvider().fields()
        build = _reopened_vector(layer) if is_as_saved and layer.providerType() == "ogr" else _copied(layer)
    name, crs, layer_id = layer.name(), layer.crs(), layer.id()

    def own_layer() -> QgsMapLayer:
        own = build()
        if not own.isValid():
            raise QgsProcessingException(tr("The layer '{}' cannot be read.").format(name))
        own.setName(name)
        own.setCrs(crs)
        own.setId(layer_id)
        return own

    return own_layer


def _reopened_raster(layer: Any) -> Snapshot:
    source, provider, original = layer.source(), layer.providerType(), layer.dataProvider()
    nodata = {
        band: (original.useSourceNoDataValue(band), original.userNoDataValues(band))
        for band in range(1, layer.bandCount() + 1)
    }
    options = QgsRasterLayer.LayerOptions(False, QgsProject.instance().transformContext())
    options.skipCrsValidation = True

    def reopen() -> QgsMapLayer:
        own = QgsRasterLayer(source, "", provider, options)
        for band, (uses_own, ranges) in nodata.items() if own.isValid() else ():
            own.dataProvider().setUseSourceNoDataValue(band, uses_own)
            own.dataProvider().setUserNoDataValue(band, ranges)
        return own

    return reopen


def _reopened_vector(layer: Any) -> Snapshot:
    source, encoding = layer.source(), layer.dataProvider().encoding()
    options = QgsVectorLayer.LayerOptions(QgsProject.instance().transformContext(), False)
    options.skipCrsValidation = True

    def reopen() -> QgsMapLayer:
        own = QgsVectorLayer(source, "", "ogr", options)
        own.setProviderEncoding(encoding)
        return own

    return reopen


def _copied(layer: Any) -> Snapshot:
    # A feature source holds its own copy of the edit buffer, and is how QGIS's renderer reads from other threads.
    source, kind, crs, name = QgsVectorLayerFeatureSource(layer), layer.wkbType(), layer.crs(), layer.name()
    fields = QgsFields()
    for field in layer.fields():
        fields.append(QgsField(field.name(), field.type(), subType=field.subType()))

    def copy() -> QgsMapLayer:
        own: Any = QgsMemoryProviderUtils.createMemoryLayer(name, fields, kind, crs, False)
        features = [_storable(feature, fields) if feature.id() < 0 else feature for feature in source.getFeatures()]
        if features and not own.dataProvider().addFeatures(features)[0]:
            problem = own.dataProvider().lastError()
            raise QgsProcessingException(tr("The layer '{}' cannot be copied: {}").format(name, problem))
        own.updateExtents()
        return own

    return copy


def _storable(feature: QgsFeature, fields: QgsFields) -> QgsFeature:
    """A feature that is not saved yet holds placeholders, such as 'Autogenerate' in a field of integers."""
    for index, value in enumerate(feature.attributes()):
        try:
            fields.at(index).convertCompatible(value)
        except ValueError:
            feature.setAttribute(index, None)
    return feature

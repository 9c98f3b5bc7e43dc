"""The science of AirForm: arrays and shapely geometries in and out, with no QGIS."""

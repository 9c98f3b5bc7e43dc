"""Reading and writing without QGIS, for the baselines and the library's timings."""

import numpy as np
import rasterio
import shapely
from osgeo import ogr, osr

ogr.UseExceptions()


def read_vector(source):
    """The geometries and columns of `path` or `path|layername=name`."""
    path, _, name = str(source).partition("|layername=")
    dataset = ogr.Open(path)
    layer = dataset.GetLayerByName(name) if name else dataset.GetLayer()
    batches = [{key: np.array(values) for key, values in batch.items()} for batch in layer.GetArrowStreamAsNumPy()]
    columns = {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}
    return shapely.from_wkb([bytes(blob) for blob in columns.pop(layer.GetGeometryColumn())]), columns


def write_vector(path, epsg, geometries, **columns):
    """A GeoPackage with numeric columns."""
    dataset, crs = ogr.GetDriverByName("GPKG").CreateDataSource(str(path)), osr.SpatialReference()
    crs.ImportFromEPSG(epsg)
    layer = dataset.CreateLayer(path.stem, crs, ogr.CreateGeometryFromWkb(geometries[0].wkb).GetGeometryType())
    layer.CreateFields([ogr.FieldDefn(name, ogr.OFTReal) for name in columns])
    layer.StartTransaction()
    for blob, *values in zip(shapely.to_wkb(geometries), *columns.values(), strict=True):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(ogr.CreateGeometryFromWkb(blob))
        for index, value in enumerate(values):
            feature.SetField(index, float(value))
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return str(path)


def read_band(path):
    """The values with NaN for nodata, and the file's profile."""
    with rasterio.open(path) as file:
        return file.read(1, masked=True).filled(np.nan), file.profile


def write_bands(path, bands, transform, crs=None):
    with rasterio.open(
        path, "w", "GTiff", *bands[0].shape[::-1], len(bands), crs, transform, "float32", interleave="band"
    ) as file:
        for index, band in enumerate(bands, 1):
            file.write(band.astype(np.float32, copy=False), index)


def repeated(geometries, columns, rows, corner, step_m):
    """Copies side by side, the first with its `corner` moved to the origin."""
    shifts = [np.array([east, north]) * step_m - corner for east in range(columns) for north in range(rows)]
    return np.concatenate([shapely.transform(geometries, lambda xy, shift=shift: xy + shift) for shift in shifts])


def bounds_in(extent):
    """West, south, east and north of an EXTENT parameter."""
    west, east, south, north = map(float, extent.partition("[")[0].split(","))
    return west, south, east, north

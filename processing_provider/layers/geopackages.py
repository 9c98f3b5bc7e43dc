"""Layers added to a GeoPackage or SpatiaLite file. The file may hold other layers, and may be open in QGIS."""

from pathlib import Path

from osgeo import gdal, ogr

from .gdal_errors import ignored, raised_as

SUFFIXES = (".gpkg", ".sqlite")
_SIGNATURE = b"SQLite format 3"


def add_layers(path: Path, drafts: list[Path]) -> None:
    """Each draft's one layer replaces its namesake, all in one transaction, which SQLite completes or undoes."""
    with raised_as(OSError, f"'{path}'"):
        target = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE)
        try:
            target.StartTransaction()
            for draft in drafts:
                _copy_layer(draft, target)
            target.CommitTransaction()
        except RuntimeError:
            with ignored():
                target.RollbackTransaction()
                target.Close()
            raise
        target.Close()


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


def layer_names(path: Path) -> list[str]:
    """Empty where the file is not there, or is no database."""
    if not is_database(path):
        return []
    with raised_as(OSError, f"'{path}'"):
        database = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_RASTER)
        return [database.GetLayer(index).GetName() for index in range(database.GetLayerCount())]


def _copy_layer(draft: Path, target: gdal.Dataset) -> None:
    source = gdal.OpenEx(str(draft), gdal.OF_VECTOR)
    layer = source.GetLayer(0)
    options = ["OVERWRITE=YES", f"FID={layer.GetFIDColumn()}"]
    options += ["LAUNDER=NO"] if draft.suffix.lower() == ".sqlite" else []
    options += [f"GEOMETRY_NAME={name}" for name in [layer.GetGeometryColumn()] if name]
    copy = target.CreateLayer(layer.GetName(), layer.GetSpatialRef(), layer.GetGeomType(), options)
    copy.CreateFields(layer.schema)
    # Not CopyLayer, which commits as it goes.
    own = ogr.Feature(copy.GetLayerDefn())
    set_from, set_key, create = own.SetFrom, own.SetFID, copy.CreateFeature
    for feature in layer:
        set_from(feature)
        set_key(feature.GetFID())
        create(own)
    copy.SyncToDisk()

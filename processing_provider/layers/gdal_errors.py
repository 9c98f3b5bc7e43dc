"""GDAL's failures as exceptions, without changing how GDAL behaves for the rest of QGIS."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from osgeo import gdal, ogr


@contextmanager
def raised_as(kind: Callable[[str], Exception], subject: str) -> Iterator[None]:
    try:
        with gdal.ExceptionMgr(), ogr.ExceptionMgr():
            yield
    except RuntimeError as error:
        raise kind(f"{subject}: {error}") from error


@contextmanager
def ignored() -> Iterator[None]:
    with gdal.ExceptionMgr(False), ogr.ExceptionMgr(False), gdal.quiet_errors():
        yield


@contextmanager
def overheard(subject: str, notes: list[str]) -> Iterator[None]:
    """For failures that raise nothing: those within QGIS, and those of closing a file. A warning becomes a note."""
    first: dict[int, str] = {}
    gdal.PushErrorHandler(lambda level, _, message: first.setdefault(level, message))
    try:
        with gdal.ExceptionMgr(False):
            yield
    finally:
        gdal.PopErrorHandler()
    if gdal.CE_Failure in first:
        raise OSError(f"{subject}: {first[gdal.CE_Failure]}")
    if gdal.CE_Warning in first:
        notes.append(f"{subject}: {first[gdal.CE_Warning]}")

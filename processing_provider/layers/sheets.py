"""The raw cells of a CSV file or a spreadsheet."""

import re
import zipfile
from pathlib import Path

from osgeo import gdal, ogr

from ...algorithms.errors import InputError
from ...algorithms.progress import Progress, silent
from ...algorithms.tables.sheets import Row, read_rows
from .gdal_errors import raised_as

_WORKBOOKS = (".xlsx", ".ods")
SHEET_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS)

# As text, each cell keeps its own value. Otherwise GDAL would force one type on the whole column.
_AS_TEXT = {
    f"OGR_{kind}_{key}": value
    for kind in ("XLSX", "ODS")
    for key, value in (("HEADERS", "DISABLE"), ("FIELD_TYPES", "STRING"))
}
_DATE_CELL = re.compile(r"\d{4}/\d\d/\d\d")
_ROWS_BETWEEN_POLLS = 2000


def sheet_rows(path: Path, sheet: str | None = None, progress: Progress = silent) -> list[Row]:
    """The rows that are not empty, with no row taken for a header. By default, of the first sheet with a table."""
    if path.suffix.lower() == ".xls":
        raise InputError(f"'{path.name}' is in Excel's old format. Save it as .xlsx or as 'CSV UTF-8'.")
    if path.suffix.lower() not in _WORKBOOKS:
        return read_rows(path)
    with raised_as(InputError, f"'{path.name}' cannot be read as a spreadsheet"), gdal.config_options(_AS_TEXT):
        workbook = gdal.OpenEx(str(path), gdal.OF_VECTOR)
        layer, rows = _chosen(workbook, sheet, path.name), []
        columns = range(layer.GetLayerDefn().GetFieldCount())
        for feature in layer:
            rows.append(Row(feature.GetFID(), [feature.GetFieldAsString(index) for index in columns]))
            if len(rows) % _ROWS_BETWEEN_POLLS == 0:
                progress(0)
    if _counts_from_1904(path) and any(_DATE_CELL.match(cell) for row in rows for cell in row.cells):
        raise InputError(f"'{path.name}' uses Excel's 1904 date system, which GDAL misreads. Save it as 'CSV UTF-8'.")
    return [row for row in rows if any(map(str.strip, row.cells))]


def _chosen(workbook: gdal.Dataset, sheet: str | None, file_name: str) -> ogr.Layer:
    layers = {layer.GetName(): layer for layer in map(workbook.GetLayer, range(workbook.GetLayerCount()))}
    if not layers or (sheet and sheet not in layers):
        raise InputError(f"'{file_name}' has no sheet '{sheet or 1}'. Its sheets are: {', '.join(layers) or 'none'}.")
    tables = (name for name, own in layers.items() if min(own.GetFeatureCount(), len(own.schema)) > 1)
    return layers[sheet or next(tables, next(iter(layers)))]


def _counts_from_1904(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return bool(re.search(rb"date1904=.(1|true)", archive.read("xl/workbook.xml")))
    except (KeyError, zipfile.BadZipFile):
        return False

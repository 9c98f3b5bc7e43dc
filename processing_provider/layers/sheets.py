"""The raw cells of a CSV file or a spreadsheet."""

from pathlib import Path

from osgeo import gdal

from ...algorithms.errors import InputError
from ...algorithms.progress import Progress, silent
from ...algorithms.tables.sheets import Row, read_rows
from .gdal_errors import raised_as

_WORKBOOKS = (".xlsx", ".ods")
_ROWS_BETWEEN_POLLS = 2000
SHEET_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS)


def sheet_rows(path: Path, sheet: str | None = None, progress: Progress = silent) -> list[Row]:
    """The rows that are not empty, with no row taken for a header. By default, of the first sheet."""
    if path.suffix.lower() == ".xls":
        raise InputError(f"'{path.name}' is in Excel's old format. Save it as .xlsx or as 'CSV UTF-8'.")
    if path.suffix.lower() not in _WORKBOOKS:
        return read_rows(path)
    # As text, each cell keeps its own value. Otherwise GDAL would force one type on the whole column.
    options = {
        f"OGR_{kind}_{key}": value
        for kind in ("XLSX", "ODS")
        for key, value in (("HEADERS", "DISABLE"), ("FIELD_TYPES", "STRING"))
    }
    with raised_as(InputError, f"'{path.name}' cannot be read as a spreadsheet"), gdal.config_options(options):
        workbook = gdal.OpenEx(str(path), gdal.OF_VECTOR)
        names = [workbook.GetLayer(index).GetName() for index in range(workbook.GetLayerCount())]
        if not names or (sheet and sheet not in names):
            raise InputError(
                f"'{path.name}' has no sheet '{sheet or 1}'. Its sheets are: {', '.join(names) or 'none'}."
            )
        layer = workbook.GetLayer(names.index(sheet) if sheet else 0)
        columns = range(layer.GetLayerDefn().GetFieldCount())
        rows = []
        for feature in layer:
            rows.append(Row(feature.GetFID(), [feature.GetFieldAsString(index) for index in columns]))
            if len(rows) % _ROWS_BETWEEN_POLLS == 0:
                progress(0)
    return [row for row in rows if any(map(str.strip, row.cells))]

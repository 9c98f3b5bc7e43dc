"""From a text file or a sheet of cells to a Table: the separator, the header row, and the rows that hold data."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..limits import MAX_ROWS, MAX_TEXT_BYTES, require_at_most
from .numbers import parse_number
from .table import Table, bare_name, simplified

_SAMPLE_ROWS = 200
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_TOTALS = frozenset({"total", "totals", "sum", "mean", "average"})
_UNIT = re.compile(r"[(\[].*[)\]]|[^\d\s]{1,4}/(s|h|m.?|km.*)|.g ?m-3|%|°.?|deg(rees?)?|pp[mb]|kn(ots)?|kts?|mph", re.I)


class Row(NamedTuple):
    number: int
    cells: Sequence[Any]
    separator: str = ""


def read_text(path: Path) -> str:
    try:
        require_at_most(path.stat().st_size, MAX_TEXT_BYTES, f"Bytes in '{path.name}'", "Split the file.")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"'{path}' cannot be read: {error.strerror}.") from error
    if "\0" in text:
        raise InputError(f"'{path.name}' is not UTF-8 text. Save it as 'CSV UTF-8'.")
    return text


def read_rows(path: Path) -> list[Row]:
    """The rows of a CSV file that are not empty."""
    text = read_text(path)
    require_at_most(text.count("\n"), MAX_ROWS, f"Rows in '{path.name}'", "Split the table, or average it first.")
    try:
        separator = max("\t;,", key=lambda candidate: _regularity(text, candidate))
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        # Tuples of text, which the garbage collector does not walk again and again.
        rows = [Row(reader.line_num, tuple(cells), separator) for cells in reader if any(map(str.strip, cells))]
    except csv.Error as error:
        raise InputError(f"'{path.name}' is not a readable CSV file. A quotation mark may be open: {error}.") from error
    if rows and text.count('"') % 2 and (swallowed := rows[-1].cells[-1].rstrip().count("\n")):
        raise InputError(f"'{path.name}', row {rows[-1].number - swallowed}: a quotation mark is never closed.")
    return rows


def read_csv(path: Path, expected: Iterable[str] = ()) -> Table:
    return as_table(path, read_rows(path), expected)


def as_table(path: Path, rows: Sequence[Row], expected: Iterable[str] = (), notes: list[str] | None = None) -> Table:
    """The table under the header row. `expected` names help to tell the header from a title above it."""
    if not rows:
        raise InputError(f"'{path.name}' is empty.")
    notes, first = [] if notes is None else notes, header_row(rows, expected)
    names = unique_names(rows[first].cells)
    header = tuple(rows[first].cells)
    body = [row for row in rows[first + 1 :] if tuple(row.cells) != header]
    if any("\ufffd" in name for name in names):
        notes.append(
            f"'{path.name}' is not UTF-8, so its header has lost letters. Save it as 'CSV UTF-8' to keep them."
        )
    units = dict(zip(names, body.pop(0).cells, strict=False)) if body and _is_units(body[0]) else {}
    while body and _is_footer(body[-1], len(names)):
        notes.append(f"'{path.name}', row {body.pop().number} is a total or a closing line, and was left out.")
    for row in body:
        if len(row.cells) > len(names) and any(map(_is_filled, row.cells[len(names) :])):
            raise InputError(
                f"'{path.name}', row {row.number} has more cells than the header. "
                "A decimal comma or a comma in a name needs quotes, or semicolons between the cells."
            )
    # With the header as the first row, so that a column that no row reaches is there too.
    columns = {
        name: cells[1:] for name, cells in zip(names, zip_longest(names, *(row.cells for row in body)), strict=False)
    }
    numbers, has_semicolons = [row.number for row in body], rows[-1].separator == ";"
    return Table(path.name, columns, numbers, path.parent, "row", notes, units, has_semicolons)


def typed_cells(table: Table, column: str) -> list[Any]:
    """Numbers where that loses nothing, as it would for a code such as 007 or 1.10. Otherwise texts."""
    texts = table.texts(column).tolist()
    filled = set(texts) - {""}
    if all(_WHOLE.fullmatch(text) for text in filled):
        return [int(text) if text else None for text in texts]
    numbers = {text: parse_number(text, ".") for text in filled}
    # A workbook holds 17 digits.
    if all(n is not None and text in (repr(n), f"{n:.15g}", f"{n:.17g}") for text, n in numbers.items()):
        return [numbers.get(text) for text in texts]
    return [text or None for text in texts]


def header_row(rows: Sequence[Row], expected: Iterable[str] = ()) -> int:
    """Of the rows about as full as the data, the first that holds the most expected names."""
    sample, wanted = rows[:_SAMPLE_ROWS], {simplified(name) for name in expected} - {""}
    widths = list(map(_filled, sample))
    usual = sorted(widths)[len(widths) // 2]

    def fitness(index: int) -> tuple[bool, int, bool]:
        row = sample[index]
        known = sum(simplified(str(cell)) in wanted or simplified(bare_name(str(cell))) in wanted for cell in row.cells)
        # A column of row numbers has no name.
        return 2 * widths[index] >= usual, known, widths[index] + (usual > 2 and not _is_filled(row.cells[0])) >= usual

    return max(range(len(sample)), key=fitness)


def unique_names(cells: Sequence[Any]) -> list[str]:
    names, seen = [], Counter[str]()
    for index, cell in enumerate(cells, 1):
        name = str(cell).strip() if _is_filled(cell) else f"field_{index}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _regularity(text: str, separator: str) -> int:
    """The longest run of the first rows that this separator splits into one number of cells.

    Decimal commas split the data as evenly as the true separator does, but they do not split the header.
    """
    rows = islice(csv.reader(io.StringIO(text[:200_000]), delimiter=separator), _SAMPLE_ROWS)
    runs = groupby(len(row) for row in rows if any(map(str.strip, row)))
    return max((len(list(run)) for width, run in runs if width > 1), default=0)


def _is_units(row: Row) -> bool:
    texts = [str(cell).strip() for cell in row.cells if _is_filled(cell)]
    has_unit = set(texts) == {"-"} or any(map(_UNIT.fullmatch, texts))
    return has_unit and not any(text.lstrip("+-.")[:1].isdigit() for text in texts)


def _is_footer(row: Row, width: int) -> bool:
    """A total, or a line such as "End" or "Source: ..."."""
    label = next(str(cell).strip() for cell in row.cells if _is_filled(cell))
    is_lone = _filled(row) == 1 and (width > 2 or len(row.cells) < width) and _is_filled(row.cells[0])
    return simplified(label) in _TOTALS or (is_lone and not label[0].isdigit() and parse_number(label, ".") is None)


def _is_filled(cell: Any) -> bool:
    return cell is not None and str(cell).strip() != ""


def _filled(row: Row) -> int:
    return sum(map(_is_filled, row.cells))

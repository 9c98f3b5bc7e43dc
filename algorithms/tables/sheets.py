"""From a text file or a sheet of cells to a Table: the separator, the header row, and the rows that hold data."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..limits import MAX_ROWS, require_at_most
from .numbers import parse_number
from .table import Table, simplified

_SAMPLE_ROWS = 200


class Row(NamedTuple):
    number: int
    cells: Sequence[Any]


def read_text(path: Path) -> str:
    try:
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
        return [Row(reader.line_num, cells) for cells in reader if any(map(str.strip, cells))]
    except csv.Error as error:
        raise InputError(f"'{path.name}' is not a readable CSV file: {error}.") from error


def read_csv(path: Path, expected: Iterable[str] = ()) -> Table:
    return as_table(path, read_rows(path), expected)


def as_table(path: Path, rows: Sequence[Row], expected: Iterable[str] = (), notes: list[str] | None = None) -> Table:
    """The table under the header row. `expected` names help to tell the header from a title above it."""
    if not rows:
        raise InputError(f"'{path.name}' is empty.")
    first = header_row(rows, expected)
    names = unique_names(rows[first].cells)
    body = [row for row in rows[first + 1 :] if row.cells != rows[first].cells]
    # Exports end in lines such as "End" or "Source: ...".
    while len(names) > 2 and body and _filled(body[-1]) == 1 and _is_word(body[-1].cells[0]):
        body.pop()
    for row in body:
        if len(row.cells) > len(names) and any(map(_is_filled, row.cells[len(names) :])):
            raise InputError(
                f"'{path.name}', row {row.number} has more cells than the header. "
                "A decimal comma or a comma in a name needs quotes, or semicolons between the cells."
            )
    columns = {
        name: [row.cells[index] if index < len(row.cells) else None for row in body] for index, name in enumerate(names)
    }
    return Table(path.name, columns, [row.number for row in body], path.parent, notes=[] if notes is None else notes)


def header_row(rows: Sequence[Row], expected: Iterable[str] = ()) -> int:
    """Of the rows about as full as the data, the first that holds the most expected names."""
    sample, wanted = rows[:_SAMPLE_ROWS], {simplified(name) for name in expected if name}
    widths = sorted(map(_filled, sample))
    usual = widths[len(widths) // 2]

    def fitness(index: int) -> tuple[int, bool]:
        row = sample[index]
        known = len(wanted & {simplified(str(cell)) for cell in row.cells})
        # A column of row numbers has no name.
        return known, _filled(row) + (usual > 2 and not _is_filled(row.cells[0])) >= usual

    return max(range(len(sample)), key=fitness)


def unique_names(cells: Sequence[Any]) -> list[str]:
    names, seen = [], Counter[str]()
    for index, cell in enumerate(cells, 1):
        name = str(cell).strip() if _is_filled(cell) else f"field_{index}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _regularity(text: str, separator: str) -> int:
    """How many of the first rows this separator splits into the same number of cells."""
    rows = islice(csv.reader(io.StringIO(text[:200_000]), delimiter=separator), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _is_filled(cell: Any) -> bool:
    return cell is not None and str(cell).strip() != ""


def _is_word(cell: Any) -> bool:
    return isinstance(cell, str) and cell.strip()[:1].isalpha() and parse_number(cell, ".") is None


def _filled(row: Row) -> int:
    return sum(map(_is_filled, row.cells))

"""A table of raw cells, whose columns are read as numbers, times, directions or text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers, Mask
from ..errors import InputError
from .numbers import MISSING_CODES, compass_degrees, decimal_marks, is_missing, parse_number
from .times import Times, parse_time

Value = TypeVar("Value")

_NO_DIRECTION = frozenset({"calm", "c", "cv", "var", "vrb", "variable"})
_TRUTH = {"true": "1", "false": "0"}


@lru_cache(maxsize=4096)
def simplified(name: str) -> str:
    """A name without the differences of case, spacing and punctuation that people do not see as differences.

    >>> simplified(" Wind Direction") == simplified("wind_direction")
    True
    """
    return re.sub(r"[\W_]+", "", name.casefold())


def named(items: Mapping[str, Value], name: str) -> Value | None:
    """The item of that name, whatever its case and punctuation."""
    if name in items:
        return items[name]
    return next((value for key, value in items.items() if simplified(key) == simplified(name)), None)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: Mapping[str, Sequence[Any]]
    """Cells are None, numbers, text, dates or datetimes."""
    row_numbers: Sequence[int]
    """How messages name each row: its line in the file, or its feature id."""
    folder: Path | None = None
    """Where relative paths in the cells start."""
    row_word: str = "row"
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def find(self, *names: str) -> str | None:
        """The column that the first matching name means. A unit in brackets after a column's name is ignored."""
        for name in names:
            if name in self.columns:
                return name
            for is_match in (_is_same_name, _is_name_with_unit, _is_garbled_name):
                matches = [column for column in self.columns if is_match(column, name)]
                if len(matches) > 1:
                    raise InputError(f"'{self.name}' has several fields that could be '{name}': {_listed(matches)}.")
                if matches:
                    return matches[0]
        return None

    def require(self, *names: str) -> str:
        column = self.find(*names)
        if column is None:
            raise InputError(f"'{self.name}' has no field '{names[0]}'. Its fields are {_listed(self.columns)}.")
        return column

    def fault(self, column: str, row: int, problem: str) -> InputError:
        value = self.columns[self.require(column)][row]
        shown = "an empty cell" if value is None or value == "" else f"'{value}'"
        return InputError(
            f"'{self.name}', field '{column}', {self.row_word} {self.row_numbers[row]}: {shown} {problem}"
        )

    def refuse(self, column: str, faulty: Mask, problem: str) -> None:
        """Raise the fault of the first row in `faulty`, if there is one."""
        if faulty.any():
            raise self.fault(column, int(faulty.argmax()), problem)

    def take(self, rows: Integers) -> Table:
        chosen = rows.tolist()
        columns = {name: [cells[row] for row in chosen] for name, cells in self.columns.items()}
        return replace(self, columns=columns, row_numbers=[self.row_numbers[row] for row in chosen])

    def cells(self, column: str) -> Sequence[Any]:
        return self.columns[self.require(column)]

    def texts(self, column: str) -> NDArray[np.str_]:
        return np.array([_as_text(cell) for cell in self.cells(column)], dtype=str)

    def numbers(self, column: str, percent_sign: bool = False) -> Floats:
        """NaN where a value is missing. Any other text that is not a number is an error."""
        return self._numbers(column, lambda text: _TRUTH.get(text.casefold(), text.rstrip("%" * percent_sign)))

    def directions(self, column: str) -> Floats:
        """Degrees from 0 to under 360, from numbers or compass points. NaN where there is no direction."""

        def as_degrees(text: str) -> str:
            point = compass_degrees(text)
            if point is not None:
                return f"{round(point * 10)}e-1"
            return "" if text.casefold() in _NO_DIRECTION else text.removesuffix("°")

        degrees = self._numbers(column, as_degrees)
        self.refuse(column, (degrees < 0) | (degrees > 360), "is not a wind direction from 0 to 360 degrees.")
        return degrees % 360

    def times(self, column: str, hour_ending: bool = False) -> Times:
        """NaT where a time is missing. With `hour_ending`, each is moved to the start of its hour."""
        texts, position = np.unique(self.texts(column), return_inverse=True)
        missing = np.array([is_missing(text) for text in texts], dtype=bool)
        day_first, month_first = (
            np.array([parse_time(text, first) for text in texts], dtype="datetime64[s]") for first in (True, False)
        )
        unread = [np.isnat(reading) & ~missing for reading in (day_first, month_first)]
        if unread[0].any() and unread[1].any():
            self.refuse(column, min(unread, key=np.sum)[position], "is not a time. Write it as 2024-01-31 13:00.")
        if not unread[0].any() and not unread[1].any():
            ambiguous = (day_first != month_first) & ~missing
            problem = "is ambiguous: the day or the month could come first. Write the dates as 2024-01-31."
            self.refuse(column, ambiguous[position], problem)
        times: Any = month_first if unread[0].any() else day_first
        return times[position] - np.timedelta64(int(hour_ending), "h")

    def _numbers(self, column: str, respell: Callable[[str], str]) -> Floats:
        cells = self.cells(column)
        spelled = {cell: respell(cell.strip()) for cell in set(cells) if isinstance(cell, str)}
        texts = {cell: text for cell, text in spelled.items() if not is_missing(text)}
        mark = self._decimal_mark(column, texts)
        parsed: dict[Any, float | None] = dict.fromkeys(spelled, np.nan)
        parsed |= {cell: parse_number(text, mark) for cell, text in texts.items()}
        read = [parsed.get(cell, cell) if cell is not None else np.nan for cell in cells]
        self.refuse(column, np.array([value is None or isinstance(value, date) for value in read]), "is not a number.")
        values = np.array(read, dtype=float)
        values[np.isin(values, MISSING_CODES) | np.isinf(values)] = np.nan
        if missing := int(np.isnan(values).sum()):
            note = f"'{self.name}': {missing:,} of {len(values):,} values of '{column}' are missing."
            if note not in self.notes:
                self.notes.append(note)
        return values

    def _decimal_mark(self, column: str, texts: Mapping[Any, str]) -> str:
        marks = decimal_marks(texts.values())
        if len(marks) == 1:
            return marks.pop()
        suspect = "," if marks or any("," in text for text in texts.values()) else "."
        marked = {cell for cell, text in texts.items() if suspect in text and parse_number(text, suspect) is not None}
        if not marks and (not marked or self._table_marks == {suspect} or (suspect == "." and not self._table_marks)):
            return suspect
        rows = np.array([cell in marked for cell in self.cells(column)])
        problem = f"is ambiguous: '{suspect}' could mark decimals or thousands. Write plain numbers such as 1234.5."
        raise self.fault(column, int(rows.argmax()), problem)

    @cached_property
    def _table_marks(self) -> set[str]:
        return decimal_marks({cell for cells in self.columns.values() for cell in cells if isinstance(cell, str)})


def _is_same_name(column: str, name: str) -> bool:
    return simplified(column) == simplified(name)


def _is_name_with_unit(column: str, name: str) -> bool:
    return _is_same_name(re.sub(r"\s*[(\[].*[)\]]\s*$", "", column), name)


def _is_garbled_name(column: str, name: str) -> bool:
    """A file that is not UTF-8 has lost letters such as the micro sign."""
    return "\ufffd" in column and bool(re.fullmatch(re.escape(column).replace("\ufffd", "."), name, re.IGNORECASE))


def _as_text(cell: Any) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:.15g}"
    return cell.isoformat() if isinstance(cell, date) else str(cell).strip()


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in names) or "none"

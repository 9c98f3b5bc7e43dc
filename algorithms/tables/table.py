"""A table of raw cells, whose columns are read as numbers, times, directions or text."""

from __future__ import annotations

import re
import unicodedata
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
from .numbers import LARGEST_VALUE, MISSING_CODES, compass_degrees, is_missing, parse_number, read_number
from .times import Times, parse_time, period_of

Value = TypeVar("Value")

_NO_DIRECTION = frozenset({"calm", "calms", "c", "cv", "var", "vrb", "variable"})
_ROWS_FOR_MARKS = 2000
_TRUTH = {"true": "1", "false": "0"}
_UNIT_AFTER_NAME = re.compile(r"\s*[(\[](.*)[)\]]\s*$", re.DOTALL)
_SPEEDS_M_S = {"kmhr?1?|kph": 1 / 3.6, "knots?|kts?|kn|sknt": 1852 / 3600, "mph|mih1?": 0.44704}
# What stands for each byte of a file that is not UTF-8.
_LOST = "\ufffd"
_NOT_UTF_8 = "has lost letters, as the file is not UTF-8. Save it as 'CSV UTF-8'."


@lru_cache(maxsize=4096)
def simplified(name: str) -> str:
    """A name without the differences of case, spacing and punctuation that people do not see as differences.

    >>> simplified(" Wind Direction") == simplified("wind_direction")
    True
    """
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def bare_name(name: str) -> str:
    """
    >>> bare_name("Wind speed (km/h)")
    'Wind speed'
    """
    return _UNIT_AFTER_NAME.sub("", name)


def bracketed_unit(name: str) -> str:
    match = _UNIT_AFTER_NAME.search(name)
    return match[1] if match else ""


def is_called(column: str, *names: str) -> bool:
    """Whether a column has one of the names, with or without a unit after it."""
    return not {simplified(column), simplified(bare_name(column))}.isdisjoint(map(simplified, names))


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
    units: Mapping[str, str] = field(default_factory=dict)
    """From a row of units under the header."""
    has_semicolons: bool = False
    """Spreadsheets write them where the comma is the decimal mark."""

    @classmethod
    def of(cls, columns: Mapping[str, Any], name: str = "table") -> Table:
        """From lists or arrays of one length, for scripts. Messages count its rows from 1."""
        cells = {key: _plain_cells(values) for key, values in columns.items()}
        lengths = set(map(len, cells.values()))
        if len(lengths) != 1:
            raise InputError(f"'{name}' needs columns, all of one length.")
        return cls(name, cells, range(1, lengths.pop() + 1))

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
        problem = _NOT_UTF_8 if _LOST in str(value) else problem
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
        texts = np.array(
            [cell.strip() if type(cell) is str else _as_text(cell) for cell in self.cells(column)], dtype=str
        )
        # Different names could have become one.
        self.refuse(column, np.char.find(texts, _LOST) >= 0, _NOT_UTF_8)
        return texts

    def names(self, column: str) -> NDArray[np.str_]:
        """Texts in one spelling of their accents, which macOS stores as separate characters."""
        distinct, position = np.unique(self.texts(column), return_inverse=True)
        return np.array([unicodedata.normalize("NFC", name) for name in distinct.tolist()], dtype=str)[position]

    def unit(self, column: str) -> str:
        """From the row of units, or from brackets after the name. Empty where there is none."""
        name = self.require(column)
        return self.units.get(name) or bracketed_unit(name)

    def numbers(self, column: str, percent_sign: bool = False, largest: float = np.inf) -> Floats:
        """NaN where a value is missing. Any other text that is not a number is an error.

        With `largest` under 1000, a value such as 60.183 has no thousands to mark.
        """
        signs = "% " * percent_sign
        return self._numbers(column, lambda text: _TRUTH.get(text.casefold(), text.rstrip(signs)), largest)

    def coordinates(self, column: str, largest: float = np.inf) -> Floats:
        """Like `numbers`, but -99 is a place like any other."""
        return self._numbers(column, str, largest, [code for code in MISSING_CODES if code <= -999])

    def speeds(self, column: str) -> Floats:
        """m/s, also where the column's name or unit says km/h, knots or mph."""
        speeds = self.numbers(column, largest=999) * self.speed_unit_m_s(column)
        self.refuse(column, speeds < 0, "is a negative speed.")
        return speeds

    def speed_unit_m_s(self, column: str) -> float:
        label = simplified(self.unit(column) or self.require(column))
        return next((size for unit, size in _SPEEDS_M_S.items() if re.search(f"({unit})$", label)), 1.0)

    def directions(self, column: str) -> Floats:
        """Degrees from 0 to under 360, from numbers or compass points. NaN where there is no direction."""

        def as_degrees(text: str) -> str:
            point = compass_degrees(text)
            if point is not None:
                # With no decimal mark, so that it suits any table.
                return f"{round(point * 10)}e-1"
            return "" if text.casefold() in _NO_DIRECTION else text.removesuffix("°")

        degrees = self._numbers(column, as_degrees, 360, (*MISSING_CODES, 999, 9999))
        self.refuse(column, (degrees < 0) | (degrees > 360), "is not a wind direction from 0 to 360 degrees.")
        return degrees % 360

    def times(self, column: str, hour_ending: bool = False) -> Times:
        """NaT where a time is missing. With `hour_ending`, each clock time is moved to the start of its hour."""
        texts, position = np.unique(self.texts(column), return_inverse=True)
        missing = np.array([is_missing(text) for text in texts.tolist()], dtype=bool)
        by_day, by_month = ([parse_time(text, first) for text in texts.tolist()] for first in (True, False))
        # numpy is slow to take datetimes, and the two readings are mostly the same.
        day_first = np.array(by_day, "datetime64[s]")
        month_first = day_first if by_month == by_day else np.array(by_month, "datetime64[s]")
        unread = [np.isnat(reading) & ~missing for reading in (day_first, month_first)]
        if unread[0].any() and unread[1].any():
            self.refuse(column, min(unread, key=np.sum)[position], "is not a time. Write it as 2024-01-31 13:00.")
        if not unread[0].any() and not unread[1].any():
            ambiguous = (day_first != month_first) & ~missing
            problem = "is ambiguous: the day or the month could come first. Write the dates as 2024-01-31."
            self.refuse(column, ambiguous[position], problem)
        times: Any = month_first if unread[0].any() else day_first
        has_clock = any(":" in text for text in texts) or period_of(times) not in "YMD"
        return times[position] - np.timedelta64(int(hour_ending and has_clock), "h")

    def _numbers(
        self,
        column: str,
        respell: Callable[[str], str],
        largest: float = np.inf,
        codes: Sequence[float] = MISSING_CODES,
    ) -> Floats:
        cells = self.cells(column)
        spelled = {cell: respell(cell.strip()) for cell in dict.fromkeys(cells) if isinstance(cell, str)}
        texts = {cell: text for cell, text in spelled.items() if not is_missing(text)}
        parsed = dict.fromkeys([None, *spelled], np.nan) | self._parsed(column, texts, largest)
        read = list(map(parsed.get, cells, cells))
        if not set(map(type, read)) <= {float, int}:
            self.refuse(column, np.array([isinstance(value, date | None) for value in read]), "is not a number.")
        values = np.array(read, dtype=float)
        values[np.isin(values, codes) | (np.abs(values) > LARGEST_VALUE)] = np.nan
        if missing := int(np.isnan(values).sum()):
            note = f"'{self.name}': {missing:,} of {len(values):,} values of '{column}' are missing."
            if note not in self.notes:
                self.notes.append(note)
        return values

    def _parsed(self, column: str, texts: Mapping[Any, str], largest: float) -> dict[Any, float | None]:
        """Only a text such as 1,234 can be read in two ways. The other values settle which is meant."""
        parsed: dict[Any, float | None] = {}
        doubtful: dict[str, list[Any]] = {".": [], ",": []}
        sure = set()
        for cell, text in texts.items():
            parsed[cell], marks = read_number(text)
            if len(marks) == 2:
                doubtful[marks[0]].append(cell)
            elif marks:
                sure.add(marks)
        for suspect, cells in doubtful.items():
            if cells and largest >= 1000:
                mark = self._decimal_mark(suspect, sure)
                if mark is None:
                    problem = f"is ambiguous: '{suspect}' could mark decimals or thousands. Write it as 1234 or 1.2340."
                    raise self.fault(column, list(self.cells(column)).index(cells[0]), problem)
                parsed |= {cell: parse_number(texts[cell], mark) for cell in cells}
        return parsed

    def _decimal_mark(self, suspect: str, own_marks: set[str]) -> str | None:
        """By the column's own values, or else the table's. Thousands need the separator to agree as well."""
        marks, usual = own_marks or self._table_marks, "," if self.has_semicolons else "."
        if len(marks) == 1 and (own_marks or marks <= {suspect, usual}):
            return next(iter(marks))
        return "." if not marks and suspect == usual == "." else None

    @cached_property
    def _table_marks(self) -> set[str]:
        cells = {cell for cells in self.columns.values() for cell in cells[:_ROWS_FOR_MARKS] if isinstance(cell, str)}
        return {read_number(cell)[1] for cell in cells} & {".", ","}


def _plain_cells(values: Any) -> list[Any]:
    array = np.asarray(values)
    # A finer unit would come out as integers.
    return (array.astype("datetime64[s]") if array.dtype.kind == "M" else array).tolist()


def _is_same_name(column: str, name: str) -> bool:
    return simplified(column) == simplified(name)


def _is_name_with_unit(column: str, name: str) -> bool:
    return _is_same_name(bare_name(column), name)


def _is_garbled_name(column: str, name: str) -> bool:
    """A file that is not UTF-8 has lost letters such as the micro sign."""
    return _LOST in column and bool(re.fullmatch(re.escape(column).replace(_LOST, "."), name, re.IGNORECASE))


def _as_text(cell: Any) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:.15g}"
    return cell.isoformat() if isinstance(cell, date) else str(cell).strip()


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in names) or "none"

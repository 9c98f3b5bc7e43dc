"""When the rows of a table are, from one column or from several."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from .numbers import is_missing
from .table import Table, is_called
from .times import TIME_NAMES, Times, is_date

CLOCK_PARTS = ("year", "month", "day", "hour", "minute")

_TIME_OF_DAY = re.compile(r"\d\d?(:\d\d.*)?")
_SAMPLE_ROWS = 50


class Clock(NamedTuple):
    times: Times
    columns: tuple[str, ...]


def clock_in(table: Table, field: str = "", hour_ending: bool = False) -> Clock | None:
    """From a date and a time of day; one field; year, month, day and hour; or else the first field of dates."""
    if named := field or table.find(*TIME_NAMES):
        return clock_at(table, named, hour_ending)
    if pair := _date_and_time_of_day(table, None):
        return _from_pair(table, pair, hour_ending)
    if parts := _calendar_parts(table):
        rows = zip(*(table.texts(name).tolist() for name in parts), strict=True)
        return _joined(table, parts, [_calendar_text(row) for row in rows], hour_ending)
    dated = next((name for name in table.columns if _holds_dates(table, name)), None)
    return clock_at(table, dated, hour_ending) if dated else None


def clock_at(table: Table, field: str, hour_ending: bool = False) -> Clock:
    """From that field, together with any other that holds its date or its time of day."""
    name = table.require(field)
    pair = _date_and_time_of_day(table, name)
    return _from_pair(table, pair, hour_ending) if pair else Clock(table.times(name, hour_ending), (name,))


def _from_pair(table: Table, pair: tuple[str, str], hour_ending: bool) -> Clock:
    texts = [
        f"{day} {hour}{':00' * hour.isdigit()}" if day and not is_missing(hour) else ""
        for day, hour in zip(*map(table.texts, pair), strict=True)
    ]
    return _joined(table, pair, texts, hour_ending)


def _date_and_time_of_day(table: Table, chosen: str | None) -> tuple[str, str] | None:
    """The two fields, if `chosen` is one of them or no field is chosen."""
    clock = next(
        (name for name in table.columns if is_called(name, "time", "hour") and _holds_clocks(table, name)), None
    )
    if clock is None:
        return None
    dates = [name for name in table.columns if chosen in (None, clock, name) and _holds_dates(table, name)]
    return next(((name, clock) for name in dates if not any(":" in text for text in _sample(table, name))), None)


def _calendar_parts(table: Table) -> tuple[str, ...]:
    """From the year down to the first part that is lacking, or the month alone."""
    year, month, day, *_ = found = [table.find(name) or "" for name in CLOCK_PARTS]
    return (month,) if month and not (year or day) else tuple(takewhile(bool, found))


# The stations of a network share their hours.
@lru_cache(maxsize=1 << 15)
def _calendar_text(parts: tuple[str, ...]) -> str:
    if any(map(is_missing, parts)):
        return ""
    hour, minute = (*parts[3:], "", "")[:2]
    return "-".join(parts[:3]) + (f" {hour}:{minute:0>2}" if hour else "")


def _joined(table: Table, columns: tuple[str, ...], texts: list[str], hour_ending: bool) -> Clock:
    name = " + ".join(columns)
    return Clock(replace(table, columns={name: texts}).times(name, hour_ending), columns)


def _sample(table: Table, name: str) -> list[str]:
    cells = (str(cell).strip() for cell in table.columns[name][:_SAMPLE_ROWS] if cell is not None)
    return [text for text in cells if not is_missing(text)]


def _holds_dates(table: Table, name: str) -> bool:
    texts = _sample(table, name)
    # Under another name, eight digits may as well be a station's code.
    is_named = is_called(name, *TIME_NAMES)
    return bool(texts) and all(is_date(text) and (is_named or not text.isdigit()) for text in texts)


def _holds_clocks(table: Table, name: str) -> bool:
    texts = _sample(table, name)
    return bool(texts) and all(map(_TIME_OF_DAY.fullmatch, texts))

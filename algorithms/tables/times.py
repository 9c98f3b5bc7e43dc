"""Dates and times as people and instruments write them."""

import re
from datetime import datetime, timedelta
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.datetime64]

TIME_NAMES = ("time", "datetime", "date_time", "timestamp", "date")

PERIODS = {"hour": "h", "day": "D", "month": "M", "year": "Y"}
"""What a value can be the mean of, with numpy's unit for it."""

NO_YEAR = 1004
"""Stands for the year where only a month is given."""

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

_COARSE_TO_FINE = "YMDhms"
_CLOCK = re.compile(
    r"(?:^|[\sT,_]+)(\d{1,2}):(\d{2})(?::(\d{2}(?:[.,]\d+)?))?\s*([ap]m)?\s*(?:(?:utc|gmt|z)?([+-])(\d{2}):?(\d{2})?|utc|gmt|z)?$",
    re.IGNORECASE | re.ASCII,
)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)?(?:[T_]?(\d\d)(\d\d)?(\d\d)?)?", re.ASCII)
_YEAR_FIRST = re.compile(r"(\d{4})[\s/.-]+(\d\d?)[\s/.-]+(\d\d?)\.?", re.ASCII)
_DATE_PARTS = re.compile(r"[\s/.,-]+")


# The stations of a network share their hours.
@lru_cache(maxsize=1 << 15)
def parse_time(text: str, day_first: bool) -> datetime | None:
    """The time, or None if the text is not one. A time with an offset is given in UTC.

    `day_first` settles dates such as 01/02/2024. A month or a year alone means its first moment.

    >>> parse_time("2023-06-29 24:00:00", True)
    datetime.datetime(2023, 6, 30, 0, 0)
    """
    text = text.strip()
    try:
        if compact := _COMPACT.fullmatch(text):
            year, month, day, hour, minute, second = (int(part or 0) for part in compact.groups())
            return datetime(year, month, day if compact[3] else 1) + _since_midnight(hour, minute, second)
        clock = _CLOCK.search(text)
        date = _parse_date(text[: clock.start()] if clock else text, day_first)
        return date + _clock_time(clock) if clock else date
    except (ValueError, OverflowError):
        return None


def is_date(text: str) -> bool:
    """Whether the text names a day, with or without a time.

    >>> is_date("31/1/24"), is_date("2024"), is_date("2011.125")
    (True, False, False)
    """
    is_whole = len(_DATE_PARTS.split(text)) >= 3 or (len(text) >= 8 and bool(_COMPACT.fullmatch(text)))
    return is_whole and any(parse_time(text, day_first) for day_first in (True, False))


def _parse_date(text: str, day_first: bool) -> datetime:
    if match := _YEAR_FIRST.fullmatch(text) or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text, re.ASCII):
        return datetime(int(match[1]), int(match[2]), int(match[3]))
    parts = [part for part in _DATE_PARTS.split(text.casefold()) if part]
    named = [number for part in parts for number, name in enumerate(MONTHS, 1) if part[2:] and name.startswith(part)]
    digits = [part for part in parts if part.isascii() and part.isdigit()]
    if len(named) + len(digits) != len(parts):
        raise ValueError(text)
    match named, digits:
        case [month], []:
            return datetime(NO_YEAR, month, 1)
        case [month], [year] if len(year) == 4:
            return datetime(int(year), month, 1)
        case [month], [first, second]:
            year, day = (first, second) if len(first) == 4 else (second, first)
            return datetime(_year(year), month, int(day))
        case [], [only]:
            return datetime(int(only), 1, 1) if len(only) == 4 else datetime(NO_YEAR, int(only), 1)
        case [], [first, second] if 4 in (len(first), len(second)):
            return datetime(max(int(first), int(second)), min(int(first), int(second)), 1)
        # In 24-01-31, the year could come first or last.
        case [], [first, second, year] if len(year) == 4 or "-" not in text:
            return datetime(_year(year), int(second if day_first else first), int(first if day_first else second))
    raise ValueError(text)


def _year(digits: str) -> int:
    if len(digits) == 2:
        return datetime.strptime(digits, "%y").year
    if len(digits) == 4:
        return int(digits)
    raise ValueError(digits)


def _clock_time(clock: re.Match[str]) -> timedelta:
    hour, minute, second, half_day, sign, offset_hours, offset_minutes = clock.groups()
    hours = int(hour) % 12 + 12 * (half_day.lower() == "pm") if half_day and int(hour) <= 12 else int(hour)
    offset = timedelta(hours=int(offset_hours or 0), minutes=int(offset_minutes or 0))
    seconds = float((second or "0").replace(",", "."))
    # Spreadsheets hold times as fractions of a day, so 01:00 can come back as 00:59:59.999.
    rounding = timedelta(seconds=round(seconds % 1))
    return _since_midnight(hours, int(minute), int(seconds)) + rounding + (offset if sign == "-" else -offset)


def _since_midnight(hour: int, minute: int, second: int) -> timedelta:
    if minute > 59 or second > 59 or (hour, minute, second) > (24, 0, 0):
        raise ValueError(f"{hour}:{minute}:{second}")
    return timedelta(hours=hour, minutes=minute, seconds=second)


def period_of(times: Times) -> str:
    """The longest of numpy's units Y, M, D, h, m and s that every known time is the start of."""
    known = times[~np.isnat(times)]
    return next(unit for unit in _COARSE_TO_FINE if (known.astype(f"datetime64[{unit}]") == known).all())


def period_name(unit: str) -> str:
    """Of one of numpy's units. Minutes and seconds count as hours."""
    return next((name for name, own in PERIODS.items() if own == unit), "hour")


def coarsest(*units: str) -> str:
    return min(units, key=_COARSE_TO_FINE.index)


def period_ends(times: Times, unit: str) -> Times:
    """
    >>> str(period_ends(np.array(["2024-02-10T12"], "datetime64[s]"), "M")[0])
    '2024-03-01T00:00:00'
    """
    return (times.astype(f"datetime64[{unit}]") + np.ones(1, f"timedelta64[{unit}]")).astype("datetime64[s]")


def as_texts(times: Times) -> list[str | None]:
    """ISO text, or the month's name where there is no year. `parse_time` reads both back."""
    distinct, position = np.unique(times.astype("datetime64[s]"), return_inverse=True)
    texts = [
        time and (MONTHS[time.month - 1][:3].title() if time.year == NO_YEAR else time.isoformat())
        for time in distinct.tolist()
    ]
    return np.array(texts, object)[position].tolist()


def hour_of_day(times: Times) -> NDArray[np.float64]:
    return (times - times.astype("datetime64[D]")) / np.timedelta64(1, "h")


def calendar_of(times: Times) -> dict[str, NDArray[np.float64]]:
    """The hour and the season as circles, and the weekend. Stored models rely on these names, values and their order.

    >>> {name: round(value.item(), 2) for name, value in calendar_of(np.array(["2022-01-01T06"], "M8[s]")).items()}
    {'hour_sine': 1.0, 'hour_cosine': 0.0, 'season_sine': 0.0, 'season_cosine': 1.0, 'weekend': 1.0}
    """
    day_of_year = (times - times.astype("datetime64[Y]")) / np.timedelta64(1, "D")
    hour, season = 2 * np.pi * (hour_of_day(times) / 24), 2 * np.pi * (day_of_year / 365.25)
    return {
        "hour_sine": np.sin(hour),
        "hour_cosine": np.cos(hour),
        "season_sine": np.sin(season),
        "season_cosine": np.cos(season),
        "weekend": np.where(np.isnat(times), np.nan, ~np.is_busday(times.astype("datetime64[D]"))),
    }

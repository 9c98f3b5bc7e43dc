"""Numbers, heights and compass directions from the text of a cell."""

import math
import re
from collections.abc import Iterable

_MISSING_WORDS = frozenset(
    {"", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "no data", "nodata", "-", "--", "\u2013", "\u2014"}
)
MISSING_CODES = (-999.0, -999.9, -9999.0, -99999.0, -999999.0)
FOOT_M = 0.3048

_SPACE_IN_DIGITS = re.compile(r"(?<=\d)[ '\u00a0\u202f\u2019](?=\d{3}(?!\d))")
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_DECIMAL = r"(\d+(?:[.,]\d+)?|[.,]\d+)"
_METRES = re.compile(rf"{_DECIMAL}\s*(m|met(?:er|re)s?)?\.?", re.ASCII)
_FEET = re.compile(rf"{_DECIMAL}\s*(?:'|ft|feet|foot)\.?(?:\s*{_DECIMAL}\s*(?:\"|''|in))?", re.ASCII)
_COMPASS = ("N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW")


def is_missing(text: str) -> bool:
    return text.strip().casefold() in _MISSING_WORDS


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some text uses in a way that can only be decimal.

    >>> decimal_marks(["12,5", "1.234"]), decimal_marks(["1,234"])
    ({','}, set())
    """
    marks = set()
    for text in texts:
        if "," in text or "." in text:
            readings = [mark for mark in ".," if parse_number(text, mark) is not None]
            if len(readings) == 1:
                marks.add(readings[0])
    return marks


def parse_number(text: str, decimal_mark: str) -> float | None:
    """The number, or None if the text is not one. The other mark may group thousands.

    >>> parse_number("1.234,5", ","), parse_number("1 234.5", "."), parse_number("12,5", ".")
    (1234.5, 1234.5, None)
    """
    text = _SPACE_IN_DIGITS.sub("", text.strip().replace("\u2212", "-"))
    whole, mark, fraction = text.partition(decimal_mark)
    group_mark = "," if decimal_mark == "." else "."
    if _GROUPED[group_mark].fullmatch(whole):
        whole = whole.replace(group_mark, "")
    elif group_mark in text:
        return None
    plain = f"{whole}.{fraction}" if mark else whole
    return float(plain) if _PLAIN.fullmatch(plain) and math.isfinite(float(plain)) else None


def parse_height(value: object, unit_m: float = 1.0) -> float:
    """Metres, or NaN if the value is not a positive height. `unit_m` applies to bare numbers.

    >>> [round(parse_height(text), 2) for text in ("22 m", "40'", "12,5", "tall")]
    [22.0, 12.19, 12.5, nan]
    """
    height = math.nan
    if isinstance(value, str):
        text = value.strip().casefold().replace("\u2032", "'").replace("\u2019", "'").replace("\u2033", '"')
        if match := _METRES.fullmatch(text):
            height = _decimal(match[1]) * (1.0 if match[2] else unit_m)
        elif match := _FEET.fullmatch(text):
            height = (_decimal(match[1]) + _decimal(match[2] or "0") / 12) * FOOT_M
    elif isinstance(value, int | float):
        height = value * unit_m
    return height if 0 < height < math.inf else math.nan


def compass_degrees(text: str) -> float | None:
    """
    >>> compass_degrees("NNW")
    337.5
    """
    point = text.strip().upper()
    return 22.5 * _COMPASS.index(point) if point in _COMPASS else None


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))

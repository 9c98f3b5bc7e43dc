"""Numbers, heights and compass directions from the text of a cell."""

import math
import re

_MISSING_WORDS = frozenset(
    {
        "",
        "na",
        "n/a",
        "n.a.",
        "nan",
        "null",
        "none",
        "no data",
        "nodata",
        "missing",
        "-",
        "--",
        "---",
        "\u2013",
        "\u2014",
    }
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
)
MISSING_CODES = (-99.0, -99.9, -999.0, -999.9, -999.99, -9999.0, -9999.9, -99999.0, -999999.0)
LARGEST_VALUE = 1e30
"""Beyond it lie the codes for nodata in floats, such as -3.4e38 and NetCDF's 9.97e36."""
FOOT_M = 0.3048

# Typographic signs, and the full-width characters of East Asian keyboards.
_TO_ASCII = str.maketrans(
    {"\u2212": "-", "\u00a0": " ", "\u202f": " ", "\u2019": "'", "\u2032": "'", "\u2033": '"', "\u201d": '"'}
    | {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
)
_SPACE_IN_DIGITS = re.compile(r"(?<=\d)[ '](?=\d{3}(?!\d))")
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_DECIMAL = r"(\d+(?:[.,]\d+)?|[.,]\d+)"
_METRES = re.compile(rf"{_DECIMAL}\s*(m|met(?:er|re)s?|米)?\.?", re.ASCII)
_FEET = re.compile(rf"{_DECIMAL}\s*(?:'|ft|feet|foot)\.?(?:\s*{_DECIMAL}\s*(?:\"|''|in))?", re.ASCII)
_COMPASS = ("N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW")


def is_missing(text: str) -> bool:
    return text.strip().casefold() in _MISSING_WORDS


def read_number(text: str) -> tuple[float | None, str]:
    """The number, and the decimal marks that the text allows. Of two, the first is the one that was taken.

    >>> read_number("12,5"), read_number("1,234"), read_number("12"), read_number("high")
    ((12.5, ','), (1.234, ',.'), (12.0, ''), (None, ''))
    """
    first, second = ",." if "," in text else ".,"
    number, other = parse_number(text, first), parse_number(text, second)
    if number == other:
        return number, ""
    if number is None:
        return other, second
    return number, first if other is None else first + second


def parse_number(text: str, decimal_mark: str) -> float | None:
    """The number, or None if the text is not one. The other mark may group thousands.

    >>> parse_number("1.234,5", ","), parse_number("1 234.5", "."), parse_number("12,5", ".")
    (1234.5, 1234.5, None)
    """
    text, group_mark = text.strip(), "," if decimal_mark == "." else "."
    if not text.isascii():
        text = text.translate(_TO_ASCII)
    if " " in text or "'" in text:
        text = _SPACE_IN_DIGITS.sub("", text)
    if group_mark in text:
        whole, mark, fraction = text.partition(decimal_mark)
        if group_mark in fraction or not _GROUPED[group_mark].fullmatch(whole):
            return None
        text = whole.replace(group_mark, "") + mark + fraction
    text = text.replace(",", ".")
    return number if _PLAIN.fullmatch(text) and math.isfinite(number := float(text)) else None


def parse_height(value: object, unit_m: float = 1.0) -> float:
    """Metres, or NaN if the value is not a positive height. `unit_m` applies to bare numbers.

    >>> [round(parse_height(text), 2) for text in ("22 m", "40'", "12,5", "tall")]
    [22.0, 12.19, 12.5, nan]
    """
    height = math.nan
    if isinstance(value, str):
        text = value.translate(_TO_ASCII).strip().casefold()
        if match := _METRES.fullmatch(text):
            height = _decimal(match[1]) * (1.0 if match[2] else unit_m)
        elif match := _FEET.fullmatch(text):
            height = (_decimal(match[1]) + _decimal(match[2] or "0") / 12) * FOOT_M
    elif isinstance(value, int | float):
        height = value * unit_m
    return height if 0 < height < math.inf else math.nan


def compass_degrees(text: str) -> float | None:
    """
    >>> compass_degrees("NNW"), compass_degrees("south-west")
    (337.5, 225.0)
    """
    point = re.sub(r"[\s-]", "", text.upper())
    point = re.sub("NORTH|EAST|SOUTH|WEST", lambda word: word[0][0], point)
    return 22.5 * _COMPASS.index(point) if point in _COMPASS else None


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))

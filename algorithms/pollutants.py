"""Which pollutant a name speaks of."""

import re
import unicodedata

_PATTERNS = {
    "PM2.5": r"pm[\W_]?2[\W_]?5",
    "PM10": r"pm[\W_]?10",
    "NOx": r"nox|nitrogen[\W_]oxides",
    "NO2": r"no2|nitrogen[\W_]dioxide",
    "O3": r"o3|ozone",
    "SO2": r"so2|sul(?:ph|f)ur[\W_]dioxide",
}


def pollutant_in(*names: str) -> str:
    """The first that one of the names holds, or an empty text.

    >>> pollutant_in("nox_kg_km_h"), pollutant_in("height", "PM25"), pollutant_in("Knoxville")
    ('NOx', 'PM2.5', '')
    """
    return next((found for name in names if (found := _first_match(name, r".*?(?<![a-z])"))), "")


def pollutant_at_start(name: str) -> str:
    """
    >>> pollutant_at_start("Nitrogen oxides as nitrogen dioxide"), pollutant_at_start("Volatile PM10")
    ('NOx', '')
    """
    return _first_match(name, "")


def _first_match(name: str, before: str) -> str:
    plain, flags = unicodedata.normalize("NFKC", name), re.IGNORECASE | re.DOTALL
    return next(
        (own for own, pattern in _PATTERNS.items() if re.match(rf"{before}(?:{pattern})(?!\d)", plain, flags)), ""
    )

"""Which pollutant a name speaks of."""

import re

_PATTERNS = {
    "PM2.5": r"pm[\W_]?2[\W_]?5",
    "PM10": r"pm[\W_]?10",
    "NOx": r"nox|nitrogen[\W_]oxides",
    "NO2": r"no2|nitrogen[\W_]dioxide",
    "O3": r"o3|ozone",
    "SO2": r"so2",
}


def pollutant_in(*names: str) -> str:
    """The first that one of the names holds, or an empty text.

    >>> pollutant_in("nox_kg_km_h"), pollutant_in("height", "PM25"), pollutant_in("Knoxville")
    ('NOx', 'PM2.5', '')
    """
    for name in names:
        for pollutant, pattern in _PATTERNS.items():
            if re.search(rf"(?<![a-z])(?:{pattern})", name, re.IGNORECASE):
                return pollutant
    return ""

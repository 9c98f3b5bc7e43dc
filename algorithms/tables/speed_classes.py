"""A wind rose with a column for each class of speed, such as 0.5-2, 2-4 and >4."""

import re
from dataclasses import replace

import numpy as np

from .table import Table

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_UNIT = r"\s*[(\[]?(?:m/s|km/h|kn(?:ots)?|kts?|mph)?[)\]]?"
_BETWEEN = re.compile(rf"{_NUMBER}\s*(?:-|\u2013|to)\s*{_NUMBER}{_UNIT}", re.IGNORECASE)
_BELOW = re.compile(rf"(?:<=?|≤)\s*{_NUMBER}{_UNIT}", re.IGNORECASE)
_ABOVE = re.compile(rf"(?:>=?|≥)\s*{_NUMBER}{_UNIT}|{_NUMBER}\s*\+{_UNIT}", re.IGNORECASE)
_OPEN_CLASS_FACTOR = 1.25


def class_speed(name: str) -> float | None:
    """The middle of the class, in its own unit. The open class at the top lies a quarter above its limit.

    >>> class_speed("2 - 4 m/s"), class_speed("<1"), class_speed(">= 8"), class_speed("Total")
    (3.0, 0.5, 10.0, None)
    """
    for pattern, factor in ((_BETWEEN, 0.5), (_BELOW, 0.5), (_ABOVE, _OPEN_CLASS_FACTOR)):
        if match := pattern.fullmatch(name):
            return factor * sum(float(limit.replace(",", ".")) for limit in match.groups() if limit)
    return 0.0 if name.casefold() in ("calm", "calms") else None


def by_speed_class(table: Table, direction: str) -> Table:
    """A row for each direction and class, with its wind_speed and frequency. Any other table stays as it is."""
    speeds = {name: speed for name in table.columns if (speed := class_speed(name)) is not None}
    if len(speeds) < 2:
        return table
    unit_m_s = min(map(table.speed_unit_m_s, speeds))
    table.notes.append(f"'{table.name}' has {len(speeds)} classes of speed. Each counts as the speed at its middle.")
    columns = {
        direction: list(table.columns[direction]) * len(speeds),
        "wind_speed": np.repeat([speed * unit_m_s for speed in speeds.values()], len(table)).tolist(),
        "frequency": [cell for name in speeds for cell in table.columns[name]],
    }
    return replace(table, columns=columns, row_numbers=list(table.row_numbers) * len(speeds))

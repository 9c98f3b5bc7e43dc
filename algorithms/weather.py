"""The weather and time that a feature is evaluated for."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime


def downwind_vector(wind_from_deg: float) -> tuple[float, float]:
    """The (east, north) unit vector along which the air moves.

    >>> downwind_vector(270)
    (1.0, 0.0)
    """
    angle = math.radians(wind_from_deg)
    return round(-math.sin(angle), 15) + 0.0, round(-math.cos(angle), 15) + 0.0


@dataclass(frozen=True)
class Situation:
    """One weather situation. Whatever is None was not given."""

    wind_from_deg: float | None = None
    wind_speed_m_s: float | None = None
    time: datetime | None = None
    values: Mapping[str, float] = field(default_factory=dict)
    """Predictors that are the same everywhere, such as temperature, by the name of their field."""

"""What the user says about the files of a network, and what their columns are called."""

import re
from dataclasses import dataclass

from .stations import Stations

POLLUTANT_NAMES = ("pollutant", "parameter", "species", "Wskaźnik")

_BOOKKEEPING = re.compile(r"(status|unit|units|flag|nr|fid)( \(\d+\))?|field_\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Whatever is empty is worked out."""

    site_field: str = ""
    time_field: str = ""
    hour_ending: bool = False
    stations: Stations | None = None


def is_bookkeeping(column: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(column))

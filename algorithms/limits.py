"""The largest jobs that AirForm starts. Each limit lies well above real use, to catch a slip of units."""

import re

from .errors import InputError, LimitError

MAX_CELLS = 1_000_000_000
MAX_TRAINING_CELLS = 25_000_000
MAX_IMPORTED_CELLS = 100_000_000
MIN_CELL_M = 0.1
MAX_RADIUS_M = 20_000.0
MAX_RADII = 40
MAX_ROWS = 20_000_000
MAX_TEXT_BYTES = 1_000_000_000
MAX_MODEL_BYTES = 1_500_000_000
MAX_MANIFEST_BYTES = 20_000_000


def require_at_most(amount: float, limit: float, what: str, remedy: str) -> None:
    if amount > limit:
        raise LimitError(f"{what}: {amount:,.0f}, and the limit is {limit:,.0f}. {remedy}")


def parse_distances(text: str, what: str) -> list[float]:
    """
    >>> parse_distances("100, 50;50 m", "Radii")
    [50.0, 100.0]
    """
    words = [word for word in re.split(r"[\s,;\[\]]+|m\b", text) if word]
    if not words or not all(re.fullmatch(r"\d+(\.\d+)?", word) and float(word) >= MIN_CELL_M for word in words):
        raise InputError(f"{what}: '{text}' is not a list of positive distances in metres, such as 50,100.")
    distances = sorted({float(f"{float(word):g}") for word in words})
    require_at_most(distances[-1], MAX_RADIUS_M, f"{what}, the largest", "Distances are in metres.")
    require_at_most(len(distances), MAX_RADII, f"{what}, their number", "Choose fewer.")
    return distances

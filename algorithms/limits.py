"""The largest jobs that AirForm starts. Each limit lies well above real use, to catch a slip of units."""

from .errors import LimitError

MAX_CELLS = 1_000_000_000
MAX_TRAINING_CELLS = 25_000_000
MIN_CELL_M = 0.1
MAX_RADIUS_M = 20_000.0
MAX_ROWS = 20_000_000
MAX_MODEL_BYTES = 1_500_000_000
MAX_MANIFEST_BYTES = 20_000_000


def require_at_most(amount: float, limit: float, what: str, remedy: str) -> None:
    if amount > limit:
        raise LimitError(f"{what}: {amount:,.0f}, and the limit is {limit:,.0f}. {remedy}")

"""Which limits a map may be held against. A comparison that makes no sense is refused."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError
from ..model import Quantity
from ..pollutants import pollutant_in
from .standards import POLLUTANTS, STANDARDS


def described(recorded: Quantity | None, declared: Quantity, map_name: str) -> Quantity:
    """What the map records about itself, with its gaps filled from what the user declares."""
    if recorded is None:
        return declared
    for own, said in ((recorded.pollutant, declared.pollutant), (recorded.averaging, declared.averaging)):
        if own and said and (pollutant_in(own) or own) != said:
            raise InputError(f"'{map_name}' records '{own}', and was declared as '{said}'. Leave that setting alone.")
    return replace(
        recorded,
        pollutant=recorded.pollutant or declared.pollutant,
        averaging=recorded.averaging or declared.averaging,
        includes_background=recorded.includes_background or declared.includes_background,
    )


def applicable_limits(quantity: Quantity, standards: Sequence[str], period: str, map_name: str) -> dict[str, float]:
    """The limit of each standard that has one for the map's pollutant. Every obstacle is named at once."""
    pollutant, obstacles = pollutant_in(quantity.pollutant), []
    if pollutant == "NOx":
        obstacles.append("It is NOx, and the limits are for NO2: predict it again with 'Convert NOx to NO2'.")
    elif not quantity.pollutant:
        obstacles.append("It does not record its pollutant: declare it.")
    elif pollutant not in POLLUTANTS:
        obstacles.append(f"It is {quantity.pollutant}, and the limits are for {', '.join(POLLUTANTS)}.")
    if not quantity.averaging:
        obstacles.append("It does not record what period it is the mean of: declare it.")
    elif quantity.averaging != period:
        remedy = "predict it again with a wind table" if period == "year" else "choose another period"
        obstacles.append(f"It is for one {quantity.averaging}, and the limit is for one {period}: {remedy}.")
    if not quantity.includes_background:
        obstacles.append("It has no background, as far as is known: add one, or declare that it is included.")
    if quantity.unit != "ug/m3":
        obstacles.append(f"It is in {quantity.unit}, and the limits are in ug/m3.")
    if obstacles:
        advice = "For its means alone, choose the standard 'none'."
        raise InputError(" ".join([f"'{map_name}' cannot be held against a limit.", *obstacles, advice]))
    limits = {name: float(own[period]) for name in standards if period in (own := STANDARDS[name][pollutant])}
    if not limits:
        raise InputError(f"'{standards[0]}' has no limit for {pollutant} over one {period}.")
    return limits

"""Which raster stands for a covariate: matched by name, and among dated rasters by time."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cache

from .errors import InputError
from .tables.table import simplified
from .tables.times import MONTHS, NO_YEAR

_MONTH_NAME = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS)
_DATED = re.compile(
    rf"(?P<stem>.+?)[\s_:.-]+(?:(?P<year>(?:19|20)\d\d)[_.-]?)?(?P<month>0[1-9]|1[0-2]|{_MONTH_NAME})?"
    r"(?:[_.-]?(?P<day>[0-3]\d)(?:[T_ ]?(?P<hour>[0-2]\d)(?::?00){0,2})?)?",
    re.IGNORECASE,
)
_PARTS = ("year", "month", "day", "hour")


@cache
def split_date(name: str) -> tuple[str, dict[str, int]]:
    """A raster's name without its date, and the parts of the date that it gives.

    >>> split_date("no2_2019_03"), split_date("temp_03"), split_date("pm10")
    (('no2', {'year': 2019, 'month': 3}), ('temp', {'month': 3}), ('pm10', {}))
    """
    match = _DATED.fullmatch(name)
    if not match or (match["day"] and not (match["year"] and match["month"])):
        return name, {}
    months = {month[:3]: number for number, month in enumerate(MONTHS, 1)}
    date = {part: months.get(match[part][:3].lower()) or int(match[part]) for part in _PARTS if match[part]}
    return (match["stem"], date) if date else (name, {})


def band_covariate(layer: str, band: str) -> str:
    """The name of one band of a layer. A date stays at the end.

    >>> band_covariate("no2_03", "tropospheric"), band_covariate("no2", "2019-03")
    ('no2_tropospheric_03', 'no2_2019-03')
    """
    stem = split_date(layer)[0]
    if split_date(f"{stem}_{band}")[1]:
        return f"{stem}_{band}"
    return f"{stem}_{band}{layer[len(stem) :]}" if band else layer


def rasters_for(covariate: str, names: Iterable[str]) -> list[str]:
    """The raster of that name, or else the dated rasters of that name."""
    names, wanted = list(names), simplified(covariate)
    return [n for n in names if simplified(n) == wanted] or [n for n in names if simplified(split_date(n)[0]) == wanted]


def raster_at(covariate: str, names: Iterable[str], time: datetime | None) -> str | None:
    """The raster whose date holds `time`, the most exact first. None if there is none for that time."""
    dates = {name: split_date(name)[1] for name in rasters_for(covariate, names)}
    if len(dates) == 1 and (time is None or simplified(next(iter(dates))) == simplified(covariate)):
        return next(iter(dates))
    if time is None:
        raise InputError(f"There are {len(dates)} dated rasters of '{covariate}'. Give a time, or only one of them.")
    ignored = {"year"} if time.year == NO_YEAR else set()
    holding = [n for n, date in dates.items() if all(getattr(time, part) == date[part] for part in set(date) - ignored)]
    best = [name for name in holding if len(dates[name]) == max(len(dates[other]) for other in holding)]
    if len(best) > 1:
        raise InputError(f"The rasters '{best[0]}' and '{best[1]}' both fit one time. Give the year, or only one.")
    return best[0] if best else None

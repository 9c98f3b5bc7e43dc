"""Which layer or field a parameter most likely means, judged by names."""

import re
from collections.abc import Sequence
from typing import Any

# For each parameter, patterns from the surest to the loosest.
_HEIGHT = (
    r"^(building.?)?height(.?m)?$",
    r"^(?!min|base|roof).*(height|h(ö|oe)he|hauteur|altura|hoogte|korkeus)",
    "^h$",
)
_FIELDS = {
    "HEIGHT_FIELD": _HEIGHT,
    "TREE_HEIGHT_FIELD": _HEIGHT,
    "FLOORS_FIELD": (r"^(building.|num.)?(floors|levels|storeys|stories)$", r"^building.?l(e|ev|eve)?$"),
    "EMISSION_FIELD": (r"kg.?km", r"emis", r"^nox"),
    "POINT_EMISSION_FIELD": (r"emis", r"^nox"),
    "AREA_EMISSION_FIELD": (r"emis", r"^nox"),
    "ROAD_CLASS_FIELD": (r"^(highway|fclass|road.?class)$",),
    "TRAFFIC_FIELD": (r"^(aadt|aadf|adt|dtv)$",),
    "LAND_COVER_FIELD": (r"land.?(use|cover)", r"class", r"^code"),
    "TARGET_FIELD": (r"^(no2|nox|pm.?2.?5|pm.?10|o3|so2)", r"no2|nox|pm.?2.?5|pm.?10", r"^conc|^value$"),
    "SITE_FIELD": (r"^(site|station)(.?(id|code|name))?$",),
    "TIME_FIELD": (r"^(time|date.?time|timestamp|date)$",),
    "WIND_DIRECTION_FIELD": (r"^(wind.?(dir|from).*|wdir|wd)$",),
    "WIND_SPEED_FIELD": (r"^(wind.?speed.*|wspd|ws)$",),
    "WIND_FREQUENCY_FIELD": (r"^freq",),
}
# For each parameter, what its layer may be called, and the parameters whose fields give it away.
_LAYERS = {
    "BUILDINGS": (r"build|footprint|geb(ä|ae)ude|b[aâ]ti|edifici|rakennu|bldg", ("HEIGHT_FIELD", "FLOORS_FIELD")),
    "ROADS": (r"road|street|highway|traffic|stra(ß|ss)e|route|calle", ("EMISSION_FIELD", "ROAD_CLASS_FIELD")),
    "TREES": (r"\btree|canopy|crown", ()),
    "LAND_COVER": (r"land.?(use|cover)|corine", ()),
    "POINT_SOURCES": (r"point.?source|chimney|stack", ()),
    "AREA_SOURCES": (r"area.?source|inventory", ()),
    "INPUT": (r"monitor|station|tube|site|reading|sensor", ("SITE_FIELD", "TARGET_FIELD")),
    "TABLE": (r"hour|station|reading", ("TIME_FIELD",)),
    "WIND_TABLE": (r"wind|weather|meteo", ("WIND_DIRECTION_FIELD",)),
    "MAPS": (r"hour|archive|series", ()),
}
_LEAST_ARCHIVE_BANDS = 8


def guess_field(parameter: str, names: Sequence[str]) -> str:
    matches = (name for pattern in _FIELDS.get(parameter, ()) for name in names if re.search(pattern, name, re.I))
    return next(matches, "")


def guess_predictors(fields: Any) -> list[str]:
    """All the numbers of a table. In a CSV file, QGIS takes every field for text."""
    names = [field.name() for field in fields if field.isNumeric()] or fields.names()
    return [name for name in names if name.casefold() not in ("fid", "id") and not guess_field("TIME_FIELD", [name])]


def guess_layer(parameter: str, layers: Sequence[Any], is_required: bool = False) -> Any:
    """Of equally likely layers, the first. None where nothing speaks for any, and the parameter can do without."""
    pattern, field_parameters = _LAYERS.get(parameter, (None, ()))

    def evidence(layer: Any) -> int:
        is_named = bool(pattern and re.search(pattern, layer.name(), re.I))
        if parameter == "MAPS":
            return (layer.bandCount() >= _LEAST_ARCHIVE_BANDS) * (1 + is_named)
        return is_named + any(guess_field(field, layer.fields().names()) for field in field_parameters)

    best = max(layers, key=evidence, default=None)
    is_only_one = len(layers) == 1 and parameter == "ROADS"
    return best if best is not None and (evidence(best) or is_required or is_only_one) else None


def guess_by_subject(subjects: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names that a model's predictors were read from. A raster's name may go on with a date."""
    wanted = [_words(subject) for subject in subjects]
    return [name for name in names if any(_starts_alike(_words(name), words) for words in wanted)]


def guess_companion(name: str, layers: Sequence[Any], parameter: str) -> Any:
    """The buildings or roads of the plan that a simulated map's name begins with."""

    def kinship(layer: Any) -> int:
        return len(set(_words(name)) & set(_words(layer.name())))

    closest = max(map(kinship, layers), default=0)
    return guess_layer(parameter, [layer for layer in layers if kinship(layer) == closest], is_required=True)


def guess_direction(name: str) -> float | None:
    """From a name such as plan_225 or wd090_plan."""
    match = re.search(r"(?:wd|wind|dir)\D?(\d{1,3})(?!\d)|(?<!\d)(\d{1,3})\s*(?:°|deg)|(?<!\d)(\d{2,3})$", name, re.I)
    degrees = match and float(next(filter(None, match.groups())))
    return degrees if degrees is not None and degrees <= 360 else None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def _starts_alike(first: list[str], second: list[str]) -> bool:
    shared = [a == b or a.isdigit() for a, b in zip(first, second, strict=False)]
    return bool(shared) and first[0] == second[0] and all(shared)

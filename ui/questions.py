"""Which parameters of a prediction a model calls for."""

from ..processing_provider.resources import tr
from .model_facts import ModelFacts

# For each need: the parameters that are shown, and those under More.
_BY_NEED = {
    "BUILDINGS": (
        ("BUILDINGS", "HEIGHT_FIELD"),
        ("FLOORS_FIELD", "SURFACE", "TERRAIN", "HEIGHT_UNIT", "STOREY_HEIGHT", "ASSUMED_HEIGHT"),
    ),
    "ROADS": (("ROADS",), ()),
    "EMISSIONS": (
        ("ROADS", "EMISSION_FIELD", "ROAD_CLASS_FIELD"),
        ("TRAFFIC_FIELD", "TRAFFIC_PERIOD", "EMISSION_FACTOR"),
    ),
    "ROAD_CLASSES": (("ROADS", "ROAD_CLASS_FIELD"), ()),
    "TRAFFIC": (("ROADS", "COUNT_FIELDS"), ()),
    "TREES": (("TREES", "TREE_HEIGHT_FIELD"), ()),
    "LAND_COVER": (("LAND_COVER", "LAND_COVER_FIELD"), ()),
    "RASTER": (("RASTERS",), ("TIME",)),
    "TIME": (("TIME",), ()),
    "VALUE": (("VALUES", "RASTERS"), ("TIME",)),
}
_BY_SOURCE = {"points": ("POINT_SOURCES", "POINT_EMISSION_FIELD"), "areas": ("AREA_SOURCES", "AREA_EMISSION_FIELD")}
_ABOUT_SUBJECTS = ("COUNT_FIELDS", "RASTERS", "VALUES")


def questions_for(facts: ModelFacts) -> tuple[dict[str, list[str]], set[str]]:
    """The parameters, each with any names that its value should match, and those of them to show at once."""
    main = {name for kind in facts.needs.get("SOURCES", []) for name in _BY_SOURCE.get(kind, ())}
    subjects: dict[str, list[str]] = {name: [] for name in (*main, "CELL_SIZE")}
    for need, about in facts.needs.items():
        shown, more = _BY_NEED.get(need, ((), ()))
        main.update(shown)
        for name in (*shown, *more):
            subjects.setdefault(name, []).extend(about if name in _ABOUT_SUBJECTS else [])
    if not facts.quantity.includes_background:
        subjects |= {"BACKGROUND": [], "BACKGROUND_RASTER": []}
    if facts.quantity.pollutant.casefold() == "nox":
        subjects["TO_NO2"] = []
    return subjects, main


def short_labels() -> dict[str, str]:
    """For a narrow form. The tooltips keep the algorithms' own labels."""
    return {
        "HEIGHT_FIELD": tr("Height"),
        "FLOORS_FIELD": tr("Floors"),
        "EMISSION_FIELD": tr("Emission"),
        "ROAD_CLASS_FIELD": tr("Road class"),
        "COUNT_FIELDS": tr("Traffic counts"),
        "TRAFFIC_FIELD": tr("Traffic"),
        "TRAFFIC_PERIOD": tr("Counted per"),
        "EMISSION_FACTOR": tr("g/km a vehicle"),
        "LAND_COVER_FIELD": tr("Land cover class"),
        "RASTERS": tr("Rasters"),
        "VALUES": tr("Other values"),
        "WIND_TABLE": tr("Table"),
        "WIND_DIRECTION_FIELD": tr("Wind direction"),
        "WIND_SPEED_FIELD": tr("Wind speed"),
        "WIND_FREQUENCY_FIELD": tr("Frequency"),
        "TARGET_FIELD": tr("Concentration"),
    }

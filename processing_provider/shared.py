"""The groups of parameters that several algorithms take. `layers` reads them back."""

from qgis.core import QgsProcessingOutputString

from ..algorithms.morphology.names import DEFAULT_RADII_M, INDICATORS
from . import parameters as p
from .base import Definition
from .job import Job
from .parameters import Parameter
from .resources import tr

HEIGHT_UNITS_M = {"metres": 1.0, "feet": 0.3048}
HOURS_COUNTED = {"day": 24.0, "hour": 1.0}
MODEL_FILES = "AirForm models (*.airform)"


def buildings(optional: bool = True) -> list[Parameter]:
    return [
        p.vector(
            "BUILDINGS",
            tr("Buildings"),
            tr("Footprints. Overlaps and faults are repaired."),
            p.POLYGONS,
            optional=optional,
        ),
        p.field("HEIGHT_FIELD", tr("Height field"), tr("Numbers, or text such as 22 m or 40'."), "BUILDINGS"),
        *p.advanced(
            p.field(
                "FLOORS_FIELD",
                tr("Floors field"),
                tr("Gives the floor area, and the heights that are missing."),
                "BUILDINGS",
            ),
            p.raster(
                "SURFACE", tr("Surface model"), tr("Gives the heights that the height field lacks."), optional=True
            ),
            p.raster(
                "TERRAIN",
                tr("Terrain model"),
                tr("The ground under the surface model. Without it, the ground is found around each building."),
                optional=True,
            ),
            *height_rules(),
        ),
    ]


def height_rules() -> list[Parameter]:
    return [
        p.choice(
            "HEIGHT_UNIT",
            tr("Height unit"),
            tr("For heights that do not name their unit. It does not follow the coordinate system."),
            HEIGHT_UNITS_M,
        ),
        p.number(
            "STOREY_HEIGHT",
            tr("Storey height (m)"),
            tr("Turns floors into height, and height into floors."),
            3.0,
            1.0,
            10.0,
        ),
        p.number(
            "ASSUMED_HEIGHT",
            tr("Height to assume (m)"),
            tr("Used only if no building at all has a height."),
            None,
            1.0,
            1000.0,
        ),
    ]


def roads(emissions: bool = True) -> list[Parameter]:
    layer = p.vector("ROADS", tr("Roads"), tr("Centre lines."), p.LINES, optional=True)
    if not emissions:
        return [layer]
    return [
        layer,
        p.field("EMISSION_FIELD", tr("Emission field, kg/(km h)"), tr("What each road emits."), "ROADS"),
        p.field(
            "ROAD_CLASS_FIELD",
            tr("Road class field"),
            tr("Roads with an OpenStreetMap highway class and no emission get an assumed NOx emission."),
            "ROADS",
        ),
        *p.advanced(*traffic("ROADS")),
    ]


def traffic(layer: str) -> list[Parameter]:
    return [
        p.field(
            "TRAFFIC_FIELD",
            tr("Traffic field"),
            tr("Vehicles. Times the emission factor, it gives the emission where the emission field has none."),
            layer,
        ),
        p.choice(
            "TRAFFIC_PERIOD",
            tr("Traffic is counted per"),
            tr("The period that the traffic field counts."),
            HOURS_COUNTED,
        ),
        p.number(
            "EMISSION_FACTOR",
            tr("Emission factor (g/km per vehicle)"),
            tr("The default is a round figure for the NOx of a mixed urban fleet. Use a local one."),
            0.4,
        ),
    ]


def trees() -> list[Parameter]:
    return list(
        p.advanced(
            p.vector("TREES", tr("Trees"), tr("Crowns as polygons, or trunks as points."), p.GEOMETRIES, optional=True),
            p.field(
                "TREE_HEIGHT_FIELD",
                tr("Tree height field"),
                tr("By default a field named height. With none, 10 m is assumed."),
                "TREES",
            ),
        )
    )


def land_use() -> list[Parameter]:
    return list(
        p.advanced(
            p.layers(
                "RASTERS",
                tr("Covariate rasters"),
                tr("Matched by layer name. A name may end in a date: no2_2019_03, no2_03 or no2_2019."),
                p.RASTERS,
            ),
            p.text(
                "RASTER_BANDS",
                tr("Bands to use"),
                tr("Of rasters with several: their names, separated by commas. By default, all."),
            ),
            p.field(
                "COUNT_FIELDS",
                tr("Other traffic fields"),
                tr("More counts on the roads, such as heavy vehicles."),
                "ROADS",
                several=True,
            ),
            p.vector("LAND_COVER", tr("Land cover"), tr("Polygons with a class."), p.POLYGONS, optional=True),
            p.field(
                "LAND_COVER_FIELD",
                tr("Land cover class field"),
                tr("Each class gives a share of the ground."),
                "LAND_COVER",
            ),
            p.vector("POINT_SOURCES", tr("Point sources"), tr("Chimneys and the like."), p.POINTS, optional=True),
            p.field(
                "POINT_EMISSION_FIELD",
                tr("Point emission field"),
                tr("In any one unit. Without it, each source counts as 1."),
                "POINT_SOURCES",
            ),
            p.vector(
                "AREA_SOURCES",
                tr("Area sources"),
                tr("Polygons, such as the cells of an inventory."),
                p.POLYGONS,
                optional=True,
            ),
            p.field(
                "AREA_EMISSION_FIELD",
                tr("Area emission field"),
                tr("The total of each polygon, in any one unit. Without it, each counts as 1."),
                "AREA_SOURCES",
            ),
        )
    )


def scene() -> list[Parameter]:
    return [*buildings(), *roads(), *trees(), *land_use()]


def grid(default_cell_m: float | None) -> list[Parameter]:
    cell_tooltip = (
        tr("In metres on the ground.")
        if default_cell_m
        else tr("In metres on the ground. By default, the model's own.")
    )
    return [
        p.extent("EXTENT", tr("Extent"), tr("By default, that of the data. What lies just outside still counts.")),
        p.number("CELL_SIZE", tr("Cell size (m)"), cell_tooltip, default_cell_m),
    ]


def wind_direction(tooltip: str = "") -> Parameter:
    tooltip = f"{tr('Where the wind comes from, clockwise from north: 270 is a west wind.')} {tooltip}".strip()
    return p.number("WIND_DIRECTION", tr("Wind direction (degrees)"), tooltip, None, 0.0, 360.0)


def wind_speed() -> Parameter:
    return p.number(
        "WIND_SPEED",
        tr("Wind speed (m/s)"),
        tr("At 10 m. By default, the speed that the model was trained at."),
        None,
        0.0,
        75.0,
    )


def wind_table() -> list[Parameter]:
    usual = tr("Needed only if it does not have a usual name.")
    return [
        p.vector(
            "WIND_TABLE",
            tr("Wind table, for a mean over all winds"),
            tr("Hourly weather, or a wind rose: wind_direction, wind_speed and, for a rose, frequency."),
            p.TABLES,
            optional=True,
        ),
        *p.advanced(
            p.field("WIND_DIRECTION_FIELD", tr("Wind direction field"), usual, "WIND_TABLE"),
            p.field("WIND_SPEED_FIELD", tr("Wind speed field"), usual, "WIND_TABLE"),
            p.field("WIND_FREQUENCY_FIELD", tr("Wind frequency field"), usual, "WIND_TABLE"),
        ),
    ]


def radii() -> Parameter:
    default = ",".join(f"{radius:g}" for radius in DEFAULT_RADII_M)
    return p.text("RADII", tr("Radii (m)"), tr("Separated by commas."), default)


def survey() -> list[Parameter]:
    """All that the morphology algorithms share."""
    names = "; ".join(f"{name}: {label.lower()} ({unit})" for name, (label, unit) in INDICATORS.items())
    return [
        *buildings(),
        *roads(emissions=False),
        radii(),
        p.choice("INDICATORS", tr("Indicators"), names, INDICATORS, several=True),
        wind_direction(tr("For FAI. With neither this nor a wind table, FAI is the mean over all directions.")),
        *p.advanced(*wind_table()),
    ]


def data_area() -> Parameter:
    tooltip = tr(
        "Where the layers are complete. By default it is estimated: a gap wider than 500 m counts as unmapped."
    )
    return p.advanced(p.vector("DATA_AREA", tr("Mapped area"), tooltip, p.POLYGONS, optional=True))[0]


def readings() -> list[Parameter]:
    return [
        p.vector(
            "INPUT",
            tr("Readings"),
            tr("Points, or a table. A table's x and y, longitude and latitude, or WKT give the locations."),
            p.TABLES,
        ),
        p.field("TARGET_FIELD", tr("Concentration field"), tr("What was measured."), "INPUT", optional=False),
        p.field("SITE_FIELD", tr("Site field"), tr("Rows at one location are one site even without it."), "INPUT"),
        *row_settings(),
    ]


def row_settings() -> list[Parameter]:
    return [
        p.field("TIME_FIELD", tr("Time field"), tr("For repeated readings: hours, days, months or years."), "INPUT"),
        *p.advanced(time_marks("TIME_MARKS", tr("Hourly times mark the hour's")), input_crs()),
    ]


def input_crs() -> Parameter:
    return p.crs("INPUT_CRS", tr("Coordinate system of a plain table"), tr("Of its x and y, or its WKT."))


def model() -> Parameter:
    return p.file(
        "MODEL",
        tr("Model"),
        tr("A trained model. Leave it empty for the built-in screening model of NOx."),
        MODEL_FILES,
        optional=True,
    )


def conditions() -> list[Parameter]:
    """All that a prediction takes beyond the model and the scene."""
    return [
        wind_direction(),
        wind_speed(),
        *wind_table(),
        *p.advanced(
            p.number(
                "SECTORS",
                tr("Wind sectors"),
                tr("How many directions are computed for a wind table."),
                12,
                4,
                72,
                whole=True,
            ),
            p.number(
                "BACKGROUND",
                tr("Background"),
                tr("Added everywhere, in the result's own terms: NO2 if the result is NO2."),
            ),
            p.raster(
                "BACKGROUND_RASTER", tr("Background raster"), tr("In place of one background value."), optional=True
            ),
            p.flag(
                "TO_NO2",
                tr("Convert NOx to NO2"),
                tr("By Bächlin and Bösinger's fit to annual means. Give a background with it."),
            ),
            p.text(
                "TIME", tr("Time"), tr("For a model trained on repeated readings: 2024-01-31 13:00, 2024-01 or Jan.")
            ),
            *weather_table(),
            p.text(
                "VALUES",
                tr("Values of other predictors"),
                tr("For a model trained on fields or weather: temperature=5; humidity=80"),
            ),
        ),
    ]


def weather_table() -> list[Parameter]:
    return [
        p.vector(
            "WEATHER",
            tr("Weather and background table"),
            tr("Values that hold for all sites, joined by time."),
            p.TABLES,
            optional=True,
        ),
        p.field(
            "WEATHER_TIME_FIELD", tr("Its time field"), tr("Needed only if it is not named time or date."), "WEATHER"
        ),
        p.field(
            "WEATHER_FIELDS", tr("Its fields to use"), tr("By default, all that hold numbers."), "WEATHER", several=True
        ),
        time_marks("WEATHER_TIME_MARKS", tr("Its hourly times mark the hour's")),
    ]


def time_marks(name: str, label: str) -> Parameter:
    return p.choice(name, label, tr("With 'end', 01:00 stands for the hour from 00:00 to 01:00."), ("start", "end"))


def is_hour_ending(job: Job, name: str) -> bool:
    return job.choice(name) == "end"


def report() -> Parameter:
    return p.file_output(
        "REPORT", tr("Report"), tr("One HTML file, with its pictures inside."), "HTML files (*.html)", optional=True
    )


def summary() -> Definition:
    return QgsProcessingOutputString("SUMMARY", tr("The result in plain words"))

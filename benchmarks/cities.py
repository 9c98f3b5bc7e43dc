"""The published data sets, as parameters of the algorithms."""

from tools.headless import run

from .harness import shared


def bradford():
    folder = shared("bradford")
    return {
        "INPUT": folder / "NO2_sites.shp",
        "TARGET_FIELD": "NO2conc",
        "ROADS": folder / "RoadsOSM_routed.shp",
        "ROAD_CLASS_FIELD": "TYPE",
        "TRAFFIC_FIELD": "ALLMV",
        "COUNT_FIELDS": ["HEAVY"],
        "LAND_COVER": folder / "Corine.shp",
        "LAND_COVER_FIELD": "CODE_00n",
    }


def manchester():
    layer = f"{shared('manchester')}/manchester.gpkg|layername="
    return {
        "INPUT": layer + "GMDiffusionTubes",
        "TARGET_FIELD": "NO2",
        "ROADS": layer + "OSM_MajorRoads",
        "ROAD_CLASS_FIELD": "RoadCat",
        "POINT_SOURCES": layer + "NOxEmissionPointSources",
        "POINT_EMISSION_FIELD": "Emission",
        "AREA_SOURCES": layer + "TotalNOxEmissionsAsNO2_Tiles",
        "AREA_EMISSION_FIELD": "NOxEmission",
    }


def leuven():
    layer = f"{shared('leuven')}/leuven.gpkg|layername="
    buildings = {"BUILDINGS": layer + "buildings", "HEIGHT_FIELD": "HN_P99"}
    return {"INPUT": layer + "no2", "TARGET_FIELD": "no2", "ROADS": layer + "roads", **buildings}


def bangalore_rasters(year):
    folder = shared("bangalore")
    monthly = sorted(folder.glob(f"*_{year}/*_[01][0-9].tif"))
    return {
        "RASTERS": [str(path) for path in (*monthly, *sorted(folder.glob("*.tif")))],
        "RASTER_BANDS": "tropospheric_NO2_column_number_density,hourlyPrecipRateGC,avg_rad",
    }


def bangalore(year):
    return {
        "INPUT": shared("bangalore") / f"with_ground(in)_{year}.csv",
        "INPUT_CRS": "EPSG:32643",
        "TARGET_FIELD": "Monthly_avg_ground_data (micro g/m^3)",
        "TIME_FIELD": "Month",
        **bangalore_rasters(year),
    }


def beijing(folder):
    """As in Harbin, one station is the observatory. It gives the background and the weather, and is not scored."""
    files, stations = shared("beijing"), shared("beijing") / "stations.csv"
    everything = run("importmonitors", INPUT=files / "Dingling.csv", WHOLE_FOLDER=True, STATIONS=stations)["OUTPUT"]
    everything.setSubsetString("site != 'Dingling'")
    observatory = run("importmonitors", INPUT=files / "Dingling.csv", OUTPUT=folder / "observatory.csv")["OUTPUT"]
    return {
        "INPUT": everything,
        "TARGET_FIELD": "PM2.5",
        "SITE_FIELD": "site",
        "TIME_FIELD": "time",
        "WEATHER": observatory,
        "WEATHER_FIELDS": ["PM2.5", "TEMP", "DEWP", "PRES", "RAIN", "wd", "WSPM"],
    }


def tokyo():
    layer = f"{shared('tokyo')}/tokyo.gpkg|layername="
    return {"BUILDINGS": layer + "buildings", "HEIGHT_FIELD": "height", "ROADS": layer + "roads_osm_shibuya"}


def plan(name, suffix=""):
    layers = {
        f"{part.upper()}{suffix}": f"{shared('plans') / name}.gpkg|layername={part}" for part in ("buildings", "roads")
    }
    return layers if suffix else {**layers, "HEIGHT_FIELD": "height", "EMISSION_FIELD": "nox_kg_km_h"}

"""Models of monitored air on four cities, against land-use regression as it is usually done."""

import csv
import re
from dataclasses import replace

import numpy as np
import shapely
from qgis.core import QgsVectorLayer

from airform.algorithms.features import registry
from airform.algorithms.learning.dataset import Dataset
from airform.algorithms.learning.settings import Settings
from airform.algorithms.learning.training import train
from tools.headless import run, start

from .harness import shared, show

TEN_SPATIAL_FOLDS = Settings(validation="spatial", folds=10)
ROAD_BUFFER = re.compile(r"(RD|road|traffic)_\d+(:.*)?")
ROAD_FEATURE = re.compile(r"(RD|road|traffic|emission)_.*|[xy]")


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


def candidates(inputs):
    """The table of predictors that `trainpoints` builds, and its rows' locations."""
    table: QgsVectorLayer = run("trainpoints", **inputs, METHOD="constant", CANDIDATES="TEMPORARY_OUTPUT")["CANDIDATES"]
    rows = list(table.getFeatures())
    columns = {name: np.array([row[name] for row in rows], float) for name in table.fields().names()}
    return columns, shapely.get_coordinates(shapely.from_wkb([row.geometry().asWkb().data() for row in rows]))


def held_out_r2(columns, xy, method, pattern):
    names = [name for name in columns if name not in ("observed", "held_out", "edge") and pattern.fullmatch(name)]
    signs = np.array([registry.describe(name).sign for name in names])
    features = np.column_stack([columns[name] for name in names]).astype(np.float32)
    sites = np.unique(xy.round(), axis=0, return_inverse=True)[1].ravel()
    data = Dataset(tuple(names), features, columns["observed"], signs, xy, sites)
    return train(data, replace(TEN_SPATIAL_FOLDS, method=method)).grouped.r2


def against_land_use_regression():
    anything, results = re.compile(".*"), []
    rivals = {
        "`auto`, roads only": ("auto", ROAD_FEATURE),
        "ESCAPE, road buffers": ("escape", ROAD_BUFFER),
        "Random forest, road buffers": ("forest", ROAD_BUFFER),
        "ESCAPE, all layers": ("escape", anything),
        "Random forest, all layers": ("forest", anything),
    }
    for inputs in (bradford(), manchester()):
        table = candidates(inputs)
        auto = run("trainpoints", **inputs, VALIDATION="spatial", FOLDS=10)["CV_R2"]
        results.append([auto, *(held_out_r2(*table, *rival) for rival in rivals.values())])
    rows = [
        (name, *(f"{r2:.2f}" for r2 in (*pair, np.mean(pair))))
        for name, *pair in zip(["`auto`, all layers", *rivals], *results, strict=True)
    ]
    show("R2 on 10 spatial folds", ("Method", "Bradford", "Manchester", "Mean"), rows)


def against_rlur():
    columns, xy = candidates(bradford())
    with (shared("bradford") / "bradford_NO2_trainingset.csv").open() as file:
        theirs = {(float(row["X_COORD"]), float(row["Y_COORD"])): row for row in csv.DictReader(file)}
    rows = []
    for radius in (25, 50, 100, 300, 500, 1000):
        length_m = columns[f"RD_{radius}"] * np.pi * radius**2 / 1000
        ours = {
            "ROADLENGTH": length_m,
            "TRAFLOAD": columns[f"traffic_{radius}:ALLMV"],
            "HEAVYTRAFLOAD": columns[f"traffic_{radius}:HEAVY"],
        }
        gaps = []
        for name, values in ours.items():
            reference = np.array([float(theirs[tuple(place.round())][f"{name}_{radius}"]) for place in xy])
            gaps.append(f"{100 * np.median(np.abs(values[reference > 0] / reference[reference > 0] - 1)):.1f}%")
        rows.append((f"{radius} m", *gaps))
    show("Median difference from RLUR's table", ("Radius", "Road length", "Traffic load", "Heavy traffic load"), rows)


if __name__ == "__main__":
    start()
    against_rlur()
    against_land_use_regression()

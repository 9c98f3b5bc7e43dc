"""Models of monitored air on five cities, against land-use regression as it is usually done."""

import csv
import re
from dataclasses import replace

import numpy as np
import rasterio
import shapely
from qgis.core import QgsVectorLayer

from airform.algorithms.features import registry
from airform.algorithms.learning.dataset import Dataset
from airform.algorithms.learning.settings import Settings
from airform.algorithms.learning.training import train
from tools.headless import run, start

from .cities import bangalore, bangalore_rasters, beijing, bradford, leuven, manchester
from .harness import scratch, shared, show

TEN_SPATIAL_FOLDS = Settings(validation="spatial", folds=10)
FIVE_METRICS = ("R2", "MAE", "MSE", "RMSE", "MAPE (%)")
ANYTHING = re.compile(".*")
ROAD_BUFFER = re.compile(r"(RD|road|traffic)_\d+(:.*)?")
ROAD_FEATURE = re.compile(r"(RD|road|traffic|emission)_.*|[xy]")


def candidates(inputs):
    """The table of predictors that `trainpoints` builds, and its rows' locations."""
    table: QgsVectorLayer = run("trainpoints", **inputs, METHOD="constant", CANDIDATES="TEMPORARY_OUTPUT")["CANDIDATES"]
    rows = list(table.getFeatures())
    cells = np.array([[cell if isinstance(cell, float) else np.nan for cell in row.attributes()] for row in rows])
    columns = dict(zip(table.fields().names(), cells.T, strict=True))
    return columns, shapely.get_coordinates(shapely.from_wkb([row.geometry().asWkb().data() for row in rows]))


def trained(columns, xy, settings, pattern=ANYTHING):
    names = [name for name in columns if name not in ("observed", "held_out", "edge") and pattern.fullmatch(name)]
    signs = np.array([registry.describe(name).sign for name in names])
    features = np.column_stack([columns[name] for name in names]).astype(np.float32)
    sites = np.unique(xy.round(), axis=0, return_inverse=True)[1].ravel()
    data = Dataset(tuple(names), features, columns["observed"], signs, xy, sites)
    return train(data, settings)


def against_land_use_regression():
    results = []
    rivals = {
        "`auto`, roads only": ("auto", ROAD_FEATURE),
        "ESCAPE, road buffers": ("escape", ROAD_BUFFER),
        "Random forest, road buffers": ("forest", ROAD_BUFFER),
        "ESCAPE, all layers": ("escape", ANYTHING),
        "Random forest, all layers": ("forest", ANYTHING),
    }
    for inputs in (bradford(), manchester()):
        table = candidates(inputs)
        auto = run("trainpoints", **inputs, VALIDATION="spatial", FOLDS=10)["CV_R2"]
        others = [trained(*table, replace(TEN_SPATIAL_FOLDS, method=name), only) for name, only in rivals.values()]
        results.append([auto, *(training.grouped.r2 for training in others)])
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


def as_in_cityaqvis():
    table, rows = candidates(bangalore(2019)), []
    for method in ("linear", "svr", "forest", "gbrt", "auto"):
        training = trained(*table, Settings(method))
        for split, scores in (("random 70/30", training.random), ("unseen stations", training.grouped)):
            rows.append((f"`{method}`", split, *(scores.labelled()[name] for name in FIVE_METRICS)))
    show("Bangalore 2019, monthly NO2 from rasters", ("Method", "Split", *FIVE_METRICS), rows)
    model = run("trainpoints", **bangalore(2019))["OUTPUT"]
    with rasterio.open(run("predictraster", MODEL=model, **bangalore_rasters(2019), TIME="2019-03")["OUTPUT"]) as march:
        values = march.read(1, masked=True)
    print(f"\nThe map of March 2019: {values.count():,} cells from {values.min():.1f} to {values.max():.1f} ug/m3.")


def as_in_harbin():
    with scratch() as folder:
        inputs = beijing(folder)
        results = {
            method: run("trainpoints", **inputs, METHOD=method)
            for method in ("linear", "tree", "forest", "gbrt", "auto")
        }
        rows = [(f"`{method}`", result["CV_R2"], result["CV_RMSE"]) for method, result in results.items()]
    show("Beijing, hourly PM2.5 at unseen stations", ("Method", "R2", "RMSE"), rows)


def with_patchy_buildings():
    result = run("trainpoints", **leuven(), CANDIDATES="TEMPORARY_OUTPUT")
    flags = [row["edge"] for row in result["CANDIDATES"].getFeatures()]
    show("Leuven", ("Sites", "At the edge of the data", "R2"), [(len(flags), sum(flags), result["CV_R2"])])
    print(result["SUMMARY"])


if __name__ == "__main__":
    start()
    against_rlur()
    against_land_use_regression()
    as_in_cityaqvis()
    as_in_harbin()
    with_patchy_buildings()

"""Map series against the Wroclaw paper's method. Name parts to run only those: accuracy, archives, speed."""

import csv
import sys
from collections import defaultdict
from functools import partial

import numpy as np
import rasterio

from .harness import measured, scratch, shared, show, timed

WEATHER = ["wind_speed", "wind_direction", "temperature", "humidity", "cloud_cover"]
TRAINING_MAPS = 528
PAPER_CELLS, PAPER_SIDE = 194_477, 441


def run(algorithm, **parameters):
    # Imported here, so that QGIS does not count towards scikit-learn's memory.
    from tools import headless

    return headless.run(algorithm, **parameters)


def start_qgis():
    from tools import headless

    headless.start()


def stations(pollutant):
    return [f"{pollutant}_s{number:02}" for number in range(1, 12)]


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_cells(path):
    """(map, cell) of the cells that have a value."""
    with rasterio.open(path) as raster:
        has_value = raster.read_masks(1) > 0
        values = np.empty((raster.count, has_value.sum()), np.float32)
        for band, scale in enumerate(raster.scales):
            values[band] = raster.read(band + 1)[has_value] * scale
    return values


def write_maps(path, maps, shape, names):
    profile = {"height": shape[0], "width": shape[1], "count": len(names), "dtype": "float32", "nodata": np.nan}
    transform = rasterio.Affine(10, 0, 385_000, 0, -10, 6_675_000)
    with rasterio.open(path, "w", crs="EPSG:3067", transform=transform, interleave="band", **profile) as raster:
        raster.descriptions = names
        for band, values in enumerate(maps, 1):
            raster.write(values.reshape(shape), band)
    return path


def papers_method(maps, rows, pollutant):
    """As the paper describes it, in scikit-learn. Returns a function from rows to maps."""
    from sklearn.decomposition import PCA
    from sklearn.multioutput import MultiOutputRegressor
    from sklearn.neural_network import MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    def inputs(some):
        return [[float(row[name]) for name in (*stations(pollutant), "humidity", "wind_direction")] for row in some]

    components = PCA(30, random_state=0)
    networks = MultiOutputRegressor(MLPRegressor(hidden_layer_sizes=(200, 200), max_iter=5000, random_state=0))
    pipeline = make_pipeline(StandardScaler(), networks).fit(inputs(rows), components.fit_transform(maps))
    return lambda later: components.inverse_transform(pipeline.predict(inputs(later)))


def train(folder, maps, rows, predictors, method="auto", time="time", **more):
    table, model = write_rows(folder / "training.csv", rows), folder / f"{method}.airform"
    inputs = {"MAPS": maps, "TABLE": table, "TIME_FIELD": time, "PREDICTOR_FIELDS": predictors, "METHOD": method}
    return run("trainmapseries", **inputs, **more, OUTPUT=model)


def predict(folder, trained, rows):
    table = write_rows(folder / "later.csv", rows)
    return read_cells(
        run("predictmapseries", MODEL=trained["OUTPUT"], TABLE=table, OUTPUT=folder / "maps.tif")["OUTPUT"]
    )


def errors(predicted, truth):
    return float(np.abs(predicted - truth).mean()), float(np.sqrt(((predicted - truth) ** 2).mean()))


def with_outages(rows, pollutant, count):
    random = np.random.default_rng(0)
    return [row | dict.fromkeys(random.choice(stations(pollutant), count, replace=False).tolist(), "") for row in rows]


def accuracy(folder):
    rows, city = read_rows(shared("hourly") / "hours.csv"), f"{shared('helsinki')}/city.gpkg|layername="
    terrain = {"BUILDINGS": city + "buildings", "ROADS": city + "roads"}
    early, later, results = rows[:TRAINING_MAPS], rows[TRAINING_MAPS:], defaultdict(list)
    for pollutant, other in (("pm25", "nox"), ("nox", "pm25")):
        maps, own = shared("hourly") / f"{pollutant}.tif", stations(pollutant) + WEATHER
        seen, truth = np.split(read_cells(maps), [TRAINING_MAPS])
        predictions = {"The paper's method in scikit-learn": papers_method(seen, early, pollutant)(later)}
        for method in ("ridge", "lightgbm", "mlp", "auto"):
            trained = train(folder, maps, early, own, method, **terrain, TRAINING_SIZES="432" * (method != "auto"))
            predictions[f"`{method}`"] = predict(folder, trained, later)
        for count in (1, 3, 6):
            predictions[f"`auto`, {count} of 11 stations out"] = predict(
                folder, trained, with_outages(later, pollutant, count)
            )
        variants = {
            "`auto`, 3 of 11 out in training": (with_outages(early, pollutant, 3), own),
            "`auto`, the other pollutant's stations": (early, stations(other) + WEATHER),
            "`auto`, weather alone": (early, WEATHER),
        }
        predictions |= {name: predict(folder, train(folder, maps, *given), later) for name, given in variants.items()}
        papers_mae = errors(next(iter(predictions.values())), truth)[0]
        for name, predicted in predictions.items():
            mae, rmse = errors(predicted, truth)
            results[name] += [mae, rmse, f"{mae / papers_mae:.2f}"]
    header = [f"{name} {score}" for name in ("PM2.5", "NOx") for score in ("MAE", "RMSE", "MAE / paper's")]
    show("Trained on maps 0 to 527, tested on the rest", ("Method", *header), [(k, *v) for k, v in results.items()])


def cmaq_archive(folder):
    """Its cells are points of a turned lattice. Neither method uses their places, so they are laid out in one row."""
    by_day = defaultdict(list)
    for cell in read_rows(shared("cmaq_atlanta") / "cmaq_full.csv"):
        by_day[cell["date"]].append([float(cell[name]) for name in ("space_id", "ctm", "tmp", "wind")])
    days = sorted(by_day)
    _, maps, temperature, wind = np.array([sorted(by_day[day]) for day in days], np.float32).transpose(2, 0, 1)
    rows = {
        day: {"time": day, "tmp": t.mean(), "wind": w.mean()} for day, t, w in zip(days, temperature, wind, strict=True)
    }
    for reading in read_rows(shared("cmaq_atlanta") / "cmaq_aqs_matched.csv"):
        if reading["date"] in rows:
            rows[reading["date"]][f"pm25_{reading['space_id']}"] = reading["pm25"]
    predictors = sorted({name for row in rows.values() for name in row} - {"time"})
    rows = [dict.fromkeys(predictors, "") | row for row in rows.values()]
    return write_maps(folder / "cmaq.tif", maps, (1, maps.shape[1]), days), rows, predictors, "time"


def archives(folder):
    cfd = shared("cfd_day")
    cases = {
        "CFD, 24 hours": (
            cfd / "no2_24h.tif",
            read_rows(cfd / "wind_derived.csv"),
            ["speed_ms", "wind_from_deg"],
            "hour",
        ),
        "CMAQ, 30 days": cmaq_archive(folder),
    }
    results = []
    for name, (maps, rows, predictors, time) in cases.items():
        size = len(rows) * 3 // 4
        for method in ("auto", "kernel", "ridge"):
            whole = train(folder, maps, rows, predictors, method, time)
            predicted = predict(folder, train(folder, maps, rows[:size], predictors, method, time), rows[size:])
            results.append(
                (name, f"`{method}`", whole["CV_MAE"], whole["CV_RMSE"], *errors(predicted, read_cells(maps)[size:]))
            )
    header = ("Archive", "Method", "Validation MAE", "Validation RMSE", "Last quarter MAE", "Last quarter RMSE")
    show("Archives that were made otherwise", header, results)


def papers_archive(folder):
    """The hourly maps with their cells repeated, up to the paper's count."""
    rows, padding = read_rows(shared("hourly") / "hours.csv"), (0, PAPER_SIDE**2 - PAPER_CELLS)
    maps = (
        np.pad(np.resize(own, PAPER_CELLS), padding, constant_values=np.nan)
        for own in read_cells(shared("hourly") / "pm25.tif")
    )
    return write_maps(folder / "large.tif", maps, (PAPER_SIDE, PAPER_SIDE), [row["time"] for row in rows]), rows


def train_as_the_paper(maps, rows):
    papers_method(read_cells(maps), rows, "pm25")


def a_year(folder, rows):
    """A year's weather, with the archive's readings repeated."""
    year = read_rows(shared("hourly") / "weather_year.csv")
    return write_rows(folder / "year.csv", [rows[hour % len(rows)] | weather for hour, weather in enumerate(year)])


def one_lightgbm_map(maps, rows):
    """The seconds of LightGBM's `predict` and of the rectangles, and the largest gap between their maps."""
    from airform.algorithms.series.maps import Maps
    from airform.algorithms.series.methods.boosting import from_boosters, train_boosters
    from airform.algorithms.series.methods.lesson import Lesson
    from airform.algorithms.series.settings import Settings

    values, has_value = read_cells(maps), (np.arange(PAPER_SIDE**2) < PAPER_CELLS).reshape(PAPER_SIDE, -1)
    columns = np.array([[row[name] for name in stations("pm25") + WEATHER] for row in rows], np.float32)
    terrain = np.searchsorted(np.percentile(values.mean(axis=0), [25, 50, 75]), values.mean(axis=0))
    lesson = Lesson(Maps(has_value, values, None), columns, None, terrain, Settings())
    boosters = train_boosters(lesson)
    inputs = np.hstack([np.argwhere(has_value), np.tile(columns[-1], (PAPER_CELLS, 1))], dtype=np.float32)
    by_class = [inputs[terrain == index] for index in range(len(boosters))]
    theirs_s, theirs = timed(lambda: [one.predict(own) for one, own in zip(boosters, by_class, strict=True)], 2)
    model = from_boosters(boosters, lesson)
    first_s, _ = timed(lambda: model.decode(columns[:1], slice(None)))
    ours_s, ours = timed(lambda: model.decode(columns[-1:], slice(None))[0], 5)
    return theirs_s, first_s, ours_s, np.abs(ours[np.argsort(terrain, kind="stable")] - np.concatenate(theirs)).max()


def speed(folder):
    maps, rows = papers_archive(folder)
    paper = measured(partial(train_as_the_paper, maps, rows))
    results = [
        ("scikit-learn's PCA and MultiOutputRegressor(MLPRegressor), one fit", paper.seconds, "1.0", paper.peak_mb)
    ]
    for method in ("auto", "mlp"):
        job = partial(train, folder, maps, rows, stations("pm25") + WEATHER, method, REPORT=folder / "report.html")
        ours = measured(job, start_qgis)
        label = f"`{method}`, with validation, report and QGIS"
        results.append((label, ours.seconds, f"{paper.seconds / ours.seconds:.1f}", ours.peak_mb))
    show("Training on 696 maps of 194,477 cells", ("Method", "Seconds", "Times faster", "Peak MB"), results)

    inputs = {"MODEL": folder / "auto.airform", "TABLE": a_year(folder, rows), "HOUR_LIMIT": 25, "DAY_LIMIT": 15}
    results = []
    for percentile in (98, 50):
        outputs = {"OUTPUT": None, "SUMMARIES": folder / "summaries.tif"}
        year = measured(partial(run, "predictmapseries", **inputs, **outputs, PERCENTILE=percentile), start_qgis)
        results.append((str(percentile), year.seconds, year.peak_mb, 8760 * PAPER_CELLS * 4 / 2**20))
    show("Summaries of 8,760 hours", ("Percentile", "Seconds", "Peak MB with QGIS", "MB of the maps"), results)

    trees = measured(partial(one_lightgbm_map, maps, rows))
    theirs_s, first_s, ours_s, gap = trees.result
    results = [
        ("LightGBM's `predict`", 1000 * theirs_s, 1, "-"),
        ("Rectangles, the first map", 1000 * first_s, theirs_s / first_s, "-"),
        ("Rectangles, each further map", 1000 * ours_s, theirs_s / ours_s, f"{gap:.1e}"),
    ]
    title = f"One map from 4 x 500 trees (peak with training: {trees.peak_mb:,.0f} MB)"
    show(title, ("Method", "Milliseconds", "Times faster", "Largest difference"), results)


if __name__ == "__main__":
    for part in (accuracy, archives, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with scratch() as scratch_folder:
                part(scratch_folder)

"""A small and a large job for each algorithm: a Finnish suburb, and central Tokyo."""

from typing import NamedTuple

import numpy as np
import rasterio
import shapely

from airform.algorithms.cleaning.sources import with_assumed_emissions
from tools.headless import run

from . import cities, series
from .files import read_band, read_vector, repeated, write_vector
from .harness import shared

TOKYO_EPSG = 6677
FIELDS = {"HEIGHT_FIELD": "height", "EMISSION_FIELD": "nox_kg_km_h"}


class Case(NamedTuple):
    algorithm: str
    label: str
    parameters: dict


class District(NamedTuple):
    name: str
    epsg: int
    scene: dict
    centre: tuple[float, float]
    side_m: float
    """Of the square in which there are roads."""
    sites: int

    def extent(self, side_m=None):
        (x, y), half = self.centre, (side_m or self.side_m) / 2
        return f"{x - half},{x + half},{y - half},{y + half} [EPSG:{self.epsg}]"


def suburb():
    scene = cities.plan("g_built")
    centre = shapely.box(*shapely.total_bounds(read_vector(scene["BUILDINGS"])[0])).centroid
    return District("suburb", 3067, scene, (round(centre.x), round(centre.y)), 480, 50)


def tokyo(folder):
    lines, columns = read_vector(cities.tokyo()["ROADS"])
    emissions = np.nan_to_num(with_assumed_emissions(None, columns["highway"].astype(str), "roads", []))
    roads = write_vector(folder / "roads.gpkg", TOKYO_EPSG, lines, nox_kg_km_h=emissions)
    return District("Tokyo", TOKYO_EPSG, {**cities.tokyo(), **FIELDS, "ROADS": roads}, (-12_500, -37_750), 2400, 1000)


def all_cases(folder, names=()):
    """Inputs that one algorithm makes for another are made here, and are not timed."""
    cases = [*_on_layers(suburb(), folder), *_on_layers(tokyo(folder), folder), *_on_files(folder)]
    for algorithm, label, parameters in sorted(cases, key=lambda case: case.algorithm):
        if algorithm in names or not names:
            yield Case(algorithm, label, {**parameters, **_output(algorithm, folder)})


def _output(algorithm, folder):
    if algorithm in ("evaluate", "describemap"):
        return {}
    is_table = algorithm.endswith("points") or algorithm in (
        "selectradii",
        "exposure",
        "importmonitors",
        "explainpoint",
    )
    return {
        "OUTPUT": str(
            folder / ("out.airform" if algorithm.startswith("train") else "out.gpkg" if is_table else "out.tif")
        )
    }


def _on_layers(district, folder):
    name, scene, is_large = district.name, district.scene, district.sites > 100
    form = {key: value for key, value in scene.items() if key != "EMISSION_FIELD"}
    roads = {"INPUT": scene["ROADS"], "EMISSION_FIELD": scene["EMISSION_FIELD"]}
    weather, side = {"WIND_DIRECTION": 200, "EXTENT": district.extent()}, round(district.side_m / 2)
    cells, wide_m = f"{name}, {side:,} x {side:,}", 5000 if is_large else 480

    def made(algorithm, file, **parameters):
        return run(algorithm, **parameters, OUTPUT=str(folder / f"{name}_{file}"))["OUTPUT"]

    emissions = made("emissionraster", "emissions.tif", **roads, EXTENT=district.extent(wide_m))
    mapped = made("predictraster", "nox.tif", **scene, **weather)
    turned = made("predictraster", "turned.tif", **scene, **{**weather, "WIND_DIRECTION": 220})
    tubes = {"INPUT": _tubes(district, folder), "TARGET_FIELD": "no2"}
    count, reach_m = (2000, 4400) if is_large else (50, 400)
    middle = district._replace(centre=(-11_630, -37_766)) if is_large else district
    sites = write_vector(folder / f"{name}_sites.gpkg", district.epsg, _scattered(middle.centre, reach_m, count))
    footprints, columns = read_vector(scene["BUILDINGS"])
    is_raised = shapely.dwithin(footprints, shapely.Point(district.centre), 60)
    redesign = write_vector(
        folder / f"{name}_b.gpkg", district.epsg, footprints, height=columns["height"] + 15 * is_raised
    )
    place = _open_place(mapped, district.epsg)
    coarse = 450 if is_large else 48
    return [
        Case("morphologypoints", f"{name}, {count:,} sites", {"INPUT": sites, **form, "WIND_DIRECTION": 315}),
        Case(
            "morphologyraster",
            f"{name}, {coarse} x {coarse}",
            {**form, "WIND_DIRECTION": 315, "EXTENT": middle.extent(10 * coarse)},
        ),
        Case("streetgeometry", cells, {"BUILDINGS": scene["BUILDINGS"], "HEIGHT_FIELD": "height", **weather}),
        Case("emissionraster", cells, {**roads, "EXTENT": district.extent()}),
        Case(
            "emissionconvolution",
            f"{name}, {wide_m // 2:,} x {wide_m // 2:,}",
            {"INPUT": emissions, "WIND_DIRECTION": 200},
        ),
        Case("selectradii", f"{name}, {district.sites:,} sites", {**tubes, **form}),
        Case("trainpoints", f"{name}, {district.sites:,} sites", {**tubes, **scene}),
        Case("predictraster", cells, {**scene, **weather}),
        Case(
            "predictpoints",
            f"{name}, {district.sites:,} sites",
            {"INPUT": tubes["INPUT"], **scene, "WIND_DIRECTION": 200},
        ),
        Case("compareplans", cells, {**scene, **weather, "BUILDINGS_B": redesign}),
        Case("explainpoint", name, {**scene, "WIND_DIRECTION": 200, "POINT": place}),
        Case("describemap", cells, {"INPUT": mapped}),
        Case("evaluate", cells, {"PREDICTED": mapped, "OBSERVED": turned}),
        Case(
            "exposure",
            cells,
            {"INPUT": mapped, "STANDARD": "none", "BUILDINGS": scene["BUILDINGS"], "HEIGHT_FIELD": "height"},
        ),
        *(_on_a_metropolis(district, mapped, turned, folder) if is_large else ()),
    ]


def _on_a_metropolis(district, mapped, turned, folder):
    """For the jobs that take under 0.1 s on the district: four copies of it each way."""
    maps, label = [str(folder / f"metropolis_{number}.tif") for number in (0, 1)], "Tokyo repeated, 4,800 x 4,800"
    for path, (values, profile) in zip(maps, map(read_band, (mapped, turned)), strict=True):
        values = np.tile(np.nan_to_num(values, nan=profile["nodata"]), (4, 4))
        with rasterio.open(path, "w", **{**profile, "height": len(values), "width": len(values)}) as file:
            file.write(values, 1)
    (lines, columns), side_m = read_vector(district.scene["ROADS"]), district.side_m
    lines = repeated(lines, 4, 4, np.array(district.centre) - side_m / 2, side_m)
    roads = write_vector(folder / "metropolis.gpkg", district.epsg, lines, e=np.tile(columns["nox_kg_km_h"], 16))
    extent = f"0,{4 * side_m},0,{4 * side_m} [EPSG:{district.epsg}]"
    return [
        Case("emissionraster", label, {"INPUT": roads, "EMISSION_FIELD": "e", "EXTENT": extent}),
        Case("describemap", label, {"INPUT": maps[0]}),
        Case("evaluate", label, {"PREDICTED": maps[0], "OBSERVED": maps[1]}),
    ]


def _open_place(mapped, epsg):
    """In the most polluted cell."""
    values, profile = read_band(mapped)
    x, y = rasterio.transform.xy(profile["transform"], *np.unravel_index(np.nanargmax(values), values.shape))
    return f"{x},{y} [EPSG:{epsg}]"


def _on_files(folder):
    plans, formats, cfd, hourly = map(shared, ("plans", "formats", "cfd_day", "hourly"))
    day = {"MAPS": str(cfd / "no2_24h.tif"), "TABLE": str(cfd / "wind_derived.csv"), "TIME_FIELD": "hour"}
    day["PREDICTOR_FIELDS"] = ["speed_ms", "wind_from_deg"]
    year = {"MAPS": str(hourly / "nox.tif"), "TABLE": str(hourly / "hours.csv"), "TIME_FIELD": "time"}
    year["PREDICTOR_FIELDS"] = [*series.stations("nox"), *series.WEATHER]

    def made(parameters, name):
        return run("trainmapseries", **parameters, OUTPUT=str(folder / f"{name}.airform"))["OUTPUT"]

    return [
        Case("trainsimulations", "4 runs", {"RUNS": str(plans / "runs_b.csv"), **FIELDS}),
        Case("trainsimulations", "20 runs", {"RUNS": str(plans / "runs_all.csv"), **FIELDS}),
        Case("trainmapseries", "24 maps", day),
        Case("trainmapseries", "696 maps of 14,345 cells", year),
        Case("predictmapseries", "24 maps", {"MODEL": made(day, "day"), "TABLE": day["TABLE"]}),
        Case("predictmapseries", "696 maps of 14,345 cells", {"MODEL": made(year, "year"), "TABLE": year["TABLE"]}),
        Case("importsimulation", "AERMOD plot file", {"INPUT": str(formats / "aermod" / "GAS2ANN.PLT")}),
        Case(
            "importsimulation",
            "PALM static driver",
            {"INPUT": str(formats / "palm" / "berlin_tiergarten_N02"), "CRS": "EPSG:25833"},
        ),
        Case("importmonitors", "1 station, a year", {"INPUT": str(shared("beijing") / "Dongsi.csv")}),
        Case(
            "importmonitors",
            "12 stations, a year",
            {"INPUT": str(shared("beijing") / "Dongsi.csv"), "WHOLE_FOLDER": True},
        ),
    ]


def _scattered(centre, side_m, count):
    return shapely.points(centre + side_m * (np.random.default_rng(count).random((count, 2)) - 0.5))


def _tubes(district, folder):
    """Simulated readings, which fall with the distance from the roads."""
    sites = _scattered(district.centre, district.side_m - 80, district.sites)
    distances = shapely.distance(sites, shapely.union_all(read_vector(district.scene["ROADS"])[0]))
    levels = 20 + 25 * np.exp(-distances / 30) + np.random.default_rng(0).normal(0, 3, len(sites))
    return write_vector(folder / f"{district.name}_tubes.gpkg", district.epsg, sites, no2=levels)

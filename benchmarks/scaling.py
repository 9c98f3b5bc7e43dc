"""Time and memory as the city grows, and what a second core gives. The city is Tokyo, repeated."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest import mock

import numpy as np
import shapely

from airform.algorithms.recent import forget_all
from tools import headless

from . import cases
from .files import read_vector, repeated, write_vector
from .harness import measured, memory_mb, scratch, show

_TOKYO_M = 4500
_ROUNDS = 5


def metropolis(folder):
    """Ten copies of all the buildings, and sixteen of the middle, where there are roads too."""
    tokyo = cases.tokyo(folder)
    (footprints, buildings), (lines, roads) = (read_vector(tokyo.scene[name]) for name in ("BUILDINGS", "ROADS"))

    def written(name, geometries, *layout, **columns):
        copies = repeated(geometries, *layout)
        values = {key: np.resize(column, len(copies)) for key, column in columns.items()}
        return write_vector(folder / f"{name}.gpkg", cases.TOKYO_EPSG, copies, **values)

    corner, height = shapely.total_bounds(footprints)[:2], buildings["height"]
    form = {"BUILDINGS": written("all", footprints, 5, 2, corner, _TOKYO_M, height=height)}
    form["ROADS"] = written("all_roads", lines, 5, 2, corner, _TOKYO_M)
    corner = np.array(tokyo.centre) - 1250
    middle = shapely.box(*corner, *(corner + 2500))
    inside, streets = shapely.within(footprints, middle), shapely.intersection(lines, middle)
    is_line = (shapely.get_type_id(streets) == 1) & ~shapely.is_empty(streets)
    air = {"BUILDINGS": written("middle", footprints[inside], 4, 4, corner, 2500, height=height[inside])}
    air["ROADS"] = written(
        "middle_roads", streets[is_line], 4, 4, corner, 2500, nox_kg_km_h=roads["nox_kg_km_h"][is_line]
    )
    return {**form, "HEIGHT_FIELD": "height"}, {**air, **cases.FIELDS, "WIND_DIRECTION": 200}


def job(algorithm, parameters, sides_m):
    """Gives the MB that the process holds once it has read the vector input, and the seconds from then on."""
    from airform.processing_provider.layers import SceneReader

    held, read = [], SceneReader.read

    def watched(*inputs):
        scene = read(*inputs)
        held.append((memory_mb("VmRSS"), time.perf_counter()))
        return scene

    forget_all()
    with mock.patch.object(SceneReader, "read", watched):
        headless.run(algorithm, **parameters, EXTENT=f"0,{sides_m[0]},0,{sides_m[1]} [EPSG:{cases.TOKYO_EPSG}]")
    return held[-1][0], time.perf_counter() - held[-1][1]


def warm_up(cores):
    os.sched_setaffinity(0, cores)
    headless.start()
    import airform.processing_provider.layers  # noqa: F401


def main():
    growth, gains, both = [], [], sorted(os.sched_getaffinity(0))[:2]
    with scratch() as folder:
        form, air = metropolis(folder)

        def on(cores, algorithm, parameters, sides_m):
            work = partial(job, algorithm, {**parameters, "OUTPUT": folder / f"{cores[0]}.tif"}, sides_m)
            return measured(work, partial(warm_up, cores))

        for algorithm, parameters, cell_m, sizes in (
            ("morphologyraster", form, 10, ((4500, 4500), (9000, 9000), (22_500, 9000))),
            ("predictraster", air, 2, ((3162, 3162), (6000, 6000), (10_000, 10_000))),
        ):
            runs = [on(both, algorithm, parameters, sides_m) for sides_m in sizes]
            for sides_m, (seconds, peak_mb, (held_mb, _)) in zip(sizes, runs, strict=True):
                cells, against = np.prod(sides_m) / cell_m**2, seconds / runs[0].seconds
                growth.append((f"`{algorithm}`", cells, seconds, against, peak_mb, peak_mb - held_mb))
            middle = partial(on, algorithm=algorithm, parameters=parameters, sides_m=sizes[1])
            gains.append((f"`{algorithm}`", *second_core(middle, both)))
    header = ("Algorithm", "Cells", "Seconds", "Against the first", "Peak (MB)", "Beyond QGIS and the vectors (MB)")
    show("Scaling", header, growth)
    header = ("Algorithm", "One core (s)", "Two cores (s)", "Gain", "Range", "After reading", "Two separate runs")
    show("A second core, on the middle size", header, gains)


def second_core(measure, both):
    """Medians of rounds that take turns, as the machine's speed drifts. Two runs side by side show its own limit."""
    rounds = []
    for _ in range(_ROUNDS):
        one, two = measure(both[:1]), measure(both)
        with ThreadPoolExecutor(2) as pool:
            side_by_side = max(run.seconds for run in pool.map(measure, ([core] for core in both)))
        ratios = one.seconds / two.seconds, one.result[1] / two.result[1], 2 * one.seconds / side_by_side
        rounds.append((one.seconds, two.seconds, *ratios))
    (one, two, gain, after_reading, limit), gains = np.median(rounds, axis=0), np.array(rounds)[:, 2]
    return one, two, gain, f"{gains.min():.2f} to {gains.max():.2f}", after_reading, limit


if __name__ == "__main__":
    main()

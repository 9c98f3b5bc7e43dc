"""Time and memory as the city grows, and what a second core gives. The city is Tokyo, repeated."""

import os
from functools import partial

import numpy as np
import shapely

from airform.algorithms.recent import forget_all
from tools import headless

from . import cases
from .files import read_vector, write_vector
from .harness import measured, scratch, show

_TOKYO_M = 4500


def repeated(geometries, columns, rows, corner, step_m):
    shifts = [np.array([east, north]) * step_m - corner for east in range(columns) for north in range(rows)]
    return np.concatenate([shapely.transform(geometries, lambda xy, shift=shift: xy + shift) for shift in shifts])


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


def job(algorithm, parameters, width_m, height_m, threads):
    os.environ["AIRFORM_THREADS"] = str(threads)
    forget_all()
    headless.run(algorithm, **parameters, EXTENT=f"0,{width_m},0,{height_m} [EPSG:{cases.TOKYO_EPSG}]")


def warm_up():
    headless.start()
    import airform.processing_provider.layers  # noqa: F401


def main():
    rows = []
    with scratch() as folder:
        form, air = metropolis(folder)
        sizes = [
            ("morphologyraster", form, 10, (_TOKYO_M, _TOKYO_M), (5 * _TOKYO_M, 2 * _TOKYO_M)),
            ("predictraster", air, 2, (3162, 3162), (10_000, 10_000)),
        ]
        for algorithm, parameters, cell_m, small, large in sizes:
            first = None
            for sides, threads in ((small, 2), (large, 2), (large if cell_m == 10 else small, 1)):
                work = partial(job, algorithm, {**parameters, "OUTPUT": folder / "out.tif"}, *sides, threads)
                result = measured(work, warm_up, 2 if sides is small else 1)
                first = first or result
                cells = np.prod(sides) / cell_m**2
                rows.append(
                    (f"`{algorithm}`", cells, threads, result.seconds, result.seconds / first.seconds, result.peak_mb)
                )
    show("Scaling", ("Algorithm", "Cells", "Threads", "Seconds", "Against the first", "Peak (MB)"), rows)


if __name__ == "__main__":
    main()

"""PALM's static driver and its gridded output."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import shapely

from ..arrays import Floats, Mask, bounds_of, outline
from ..errors import InputError
from ..grid import Grid
from ..limits import MAX_IMPORTED_CELLS, require_at_most
from ..model import Quantity
from ..pollutants import pollutant_in
from ..progress import Progress, silent
from ..rasters import ArrayRaster
from .outlines import outlines_of
from .simulation import Choice, Outlines, Simulation
from .units import in_micrograms

_CONCENTRATION = re.compile(r"(kc|salsa)_.+|s(_xy|_av)?")
_LEVEL_INDEX = "ku_above_surf"


class NetCdf(Protocol):
    name: str
    dimensions: Mapping[str, tuple[str, ...]]
    """Of each variable."""

    def attributes(self, variable: str = "") -> Mapping[str, Any]:
        """Of a variable, or of the file."""

    def read(self, variable: str, *leading: int) -> Floats:
        """At the given indices of the first dimensions, with NaN for the fill value."""


@dataclass(frozen=True)
class Domain:
    """PALM's own cells, with row 0 in the north, and how they lie on the map."""

    cells: Grid
    origin: tuple[float, float]
    rotation_deg: float

    @classmethod
    def of(cls, file: NetCdf) -> Domain:
        if not {"x", "y"} <= set(file.dimensions):
            raise InputError(f"'{file.name}' has no x and y. It holds profiles or time series, not a map.")
        x, y, attributes = file.read("x"), file.read("y"), file.attributes()
        steps = np.concatenate([np.diff(x), np.diff(y)])
        if min(len(x), len(y)) < 2 or steps.min() <= 0 or np.ptp(steps) > 1e-2 * steps.min():
            raise InputError(f"'{file.name}' does not have square, evenly spaced cells.")
        require_at_most(len(x) * len(y), MAX_IMPORTED_CELLS, f"Cells in '{file.name}'", "Export a part of it.")
        cell_m = round(float(steps.mean()), 4)
        cells = Grid(float(x[0]) - cell_m / 2, float(y[-1]) + cell_m / 2, cell_m, len(y), len(x))
        east, north, angle = (float(attributes.get(key, 0)) for key in ("origin_x", "origin_y", "rotation_angle"))
        return cls(cells, (east, north), angle)

    @property
    def grid(self) -> Grid:
        """North-up cells on the map."""
        return Grid.over(bounds_of(self.to_map(outline(self.cells.bounds))), self.cells.cell_m)

    def to_map(self, xy: Floats) -> Floats:
        """E = origin_x + x cos a + y sin a, and N = origin_y - x sin a + y cos a."""
        return xy @ self.turn + self.origin

    def on_map(self, values: Floats) -> Floats:
        if not self.rotation_deg % 360:
            return values
        own = (self.grid.centres() - self.origin) @ self.turn.T
        return ArrayRaster(self.cells, values).at(own).reshape(self.grid.shape)

    def outlines(self, heights_m: Floats) -> Outlines:
        polygons, own_heights_m = outlines_of(heights_m, self.cells)
        return Outlines(shapely.transform(polygons, self.to_map), own_heights_m)

    @property
    def turn(self) -> Floats:
        cosine, sine = math.cos(math.radians(self.rotation_deg)), math.sin(math.radians(self.rotation_deg))
        return np.array([[cosine, -sine], [sine, cosine]])


def epsg_of(file: NetCdf) -> str:
    code = str(file.attributes("crs").get("epsg_code", "")) if "crs" in file.dimensions else ""
    return f"EPSG:{code}" if code.isdigit() else code


def is_static_driver(file: NetCdf) -> bool:
    return bool({"buildings_2d", "buildings_3d", "zt", "lad"} & set(file.dimensions)) and "time" not in file.dimensions


def read_static(file: NetCdf, choice: Choice) -> Simulation:
    domain = _noted(Domain.of(file), choice)
    buildings, canopy = _building_heights(file, domain), _top_of(file, "lad", domain)
    layers = {"building_height": buildings, "canopy_height": canopy, "terrain": _plane(file, "zt", domain)}
    bands = {(name, "m"): domain.on_map(values) for name, values in layers.items()}
    return Simulation(domain.grid, bands, None, domain.outlines(buildings), domain.outlines(canopy))


def read_output(file: NetCdf, static: NetCdf | None, choice: Choice, progress: Progress = silent) -> Simulation:
    """The mean over the chosen times and heights above the ground. The static driver gives terrain and buildings."""
    domain = _noted(Domain.of(file), choice)
    maps = [name for name, axes in file.dimensions.items() if len(axes) == 4 and axes[2:] == ("y", "x")]
    if not maps:
        raise InputError(f"'{file.name}' has no buildings, and no variable on (time, z, y, x).")
    concentrations = [name for name in maps if _CONCENTRATION.fullmatch(name)]
    name = choice.one_of(maps if choice.variable or not concentrations else concentrations, file.name)
    terrain, buildings = _ground(file, static, domain)
    wanted = _levels(file, file.dimensions[name][1], terrain, choice) & (buildings == 0)
    steps = _time_steps(file, file.dimensions[name][0], choice)
    total, count = np.zeros(domain.cells.shape), np.zeros(domain.cells.shape)
    for done, step in enumerate(steps):
        progress(done / len(steps))
        for level in np.flatnonzero(wanted.any(axis=(1, 2))).tolist():
            values = file.read(name, step, level)[::-1]
            usable = wanted[level] & np.isfinite(values)
            total += np.where(usable, values, 0)
            count += usable
    if not count.any():
        raise InputError(f"'{name}' has no values at those heights. If the ground is raised, give the static driver.")
    if static is None:
        choice.notes.append(
            "With no static driver, heights count from the domain's floor, and raised ground has no values."
        )
    species = re.sub(r"^(kc_|salsa_(g_)?)|(_xy|_av)+$", "", name)
    unit = str(
        file.attributes(name).get("units")
        or ("kg/m3" if species.startswith("PM") else "ppm" if name.startswith("kc_") else "-")
    )
    factor, unit = in_micrograms(unit, species, choice.notes)
    mean = domain.on_map(factor * total / np.where(count > 0, count, np.nan))
    quantity = Quantity(pollutant_in(species) or species, unit, "hour")
    return Simulation.of_concentration(domain.grid, mean, quantity)


def _noted(domain: Domain, choice: Choice) -> Domain:
    if domain.rotation_deg % 360:
        choice.notes.append(
            f"The domain is turned by {domain.rotation_deg:g} degrees, and is resampled north-up. Add that angle to a "
            "wind direction that is given in PALM's own axes."
        )
    return domain


def _plane(file: NetCdf, name: str, domain: Domain) -> Floats:
    return np.nan_to_num(file.read(name)[::-1]) if name in file.dimensions else np.zeros(domain.cells.shape)


def _building_heights(file: NetCdf, domain: Domain) -> Floats:
    return (
        _plane(file, "buildings_2d", domain)
        if "buildings_2d" in file.dimensions
        else _top_of(file, "buildings_3d", domain)
    )


def _top_of(file: NetCdf, name: str, domain: Domain) -> Floats:
    """The upper face of the highest level that is filled."""
    top = np.zeros(domain.cells.shape)
    if name in file.dimensions:
        centres, face = file.read(file.dimensions[name][0]), 0.0
        for level, centre in enumerate(centres):
            face = max(2 * float(centre) - face, 0.0)
            top[file.read(name, level)[::-1] > 0] = face
    return top


def _ground(file: NetCdf, static: NetCdf | None, domain: Domain) -> tuple[Floats, Floats]:
    """The terrain above the domain's floor, and the buildings, on the output's cells."""
    if static is None:
        return np.zeros((1, 1)), np.zeros((1, 1))
    if not is_static_driver(static):
        raise InputError(f"'{static.name}' is not a static driver.")
    own = Domain.of(static)
    terrain = _plane(static, "zt", own)
    xy = domain.cells.centres() + np.subtract(domain.origin, own.origin) @ own.turn.T
    # PALM lowers the terrain by the lowest point of all nested domains, and adds that to the output's origin_z.
    lowered_m = float(file.attributes().get("origin_z", np.nan)) - float(static.attributes().get("origin_z", 0))
    floor_m = lowered_m if lowered_m <= terrain.min() + 0.01 else terrain.min()
    own_planes = terrain - floor_m, _building_heights(static, own)
    planes = [ArrayRaster(own.cells, plane).at(xy).reshape(domain.cells.shape) for plane in own_planes]
    if np.isnan(planes[0]).any():
        raise InputError(f"'{static.name}' does not cover the output. Give the static driver of the same domain.")
    return planes[0], planes[1]


def _levels(file: NetCdf, axis: str, terrain: Floats, choice: Choice) -> Mask:
    """(level, row, column), or an array that broadcasts to it."""
    levels = file.read(axis)[:, None, None]
    if axis != _LEVEL_INDEX:
        return choice.within_heights(np.where(levels > terrain, levels - terrain, np.nan))
    if choice.level_m is not None:
        return choice.within_heights((levels - 0.5) * choice.level_m)
    choice.notes.append(
        f"The levels are numbered, not in metres, so level {levels.min():g} is used. Give their thickness to choose "
        "by height."
    )
    return levels == levels.min()


def _time_steps(file: NetCdf, axis: str, choice: Choice) -> list[int]:
    seconds = file.read(axis)
    try:
        first, last = float(choice.first_time or "-inf"), float(choice.last_time or "inf")
    except ValueError as error:
        raise InputError("For PALM, give the times as seconds from the start of the run.") from error
    if not len(seconds):
        raise InputError(f"'{file.name}' holds no time steps.")
    return np.flatnonzero(choice.kept_times((seconds >= first) & (seconds <= last), seconds, file.name)).tolist()

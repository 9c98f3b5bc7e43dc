"""Road emissions near a place, and upwind of it: `emission_gauss_8`, `emission_upwind_32`."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import special

from ...arrays import Floats, bounds_of, widened
from ...convolution import Kernel, margin_for, spread
from ...emissions import UG_S_PER_KG_H, emission_per_cell
from ...grid import Grid
from ...rasterize import line_segments
from ...scene import Scene, Sources
from ...spatial.line_integrals import integrate_lines
from ...spatial.shapes import Lines
from ...weather import Situation
from ..feature import NUMBER, Family, Feature, Need
from ..road_weights import road_weights

_NAME = re.compile(rf"emission_(gauss|upwind)_{NUMBER}")
_ALWAYS_FINE_M = 2.5


class Emission(Family):
    def describe(self, name: str) -> Feature | None:
        if not (match := _NAME.fullmatch(name)):
            return None
        kernel = _kernel(name, Situation(wind_from_deg=0))
        if match[1] == "gauss":
            label, needs = f"Road emission within about {kernel.scale_m:g} m", (Need.ROADS, Need.EMISSIONS)
            return Feature(name, label, "ug/(m2 s)", needs, kernel.reach_m, sign=1)
        label = f"Road emission about {kernel.scale_m:g} m upwind"
        return Feature(
            name, label, "ug/(m2 s)", (Need.ROADS, Need.EMISSIONS, Need.WIND_DIRECTION), kernel.reach_m, sign=1
        )

    def on_grid(self, names: Sequence[str], scene: Scene, grid: Grid, situation: Situation) -> Sequence[Floats]:
        roads, kernels = scene.require_roads(), [_kernel(name, situation) for name in names]
        # In cells much wider than a Gaussian, the cell's mean is not the value at its centre.
        narrow = [k for k in kernels if k.wind_from_deg is None and grid.cell_m > max(k.scale_m / 2, _ALWAYS_FINE_M)]
        values = {kernel: _gaussian_at(roads, grid.centres(), kernel).reshape(grid.shape) for kernel in narrow}
        if resolved := [kernel for kernel in kernels if kernel not in narrow]:
            margin = margin_for(resolved, grid)
            padded = grid.padded(margin)
            flux = emission_per_cell(roads.within(padded.bounds), padded) * (UG_S_PER_KG_H / grid.cell_m**2)
            values |= zip(resolved, spread(flux, margin, resolved, grid.cell_m), strict=True)
        return [values[kernel] for kernel in kernels]

    def at_points(self, names: Sequence[str], scene: Scene, xy: Floats, situation: Situation) -> Sequence[Floats]:
        kernels = {name: _kernel(name, situation) for name in names}
        values = {n: _gaussian_at(scene.require_roads(), xy, k) for n, k in kernels.items() if k.wind_from_deg is None}
        if upwind := [name for name in names if name not in values]:
            values |= zip(upwind, super().at_points(upwind, scene, xy, situation), strict=True)
        return [values[name] for name in names]


def _kernel(name: str, situation: Situation) -> Kernel:
    _, kind, scale = name.split("_")
    return Kernel(float(scale), situation.wind_from_deg if kind == "upwind" else None)


def _gaussian_at(roads: Sources, xy: Floats, kernel: Kernel) -> Floats:
    near, sigma = roads.within(widened(bounds_of(xy), kernel.reach_m)), kernel.scale_m
    lines = Lines(line_segments(near.geometries))

    def integral(across: Floats, begin: Floats, end: Floats) -> Floats:
        density = np.exp(-0.5 * (across / sigma) ** 2) / (np.sqrt(2 * np.pi) * sigma)
        return density * (special.ndtr(end / sigma) - special.ndtr(begin / sigma))

    rates = road_weights(near, "emitted", "")[None, lines.owner]
    return UG_S_PER_KG_H * integrate_lines(lines, rates, xy, kernel.reach_m, integral)[0]


FAMILY = Emission()

"""Kernels integrated exactly along straight lines."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats
from .shapes import Lines, neighbourhoods

Integral = Callable[[Floats, Floats, Floats], Floats]
"""From a line's sideways distance and its two ends, measured along it from the nearest point."""


def integrate_lines(lines: Lines, weights: Floats, xy: Floats, reach_m: float, integral: Integral) -> Floats:
    """(band, point): the kernel's integral over the lines within reach, times `weights[band, line]`."""
    sums = np.zeros((len(weights), len(xy)))
    for sites, near in neighbourhoods(xy, lines, reach_m):
        to_east, to_north = ((lines.end[near] - lines.start[near]) / lines.sizes[near, None]).T
        east, north = (lines.centres[near, axis] - xy[sites, axis, None] for axis in (0, 1))
        along, across = east * to_east + north * to_north, east * to_north - north * to_east
        site, line = np.nonzero(np.maximum(np.abs(along) - lines.radii[near], 0) ** 2 + across**2 < reach_m**2)
        along, across, half = along[site, line], across[site, line], lines.radii[near[line]]
        chord = np.sqrt(reach_m**2 - across**2)
        amounts = integral(across, np.maximum(along - half, -chord), np.minimum(along + half, chord))
        sums[:, sites] = [np.bincount(site, amounts * band[near[line]], len(sites)) for band in weights]
    return sums

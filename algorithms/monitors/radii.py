"""At which radius each morphology indicator best explains the sites' levels (Harbin paper, section 2.3.2)."""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..learning.dataset import centres_of
from ..morphology.survey import Survey
from ..progress import Progress, silent
from ..scene import Scene
from .diagnostics import correlation, site_levels
from .readings import Readings

SIGNIFICANCE = 0.05
_LEAST_SITES = 4


class RadiusFit(NamedTuple):
    indicator: str
    radius: float
    r2: float
    r: float
    p_value: float
    sites: int
    edge_sites: int
    """How many of the sites' circles run off the data."""
    best: bool
    """Whether this radius has the indicator's largest R2, and is significant."""


def fit_radii(readings: Readings, scene: Scene, survey: Survey, progress: Progress = silent) -> list[RadiusFit]:
    if readings.xy is None or readings.sites is None or readings.sites.max() + 1 < _LEAST_SITES:
        raise InputError(f"Choosing radii needs at least {_LEAST_SITES} sites with a location.")
    xy = centres_of(readings.xy, readings.sites)
    levels = site_levels(readings.target, readings.sites, readings.times)
    values = dict(zip((name for name, _ in survey.bands), survey.at_points(scene, xy, progress=progress), strict=True))
    fits = []
    for name in survey.indicators:
        links = [correlation(values[f"{name}_{radius:g}"], levels) for radius in survey.radii_m]
        strongest = int(np.nan_to_num([abs(link.r) for link in links]).argmax())
        for index, (radius, (r, p_value, count)) in enumerate(zip(survey.radii_m, links, strict=True)):
            is_best = index == strongest and p_value < SIGNIFICANCE
            fits.append(
                RadiusFit(name, radius, r * r, r, p_value, count, int(values[f"edge_{radius:g}"].sum()), is_best)
            )
    return fits

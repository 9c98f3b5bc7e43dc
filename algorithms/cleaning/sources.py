"""Roads and other emitters as users have them, made ready for a Scene."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ..arrays import Floats, Geometries
from ..errors import InputError
from ..scene import LandCover, Sources
from .geometry import LINES, POINTS, POLYGONS, repair

ASSUMED_NOX_KG_KM_H = {
    "motorway": 0.8,
    "trunk": 0.6,
    "primary": 0.6,
    "secondary": 0.4,
    "tertiary": 0.25,
    "motorway_link": 0.2,
    "trunk_link": 0.2,
    "primary_link": 0.2,
    "secondary_link": 0.15,
    "tertiary_link": 0.1,
    "residential": 0.08,
    "unclassified": 0.05,
    "road": 0.05,
    "busway": 0.05,
    "living_street": 0.02,
    "service": 0.01,
    **dict.fromkeys(("pedestrian", "footway", "cycleway", "path", "steps", "track", "bridleway", "corridor"), 0.0),
    **dict.fromkeys(("platform", "elevator", "proposed", "construction"), 0.0),
}
"""By OpenStreetMap's highway tag: round figures for a busy hour, as in the built-in model's simulations."""


def clean_sources(
    geometries: Geometries | Sequence[Any],
    emissions: Floats | Sequence[float] | None = None,
    classes: NDArray[np.str_] | Sequence[str] | None = None,
    traffic: Mapping[str, Floats] | None = None,
    dimension: int | None = LINES,
    layer_name: str = "roads",
    notes: list[str] | None = None,
) -> Sources:
    """Missing emissions and counts become zero, and are counted. With `dimension` None, the layer's highest is kept."""
    notes = [] if notes is None else notes
    geometries = np.asarray(geometries, dtype=object)
    if dimension is None:
        dimension = int(shapely.get_dimensions(geometries).max(initial=POINTS))
    shapes, rows = repair(geometries, dimension, layer_name, notes)

    def known(values: Floats | Sequence[float], what: str) -> Floats:
        own = np.asarray(values, dtype=float)[rows]
        if (own < 0).any():
            raise InputError(f"'{layer_name}': feature {rows[(own < 0).argmax()] + 1} has a negative {what}.")
        if missing := int(np.isnan(own).sum()):
            notes.append(f"'{layer_name}': {missing:,} features have no {what}, and count as zero.")
        return np.nan_to_num(own)

    sources = Sources(
        shapes,
        None if emissions is None else known(emissions, "emission"),
        None if classes is None else _class_names(classes)[rows],
        {name: known(counts, f"'{name}'") for name, counts in (traffic or {}).items()},
    )
    if not len(sources):
        notes.append(f"'{layer_name}' has no features in reach, so it adds nothing.")
    elif sources.emissions is not None and not sources.emissions.any():
        notes.append(f"'{layer_name}': every emission is zero, so it adds nothing.")
    return sources


def clean_land_cover(geometries: Geometries, classes: NDArray[np.str_], layer_name: str, notes: list[str]) -> LandCover:
    polygons, rows = repair(geometries, POLYGONS, layer_name, notes)
    return LandCover(polygons, _class_names(classes)[rows])


def emissions_from_traffic(vehicles: Floats, hours_counted: float, factor_g_km: float) -> Floats:
    """kg/(km h).

    >>> emissions_from_traffic(np.array([24_000.0]), 24, 0.4).tolist()
    [0.4]
    """
    return vehicles / hours_counted * factor_g_km / 1000


def with_assumed_emissions(
    emissions: Floats | None, classes: NDArray[np.str_] | Sequence[str], layer_name: str, notes: list[str]
) -> Floats | None:
    """The emissions, with each gap filled from the road's class, if the classes are OpenStreetMap's."""
    names, position = np.unique(_class_names(classes), return_inverse=True)
    assumed = np.array([ASSUMED_NOX_KG_KM_H.get(name.replace(" ", "_"), np.nan) for name in names])[position]
    given = np.full(len(assumed), np.nan) if emissions is None else emissions
    unknown = ", ".join(f"'{name}'" for name in np.unique(names[position][np.isnan(given) & np.isnan(assumed)])[:8])
    if len(assumed) and np.isnan(assumed).all():
        return emissions
    if filled := int((np.isnan(given) & np.isfinite(assumed)).sum()):
        notes.append(
            f"'{layer_name}': the NOx emissions of {filled:,} roads are assumed from their class, not counted."
        )
    if unknown:
        notes.append(f"'{layer_name}': no emission is known for the road classes {unknown}.")
    return np.where(np.isnan(given), assumed, given)


def _class_names(classes: NDArray[np.str_] | Sequence[str]) -> NDArray[np.str_]:
    return np.array([str(name).strip().casefold() for name in classes], dtype=str)

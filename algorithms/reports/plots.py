"""The plots that several reports share. Figures are made without pyplot, which is not safe in threads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats
from ..grid import Grid
from ..learning.dataset import sample_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#2f6f9f", "#c2571a", "#7b8794"
LEVEL_COLOURS, CHANGE_COLOURS = "YlOrRd", "RdBu_r"
_NODATA_GREY = "#b8bec4"
_MOST_DOTS = 6000


def panels(rows: int = 1, columns: int = 1, height: float = 3.4, width: float = 8.4) -> tuple[Figure, list[Any]]:
    # A run that asks for no report still takes its summary from a report's module, and this import is slow.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False).ravel())
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
        axis.tick_params(labelsize=9)
    return figure, axes


def plain(text: str) -> str:
    """Users' text, which matplotlib must not read as mathematics."""
    return text.replace("$", r"\$")


def draw_scatter(axis: Any, observed: Floats, predicted: Floats, unit: str) -> None:
    rows = sample_rows(len(observed), _MOST_DOTS, 0)
    many = len(rows) > 500
    top = 1.05 * max(float(np.percentile(side, 99.8 if many else 100)) for side in (observed, predicted)) or 1.0
    axis.scatter(
        observed[rows], predicted[rows], s=4 if many else 18, alpha=0.25 if many else 0.7, c=BLUE, linewidths=0
    )
    for slope, style in ((1, "-"), (2, ":"), (0.5, ":")):
        axis.plot([0, top], [0, slope * top], style, color=GREY, linewidth=1)
    axis.set(xlim=(0, top), ylim=(0, top), aspect="equal")
    axis.set(xlabel=plain(f"Observed ({unit})"), ylabel=plain(f"Predicted ({unit})"))


def draw_map(axis: Any, values: Floats, grid: Grid, limit: float, is_change: bool = False) -> Any:
    """Cells with no value are grey. The scale runs from 0, or from -limit, to limit."""
    west, south, east, north = grid.bounds
    image = axis.imshow(
        values,
        extent=(0, east - west, 0, north - south),
        cmap=CHANGE_COLOURS if is_change else LEVEL_COLOURS,
        vmin=-limit * is_change,
        vmax=limit,
        interpolation="nearest",
    )
    axis.set(facecolor=_NODATA_GREY, xlabel="m")
    return image


def draw_residual_dots(axis: Any, xy: Floats, residuals: Floats) -> Any:
    limit, many = colour_limit(residuals), len(xy) > 1000
    dots = axis.scatter(
        *(xy - xy.min(axis=0)).T,
        c=residuals,
        s=5 if many else 40,
        cmap=CHANGE_COLOURS,
        vmin=-limit,
        vmax=limit,
        edgecolors=GREY,
        linewidths=0 if many else 0.5,
    )
    axis.set_aspect("equal", adjustable="datalim")
    axis.set(xlabel="m")
    return dots


def add_colour_bar(figure: Figure, drawn: Any, axes: Any, label: str) -> None:
    figure.colorbar(drawn, ax=axes, shrink=0.8, label=plain(label))


def colour_limit(*arrays: Floats) -> float:
    """A top for a colour scale that a few spikes do not set."""
    sizes = np.abs(np.concatenate([values[np.isfinite(values)] for values in arrays]))
    return float(np.percentile(sizes, 99) or sizes.max() or 1.0) if len(sizes) else 1.0

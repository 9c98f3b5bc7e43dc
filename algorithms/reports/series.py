"""The report of a model of a map series."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Floats, Integers, groups_of
from ..series.layout import on_raster
from ..series.settings import METHODS, TERRAIN_CLASSES
from ..series.training import Training
from ..series.validation import HORIZONS, Scores
from ..tables.times import hour_of_day
from . import plots
from .page import Cell, Page

_SCORE_NAMES = ("Mean of the maps", "MAE", "RMSE", "MAE / mean", "R2")
_LOG_SCALE_SPAN = 100


def series_report(training: Training, notes: Iterable[str] = ()) -> Page:
    card = training.model.card
    page = Page(f"AirForm: {card.title}")
    page.verdict(training.verdict, is_warning=bool(training.warning))
    page.paragraph(f"The method is {card.method}. It was trained on {card.trained_on}.")
    page.bullets(card.limits)
    _methods(page, training)
    _horizons(page, training)
    _by_map(page, training)
    if training.model.quantity.averaging == "hour":
        _by_hour(page, training)
    _by_terrain(page, training)
    _error_map(page, training)
    _unfamiliar_hours(page, training)
    if training.outages:
        _outages(page, training)
    page.notes(notes)
    return page


def _methods(page: Page, training: Training) -> None:
    page.heading("Against the baselines")
    sizes = ", ".join(str(trial.split.size) for trial in training.validation.trials)
    text = (
        f"The model was trained anew on the first {sizes} maps. Each later map is predicted by the newest of these "
        f"models that has not seen it. Errors are in {training.model.quantity.unit}."
    )
    if training.settings.method == "auto":
        text += " The method with the lower MAE times RMSE was kept, which flatters its scores a little."
    if training.method == "mlp":
        text += f" The network predicts up to {training.settings.components} components."
    page.paragraph(text)
    ranked = sorted(training.validations.items(), key=lambda item: item[0] != training.method)
    rows = [(METHODS[name][0].upper() + METHODS[name][1:], validation.scores) for name, validation in ranked]
    rows.append(("The mean map, with no predictors", training.mean_map.scores))
    page.table(("Method", *_SCORE_NAMES[1:]), [(name, *_cells(scores)[1:]) for name, scores in rows])


def _horizons(page: Page, training: Training) -> None:
    page.heading("How far ahead it holds")
    page.paragraph("MAE / RMSE on the maps that follow each training set. A dash means that too few maps follow.")

    def pair(sums: Floats, count: int) -> str | None:
        scores = Scores.of(sums[:, :count])
        return f"{scores.mae:.3g} / {scores.rmse:.3g}" if count <= sums.shape[1] else None

    page.table(
        ("Trained on maps", *(f"Next {count}" for count in HORIZONS), "All later maps"),
        [
            (f"1 to {trial.split.size:,}", *(pair(trial.by_map, count) for count in (*HORIZONS, trial.by_map.shape[1])))
            for trial in training.validation.trials
        ],
    )


def _by_map(page: Page, training: Training) -> None:
    page.heading("Error by map")
    validation, (figure, (axis,)) = training.validation, plots.panels(height=3.0)
    count, level, _, error, _ = validation.by_map
    number, mae, unlike = validation.first + 1 + np.arange(len(count)), error / count, ~validation.in_range
    axis.plot(number, level / count, color=plots.GREY, linewidth=1, label="Mean of the map")
    axis.plot(number, mae, color=plots.BLUE, linewidth=1.2, label="MAE")
    axis.plot(number[unlike], mae[unlike], "o", color=plots.ORANGE, markersize=4, label="Unlike any in training")
    axis.set(xlabel="Map", ylabel=plots.plain(training.model.quantity.unit))
    axis.locator_params(axis="x", integer=True)
    if 0 < _LOG_SCALE_SPAN * mae.min() < (level / count).max():
        axis.set_yscale("log")
        axis.yaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    page.figure(figure, f"The held-out maps in order, {training.study.stamps.take(np.s_[validation.first :]).span}.")


def _by_hour(page: Page, training: Training) -> None:
    page.heading("Error by hour of the day")
    validation, (figure, axes) = training.validation, plots.panels(columns=2, height=2.8)
    hours = hour_of_day(training.study.stamps.times[validation.first :]).astype(int)
    scores = [Scores.of(validation.by_map[:, maps]) for maps in groups_of(hours)]
    heights = {
        f"MAE ({training.model.quantity.unit})": [own.mae for own in scores],
        "MAE (% of the hour's mean)": [100 * own.nmae for own in scores],
    }
    for axis, (label, values) in zip(axes, heights.items(), strict=True):
        axis.bar(np.unique(hours), values, color=plots.BLUE)
        axis.set(xlabel="Hour", ylabel=plots.plain(label), xticks=range(0, 24, 3), xlim=(-0.6, 23.6))
    page.figure(figure, "An hour with no bar has no held-out map.")


def _by_terrain(page: Page, training: Training) -> None:
    sums = training.validation.by_cell
    page.heading("Error by terrain class")
    rows = [
        (TERRAIN_CLASSES[training.terrain[cells[0]]].title(), len(cells), *_cells(Scores.of(sums[:, cells])))
        for cells in groups_of(training.terrain)[::-1]
    ]
    if not training.terrain.any():
        page.paragraph("Give buildings, roads or greenery to see the error of each class.")
        rows = [("All", *rows[0][1:])]
    page.table(("Class", "Cells", *_SCORE_NAMES), rows)


def _error_map(page: Page, training: Training) -> None:
    page.heading("Error map")
    model, layout, sums = training.model, training.model.layout, training.validation.by_cell
    shape = layout.rows * layout.cell_height / (layout.columns * layout.cell_width)
    figure, axes = plots.panels(columns=2, height=float(np.clip(3.2 * shape + 0.5, 2.2, 5.6)))
    rasters = on_raster(sums[[1, 3]] / np.where(sums[0] > 0, sums[0], np.nan), model.has_value)
    for axis, raster, title in zip(axes, rasters, ("Mean of the maps", "MAE"), strict=True):
        image = plots.draw_map(axis, raster, layout.unit_grid, plots.colour_limit(raster))
        axis.set(title=title, xlabel="", xticks=[], yticks=[], aspect=layout.cell_height / layout.cell_width)
        plots.add_colour_bar(figure, image, axis, model.quantity.unit)
    page.figure(figure, "Each cell over the held-out maps, with north up. The two scales differ. Grey is nodata.")


def _unfamiliar_hours(page: Page, training: Training) -> None:
    validation = training.validation
    page.heading("Hours unlike any in training")
    page.paragraph("A prediction flags such rows. This is how they fared in validation.")
    groups: dict[str, Integers] = {
        "Familiar": np.flatnonzero(validation.in_range),
        "Flagged": np.flatnonzero(~validation.in_range),
    }
    rows = [(name, len(maps), *_cells(Scores.of(validation.by_map[:, maps]))) for name, maps in groups.items()]
    page.table(("Hours", "Maps", *_SCORE_NAMES), rows)


def _outages(page: Page, training: Training) -> None:
    page.heading("When stations drop out")
    size, count = training.validation.trials[-1].split.size, len(training.model.fields.stations)
    page.paragraph(f"The maps after the first {size:,}, each with some stations' readings removed at random.")
    rows = [(f"{out} of {count}", *_cells(scores)[1:]) for out, scores in training.outages.items()]
    page.table(("Stations out", *_SCORE_NAMES[1:]), rows, [scores.mae for scores in training.outages.values()])


def _cells(scores: Scores) -> list[Cell]:
    return [scores.mean, scores.mae, scores.rmse, scores.nmae, scores.r2]

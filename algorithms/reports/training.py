"""The report of a training run, for a planner to read."""

from collections.abc import Callable, Iterable
from textwrap import fill

import numpy as np

from ..arrays import group_means
from ..features import registry
from ..learning.cards import has_skill, method_of, verdict
from ..learning.dataset import COORDINATES, centres_of, labels_of
from ..learning.explain import partial_dependence
from ..learning.fitted import example_rows
from ..learning.settings import METHODS
from ..learning.training import Training
from ..model import Model
from . import plots
from .page import Page

_MOST_IMPORTANCES = 15
_DEPENDENCE_PANELS = 6


def training_report(
    model: Model, training: Training, notes: Iterable[str] = (), more: Callable[[Page], None] | None = None
) -> Page:
    """`more` adds the sections that belong to one kind of truth."""
    page, unit = Page(f"AirForm: {model.card.title}"), model.quantity.unit
    page.verdict(verdict(training, unit), is_warning=not has_skill(training))
    page.paragraph(f"The model is {method_of(training)}. It was trained on {model.card.trained_on}.")
    page.bullets(model.card.limits)
    _methods(page, training)
    _selection(page, training)
    _errors(page, training, unit)
    _influences(page, training, unit)
    if more:
        more(page)
    page.heading("Inputs")
    features = [registry.describe(name) for name in training.data.names]
    used = ", ".join(model.features) or "none"
    page.paragraph(f"{len(training.data):,} rows and {len(features)} candidate predictors. The model uses: {used}.")
    page.notes([*notes, *training.notes])
    return page


def _methods(page: Page, training: Training) -> None:
    page.heading("Methods compared")
    page.paragraph(
        f"The grouped scores are on {training.scheme.held_out}, in {len(training.folds)} folds. Features, settings and "
        "the blend were chosen anew inside each fold. The random 70/30 split puts near copies of each test row into "
        "training, so it flatters a model. Judge by the grouped scores."
    )
    weights = {member.method: member.weight for member in training.final.predictor.members}
    rows = [("The model", "", training.grouped, training.random)]
    rows += [(METHODS[name], f"{weights.get(name, 0):.0%}", *scores) for name, scores in training.by_method.items()]
    page.table(
        ("Method", "Weight", "Grouped R2", "Grouped RMSE", "Grouped MAE", "Random R2", "Random RMSE"),
        [(name, weight, round(a.r2, 2), a.rmse, a.mae, round(b.r2, 2), b.rmse) for name, weight, a, b in rows],
    )
    grouped, random = training.grouped.labelled(), training.random.labelled()
    page.table(("The model", *grouped), [("Grouped", *grouped.values()), ("Random", *random.values())])
    if np.isfinite(training.coverage):
        page.paragraph(
            f"The 90% interval, calibrated on the other folds, held {training.coverage:.0%} of held-out values."
        )


def _selection(page: Page, training: Training) -> None:
    page.heading("Feature selection")
    if not training.final.selections:
        page.paragraph("This method was given all the candidate predictors, so there is no selection curve.")
        return
    name, selection = next(iter(training.final.selections.items()))
    figure, (axis,) = plots.panels(height=1.2 + 0.24 * len(selection.rmse))
    labels = ["none", *(plots.plain(f"+ {training.data.names[column]}") for column in selection.columns)]
    axis.plot(100 * selection.rmse / selection.rmse[0], np.arange(len(labels)), "o-", color=plots.BLUE)
    axis.set(yticks=np.arange(len(labels)), yticklabels=labels, xlabel="Cross-validated RMSE (% of the constant's)")
    axis.invert_yaxis()
    page.figure(figure, f"The selection curve of {METHODS[name]}: the error as each predictor is added.")


def _errors(page: Page, training: Training, unit: str) -> None:
    page.heading("Observed against predicted, and the residual map")
    data, rows = training.data, training.tested
    figure, axes = plots.panels(columns=1 if data.xy is None else 2, height=3.9)
    plots.draw_scatter(axes[0], data.target[rows], training.held_out, unit)
    caption = "Held-out predictions. The dotted lines mark a factor of two."
    if data.xy is not None:
        shown = np.ones(len(rows), bool) if data.runs is None else data.runs[rows] == data.runs[rows].min()
        xy, residuals = data.xy[rows][shown], (training.held_out - data.target[rows])[shown]
        place = labels_of(*xy.T)
        dots = plots.draw_residual_dots(axes[1], centres_of(xy, place), group_means(place, residuals))
        plots.add_colour_bar(figure, dots, axes[1], f"Predicted - observed ({unit})")
        caption += f" The map shows {'the mean residual at each site' if data.runs is None else 'the first run'}."
    page.figure(figure, caption)


def _influences(page: Page, training: Training, unit: str) -> None:
    data, predictor = training.data, training.final.predictor
    ranked = [
        c for c in np.argsort(-training.importances) if c in predictor.columns and data.names[c] not in COORDINATES
    ]
    if not ranked:
        return
    page.heading("What matters: held-out importances")
    page.paragraph(
        "How much the held-out RMSE rises when one predictor is shuffled. Related predictors share the credit."
    )
    top = [(registry.describe(data.names[c]), float(training.importances[c])) for c in ranked[:_MOST_IMPORTANCES]]
    rows = [(feature.label, feature.name, rise) for feature, rise in top]
    page.table(("Predictor", "Name", f"Rise ({unit})"), rows, [rise for _, rise in top])
    page.heading("Partial dependence")
    shown = ranked[:_DEPENDENCE_PANELS]
    figure, axes = plots.panels(-(-len(shown) // 3), 3, height=2.6)
    for axis, column in zip(axes, shown, strict=False):
        feature = registry.describe(data.names[column])
        values = np.unique(np.nanpercentile(data.features[:, column], np.linspace(2, 98, 20)))
        axis.plot(values, partial_dependence(predictor, example_rows(data.features), column, values), color=plots.BLUE)
        axis.set_xlabel(plots.plain(fill(feature.label + f" ({feature.unit})" * (feature.unit != "-"), 34)), fontsize=9)
        axis.locator_params(nbins=4)
    for axis in axes[len(shown) :]:
        axis.remove()
    figure.supylabel(plots.plain(f"Mean prediction ({unit})"), fontsize=9)
    page.figure(
        figure, "The mean prediction as one predictor changes and the others stay. It shows a link, not a cause."
    )

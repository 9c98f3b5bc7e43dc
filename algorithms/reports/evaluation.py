"""The report of a map scored against observations."""

from collections.abc import Iterable

import numpy as np

from ..assessment.evaluation import Evaluation
from . import plots
from .page import Page


def evaluation_summary(evaluation: Evaluation, unit: str) -> str:
    scores = evaluation.metrics
    skill = f"explains {scores.r2:.0%} of the variation" if scores.r2 > 0 else "is no better than their own mean"
    return (
        f"Against {scores.count:,} observed values, the map {skill} (R2 {scores.r2:.2f}). It is off by "
        f"{scores.mae:.3g} {unit} on average, and within a factor of two in {scores.fac2:.0%} of them."
    )


def evaluation_report(evaluation: Evaluation, unit: str, notes: Iterable[str]) -> Page:
    page, scores = Page("AirForm: a map against observations"), evaluation.metrics
    page.verdict(evaluation_summary(evaluation, unit), is_warning=not scores.r2 > 0)
    page.table(list(scores.labelled()), [list(scores.labelled().values())])
    figure, (scatter, residuals) = plots.panels(columns=2, height=3.9)
    plots.draw_scatter(scatter, *evaluation.pairs, unit)
    if evaluation.grid is not None:
        drawn = plots.draw_map(
            residuals, evaluation.residuals, evaluation.grid, plots.colour_limit(evaluation.residuals), True
        )
    elif evaluation.xy is not None:
        known = np.isfinite(evaluation.residuals)
        drawn = plots.draw_residual_dots(residuals, evaluation.xy[known], evaluation.residuals[known])
    plots.add_colour_bar(figure, drawn, residuals, f"Predicted - observed ({unit})")
    page.figure(figure, "Observed against predicted, with a factor of two dotted, and the map of residuals.")
    page.notes(notes)
    return page

"""The parts of a report that belong to monitoring sites."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..features import registry
from ..learning.dataset import centres_of
from ..learning.explain import partial_dependence
from ..learning.fitted import example_rows
from ..learning.training import Training
from ..model import Model
from ..monitors.diagnostics import correlation, morans_i, site_levels, site_means
from ..monitors.radii import SIGNIFICANCE, RadiusFit
from ..monitors.readings import Readings
from ..morphology.names import INDICATORS
from ..tables.times import hour_of_day
from . import plots
from .page import Page
from .training import training_report


def monitors_report(model: Model, training: Training, readings: Readings, notes: Iterable[str] = ()) -> Page:
    def add_sections(page: Page) -> None:
        _daily_cycle(page, training, readings, model.quantity.unit)
        _weather(page, readings)
        _clustering(page, training)
        _morphology(page, training)

    return training_report(model, training, notes, add_sections)


def radii_summary(fits: Sequence[RadiusFit]) -> str:
    best = [
        f"{fit.indicator} at {fit.radius:g} m (R2 {fit.r2:.2f})"
        for fit in sorted(fits, key=lambda f: -f.r2)
        if fit.best
    ]
    if not best:
        return f"No indicator is significantly linked to the levels of the {fits[0].sites} sites, at any radius."
    return f"Over {fits[0].sites} sites, the best significant radii are: {'; '.join(best)}."


def radii_report(fits: Sequence[RadiusFit], notes: Iterable[str]) -> Page:
    page = Page("AirForm: the radius of each indicator")
    page.verdict(radii_summary(fits), is_warning=not any(fit.best for fit in fits))
    page.paragraph(
        "Each site counts once, with its mean level. With this many tests, about one in twenty is significant by "
        "chance. Training makes its own choice of radii inside the folds, and does not use this table."
    )
    names, radii = (list(dict.fromkeys(column)) for column in list(zip(*fits, strict=True))[:2])
    figure, (axis,) = plots.panels()
    for name in names:
        own = [fit for fit in fits if fit.indicator == name]
        (line,) = axis.plot(radii, [fit.r2 for fit in own], ".-", label=name)
        axis.plot(
            *([getattr(fit, part) for fit in own if fit.best] for part in ("radius", "r2")),
            "o",
            markersize=10,
            color=line.get_color(),
        )
    axis.set(xlabel="Radius (m)", ylabel="R2", xticks=radii, ylim=(0, None))
    figure.legend(loc="outside right upper", frameon=False)
    page.figure(figure, "R2 against the radius. A large dot marks the best radius, where it is significant.")
    page.heading("R2, with its two-tailed significance")
    cells = {
        (f.indicator, f.radius): f"{f.r2:.2f} (p={f.p_value:.3f}){' best' * f.best}" if np.isfinite(f.r) else "-"
        for f in fits
    }
    page.table(
        ("Indicator", *(f"{radius:g} m" for radius in radii)),
        [(name, *(cells[name, r] for r in radii)) for name in names],
    )
    edges = {fit.radius: fit.edge_sites for fit in fits if fit.edge_sites}
    page.notes(
        [*notes, *(f"The {radius:g} m circle runs off the data at {count} sites." for radius, count in edges.items())]
    )
    return page


def _daily_cycle(page: Page, training: Training, readings: Readings, unit: str) -> None:
    if readings.times is None or readings.averaging != "hour":
        return
    hours = hour_of_day(readings.times[training.tested]).astype(int)
    figure, (axis,) = plots.panels(height=2.8)
    for values, label, colour in (
        (readings.target[training.tested], "Observed", plots.BLUE),
        (training.held_out, "Predicted, held out", plots.ORANGE),
    ):
        axis.plot(np.unique(hours), site_means(values, hours), ".-", color=colour, label=label)
    axis.set(xlabel="Hour of the day", ylabel=plots.plain(unit), xticks=range(0, 24, 3))
    axis.legend(frameon=False)
    page.heading("The daily cycle")
    page.figure(figure, "The mean of each hour, over all sites and days.")


def _weather(page: Page, readings: Readings) -> None:
    columns = dict(readings.values) | (
        {} if readings.wind_speed_m_s is None else {"Wind speed": readings.wind_speed_m_s}
    )
    if readings.times is None or not columns:
        return
    links = {name: correlation(column, readings.target) for name, column in columns.items()}
    page.heading("Correlations with the weather and the other fields")
    page.paragraph(
        "Pearson's r over all readings. Readings close in time are not independent, so no significance is given."
    )
    ranked = sorted(links.items(), key=lambda item: -np.nan_to_num(abs(item[1].r)))
    page.table(("Field", "r", "Readings"), [(name, round(link.r, 2), link.pairs) for name, link in ranked])


def _clustering(page: Page, training: Training) -> None:
    data = training.data.take(training.tested)
    if data.xy is None or data.sites is None:
        return
    xy = centres_of(data.xy, data.sites)
    index, p_value = morans_i(xy, site_means(training.held_out - data.target, data.sites))
    if np.isfinite(index):
        reading = (
            "Nearby sites err alike: the model misses a regional pattern."
            if p_value < SIGNIFICANCE
            else "The errors show no clear clusters."
        )
        page.heading("Do the errors cluster?")
        page.paragraph(f"Moran's I of the sites' held-out residuals is {index:.2f} (p {p_value:.3f}). {reading}")


def _morphology(page: Page, training: Training) -> None:
    data, rows = training.data, []
    if data.sites is None:
        return
    levels, used = site_levels(data.target, data.sites, data.times), training.final.predictor.columns
    for indicator, (label, _) in INDICATORS.items():
        own = [c for c, name in enumerate(data.names) if name.partition("_")[0].removesuffix("mean") == indicator]
        if not own:
            continue
        best = max(own, key=lambda column: (column in used, training.importances[column]))
        low, high = np.percentile(data.features[:, best], [10, 90])
        change = np.diff(
            partial_dependence(training.final.predictor, example_rows(data.features), best, np.array([low, high]))
        )[0]
        direction = "not used" if not change else "more pollution" if change > 0 else "less pollution"
        r = correlation(site_means(data.features[:, best], data.sites), levels).r
        rows.append(
            (
                f"{label} ({indicator})",
                registry.describe(data.names[best]).reach_m,
                float(training.importances[own].sum()),
                direction,
                round(r, 2),
            )
        )
    if rows:
        rows.sort(key=lambda row: -row[2])
        page.heading("Ranking of the morphology indicators")
        page.paragraph(
            "Importance is summed over an indicator's radii. The direction is the model's, from a low to a high "
            "value at the most important radius. Some methods fix it in advance, so the sites' own correlation stands "
            "beside it."
        )
        page.table(
            ("Indicator", "Radius (m)", "Importance", "More of it goes with", "r over sites"),
            rows,
            [row[2] for row in rows],
        )

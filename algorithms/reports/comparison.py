"""The report of plan B against plan A."""

from collections.abc import Iterable

from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from ..assessment.balance import Balance, floor_area_m2, form_of
from ..assessment.comparison import Comparison
from ..assessment.verdicts import STYLES, Verdict
from ..model import Model
from ..morphology.names import INDICATORS
from . import plots
from .page import Cell, Page


def comparison_report(comparison: Comparison, balance: Balance, notes: Iterable[str]) -> Page:
    page, quantity = Page("AirForm: plan B against plan A"), comparison.prediction.quantity
    unit, label = quantity.unit, f"{quantity.pollutant or 'Concentration'} ({quantity.unit})"
    page.verdict(balance.summary(unit), is_warning=balance.mean("change") > 0)
    _maps(page, balance, label, unit)
    page.table(
        ("Verdict", "Area (ha)", "Share (%)"),
        [(name, balance.area_m2(verdict) / 1e4, 100 * balance.share(verdict)) for verdict, (_, name) in STYLES.items()],
    )
    page.heading("Traffic or form?")
    page.paragraph(
        "Form is what B's buildings and trees change while the traffic stays that of A. Traffic is the rest."
    )
    parts = {"form": "From urban form", "traffic": "From traffic", "change": "In all"}
    page.table(("Change", f"Mean ({unit})"), [(name, balance.mean(band)) for band, name in parts.items()])
    page.heading("The two plans")
    page.table(("", "Plan A", "Plan B", "Change (%)"), _side_by_side(comparison, balance, label))
    _trust(page, comparison.prediction.model)
    page.notes(notes)
    return page


def _maps(page: Page, balance: Balance, label: str, unit: str) -> None:
    grid, (change, plan_a, plan_b, *_, verdict) = balance.overview.grid, balance.overview.bands
    figure, axes = plots.panels(columns=2, height=3.9)
    for axis, values, title in zip(axes, (plan_a, plan_b), ("Plan A", "Plan B"), strict=True):
        drawn = plots.draw_map(axis, values, grid, plots.colour_limit(plan_a, plan_b))
        axis.set_title(title)
    plots.add_colour_bar(figure, drawn, axes, label)
    page.figure(figure, "Both plans on one colour scale. Buildings are grey.")

    figure, (left, right) = plots.panels(columns=2, height=4.3)
    drawn = plots.draw_map(left, change, grid, plots.colour_limit(change), is_change=True)
    plots.add_colour_bar(figure, drawn, left, f"B minus A ({unit})")
    classes = plots.draw_map(right, verdict, grid, 1)
    classes.set(
        cmap=ListedColormap([STYLES[kind][0] for kind in Verdict]), clim=(min(Verdict) - 0.5, max(Verdict) + 0.5)
    )
    keys = [Patch(facecolor=colour, edgecolor=plots.GREY, label=name) for colour, name in STYLES.values()]
    figure.legend(handles=keys, loc="outside lower right", ncols=len(keys), frameon=False, fontsize=9)
    left.set_title("Change")
    right.set_title("Verdict")
    page.figure(figure, "Ground that either plan builds on is grey, so building over a hot spot is not a gain.")


def _side_by_side(comparison: Comparison, balance: Balance, label: str) -> list[tuple[Cell, ...]]:
    scenes, grid = (comparison.before, comparison.after), balance.grid
    winds = [(s.wind_from_deg, share) for s, share in comparison.prediction.situations if s.wind_from_deg is not None]
    before, after = (form_of(scene, grid, winds=winds or None) for scene in scenes)
    rows = [(f"Mean {label}", balance.mean("plan_a"), balance.mean("plan_b"))]
    rows += [("Floor area (m2)", floor_area_m2(scenes[0], grid), floor_area_m2(scenes[1], grid))]
    for name in before:
        title, unit = INDICATORS[name]
        rows.append((f"{title}, {name}" + f" ({unit})" * (unit != "-"), before[name], after[name]))
    return [(name, a, b, round(100 * (b / a - 1), 1) if a else None) for name, a, b in rows]


def _trust(page: Page, model: Model) -> None:
    card, threshold = model.card, model.change_threshold
    page.heading("How far to trust this")
    if threshold:
        page.paragraph(
            f"A 20 m block is better or worse if it changes by more than {threshold.share:.1%} of its level plus "
            f"{threshold.share * threshold.floor:.2g} {model.quantity.unit}, background aside. In held-out pairs of "
            f"plans, {threshold.blocks:,} blocks passed that threshold, and {threshold.agreement:.0%} of them changed "
            "in the predicted direction."
        )
    else:
        page.paragraph(
            "This model has no threshold from held-out pairs of plans. So a 20 m block is better or worse only if "
            "the two plans' 90% intervals do not overlap."
        )
    page.paragraph(f"{card.title}. It was trained on {card.trained_on}. Its scores are on {card.validated_on}.")
    page.table(list(card.scores), [list(card.scores.values())])
    page.bullets([*card.limits, *filter(None, [card.credit])])

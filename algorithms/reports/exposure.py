"""The table, summary and report of an exposure assessment."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..arrays import Floats
from ..assessment.exposure import OUTDOORS_M, Exposure
from ..model import Quantity
from . import plots
from .page import Cell, Page, shown

_MOST_RECEPTORS = 50


@dataclass(frozen=True)
class ExposureReport:
    maps: Mapping[str, Exposure]
    """By name: one map, or two plans."""
    limits: Mapping[str, float]
    quantity: Quantity

    @property
    def rows(self) -> list[dict[str, Cell]]:
        """One for each map and standard."""
        return [
            {
                "map": name,
                "standard": standard,
                "limit": limit,
                "mean": own.mean,
                "weighted_mean": own.weighted_mean,
                "highest": own.highest,
                "people": own.people,
                "people_above": float(own.people_above[index]) if self.limits else math.nan,
                "area_m2": own.area_m2,
                "area_above_m2": float(own.area_above_m2[index]) if self.limits else math.nan,
            }
            for name, own in self.maps.items()
            for index, (standard, limit) in enumerate((self.limits or {"none": math.nan}).items())
        ]

    @property
    def summary(self) -> str:
        return " ".join(self._sentences(name, own) for name, own in self.maps.items())

    def page(self, receptors: Mapping[str, Floats], names: list[str], notes: Iterable[str]) -> Page:
        page, unit = Page(f"AirForm: exposure to {self.quantity.pollutant or 'pollution'}"), self.quantity.unit
        page.verdict(self.summary, is_warning=any(own.area_above_m2.any() for own in self.maps.values()))
        page.table(
            ("Map", f"Mean ({unit})", "Population-weighted mean", "Highest", "People", "Open ground (ha)"),
            [(n, e.mean, e.weighted_mean, e.highest, e.people, e.area_m2 / 1e4) for n, e in self.maps.items()],
        )
        if self.limits:
            page.heading(f"Above the limits for one {self.quantity.averaging}")
            page.table(
                ("Standard", f"Limit ({unit})", "Map", "People", "People (%)", "Area (ha)", "Area (%)"),
                [
                    (standard, limit, name, people, 100 * people / own.people, area / 1e4, 100 * area / own.area_m2)
                    for index, (standard, limit) in enumerate(self.limits.items())
                    for name, own in self.maps.items()
                    for people, area in [(float(own.people_above[index].round()), float(own.area_above_m2[index]))]
                ],
            )
            if self.quantity.averaging != "year":
                page.paragraph("The standards allow a few such periods a year above the limit. One is not a breach.")
        self._pictures(page)
        if names:
            page.heading("Receptors")
            rows = sorted(
                zip(names, *(values.tolist() for values in receptors.values()), strict=True), key=_by_last_value
            )
            page.table(("Receptor", *(f"{name} ({unit})" for name in receptors)), rows[:_MOST_RECEPTORS])
            if len(rows) > _MOST_RECEPTORS:
                page.paragraph(f"These are the highest {_MOST_RECEPTORS} of {len(rows):,}.")
        page.heading("Method")
        page.paragraph(
            f"People and receptors in a building get the value of the nearest open ground within {OUTDOORS_M:g} m. "
            "This is outdoor air at street level, at home. It is a screening figure, and no proof of compliance."
        )
        page.notes(notes)
        return page

    def _sentences(self, name: str, own: Exposure) -> str:
        unit, has_people = self.quantity.unit, math.isfinite(own.people)
        text = f"{name}: the mean on open ground is {own.mean:.3g} {unit}"
        text += (
            f", and {shown(round(own.people))} people breathe {own.weighted_mean:.3g} on average."
            if has_people
            else "."
        )
        shares = own.people_above / own.people if has_people else own.area_above_m2 / own.area_m2
        above = [f"{share:.0%} for {standard}" for standard, share in zip(self.limits, shares, strict=True)]
        return text + f" {'People' if has_people else 'Ground'} above the limit: {'; '.join(above)}." * bool(above)

    def _pictures(self, page: Page) -> None:
        label, maps = f"{self.quantity.pollutant} ({self.quantity.unit})", list(self.maps.items())
        top = plots.colour_limit(*(own.overview.bands for _, own in maps))
        figure, axes = plots.panels(columns=len(maps), height=3.9)
        for axis, (name, own) in zip(axes, maps, strict=True):
            drawn = plots.draw_map(axis, own.overview.bands[0], own.overview.grid, top)
            axis.set_title(plots.plain(name))
        plots.add_colour_bar(figure, drawn, axes, label)
        page.figure(figure, "The concentration. Ground with no value is grey.")
        if not math.isfinite(maps[0][1].people):
            return
        figure, (axis,) = plots.panels(height=3)
        for (name, own), colour in zip(maps, (plots.BLUE, plots.ORANGE), strict=False):
            axis.plot(*own.curve, color=colour, label=plots.plain(name))
        for limit in set(self.limits.values()):
            axis.axvline(limit, color=plots.GREY, linestyle=":")
        axis.set(xlabel=plots.plain(label), ylabel="People at this level or above", ylim=(0, None))
        axis.legend(frameon=False)
        page.figure(figure, "How many people breathe how much." + " The limits are dotted." * bool(self.limits))


def _by_last_value(row: tuple[Cell, ...]) -> float:
    """The highest first, and those with no value last."""
    return -row[-1] if isinstance(row[-1], float) and math.isfinite(row[-1]) else math.inf

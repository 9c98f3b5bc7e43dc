"""Two results side by side: linked maps, one colour scale, and their figures."""

import json
from functools import partial
from typing import Any

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDialog, QGridLayout, QGroupBox, QWidget

from ..processing_provider import parameters as p
from ..processing_provider.resources import tr
from .choices import Choices
from .editors import Option, Picker
from .linked_maps import ColourScale, LinkedMaps
from .project_layers import MADE_BY, ROLE, LayerWatch, layer_by_id, layers_of, options_of, overlap
from .runner import Runner
from .widgets import Banner, Figures, Text, Tone, as_tooltip, column, number, row, tool_button
from .work import Results, Work


class SideBySide(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("AirForm: side by side"))
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self.maps, self.sides = LinkedMaps(self), (Side("left"), Side("right"))
        self.scale, self.runner, self.caution, self.agreement = ColourScale(), Runner(), Banner(), Text()
        self.agreement.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._shown: list[tuple[str, str, int]] = []
        whole = tool_button("/mActionZoomFullExtent.svg", tr("Zoom to the whole maps"), self.maps.zoom_to_all)
        halves = QWidget()
        grid = QGridLayout(halves)
        grid.setContentsMargins(0, 0, 0, 0)
        for place, (side, canvas) in enumerate(zip(self.sides, self.maps.canvases, strict=True)):
            for line, part in ((0, side), (1, canvas), (3, side.card)):
                grid.addWidget(part, line, place)
            grid.setColumnStretch(place, 1)
            side.picker.edited.connect(self._choose)
            side.band.edited.connect(self._choose)
        grid.addWidget(row(whole, self.scale, stretched=self.scale), 2, 0, 1, 2)
        grid.setRowStretch(1, 1)
        column(halves, self.agreement, self.caution, self.runner, into=self, margin=10, stretched=halves)
        self.resize(self.fontMetrics().height() * 62, self.fontMetrics().height() * 42)
        LayerWatch(self).changed.connect(self.refresh)

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self.refresh()

    def hideEvent(self, event: Any) -> None:
        # The copies of the layers would keep their files open.
        if not event.spontaneous():
            self._clear()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        layers = [own for own in layers_of([p.RASTERS], True) if own.customProperty(ROLE) not in ("trust", "verdict")]
        layers.sort(key=lambda layer: layer.customProperty(ROLE) == "change")
        for place, side in enumerate(self.sides):
            side.offer(layers, place)
        chosen = [(side.layer.id(), side.layer.source(), side.band_number) for side in self.sides if layers]
        if chosen != self._shown or not chosen:
            self._clear()
            self._shown = chosen
            if chosen:
                self._describe()
            else:
                self.runner.say(tr("The project has no maps yet. Run the design panel, or add rasters."))

    def _choose(self) -> None:
        for side in self.sides:
            side.store()
        self.refresh()

    def _clear(self) -> None:
        self._shown = []
        self.runner.cancel()
        self.maps.show_layers([])
        self.scale.show_scale(())
        self.agreement.hide()
        self.caution.say("")
        for side in self.sides:
            side.figures.show_figures({})
            side.made_by.setText("")

    def _describe(self) -> None:
        work = Work(tr("AirForm: describing two maps"))
        for side in self.sides:
            work.add("airform:describemap", {"INPUT": side.layer, "BAND": side.band_number})
        self.runner.start(work, self._show)

    def _show(self, work: Work) -> None:
        # Imported only now, as its package loads scipy. The work has done that in the background.
        from ..processing_provider.layers.styles import CHANGE, POLLUTION, ramp

        if any(side.layer is None for side in self.sides):
            return
        low, high = _shared_range(work.results)
        colours = CHANGE if low else POLLUTION
        units, pollutants = ({spread[name] for spread in work.results} - {""} for name in ("UNIT", "POLLUTANT"))
        unit = next(iter(units)) if len(units) == 1 else ""
        copies = [side.layer.clone() for side in self.sides]
        for side, copy, spread in zip(self.sides, copies, work.results, strict=True):
            ramp(colours, low, high, unit, side.band_number)(copy)
            side.show_spread(spread)
        self.maps.show_layers(copies)
        self.scale.show_scale(colours, low, high, unit)
        if len(units) > 1 or len(pollutants) > 1:
            self.caution.say(
                tr("These maps differ in their pollutant or unit, so one scale may mislead."), Tone.WARNING
            )
        elif self._shown[0] != self._shown[1] and overlap(*copies):
            self._score(unit)

    def _score(self, unit: str) -> None:
        (left, right), work = self.sides, Work(tr("AirForm: comparing two maps"))
        bands = {"PREDICTED_BAND": left.band_number, "OBSERVED_BAND": right.band_number}
        work.add("airform:evaluate", {"PREDICTED": left.layer, "OBSERVED": right.layer} | bands)
        self.runner.start(work, partial(self._show_agreement, unit))

    def _show_agreement(self, unit: str, work: Work) -> None:
        scores = work.results[0]
        errors = (f"{number(scores[name])} {unit}".strip() for name in ("MAE", "RMSE"))
        text = tr("Left against right, where both have values: R² {}, MAE {}, RMSE {}")
        self.agreement.setText(text.format(number(scores["R2"]), *errors))
        self.agreement.show()


class Side(QWidget):
    """The choice of one map. Its `card` of figures is laid out apart from it."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._choices = Choices(f"side_by_side/{name}")
        self.picker, self.band, self.figures, self.made_by = Picker(), Picker(), Figures(), Text(faint=True)
        self.picker.setToolTip(as_tooltip(tr("Any raster of the project: another plan, model, year or city.")))
        self.band.setToolTip(as_tooltip(tr("The band to show.")))
        self.made_by.setAlignment(Qt.AlignmentFlag.AlignCenter)
        column(row(self.picker, self.band), into=self, margin=0)
        self.card = column(self.figures, self.made_by, None, into=QGroupBox(), margin=4)

    @property
    def layer(self) -> Any:
        return layer_by_id(self.picker.chosen())

    @property
    def band_number(self) -> int:
        return self.band.currentIndex() + 1

    def offer(self, layers: list[Any], usual_place: int) -> None:
        ids, stored = [layer.id() for layer in layers], self._choices.get("layer", "")
        self.picker.offer(options_of(layers), stored if stored in ids or not ids else ids[usual_place % len(ids)])
        bands = range(1, self.layer.bandCount() + 1) if layers else ()
        self.band.offer([Option(str(band), self.layer.bandName(band)) for band in bands], self._choices.get("band", ""))
        self.band.setVisible(len(bands) > 1)

    def store(self) -> None:
        self._choices.set("layer", self.picker.chosen())
        self._choices.set("band", self.band.chosen())

    def show_spread(self, spread: Results) -> None:
        captions = {
            "MEAN": tr("mean"),
            "MEDIAN": tr("median"),
            "P95": tr("95% is below"),
            "MAXIMUM": tr("highest"),
            "AREA_KM2": tr("km² mapped"),
        }
        self.figures.show_figures({caption: number(spread[name]) for name, caption in captions.items()})
        try:
            model = json.loads(self.layer.customProperty(MADE_BY))
            scores = number(model.get("R2")), number(model.get("RMSE"))
            self.made_by.setText(tr("{}: held-out R² {}, RMSE {}").format(model["name"], *scores))
        except (TypeError, ValueError, LookupError, AttributeError):
            self.made_by.setText("")


def _shared_range(spreads: list[Results]) -> tuple[float, float]:
    """Up to a round value that a few spikes do not set, and about zero for maps of a change."""
    low, high = min(spread["P1"] for spread in spreads), max(spread["P99"] for spread in spreads)
    top = 4 * float(f"{max(high, -low) / 4:.2g}") or 1.0
    return -top if low < -top / 20 else 0.0, top

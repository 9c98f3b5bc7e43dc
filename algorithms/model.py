"""A model of places: a fitted predictor with the recipe that feeds it and the card that describes it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from .arrays import Floats
from .assessment.change_threshold import ChangeThreshold
from .features import registry
from .learning.fitted import Fitted
from .limits import MIN_CELL_M
from .modelfile import check, digest_of, load_model

BUILT_IN = Path(__file__).resolve().parents[1] / "resources" / "builtin.airform"


@dataclass(frozen=True)
class Quantity:
    """What a map's numbers are. An empty text means unknown."""

    pollutant: str = ""
    unit: str = "ug/m3"
    averaging: str = ""
    """hour, day, month or year."""
    includes_background: bool = False

    @property
    def tags(self) -> dict[str, str]:
        """As the metadata of a raster file."""
        return {f"AIRFORM_{name.upper()}": str(value) for name, value in asdict(self).items()}

    @classmethod
    def from_tags(cls, tags: Mapping[str, str]) -> Quantity | None:
        pollutant, unit, averaging, background = (tags.get(name, "") for name in cls().tags)
        return cls(pollutant, unit, averaging, background == "True") if "AIRFORM_UNIT" in tags else None


@dataclass(frozen=True)
class Card:
    """What a user should know before relying on the model."""

    title: str
    trained_on: str
    method: str
    validated_on: str
    """What was held out, to follow "on"."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """Held-out scores by label, R2 and RMSE among them."""
    limits: tuple[str, ...] = ()
    credit: str = ""


@dataclass(frozen=True, eq=False)
class Model:
    """prediction = fitted predictor * the `ratio_to` feature * `wind_speed_m_s` / wind speed, each where set."""

    fitted: Fitted
    quantity: Quantity
    card: Card
    cell_m: float | None = None
    """The cells that it was trained on, if it was trained on maps. Coarser maps are means of such cells."""
    ratio_to: str | None = None
    wind_speed_m_s: float | None = None
    change_threshold: ChangeThreshold | None = None
    crs: str = ""
    """The frame of its coordinates, if it uses any."""
    interval_in: str | None = None
    """If set, the interval was calibrated on concentrations as multiples of this feature."""
    units: Mapping[str, str] = field(default_factory=dict)
    """Of the fields that it reads, where a row of units named them."""

    def __post_init__(self) -> None:
        check(self.cell_m is None or self.cell_m >= MIN_CELL_M, "its cell size is too small")
        check(self.wind_speed_m_s is None or self.wind_speed_m_s > 0, "its wind speed is not positive")
        registry.needs(self.features)

    @property
    def features(self) -> tuple[str, ...]:
        """The predictor's columns, and then the features that scale it."""
        return tuple(dict.fromkeys(filter(None, (*self.fitted.names, self.ratio_to, self.interval_in))))

    @cached_property
    def digest(self) -> bytes:
        return digest_of(self)

    def scale(self, features: Floats) -> Floats:
        """The factor from the predictor's output to a concentration at the model's own wind speed."""
        return features[:, self.features.index(self.ratio_to)] if self.ratio_to else np.ones(len(features))

    def interval(self, features: Floats, concentration: Floats) -> tuple[Floats, Floats]:
        """Around a concentration at the model's own wind speed."""
        unit = features[:, self.features.index(self.interval_in)] if self.interval_in else self.scale(features)
        lower, upper = self.fitted.interval(concentration / np.where(unit > 0, unit, 1))
        return np.minimum(lower * unit, concentration), np.maximum(upper * unit, concentration)

    def probe_rows(self) -> Floats:
        return self.fitted.examples[:8]

    def probe(self, rows: Floats) -> Floats:
        predicted = self.fitted.predictor(rows)
        return np.stack([predicted, *self.fitted.interval(predicted)])


@cache
def built_in_model() -> Model:
    return load_model(BUILT_IN, Model)

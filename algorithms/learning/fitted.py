"""A predictor with its features' names and its measures of trust."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..modelfile import check
from .dataset import COORDINATES, sample_rows
from .predictor import Predictor
from .trust import Applicability, Drifter, Interval

_EXAMPLE_ROWS = 48


@dataclass(frozen=True, eq=False)
class Fitted:
    names: tuple[str, ...]
    """The columns of every feature matrix here. Coordinates, if any, come last and play no part in trust."""
    predictor: Predictor
    interval: Interval
    applicability: Applicability | None
    drifter: Drifter | None
    examples: Floats
    """A few training rows: the probes of the model file, and the background that effects are measured against."""

    def __post_init__(self) -> None:
        columns = self.predictor.columns
        check(((columns >= 0) & (columns < len(self.names))).all(), "it uses features that it does not name")
        check(self.examples.ndim == 2 and self.examples.shape[1] == len(self.names), "its examples do not fit")
        for part in (self.applicability, self.drifter):
            check(part is None or len(part.scaling.fill) == self._described, "its trust does not fit its features")

    def dissimilarity(self, features: Floats) -> Floats:
        """In range up to 1. A row with a missing feature is never in range."""
        own = features[:, : self._described]
        distances = self.applicability(own) if self.applicability else np.zeros(len(features))
        return np.where(np.isfinite(own).all(axis=1), distances, np.maximum(distances, 1.01))

    def drift(self, features: Floats, predicted: Floats, xy: Floats) -> Floats:
        if self.drifter is None or not len(features):
            return np.full(len(features), np.nan)
        return self.drifter(features[:, : self._described], predicted, xy)

    @property
    def uses_coordinates(self) -> bool:
        return self._described < len(self.names)

    def elsewhere(self) -> "Fitted":
        """The model for another city, where the residuals at its own sites say nothing."""
        members = tuple(
            replace(member, terms=tuple(term for term in member.terms if (term.columns < self._described).all()))
            for member in self.predictor.members
        )
        own = slice(self._described)
        return replace(self, names=self.names[own], predictor=Predictor(members), examples=self.examples[:, own])

    @property
    def _described(self) -> int:
        return sum(name not in COORDINATES for name in self.names)


def example_rows(features: Floats, seed: int = 0) -> Floats:
    return features[sample_rows(len(features), _EXAMPLE_ROWS, seed)]

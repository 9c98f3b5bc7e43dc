"""From feature values to a concentration: scaling, forms, a link, and a blend of several such members."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ..arrays import Floats, Integers, batches
from ..modelfile import check
from .forms import Form

_SKEWED = 1.5
_LOG_SHIFT_OF_MEAN = 0.05
_CHUNK_ROWS = 1 << 15


@dataclass(frozen=True, eq=False)
class Scaling:
    """Per column: fill what is missing, clip, take log(x + shift) where the shift is positive, then standardise."""

    fill: Floats
    low: Floats
    high: Floats
    log_shift: Floats
    centre: Floats
    spread: Floats

    def __post_init__(self) -> None:
        parts = self.fill, self.low, self.high, self.log_shift, self.centre, self.spread
        check(all(part.shape == (len(self.fill),) for part in parts), "its scaling arrays differ in length")

    @classmethod
    def filling(cls, values: Floats) -> Scaling:
        """Only fills gaps, with the column's median."""
        fill = np.array([_median(column) for column in values[:: len(values) // 2000 + 1].T])
        zero = np.zeros(len(fill))
        return cls(fill, zero - np.inf, zero + np.inf, zero, zero, zero + 1)

    @classmethod
    def standard(cls, values: Floats, logs: bool = False, clip: bool = False) -> Scaling:
        """With `logs`, columns of skewed amounts are logged. With `clip`, values are held to the range seen here."""
        scaling = cls.filling(values)
        filled = scaling(values)
        low, high = filled.min(axis=0), filled.max(axis=0)
        if clip:
            scaling = replace(scaling, low=low, high=high)
        if logs:
            mean, deviation = filled.mean(axis=0), filled - filled.mean(axis=0)
            square = deviation * deviation
            skewed = (low >= 0) & ((square * deviation).mean(axis=0) > _SKEWED * square.mean(axis=0) ** 1.5)
            scaling = replace(scaling, log_shift=np.where(skewed & (high > low), _LOG_SHIFT_OF_MEAN * mean, 0.0))
            filled = scaling(values)
        return replace(scaling, centre=filled.mean(axis=0), spread=np.where(high > low, filled.std(axis=0), 1.0))

    def take(self, columns: Integers) -> Scaling:
        parts = self.fill, self.low, self.high, self.log_shift, self.centre, self.spread
        return Scaling(*(part[columns] for part in parts))

    def __call__(self, values: Floats) -> Floats:
        scaled = np.where(np.isfinite(values), values, self.fill)
        if np.isfinite(self.low).any() or np.isfinite(self.high).any():
            np.clip(scaled, self.low, self.high, out=scaled)
        if (logged := self.log_shift > 0).any():
            scaled[:, logged] = np.log(np.maximum(scaled[:, logged], 0) + self.log_shift[logged])
        scaled -= self.centre
        scaled /= self.spread
        return scaled


@dataclass(frozen=True, eq=False)
class Term:
    """A form on some columns of the feature matrix."""

    columns: Integers
    scaling: Scaling
    form: Form

    def __post_init__(self) -> None:
        width = len(self.columns)
        check(self.columns.shape == self.scaling.fill.shape and self.form.accepts(width), "its arrays do not fit")

    def __call__(self, features: Floats) -> Floats:
        return self.form(self.scaling(features[:, self.columns]))


@dataclass(frozen=True, eq=False)
class Member:
    """One fitted method. Its score is the sum of its terms.

    With the log link, the mean is gain * exp(score) - shift. The gain corrects the back-transform.
    """

    method: str
    terms: tuple[Term, ...]
    link: str = "identity"
    gain: float = 1.0
    shift: float = 0.0
    ceiling: float = 30.0
    """The largest score that the log link exponentiates."""
    zero_gate: Term | None = None
    """The log-odds of a structural zero."""
    weight: float = 1.0

    def __post_init__(self) -> None:
        check(self.terms and self.link in ("identity", "log"), "a member has no terms, or an unknown link")

    def __call__(self, features: Floats) -> Floats:
        mean = np.sum([term(features) for term in self.terms], axis=0, dtype=float)
        if self.link == "log":
            mean = self.gain * np.exp(np.minimum(mean, self.ceiling)) - self.shift
        if self.zero_gate:
            mean *= expit(-self.zero_gate(features))
        return np.maximum(mean, 0)

    @property
    def columns(self) -> Integers:
        return np.unique(np.concatenate([term.columns for term in (*self.terms, self.zero_gate) if term]))

    def with_terms(self, change: Callable[[Term], Term]) -> Member:
        return replace(self, terms=tuple(map(change, self.terms)), zero_gate=self.zero_gate and change(self.zero_gate))


@dataclass(frozen=True, eq=False)
class Predictor:
    """A weighted sum of members. It is never negative."""

    members: tuple[Member, ...]

    def __post_init__(self) -> None:
        check(self.members and all(member.weight >= 0 for member in self.members), "it has no usable members")

    def __call__(self, features: Floats) -> Floats:
        prediction = np.zeros(len(features))
        for rows in batches(len(features), _CHUNK_ROWS):
            for member in self.members:
                prediction[rows] += member.weight * member(features[rows])
        return prediction

    @property
    def columns(self) -> Integers:
        return np.unique(np.concatenate([member.columns for member in self.members]))

    def on_columns(self, kept: Integers) -> Predictor:
        """The same predictor for a matrix that holds only the sorted columns `kept`."""

        def renumbered(term: Term) -> Term:
            return replace(term, columns=np.searchsorted(kept, term.columns))

        return Predictor(tuple(member.with_terms(renumbered) for member in self.members))


def log_shift(target: Floats) -> float:
    """The c of log(y + c): enough to make true zeros ordinary data, and none where all values are well above zero."""
    return max(0.0, 0.1 * (float(np.abs(target).mean()) or 1.0) - float(target.min()))


def _median(column: Floats) -> float:
    known = column[np.isfinite(column)]
    return float(np.median(known)) if len(known) else 0.0

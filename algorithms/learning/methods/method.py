"""What a method is, and the steps that all methods share: scaling, the log target, and feature selection."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats, Integers
from ...progress import checkpoint
from ..dataset import Dataset, sample_rows
from ..forms import Form
from ..predictor import Member, Scaling, Term, log_shift
from ..selection import Selection, select_by_refitting, select_linear
from ..settings import Settings
from ..validation import Split

Parameters = Mapping[str, Any]

_ROWS_FOR_REFITTING = 5000
_ROWS_FOR_GAIN = 10_000
# A log model may exceed the largest value that it saw by this factor, but not explode. A new plan may have far more
# traffic than the simulated ones, while monitors stand at a city's hot spots.
_HEADROOM_FOR_PLANS, _HEADROOM = 10.0, 2.0


class Problem(NamedTuple):
    """Scaled inputs with no gaps, and a target on the scale that the method fits."""

    inputs: Floats
    target: Floats
    signs: Integers
    splits: Sequence[Split]
    """Grouped folds of these rows, for a method that tunes itself. There may be none."""
    seed: int


class Fit(NamedTuple):
    form: Form
    link: str = "identity"
    columns: Integers | None = None
    """The inputs that the form takes, if not all."""
    zero_gate: Form | None = None


@dataclass(frozen=True)
class Method:
    fit: Callable[[Problem, Parameters], Fit]
    scaling: Callable[[Floats], Scaling] = Scaling.standard
    log_target: bool = False
    selects: bool = False
    """Whether `auto` selection picks its features, by least squares."""
    samples_rows: bool = False
    library: str | None = None
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The values that a search tries."""
    residuals: Callable[[Dataset, Floats], Term | None] | None = None
    """Fits one more term to what the first leaves over."""


@dataclass(frozen=True)
class Candidate:
    """A method with one set of hyperparameters."""

    name: str
    method: Method
    parameters: Parameters = field(default_factory=dict)

    def fit(self, data: Dataset, splits: Sequence[Split], settings: Settings) -> tuple[Member, Selection | None]:
        columns, selection = data.predictors, self._select(data, splits, settings)
        if selection is not None:
            selection = selection._replace(columns=columns[selection.columns])
            columns = selection.columns
        return self._fit_columns(data, columns, splits, settings), selection

    def _select(self, data: Dataset, splits: Sequence[Split], settings: Settings) -> Selection | None:
        columns = data.predictors
        if not splits or self.name == "constant" or settings.selection == "none":
            return None
        if settings.selection == "forward" and self.name not in ("linear", "loglinear"):

            def predict(trial: Integers, split: Split) -> Floats:
                checkpoint()
                rows = split.train[sample_rows(len(split.train), _ROWS_FOR_REFITTING, settings.seed)]
                member = self._fit_columns(data.take(rows), columns[trial], [], settings)
                return member(data.features[split.test])

            return select_by_refitting(predict, len(columns), data.target, splits)
        if not self.method.selects:
            return None
        values = data.features[:, columns]
        # Few sites can support only few features, and only clear gains.
        most, least_gain = int(np.clip(data.evidence // 4, 3, 20)), float(np.clip(0.5 / data.evidence, 1e-3, 0.02))
        return select_linear(self.method.scaling(values)(values), self._target(data.target), splits, most, least_gain)

    def _target(self, target: Floats) -> Floats:
        return np.log(target + log_shift(target)) if self.method.log_target else target

    def _fit_columns(self, data: Dataset, columns: Integers, splits: Sequence[Split], settings: Settings) -> Member:
        values, target = data.features[:, columns], self._target(data.target)
        scaling = self.method.scaling(values)
        rows: Any = slice(None)
        if self.method.samples_rows:
            rows, splits = sample_rows(len(data), settings.kernel_rows, settings.seed), []
        problem = Problem(scaling(values[rows]), target[rows], data.signs[columns], splits, settings.seed)
        fit = self.method.fit(problem, self.parameters)
        if fit.columns is not None:
            columns, scaling = columns[fit.columns], scaling.take(fit.columns)
        terms = [Term(columns, scaling, fit.form)]
        if self.method.residuals and (extra := self.method.residuals(data, target - terms[0](data.features))):
            terms.append(extra)
        headroom = _HEADROOM if data.plans is None else _HEADROOM_FOR_PLANS
        member = Member(
            self.name,
            tuple(terms),
            "log" if self.method.log_target else fit.link,
            ceiling=float(np.log(headroom * (np.abs(data.target).max() + log_shift(data.target)))),
            zero_gate=Term(columns, scaling, fit.zero_gate) if fit.zero_gate else None,
        )
        return _unbiased(member, data, settings.seed) if self.method.log_target else member


def _unbiased(member: Member, data: Dataset, seed: int) -> Member:
    """exp() of a mean of logs is a median. The gain restores the mean of the training data."""
    rows, shift = sample_rows(len(data), _ROWS_FOR_GAIN, seed), log_shift(data.target)
    gain = (data.target[rows] + shift).mean() / member(data.features[rows]).mean()
    return replace(member, gain=float(gain), shift=shift)

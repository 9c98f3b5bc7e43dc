"""Nested validation: features, hyperparameters and the blend are all chosen without seeing the rows that score them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..progress import Progress, checkpoint
from ..workers import run_in_order
from .blending import fitted_weights, hedged_weights
from .dataset import Dataset, labels_of
from .methods.method import Candidate
from .predictor import Member, Predictor
from .selection import Selection
from .settings import Settings
from .validation import Scheme, Split

_ROWS_TO_FIT_A_BLEND = 1500


class Choice(NamedTuple):
    """What the procedure settles on, given some training rows."""

    predictor: Predictor
    by_method: dict[str, Member]
    """Each method with its best hyperparameters."""
    candidates: list[Candidate]
    """Those of the predictor's members."""
    selections: dict[str, Selection]


@dataclass
class _Task:
    """One set of training rows. Inner and outer folds often share theirs, so each is fitted once."""

    rows: Integers
    asked: Integers
    """The rows that some inner fold wants predicted."""
    keeps_members: bool = False


class _Outcome(NamedTuple):
    member: Member | None
    selection: Selection | None
    predicted: Floats


def choose_for_each(
    trainings: Sequence[Integers],
    data: Dataset,
    scheme: Scheme,
    candidates: Sequence[Candidate],
    settings: Settings,
    progress: Progress,
) -> list[Choice]:
    """Run the whole procedure once for each set of training rows."""
    has_choice = len(candidates) > 2 or settings.method == "auto"
    inner = [scheme.splits(rows) if has_choice else [] for rows in trainings]
    tasks = {_key(rows): _Task(rows, rows[:0], keeps_members=True) for rows in trainings}
    for train, test in (split for splits in inner for split in splits):
        task = tasks.setdefault(_key(train), _Task(train, test))
        task.asked = np.union1d(task.asked, test)
    outcomes = _fit_all(tasks, data, scheme, candidates, settings, progress)

    def choose(rows: Integers, splits: list[Split]) -> Choice:
        best, weights = _best_trials(candidates, np.zeros(len(candidates))), None
        if splits:
            predicted = np.hstack([_predicted(outcomes[_key(s.train)], tasks[_key(s.train)], s.test) for s in splits])
            tested = data.take(np.concatenate([split.test for split in splits]))
            errors = predicted - tested.target
            best = _best_trials(candidates, (errors**2).mean(axis=1))
            if settings.method == "auto":
                weights = _blend_weights(errors[best], tested)
        if weights is None:
            weights = np.eye(len(best))[-1 if settings.method != "auto" else 0]
        own = outcomes[_key(rows)]
        members = [member for index in best if (member := own[index].member)]
        return Choice(
            Predictor(tuple(replace(m, weight=float(w)) for m, w in zip(members, weights, strict=True) if w)),
            {member.method: member for member in members},
            [candidates[index] for index, weight in zip(best, weights, strict=True) if weight],
            {candidates[index].name: selection for index in best if (selection := own[index].selection)},
        )

    return [choose(rows, splits) for rows, splits in zip(trainings, inner, strict=True)]


def _fit_all(
    tasks: dict[bytes, _Task],
    data: Dataset,
    scheme: Scheme,
    candidates: Sequence[Candidate],
    settings: Settings,
    progress: Progress,
) -> dict[bytes, list[_Outcome]]:
    def fit(task: _Task) -> list[_Outcome]:
        training, asked = data.take(task.rows), data.features[task.asked]
        splits = scheme.splits_within(task.rows)
        outcomes = []
        for candidate in candidates:
            checkpoint()
            member, selection = candidate.fit(training, splits, settings)
            predicted = member(asked) if len(asked) else np.zeros(0)
            outcomes.append(_Outcome(member if task.keeps_members else None, selection, predicted))
        return outcomes

    jobs = (partial(fit, task) for task in tasks.values())
    return dict(zip(tasks, run_in_order(jobs, len(tasks), progress), strict=True))


def _key(rows: Integers) -> bytes:
    return rows.tobytes()


def _predicted(outcomes: list[_Outcome], task: _Task, rows: Integers) -> Floats:
    return np.stack([outcome.predicted[np.searchsorted(task.asked, rows)] for outcome in outcomes])


def _best_trials(candidates: Sequence[Candidate], losses: Floats) -> list[int]:
    """For each method, in order, the index of its best hyperparameters."""
    best: dict[str, int] = {}
    for index, candidate in enumerate(candidates):
        if losses[index] < losses[best.setdefault(candidate.name, index)]:
            best[candidate.name] = index
    return list(best.values())


def _blend_weights(errors: Floats, tested: Dataset) -> Floats:
    if tested.evidence >= _ROWS_TO_FIT_A_BLEND:
        return fitted_weights(errors)
    return hedged_weights(errors, np.arange(len(tested)) if tested.sites is None else labels_of(tested.sites))

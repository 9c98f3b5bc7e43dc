"""The one learning pipeline: rows in, a validated model and the evidence for it out."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Floats, Integers, group_means
from ..assessment.metrics import Metrics, score
from ..blas import single_threaded_blas
from ..errors import InputError
from ..progress import Progress, silent, stage
from ..workers import run_all
from .dataset import COORDINATES, Dataset, labels_of, sample_rows
from .explain import permuted_squared_errors
from .fitted import Fitted, example_rows
from .methods.catalogue import candidates_for
from .nested import Choice, choose_for_each
from .predictor import Predictor
from .settings import Settings
from .trust import Applicability, Drifter, Interval
from .validation import Scheme, Split, choose_scheme, random_split

_LEAST_ROWS = 5
_ROWS_FOR_IMPORTANCE = 2000
_PAIRS_FOR_IMPORTANCE = 40_000


@dataclass(frozen=True, eq=False)
class Training:
    data: Dataset
    settings: Settings
    fitted: Fitted
    final: Choice
    """The procedure's outcome on all rows, on the dataset's own columns."""
    scheme: Scheme
    folds: list[tuple[Split, Choice]]
    tested: Integers
    """The rows that were held out, in the order of `held_out`."""
    held_out: Floats
    grouped: Metrics
    random: Metrics
    by_method: dict[str, tuple[Metrics, Metrics]]
    """Each method alone, grouped and on the random split."""
    importances: Floats
    """For each of the dataset's columns, the rise in held-out RMSE when it is shuffled."""
    coverage: float
    """The share of held-out values inside an interval that was calibrated on the other folds."""
    notes: tuple[str, ...]

    @property
    def headline(self) -> Metrics:
        return self.random if self.settings.validation == "random" else self.grouped

    @property
    def between_sites(self) -> Metrics | None:
        """For repeated readings: the held-out scores of the sites' means, which following the weather cannot earn."""
        if self.data.sites is None or self.data.times is None or self.scheme.forward:
            return None
        site = labels_of(self.data.sites[self.tested])
        sides = self.data.target[self.tested], self.held_out
        means = [group_means(site, values) for values in sides]
        return score(means[0], means[1]) if len(site) >= 2 * len(means[0]) else None

    @property
    def gain_over_constant(self) -> float:
        """The share of the constant's held-out RMSE that the model removes."""
        constant = self.by_method["constant"][0].rmse
        return 1 - self.grouped.rmse / constant if constant else 0.0


@single_threaded_blas()
def train(data: Dataset, settings: Settings | None = None, progress: Progress = silent) -> Training:
    settings = settings or Settings()
    _require_something_to_learn(data)
    notes: list[str] = []
    candidates, scheme = candidates_for(data, settings, notes), choose_scheme(data, settings)
    everything = np.arange(len(data))
    splits, shuffled = scheme.splits(everything), random_split(len(data), settings.seed)
    trainings = [everything, shuffled.train, *(split.train for split in splits)]
    final, on_random, *choices = choose_for_each(trainings, data, scheme, candidates, settings, stage(progress, 0, 0.9))
    folds = list(zip(splits, choices, strict=True))
    tested = np.concatenate([split.test for split in splits])
    predicted = [choice.predictor(data.features[split.test]) for split, choice in folds]
    held_out, observed = np.concatenate(predicted), data.target[tested]
    importances = _importances(data, folds, settings.seed, stage(progress, 0.9, 0.98))

    def alone(name: str) -> tuple[Metrics, Metrics]:
        grouped = np.concatenate([choice.by_method[name](data.features[split.test]) for split, choice in folds])
        return score(observed, grouped), score(data.target[shuffled.test], on_random.by_method[name](random_rows))

    random_rows = data.features[shuffled.test]
    return Training(
        data=data,
        settings=settings,
        fitted=_with_trust(data, final, importances, scheme, _interval(data, tested, held_out), settings.seed),
        final=final,
        scheme=scheme,
        folds=folds,
        tested=tested,
        held_out=held_out,
        grouped=score(observed, held_out),
        random=score(data.target[shuffled.test], on_random.predictor(random_rows)),
        by_method={name: alone(name) for name in final.by_method},
        importances=importances,
        coverage=_cross_coverage(data, splits, predicted),
        notes=tuple(notes),
    )


def refit(training: Training, rows: Integers) -> Predictor:
    """The final blend of methods, fitted again on other rows."""
    data, members = training.data.take(rows), training.final.predictor.members
    fits = [c.fit(data, training.scheme.splits_within(rows), training.settings) for c in training.final.candidates]
    return Predictor(tuple(replace(fit, weight=member.weight) for (fit, _), member in zip(fits, members, strict=True)))


def _require_something_to_learn(data: Dataset) -> None:
    if len(data) < _LEAST_ROWS:
        raise InputError(f"There are {len(data)} usable rows, and training needs at least {_LEAST_ROWS}.")
    if not len(data.predictors):
        raise InputError("No predictor varies between the rows. Give layers or fields that differ between the sites.")
    if np.ptp(data.target) == 0:
        raise InputError(f"Every concentration is {data.target[0]:g}, so there is nothing to learn.")


def _interval(data: Dataset, rows: Integers, predicted: Floats) -> Interval:
    return Interval.calibrate(predicted, data.target[rows], data.take(rows).evidence)


def _cross_coverage(data: Dataset, splits: list[Split], predicted: list[Floats]) -> float:
    if len(splits) < 2:
        return float("nan")
    inside = []
    for fold, split in enumerate(splits):
        others = [other for other in range(len(splits)) if other != fold]
        rows, values = np.concatenate([splits[o].test for o in others]), np.concatenate([predicted[o] for o in others])
        lower, upper = _interval(data, rows, values)(predicted[fold])
        inside.append((data.target[split.test] >= lower) & (data.target[split.test] <= upper))
    return float(np.concatenate(inside).mean())


def _importances(data: Dataset, folds: list[tuple[Split, Choice]], seed: int, progress: Progress) -> Floats:
    most = min(_ROWS_FOR_IMPORTANCE, max(200, _PAIRS_FOR_IMPORTANCE // len(data.names))) // len(folds) + 1

    def squares(split: Split, choice: Choice) -> Floats:
        random = np.random.default_rng(seed)
        # A small fold is repeated, each time with other donors. Donors come from all rows, since a feature that
        # hardly varies within one area may still matter between areas.
        rows = np.resize(split.test[sample_rows(len(split.test), most, seed)], most)
        features, target = data.features[rows], data.target[rows]
        donors = data.features[random.integers(len(data), size=most)]
        base = ((choice.predictor(features) - target) ** 2).sum()
        return np.append(permuted_squared_errors(choice.predictor, features, target, donors), base) * len(split.test)

    totals = np.sum(run_all([partial(squares, *fold) for fold in folds], progress), axis=0)
    rmse = np.sqrt(totals / (most * sum(len(split.test) for split, _ in folds)))
    return rmse[:-1] - rmse[-1]


def _with_trust(
    data: Dataset, final: Choice, importances: Floats, scheme: Scheme, interval: Interval, seed: int
) -> Fitted:
    used = final.predictor.columns
    described = np.array([column for column in used if data.names[column] not in COORDINATES], dtype=int)
    features, applicability, drifter = data.features[:, described], None, None
    if len(described):
        applicability = Applicability.fit(features, importances[described], scheme.folds, seed)
        drifter = None if data.xy is None else Drifter.fit(features, data.target, data.xy, data.runs, seed)
    names, examples = tuple(data.names[column] for column in used), example_rows(data.features, seed)[:, used]
    return Fitted(names, final.predictor.on_columns(used), interval, applicability, drifter, examples)

"""What a training run says about its model, in plain words."""

import math

from ..model import Card
from .settings import METHODS
from .training import Training

# With few sites, a smaller gain than this arises by chance.
_LEAST_GAIN = 0.02
_LEAST_R2 = 0.02
_GRADES = ((0.7, "Good"), (0.4, "Fair"), (-math.inf, "Weak"))


def has_skill(training: Training) -> bool:
    return training.gain_over_constant > _LEAST_GAIN and training.grouped.r2 > _LEAST_R2


def verdict(training: Training, unit: str) -> str:
    scores, held_out = training.grouped, training.scheme.held_out
    if not has_skill(training):
        return (
            f"No skill: on {held_out}, this model is no better than the constant, which guesses the mean everywhere "
            f"(R2 {scores.r2:.2f}). Do not rely on its maps."
        )
    grade = next(word for least, word in _GRADES if scores.r2 >= least)
    return (
        f"{grade}: on {held_out}, this model explains {max(scores.r2, 0):.0%} of the variation (R2 {scores.r2:.2f}). "
        f"It is off by {scores.mae:.3g} {unit} on average, against {training.by_method['constant'][0].mae:.3g} for a "
        f"guess of the mean.{_in_space(training)}"
    )


def _in_space(training: Training) -> str:
    if (scores := training.between_sites) is None:
        return ""
    if scores.r2 > _LEAST_R2:
        return f" Of the differences between sites, which a map shows, it explains {scores.r2:.0%}."
    return " But it only follows changes in time: it cannot tell one site from another, so do not rely on its maps."


def method_of(training: Training) -> str:
    members = sorted(training.final.predictor.members, key=lambda member: -member.weight)
    if len(members) == 1:
        return METHODS[members[0].method]
    return "a blend of " + ", ".join(f"{METHODS[member.method]} ({member.weight:.0%})" for member in members)


def card_of(training: Training, title: str, trained_on: str, limits: tuple[str, ...]) -> Card:
    scores = {label: value for label, value in training.grouped.labelled().items() if math.isfinite(value)}
    if not has_skill(training):
        limits = ("In validation it was no better than a constant.", *limits)
    return Card(title, trained_on, method_of(training), training.scheme.held_out, scores, limits)

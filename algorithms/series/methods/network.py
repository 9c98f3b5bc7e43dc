"""MLP-PCA: a neural network predicts the scores of the maps' principal components."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...learning.forms import Mlp
from ...learning.libraries import from_mlp, require
from ...learning.predictor import Scaling
from ...progress import checkpoint
from ..components import principal_components
from .basis import BasisMaps, with_constant
from .lesson import Lesson

COMPONENT_COUNTS = (20, 30, 40, 50, 60)

_HIDDEN = (200, 200)
_MAPS_TO_CHOOSE_ON = 200
_FOLDS = 5
_MOST_EPOCHS = 5000
# Training ends when this many epochs have not lowered the loss by a share of the scores' variance.
_PATIENCE = 20
_LEAST_GAIN = 1e-4


@dataclass(frozen=True, eq=False)
class NetworkMaps(BasisMaps):
    scaling: Scaling
    network: Mlp

    def encode(self, columns: Floats) -> Floats:
        return with_constant(self.network(self.scaling(columns[:, : len(self.scaling.fill)])))


def fit_network(lesson: Lesson) -> NetworkMaps:
    """One network with an output for each component, which trains far faster than a network for each."""
    scaling, count = Scaling.standard(lesson.readings), lesson.settings.components or max(COMPONENT_COUNTS)
    components = principal_components(lesson.gram(False), count, lesson.maps.cell_count)
    network = _trained(scaling(lesson.readings), components.scores, lesson)
    return NetworkMaps(lesson.maps.mixed(components.recipes, False), scaling, network)


def choose_components(lesson: Lesson) -> int:
    """By the MAE of five-fold cross-validation on the first maps. A fold's one network is scored at every count.

    The lesson may have gaps, which the scaling fills with medians.
    """
    count = min(len(lesson), _MAPS_TO_CHOOSE_ON)
    gram, sample, errors = lesson.gram(False), lesson.maps.sample(count), np.zeros(len(COMPONENT_COUNTS))
    for held_out in np.array_split(np.arange(count), min(_FOLDS, count)):
        rows = np.setdiff1d(np.arange(count), held_out)
        scaling = Scaling.standard(lesson.readings[rows])
        components = principal_components(gram[np.ix_(rows, rows)], max(COMPONENT_COUNTS), lesson.maps.cell_count)
        network = _trained(scaling(lesson.readings[rows]), components.scores, lesson)
        scores, basis = with_constant(network(scaling(lesson.readings[held_out]))), components.recipes @ sample[rows]
        errors += [np.abs(scores[:, : n + 1] @ basis[: n + 1] - sample[held_out]).sum() for n in COMPONENT_COUNTS]
    return COMPONENT_COUNTS[int(errors.argmin())]


def _trained(inputs: Floats, scores: Floats, lesson: Lesson) -> Mlp:
    # One scale for all scores, so that the loss is the maps' own squared error.
    scale = float(scores.std()) or 1.0
    inputs, targets = inputs.astype(np.float32), (scores / scale).astype(np.float32)
    random = np.random.RandomState(lesson.settings.seed)
    network = require("sklearn.neural_network").MLPRegressor(hidden_layer_sizes=_HIDDEN, random_state=random)
    best, best_epoch = np.inf, 0
    for epoch in range(_MOST_EPOCHS):
        checkpoint()
        network.partial_fit(inputs, targets if targets.shape[1] > 1 else targets[:, 0])
        if network.loss_ < best - _LEAST_GAIN:
            best, best_epoch = network.loss_, epoch
        if epoch - best_epoch >= _PATIENCE:
            break
    form = from_mlp(network)
    return Mlp((*form.weights[:-1], form.weights[-1] * scale), (*form.biases[:-1], form.biases[-1] * scale))

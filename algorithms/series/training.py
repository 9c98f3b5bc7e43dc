"""Training a map series: validate the method beside its baselines, and then fit it to all the maps."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Floats, Integers
from ..blas import single_threaded_blas
from ..model import Card, Quantity
from ..progress import Progress, checkpoint, silent, stage
from ..workers import run_in_order
from .methods.lesson import Lesson
from .methods.network import choose_components
from .model import SeriesModel
from .settings import METHODS, Settings
from .study import Study
from .surrogate import Surrogate
from .validation import Scores, Split, Validation, splits_of, try_mean_map, try_outages, try_surrogate

_EXAMPLES = 6
_SKILFUL_SHARE_OF_ERROR = 0.95
_ROUGH_SHARE_OF_MEAN = 0.4
_LIMITS = (
    "It copies the archive's dispersion model, with that model's errors. The scores are against maps, not monitors.",
    "It knows the archive's area, buildings and sources only. After a new road or a moved station, train it again.",
)


@dataclass(frozen=True, eq=False)
class Training:
    model: SeriesModel
    study: Study
    terrain: Integers
    """The class of each cell."""
    settings: Settings
    method: str
    validations: Mapping[str, Validation]
    mean_map: Validation
    outages: Mapping[int, Scores]
    """Of the last split, by the number of stations that are out."""

    @property
    def validation(self) -> Validation:
        return self.validations[self.method]

    @property
    def warning(self) -> str:
        """Empty if the model does well."""
        scores = self.validation.scores
        if scores.mae > _SKILFUL_SHARE_OF_ERROR * self.mean_map.scores.mae:
            return "The predictors tell little or nothing. Do not rely on it."
        if scores.nmae > _ROUGH_SHARE_OF_MEAN:
            return f"The maps are rough: the error is {scores.nmae:.0%} of their mean. Add maps or stations."
        return ""

    @property
    def verdict(self) -> str:
        scores, unit = self.validation.scores, self.model.quantity.unit
        return (
            f"On {self.model.card.validated_on}, the mean error is {scores.mae:.3g} {unit}, where the maps average "
            f"{scores.mean:.3g}. RMSE is {scores.rmse:.3g} and R2 {scores.r2:.3f}. Always giving the mean map would "
            f"err by {self.mean_map.scores.mae:.3g}. {self.warning}"
        ).strip()


def train_series(
    study: Study, settings: Settings, quantity: Quantity, terrain: Integers | None = None, progress: Progress = silent
) -> Training:
    """`terrain` is a raster of classes. With none, all cells are of one class."""
    # As a job on a worker thread, so that any step can stop at a checkpoint.
    (training,) = run_in_order([partial(_train, study, settings, quantity, terrain)], 1, progress)
    return training


@single_threaded_blas()
def _train(study: Study, settings: Settings, quantity: Quantity, terrain: Integers | None) -> Training:
    maps, splits = study.maps, splits_of(len(study.maps), settings.training_sizes)
    classes = np.zeros(maps.cell_count, np.int8) if terrain is None else terrain[maps.has_value]
    lesson = Lesson(maps, study.columns, study.fields, classes, settings)
    if settings.method == "mlp" and settings.components is None:
        settings = replace(settings, components=choose_components(lesson.first(splits[0].size)))
        lesson = replace(lesson, settings=settings)
    asked = "kernel" if settings.method == "auto" else settings.method
    validations, outages = {}, {}
    for method, span in {"ridge": (0.0, 0.1), asked: (0.1, 0.8)}.items():
        validations[method], outages[method] = _validate(method, lesson, splits, stage(checkpoint, *span))
    chosen = min(validations, key=lambda name: _loss(validations[name].scores)) if settings.method == "auto" else asked
    checkpoint(0.8)
    mean_map = Validation([try_mean_map(lesson, split) for split in splits])
    quantity = replace(quantity, averaging=study.stamps.averaging)
    card = _card(study, quantity, chosen, validations[chosen])
    surrogate, examples = Surrogate.fit(chosen, lesson), _examples(study.columns)
    model = SeriesModel(surrogate, study.fields, study.layout, maps.has_value, quantity, card, examples)
    return Training(model, study, classes, settings, chosen, validations, mean_map, outages[chosen])


def _validate(
    method: str, lesson: Lesson, splits: list[Split], progress: Progress
) -> tuple[Validation, dict[int, Scores]]:
    trials, outages = [], {}
    for done, split in enumerate(splits):
        progress(done / len(splits))
        surrogate = Surrogate.fit(method, lesson.first(split.size))
        trials.append(try_surrogate(surrogate, lesson, split))
        if split is splits[-1]:
            outages = try_outages(surrogate, lesson, split)
        # Its basis is large, and the next one is about to be built.
        del surrogate
    return Validation(trials), outages


def _loss(scores: Scores) -> float:
    """A gain in the usual error counts as much as the same share lost in the large errors."""
    return scores.mae * scores.rmse


def _examples(columns: Floats) -> Floats:
    examples = columns[np.linspace(0, len(columns) - 1, _EXAMPLES).astype(int)]
    examples[-1, 0] = np.nan
    return examples


def _card(study: Study, quantity: Quantity, method: str, validation: Validation) -> Card:
    scores, count = validation.scores, len(study.maps)
    return Card(
        title=f"{quantity.pollutant or 'Concentration'} maps from '{study.name}'",
        trained_on=f"{count:,} maps of {study.maps.cell_count:,} cells, {study.stamps.span}",
        method=METHODS[method],
        validated_on=f"the last {count - validation.first:,} maps, each predicted from earlier ones only",
        scores={"R2": scores.r2, "RMSE": scores.rmse, "MAE": scores.mae},
        limits=_LIMITS,
    )

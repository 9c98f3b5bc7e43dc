"""From simulated runs of several plans to a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from .arrays import Floats, Integers, Mask, as_complex, group_means
from .assessment.change_threshold import ChangeThreshold
from .assessment.plan_scores import BLOCK_M, street_cells
from .errors import InputError
from .features import registry
from .features.families.dispersion import MODEL_FEATURES
from .features.feature import Need
from .features.requirements import require_inputs
from .learning.cards import card_of
from .learning.dataset import Dataset, labels_of
from .learning.settings import Settings
from .learning.training import Training, refit, train
from .limits import MAX_TRAINING_CELLS, require_at_most
from .model import Model, Quantity
from .prediction import subdivision
from .progress import Progress, silent, stage
from .rasters import Raster, block_mean
from .scene import Scene
from .weather import Situation
from .wind_rose import CALM_M_S
from .workers import run_all

PAPER_FEATURES = (
    *(f"emission_gauss_{scale}" for scale in (2, 4, 8, 16, 32)),
    *(f"emission_upwind_{scale}" for scale in (16, 32, 64)),
    *("nearest_distance", "nearest_upwindness", "nearest_height", "height_to_width", "crosswind", "courtyard"),
    *("upwind_distance", "upwind_height", "downwind_distance", "downwind_height", "canopy_height"),
)
FEATURE_SETS = {"all": (*PAPER_FEATURES, *MODEL_FEATURES), "paper": PAPER_FEATURES}

DEFAULT_ROWS = 48_000
_TRAPPED_PERCENTILE = 99
_MOST_PAIRS = 4
_LEAST_ROWS_IN_BLOCK = 3


@dataclass(frozen=True, eq=False)
class Run:
    """One simulation: a plan in one wind."""

    plan: str
    name: str
    scene: Scene
    situation: Situation
    concentration: Raster
    quantity: Quantity | None = None
    """What the map records about itself."""


@dataclass(frozen=True, eq=False)
class _Sample:
    features: Floats
    target: Floats
    xy: Floats
    notes: list[str]


def train_on_runs(
    runs: Sequence[Run],
    settings: Settings | None = None,
    quantity: Quantity | None = None,
    features: Sequence[str] = FEATURE_SETS["all"],
    most_rows: int = DEFAULT_ROWS,
    progress: Progress = silent,
) -> tuple[Model, Training]:
    """Concentrations are scaled to one wind speed, as a passive pollutant falls with 1 / speed."""
    settings, quantity = settings or Settings(), quantity or Quantity(averaging="hour")
    if not runs:
        raise InputError("The table of runs has no rows.")
    cell_m = float(np.median([run.concentration.grid.cell_m for run in runs]))
    speeds = [run.situation.wind_speed_m_s for run in runs]
    dilutes = None not in speeds and not quantity.includes_background
    reference_m_s = max(float(np.median(np.array(speeds, float))), CALM_M_S) if dilutes else None
    names = _usable(features, runs) + ["wind_speed"] * (not dilutes and None not in speeds and len(set(speeds)) > 1)
    jobs = [partial(_sample, run, names, cell_m, most_rows // len(runs), settings.seed) for run in runs]
    samples = run_all(jobs, stage(progress, 0, 0.3))
    training = train(_dataset(runs, samples, names, reference_m_s), settings, stage(progress, 0.3, 0.9))
    notes = [note for run, sample in zip(runs, samples, strict=True) for note in (*run.scene.notes, *sample.notes)]
    training = replace(training, notes=tuple(dict.fromkeys([*notes, *training.notes])))
    plans = len({run.plan for run in runs})
    limits = ("It learned from simulations, and can be no closer to real air than they are.",)
    card = card_of(training, "Surrogate of simulations", f"{len(runs)} simulated runs of {plans} plans", limits)
    threshold = _change_threshold(runs, training, stage(progress, 0.9, 1))
    return Model(training.fitted, quantity, card, cell_m, None, reference_m_s, threshold), training


def _usable(features: Sequence[str], runs: Sequence[Run]) -> list[str]:
    has_trees = any(run.scene.trees is not None for run in runs)
    names = [name for name in features if has_trees or Need.TREES not in registry.describe(name).needs]
    for run in runs:
        try:
            require_inputs(names, run.scene, run.situation)
        except InputError as error:
            raise InputError(f"Run '{run.name}': {error}") from error
    return names


def _sample(run: Run, names: list[str], cell_m: float, rows: int, seed: int) -> _Sample:
    grid, notes = run.concentration.grid, list[str]()
    require_at_most(grid.size, MAX_TRAINING_CELLS, f"Cells in '{run.name}'", "Clip it to the area of the plan.")
    truth = run.concentration.read(grid)
    usable = _trainable(run, truth, notes)
    # Runs on one grid draw the same cells, so that plans can be compared cell by cell.
    priority = np.where(usable, np.random.default_rng(seed).random(grid.shape, np.float32), np.inf)
    chosen = usable & (priority <= np.partition(priority.ravel(), min(rows, grid.size) - 1)[min(rows, grid.size) - 1])
    factor, features, target, xy = subdivision(grid, cell_m), [], [], []
    for tile in registry.tiles_for(names, grid, factor):
        own, fine = chosen[grid.slices_of(tile)], tile.subdivided(factor)
        wanted = own.repeat(factor, 0).repeat(factor, 1) & run.scene.open_ground(fine)
        stack = np.full((len(names), *fine.shape), np.nan, np.float32)
        stack[:, wanted] = registry.in_cells(names, run.scene, fine, wanted, run.situation).T
        features.append(block_mean(stack, factor)[:, own].T)
        target.append(truth[grid.slices_of(tile)][own])
        xy.append(tile.centres()[own.ravel()])
    return _Sample(np.vstack(features), np.concatenate(target), np.vstack(xy), notes)


def _trainable(run: Run, truth: Floats, notes: list[str]) -> Mask:
    grid, roads = run.concentration.grid, run.scene.roads
    usable = np.isfinite(truth) & run.scene.open_ground(grid)
    if not usable.any():
        raise InputError(f"Run '{run.name}' has no values on open ground.")
    if roads is not None and not len(roads):
        raise InputError(f"Run '{run.name}': no road lies near the raster. Check the coordinate system of each layer.")
    if truth[usable].min() < -abs(truth[usable].max()):
        raise InputError(f"Run '{run.name}' holds {truth[usable].min():g}. If that stands for nodata, set it as such.")
    streets = usable & street_cells(run.scene.open_ground(grid))
    trapped = (
        usable & ~streets & (truth > np.percentile(truth[streets if streets.any() else usable], _TRAPPED_PERCENTILE))
    )
    if trapped.any():
        notes.append(f"'{run.name}': {trapped.sum():,} cells in closed courtyards were left out as trapped particles.")
    return usable & ~trapped


def _dataset(runs: Sequence[Run], samples: list[_Sample], names: list[str], reference_m_s: float | None) -> Dataset:
    run_of_row = np.repeat(np.arange(len(runs)), [len(sample.target) for sample in samples])
    target = np.concatenate([sample.target for sample in samples]).astype(float)
    if reference_m_s:
        speeds = np.array([run.situation.wind_speed_m_s for run in runs], float)
        target *= (np.maximum(speeds, CALM_M_S) / reference_m_s)[run_of_row]
    return Dataset(
        names=tuple(names),
        features=np.vstack([sample.features for sample in samples]),
        target=target,
        signs=np.array([registry.describe(name).sign for name in names]),
        xy=np.vstack([sample.xy for sample in samples]),
        plans=labels_of([run.plan for run in runs])[run_of_row],
        runs=run_of_row,
        winds=labels_of([run.situation.wind_from_deg for run in runs])[run_of_row],
    )


def _change_threshold(runs: Sequence[Run], training: Training, progress: Progress) -> ChangeThreshold | None:
    """Calibrated on pairs of plans for one site and wind, each predicted by a model that saw neither."""
    pairs: dict[tuple[str, ...], list[tuple[int, int]]] = {}
    for first, second in combinations(range(len(runs)), 2):
        one, other = runs[first], runs[second]
        is_comparable = one.situation == other.situation and one.concentration.grid == other.concentration.grid
        if is_comparable and one.plan != other.plan:
            pairs.setdefault(tuple(sorted((one.plan, other.plan))), []).append((first, second))
    run_of_row = training.data.runs
    if run_of_row is None or len({run.plan for run in runs}) < 3:
        return None

    def blocks(plans: tuple[str, ...]) -> Floats:
        predictor = refit(training, np.flatnonzero(np.array([run.plan not in plans for run in runs])[run_of_row]))
        rows = [[np.flatnonzero(run_of_row == run) for run in pair] for pair in pairs[plans]]
        return np.hstack([_paired_blocks(training.data, predictor(training.data.features), *pair) for pair in rows])

    chosen = [
        list(pairs)[index]
        for index in np.unique(np.linspace(0, len(pairs) - 1, min(len(pairs), _MOST_PAIRS)).astype(int))
    ]
    results = run_all([partial(blocks, plans) for plans in chosen], progress)
    return ChangeThreshold.calibrate(*np.hstack(results)) if results else None


def _paired_blocks(data: Dataset, predicted: Floats, first: Integers, second: Integers) -> Floats:
    """For each block: the true change, the predicted change and the predicted level, over the cells of both runs."""
    xy = np.zeros((len(data), 2)) if data.xy is None else data.xy
    _, in_first, in_second = np.intersect1d(as_complex(xy[first]), as_complex(xy[second]), return_indices=True)
    first, second = first[in_first], second[in_second]
    block = labels_of(*np.floor(xy[first] / BLOCK_M).T)
    values = data.target[second] - data.target[first], predicted[second] - predicted[first]
    level = (predicted[first] + predicted[second]) / 2
    means = np.stack([group_means(block, column) for column in (*values, level)])
    return means[:, np.bincount(block) >= _LEAST_ROWS_IN_BLOCK]

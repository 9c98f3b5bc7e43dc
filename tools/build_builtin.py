"""Rebuilds resources/builtin.airform from the simulated plans: `tools/in-env python -m tools.build_builtin`.

The model is the solver's concentration times a log-linear ratio. Its interval, its training range and the scores on its
card come from predictions of each site by a ratio that was fitted to the other sites. Its change threshold comes from
the test site alone, whose pair of plans is new to the solver's constants too.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from qgis.core import QgsProcessingContext, QgsProcessingFeedback
from scipy.optimize import least_squares

from airform.algorithms.arrays import Floats
from airform.algorithms.assessment import plan_scores
from airform.algorithms.assessment.change_threshold import ChangeThreshold
from airform.algorithms.assessment.metrics import score
from airform.algorithms.dispersion.constants import WIND_SPEED_M_S
from airform.algorithms.features import registry
from airform.algorithms.features.families.dispersion import CONCENTRATION, NEARBY, RATIO_FEATURES
from airform.algorithms.learning.dataset import labels_of, sample_rows
from airform.algorithms.learning.fitted import Fitted, example_rows
from airform.algorithms.learning.forms import Linear
from airform.algorithms.learning.predictor import Member, Predictor, Scaling, Term
from airform.algorithms.learning.trust import Applicability, Drifter, Interval
from airform.algorithms.model import BUILT_IN, Card, Model, Quantity
from airform.algorithms.modelfile import save_model
from airform.algorithms.simulations import Run
from airform.processing_provider.job import Job
from airform.processing_provider.layers.runs import read_runs

from . import SHARED_DATA, headless

RUNS = SHARED_DATA / "plans" / "runs_all.csv"
TEST_SITE = "b"
"""No constant of the solver was fitted to it."""
CELL_M = 2.0
ROBUST_SCALE = 0.4
"""Beyond this `misfit`, the loss grows only linearly, so that spikes of trapped particles cannot steer a fit."""

_MISFIT_FLOOR_UG_M3 = 8.0
_ROWS_A_RUN = 5000
_LEAST_SOLVED_UG_M3 = 1.0
"""Below this, the ratio of a simulation to the solver is mostly particle noise."""

_LIMITS = (
    "It is a screening model. It learned from simulations (GRAL, RANS), and was never checked against measurements.",
    "It knows nothing of terrain, trees, atmospheric stability or chemistry: flat ground, neutral air, a passive gas.",
    "The simulations stopped their flow after 300 iterations, and its solver is tuned to that flow. "
    "A fully converged simulation would differ, most of all in deep streets.",
    "It misses most of the sharp peaks that the simulations show in the narrow alleys of dense districts.",
    "It was trained at 3 m/s. Other speeds are scaled as 1 / speed.",
    "It counts only roads within 800 m, as if at ground level. Everything else belongs in the background.",
)


@dataclass(frozen=True, eq=False)
class Case:
    """A run with its features. Maps hold NaN where a cell is not scored."""

    run: Run
    truth: Floats
    solved: Floats
    nearby: Floats
    features: Floats
    """(cell, feature)."""

    @classmethod
    def of(cls, run: Run) -> "Case":
        grid = run.concentration.grid
        stack = registry.on_grid((CONCENTRATION, NEARBY, *RATIO_FEATURES), run.scene, grid, run.situation)
        truth, solved = plan_scores.only_scored(run.concentration.read(grid), stack[0], CELL_M)
        return cls(run, truth, solved, stack[1], stack[2:].reshape(len(RATIO_FEATURES), -1).T)

    def predicted(self, ratio: Predictor) -> Floats:
        return self.solved * ratio(self.features).reshape(self.solved.shape)


@dataclass(frozen=True, eq=False)
class _Rows:
    """A seeded sample of each case's cells."""

    features: Floats
    truth: Floats
    solved: Floats
    xy: Floats
    case: np.ndarray

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "_Rows":
        parts = []
        for index, case in enumerate(cases):
            cells = np.flatnonzero(case.solved > _LEAST_SOLVED_UG_M3)
            cells = cells[sample_rows(len(cells), _ROWS_A_RUN, index)]
            columns = case.features, case.truth.ravel(), case.solved.ravel(), case.run.concentration.grid.centres()
            parts.append([*(column[cells].astype(float) for column in columns), np.full(len(cells), index)])
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def load_runs() -> list[Run]:
    if not RUNS.is_file():
        sys.exit(f"This needs the simulated plans, which are not shipped: {RUNS}")
    application, _ = headless.start()
    algorithm = application.processingRegistry().createAlgorithmById("airform:trainsimulations")
    parameters = {"RUNS": str(RUNS), "HEIGHT_FIELD": "height", "EMISSION_FIELD": "nox_kg_km_h"}
    with Job(algorithm, parameters, QgsProcessingContext(), QgsProcessingFeedback()) as job:
        return read_runs(job, registry.reach_m([CONCENTRATION]))


def site_of(run: Run) -> str:
    return run.plan.partition("_")[0]


def misfit(predicted: Floats, truth: Floats) -> Floats:
    """A relative error in polluted air, and an absolute one in clean air."""
    return np.log((predicted + _MISFIT_FLOOR_UG_M3) / (truth + _MISFIT_FLOOR_UG_M3))


def fit_ratio(cases: Sequence[Case]) -> Predictor:
    rows = _Rows.of(cases)
    # Clipped inputs bound the ratio on any layout.
    scaling = Scaling.standard(rows.features, clip=True)
    inputs = scaling(rows.features)
    intercept, *slopes = least_squares(
        lambda weights: misfit(rows.solved * np.exp(weights[0] + inputs @ weights[1:]), rows.truth),
        np.zeros(1 + inputs.shape[1]),
        loss="soft_l1",
        f_scale=ROBUST_SCALE,
    ).x
    term = Term(np.arange(len(slopes)), scaling, Linear(np.array(slopes), float(intercept)))
    return Predictor((Member("linear", (term,), link="log"),))


def held_out_ratios(cases: Sequence[Case]) -> dict[str, Predictor]:
    """For each site, the ratio that was fitted without it."""
    sites = sorted({site_of(case.run) for case in cases})
    return {site: fit_ratio([case for case in cases if site_of(case.run) != site]) for site in sites}


def block_changes(cases: Sequence[Case], maps: Sequence[Floats]) -> Floats:
    """For the blocks of every pair of plans in one site and wind: true change, predicted change, predicted level."""
    blocks = [np.empty((3, 0))]
    for (one, first), (other, second) in combinations(zip(cases, maps, strict=True), 2):
        if site_of(one.run) == site_of(other.run) and one.run.situation == other.run.situation:
            cells = other.truth - one.truth, second - first, (first + second) / 2
            blocks.append(np.array([plan_scores.block_means(values, CELL_M).ravel() for values in cells]))
    return np.hstack(blocks)


def scores_of(cases: Sequence[Case], maps: Sequence[Floats]) -> dict[str, float]:
    """Sign agreement is NaN unless a site has two plans."""
    scores = plan_scores.score_plans((case.truth, values) for case, values in zip(cases, maps, strict=True))
    signs = plan_scores.sign_agreement(*block_changes(cases, maps)[:2])
    return {"R2": scores.median_r2, "MAE": scores.mae, "FAC2": scores.fac2, "Sign agreement": signs}


def scores_by_site(cases: Sequence[Case], maps: Sequence[Floats]) -> dict[str, dict[str, float]]:
    by_site: dict[str, list[tuple[Case, Floats]]] = {}
    for case, values in zip(cases, maps, strict=True):
        by_site.setdefault(site_of(case.run), []).append((case, values))
    return {site: scores_of(*zip(*pairs, strict=True)) for site, pairs in sorted(by_site.items())}


def fit_interval(cases: Sequence[Case], maps: Sequence[Floats]) -> Interval:
    """In multiples of the air nearby, since most errors are plumes a little out of place. Each site counts alike."""
    sites, columns = [site_of(case.run) for case in cases], []
    for index, (case, values) in enumerate(zip(cases, maps, strict=True)):
        cells = np.flatnonzero(np.isfinite(values) & (case.nearby > 0))
        cells = cells[sample_rows(len(cells), 2 * _ROWS_A_RUN // sites.count(sites[index]), index)]
        columns.append([side.ravel()[cells] / case.nearby.ravel()[cells] for side in (values, case.truth)])
    predicted, observed = np.hstack(columns)
    return Interval.calibrate(predicted, observed, len(observed))


def _fit_with_trust(cases: Sequence[Case], maps: Sequence[Floats]) -> Fitted:
    rows = _Rows.of(cases)
    sites = np.array([site_of(case.run) for case in cases])[rows.case]
    return Fitted(
        RATIO_FEATURES,
        fit_ratio(cases),
        fit_interval(cases, maps),
        # The solver matters more than the ratio, so an unfamiliar value counts even where its slope is small.
        Applicability.fit(rows.features, np.ones(len(RATIO_FEATURES)), labels_of(sites)),
        Drifter.fit(rows.features, rows.truth / rows.solved, rows.xy, rows.case),
        example_rows(rows.features),
    )


def build(cases: Sequence[Case]) -> Model:
    ratios = held_out_ratios(cases)
    maps = [case.predicted(ratios[site_of(case.run)]) for case in cases]
    tested = [(case, values) for case, values in zip(cases, maps, strict=True) if site_of(case.run) == TEST_SITE]
    return Model(
        _fit_with_trust(cases, maps),
        Quantity("NOx", "ug/m3", "hour", includes_background=False),
        _card(cases, maps),
        cell_m=CELL_M,
        ratio_to=CONCENTRATION,
        wind_speed_m_s=WIND_SPEED_M_S,
        change_threshold=ChangeThreshold.calibrate(*block_changes(*zip(*tested, strict=True))),
        interval_in=NEARBY,
    )


def _card(cases: Sequence[Case], maps: Sequence[Floats]) -> Card:
    by_site = scores_by_site(cases, maps)
    tested = [(case.truth, values) for case, values in zip(cases, maps, strict=True) if site_of(case.run) == TEST_SITE]
    truth, predicted = (
        np.concatenate([values[np.isfinite(values)] for values in side]) for side in zip(*tested, strict=True)
    )
    others = {f"R2, site {site}": scores["R2"] for site, scores in by_site.items() if site != TEST_SITE}
    return Card(
        title="Built-in screening model of street-level NOx from roads",
        trained_on=(
            f"{len(cases)} simulated runs (GRAL 24.11, RANS) of {len({case.run.plan for case in cases})} plans on "
            f"{len(by_site)} sites in Finland and Tokyo: 2 m cells, 2 to 4 m above flat ground, neutral air, 3 m/s"
        ),
        method="a coarse 3-D solve of wind and dispersion among the buildings, times a fitted log-linear ratio",
        validated_on=(
            f"site {TEST_SITE}, a Helsinki district to which neither the solver's constants nor the ratio were "
            "fitted. R2 is the median over runs. The other sites were held out from the ratio only, and e and f "
            "are in Tokyo"
        ),
        scores={**by_site[TEST_SITE], "RMSE": score(truth, predicted).rmse, **others},
        limits=_LIMITS,
        credit=(
            "Streets and Finnish footprints: (c) OpenStreetMap contributors, ODbL. Tokyo's buildings: MLIT Project "
            "PLATEAU, CC BY 4.0. Simulated with GRAL, by Graz University of Technology."
        ),
    )


def main() -> None:
    model = build([Case.of(run) for run in load_runs()])
    save_model(model, BUILT_IN)
    print(f"Wrote {BUILT_IN.name}.", model.change_threshold)
    for label, value in model.card.scores.items():
        print(f"{label}: {value:.3f}")


if __name__ == "__main__":
    main()

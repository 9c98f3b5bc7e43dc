"""Fits the solver's constants to the simulated plans: `tools/in-env python -m tools.fit_dispersion [--without SITE]`.

It starts from the present constants, and prints new ones for algorithms/dispersion/constants.py. The test site is
never used. With `--without`, another site is left out as well, and is scored by the solver alone.
"""

import argparse
from collections.abc import Sequence
from dataclasses import asdict, astuple, fields

import numpy as np
from scipy.optimize import least_squares

from airform.algorithms.arrays import Floats, bounds_of, widened
from airform.algorithms.dispersion.constants import Constants
from airform.algorithms.dispersion.lattice import CELL_M, WINDOW_STEP_M
from airform.algorithms.dispersion.layout import Layout, turned
from airform.algorithms.dispersion.solution import Probe
from airform.algorithms.grid import Grid

from .build_builtin import ROBUST_SCALE, TEST_SITE, Case, load_runs, misfit, scores_of, site_of

_MARGIN_M = 50.0
_CELLS_A_RUN = 6000
_MOST_STEPS = 8


class _Problem:
    """A run as a single window, which is several times cheaper than the blocks that cover it."""

    def __init__(self, case: Case) -> None:
        wind_from_deg, self._truth = case.run.situation.wind_from_deg, case.truth
        self._scored = np.flatnonzero(np.isfinite(case.truth))
        self._sample = np.linspace(0, len(self._scored) - 1, _CELLS_A_RUN).astype(int)
        self._places = turned(case.run.concentration.grid.centres()[self._scored], wind_from_deg)
        steps = Grid.over(widened(bounds_of(self._places), _MARGIN_M), WINDOW_STEP_M)
        self._layout = Layout.of(case.run.scene, Grid.over(steps.bounds, CELL_M), wind_from_deg)

    def solved(self, constants: Constants) -> Floats:
        values = np.full(self._truth.shape, np.nan)
        values.flat[self._scored] = Probe.of(self._layout, constants, self._places).concentration_ug_m3
        return values

    def errors(self, constants: Constants) -> Floats:
        return misfit(self.solved(constants), self._truth).flat[self._scored[self._sample]]


def fit_constants(cases: Sequence[Case]) -> Constants:
    problems, start = [_Problem(case) for case in cases], np.array(astuple(Constants()))
    is_share = np.array([field.name.endswith(("_share", "_discount")) for field in fields(Constants)])

    def constants_at(factors: Floats) -> Constants:
        return Constants(*(factors * start).tolist())

    fit = least_squares(
        lambda factors: np.concatenate([problem.errors(constants_at(factors)) for problem in problems]),
        np.ones(len(start)),
        bounds=(0.05, np.where(is_share, 1 / start, 20)),
        loss="soft_l1",
        f_scale=ROBUST_SCALE,
        # Smaller differences would drown in single precision.
        diff_step=0.005,
        ftol=1e-3,
        max_nfev=_MOST_STEPS,
    )
    return constants_at(fit.x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without", metavar="SITE")
    left_out = parser.parse_args().without
    cases = [Case.of(run) for run in load_runs() if site_of(run) != TEST_SITE]
    tested = [case for case in cases if site_of(case.run) == left_out]
    if left_out and not tested:
        parser.error(f"Choose one of {', '.join(sorted({site_of(case.run) for case in cases}))}.")
    constants = fit_constants([case for case in cases if case not in tested])
    for name, value in asdict(constants).items():
        print(f"{name}: float = {float(f'{value:.3g}')}")
    if tested:
        for label, used in (("without", constants), ("with", Constants())):
            scores = scores_of(tested, [_Problem(case).solved(used) for case in tested])
            print(f"Constants fitted {label} site {left_out}:", *(f"{k} {v:.3f}" for k, v in scores.items()))


if __name__ == "__main__":
    main()

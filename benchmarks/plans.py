"""How well the surrogates and the built-in model match the simulated plans."""

import numpy as np
import rasterio

from airform.algorithms.assessment import plan_scores
from airform.algorithms.prediction import TRUST_BANDS
from tools import build_builtin
from tools.headless import run, start

from .cities import plan
from .harness import scratch, shared, show

PAPERS_METHODS = [
    "constant",
    "linear",
    "ridge",
    "loglinear",
    "poisson",
    "zip",
    "tree",
    "forest",
    "gbrt",
    "lightgbm",
    "svr",
    "logsvr",
    "gp",
    "auto",
]
FIELDS = {"HEIGHT_FIELD": "height", "EMISSION_FIELD": "nox_kg_km_h"}
SITE_B = [(name, wind) for wind in (90, 225) for name in ("b_built", "b_redesign")]


def read(path):
    with rasterio.open(path) as raster:
        return raster.read(masked=True).filled(np.nan)


def predicted(model, name, wind):
    """The scored cells of the simulation and of the map, and the trust bands."""
    truth = shared("plans") / f"{name}_{wind:03}.tif"
    result = run(
        "predictraster", MODEL=model, **plan(name), WIND_DIRECTION=wind, EXTENT=truth, TRUST="TEMPORARY_OUTPUT"
    )
    scored = plan_scores.only_scored(read(truth)[0], read(result["OUTPUT"])[0], 2)
    return *scored, dict(zip(TRUST_BANDS, np.where(np.isnan(scored[0]), np.nan, read(result["TRUST"])), strict=True))


def on_site_b(model):
    truths, maps, trusts = zip(*(predicted(model, *case) for case in SITE_B), strict=True)
    changes = (np.array([plan_scores.block_means(side[b] - side[b - 1], 2) for b in (1, 3)]) for side in (truths, maps))
    truth, lower, upper = np.array(truths), *(np.array([own[band] for own in trusts]) for band in ("lower", "upper"))
    covered = ((lower <= truth) & (truth <= upper))[np.isfinite(truth)].mean()
    return *plan_scores.score_plans(zip(truths, maps, strict=True)), plan_scores.sign_agreement(*changes), covered


def methods_side_by_side():
    rows = []
    for features, method in [*(("paper", name) for name in PAPERS_METHODS), ("all", "lightgbm"), ("all", "auto")]:
        trained = run(
            "trainsimulations", RUNS=shared("plans") / "runs_a.csv", **FIELDS, FEATURES=features, METHOD=method
        )
        rows.append(
            (f"`{features}`", f"`{method}`", *(f"{v:.2f}" for v in (trained["CV_R2"], *on_site_b(trained["OUTPUT"]))))
        )
    header = (
        "Features",
        "Method",
        "R2, held-out plans of a",
        "Median R2",
        "MAE",
        "FAC2",
        "Sign agreement",
        "In the 90% interval",
    )
    show("Trained on site a, scored on site b", header, rows)


def drift_on_towers():
    lowrise = [
        f"a_lowrise,{shared('plans')}/a_lowrise_{wind:03}.tif,{{BUILDINGS}},{{ROADS}},{wind}" for wind in (90, 225)
    ]
    rows = []
    with scratch() as folder:
        table = "\n".join(["plan,concentration,buildings,roads,wind_direction", *lowrise]).format(**plan("a_lowrise"))
        (folder / "runs.csv").write_text(table, "utf-8")
        for features in ("paper", "all"):
            model = run("trainsimulations", RUNS=folder / "runs.csv", **FIELDS, FEATURES=features)["OUTPUT"]
            for name in ("a_lowrise", "a_towers"):
                trusts = [predicted(model, name, wind)[2] for wind in (90, 225)]
                means = (np.nanmean([own[band] for own in trusts]) for band in ("drift", "in_range"))
                rows.append((f"`{features}`", name, *means))
    show("Trained on the low-rise plan alone", ("Features", "Plan", "Mean drift (ug/m3)", "Share in range"), rows)


def built_in_on_each_site():
    cases = [build_builtin.Case.of(run) for run in build_builtin.load_runs()]
    ratios, sites = build_builtin.held_out_ratios(cases), [build_builtin.site_of(case.run) for case in cases]
    maps = [case.predicted(ratios[site]) for case, site in zip(cases, sites, strict=True)]
    rows = []
    for site, scores in build_builtin.scores_by_site(cases, maps).items():
        own, others = (
            [pair for pair, at in zip(zip(cases, maps, strict=True), sites, strict=True) if (at == site) == is_own]
            for is_own in (True, False)
        )
        interval, inside = build_builtin.fit_interval(*zip(*others, strict=True)), []
        for case, values in own:
            lower, upper = (side * case.nearby for side in interval(values / case.nearby))
            inside.append(((lower <= case.truth) & (case.truth <= upper))[np.isfinite(case.truth)])
        rows.append(
            (site, *("-" if np.isnan(v) else f"{v:.2f}" for v in (*scores.values(), np.concatenate(inside).mean())))
        )
    header = "Site", "Median R2", "MAE", "FAC2", "Sign agreement", "In the 90% interval"
    show("The built-in model, each site left out in turn", header, rows)


if __name__ == "__main__":
    start()
    built_in_on_each_site()
    drift_on_towers()
    methods_side_by_side()

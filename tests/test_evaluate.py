import numpy as np
import pytest
from helpers import band_of, columns_of, points, write_raster

from airform.algorithms import api
from airform.algorithms.assessment import plan_scores


def test_every_metric_on_figures_worked_by_hand(run, tmp_path):
    observed = write_raster(tmp_path / "observed.tif", np.float32([[1, 2], [3, 6], [np.nan, 4]]))
    predicted = write_raster(tmp_path / "predicted.tif", np.float32([[3, 2], [2, 3], [1, np.nan]]))
    result = run(
        "evaluate", PREDICTED=predicted, OBSERVED=observed, RESIDUALS=tmp_path / "r.tif", REPORT=tmp_path / "r.html"
    )
    factor = 31 / 50
    expected = {
        "COUNT": 4,
        "R2": 0,
        "MAE": 1.5,
        "MSE": 3.5,
        "RMSE": 3.5**0.5,
        "MAPE": 100 * (2 + 1 / 3 + 1 / 2) / 4,
        "NMAE": 0.5,
        "MRMSE": ((26 - 31 * factor) / 4) ** 0.5,
        "SCALED_BIAS": 3 * factor - 2.5,
        "FAC2": 0.75,
        "FRACTIONAL_BIAS": 1 / 5.5,
        "NMSE": 3.5 / 7.5,
    }
    assert {name: result[name] for name in expected} == pytest.approx(expected)
    assert band_of(result["RESIDUALS"])[:2].tolist() == [[2, 0], [-1, -3]]


def test_against_points(run, tmp_path):
    predicted = write_raster(tmp_path / "predicted.tif", np.float32([[10, 20]]), cell=10)
    sites = points((5, 5), (15, 5), (99, 5), no2=[12, 17, 40])
    result = run(
        "evaluate",
        PREDICTED=predicted,
        OBSERVED=sites,
        RESIDUALS=tmp_path / "residuals.gpkg",
        REPORT=tmp_path / "r.html",
    )
    assert (result["COUNT"], result["MAE"]) == (2, 2.5)
    assert columns_of(result["RESIDUALS"])["residual"] == [-2, 3, None]


def test_a_finer_map_is_averaged_onto_the_observed_cells(run, tmp_path):
    predicted = write_raster(tmp_path / "predicted.tif", np.float32([[1, 3, 5, 7], [3, 1, 7, 5]]), cell=5)
    assert (
        run("evaluate", PREDICTED=predicted, OBSERVED=write_raster(tmp_path / "o.tif", np.float32([[2, 6]]), cell=10))[
            "MAE"
        ]
        == 0
    )


def test_a_plan_is_scored_on_inner_streets_alone():
    truth = np.ones((60, 60))
    truth[25:35, 25:35] = np.nan
    truth[28:32, 28:32] = 1
    scored = plan_scores.scored_cells(truth, 2)
    assert scored.sum() == 20 * 20 - 10 * 10
    assert not scored[30, 30]


def test_a_map_of_many_strips_is_scored_as_one():
    random, grid = np.random.default_rng(0), api.Grid(0, 0, 1, 900, 700)
    observed = 1e6 + np.arange(900)[:, None] + random.random(grid.shape)
    predicted = np.where(random.random(grid.shape) < 0.3, np.nan, observed + random.normal(5, 40, grid.shape))
    predicted[:300] = np.nan
    evaluation = api.against_raster(api.ArrayRaster(grid, predicted), api.ArrayRaster(grid, observed))
    both = np.isfinite(predicted)
    errors = (predicted - observed)[both]
    assert evaluation.metrics.r2 == pytest.approx(1 - np.mean(errors**2) / observed[both].var(), rel=1e-9)
    assert f"{(~both).sum():,} observed values" in evaluation.notes[0]
    assert np.array_equal(evaluation.residuals[both], errors)

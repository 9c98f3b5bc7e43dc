from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import SAMPLE, band_of, bands_of, extent, layer, sample_plan

from airform.algorithms import api
from airform.algorithms.assessment import plan_scores, recall
from airform.algorithms.assessment.change_threshold import ChangeThreshold
from airform.algorithms.assessment.verdicts import Verdict, verdicts
from airform.algorithms.features.families import dispersion

BLOCKS = [shapely.box(x, 12, x + 80, 40) for x in range(0, 1500, 100)]
AREA = {"EXTENT": extent(0, -40, 1500, 80), "CELL_SIZE": 4, "WIND_DIRECTION": 180, "EMISSION_FIELD": "e"}


def street(blocks=BLOCKS, emission=0.5):
    road = layer("LineString", [shapely.LineString([(0, 0), (1500, 0)])], e=[emission])
    return {"BUILDINGS": layer("Polygon", blocks, height=[15] * len(blocks)), "ROADS": road}


def compare(run, after, **settings):
    plan_b = {f"{name}_B": value for name, value in after.items()}
    result = run("compareplans", **street(), **plan_b, **AREA, VERDICT="TEMPORARY_OUTPUT", **settings)
    return result, bands_of(result["OUTPUT"]), band_of(result["VERDICT"])


def test_the_change_is_that_between_two_whole_maps(run):
    after = street([*BLOCKS, shapely.box(100, -35, 180, -8)], 0.4)
    result, bands, _ = compare(run, after)
    first, second = (band_of(run("predictraster", **plan, **AREA)["OUTPUT"]) for plan in (street(), after))
    assert np.allclose(bands["change"], second - first, atol=1e-3, equal_nan=True)
    assert result["MEAN_CHANGE"] == pytest.approx(np.nanmean(second - first), rel=1e-4)
    assert result["FORM_CHANGE"] + result["TRAFFIC_CHANGE"] == pytest.approx(result["MEAN_CHANGE"], rel=1e-4)
    assert result["FLOOR_AREA_CHANGE"] == pytest.approx(80 * 27 * 5, rel=2e-3)


def test_a_small_edit_is_computed_only_where_it_reaches(run):
    after = street([*BLOCKS, shapely.box(100, -35, 180, -8)])
    first, second = (band_of(run("predictraster", **plan, **AREA)["OUTPUT"]) for plan in (street(), after))
    change, part = compare(run, after)[1]["change"], compare(run, after, CHANGED_ONLY=True)[1]["change"]
    assert np.allclose(change, second - first, atol=1e-3, equal_nan=True)
    assert part.size < change.size / 2
    assert np.nansum(np.abs(part)) == pytest.approx(np.nansum(np.abs(change)), rel=1e-4)


@pytest.mark.parametrize("wind", [270, 255])
def test_an_edited_road_is_followed_to_the_end_of_its_plume(run, wind):
    lanes = [shapely.LineString([(x, -20), (x, 0)]) for x in (130, 1400)]
    before, after = ({**street(), "ROADS": layer("LineString", lanes, e=[first, 0.1])} for first in (0.1, 5.0))
    area = {**AREA, "EXTENT": extent(0, -400, 1500, 400), "CELL_SIZE": 2, "WIND_DIRECTION": wind}
    first, second = (band_of(run("predictraster", **plan, **area)["OUTPUT"]) for plan in (before, after))
    change = band_of(run("compareplans", **before, ROADS_B=after["ROADS"], **area)["OUTPUT"])
    assert np.nanmax(change[:, 420:450]) > 0.01
    assert np.allclose(change, second - first, rtol=1e-4, atol=1e-5, equal_nan=True)


def test_less_traffic_is_better_and_owes_nothing_to_form(run):
    result, bands, verdict = compare(run, {"ROADS": street(emission=0.25)["ROADS"]})
    assert result["MEAN_B"] == pytest.approx(result["MEAN_A"] / 2, rel=1e-4)
    assert result["FORM_CHANGE"] == result["AREA_WORSE"] == 0
    assert np.isin(verdict[bands["plan_a"] > 20], [Verdict.BETTER, Verdict.OUTSIDE]).all()
    assert result["AREA_BETTER"] > result["AREA_OUTSIDE"]


def test_building_over_a_hot_spot_is_no_gain(run):
    _, bands, verdict = compare(run, {"BUILDINGS": street([*BLOCKS, shapely.box(700, -8, 740, 8)])["BUILDINGS"]})
    covered = np.s_[19:21, 176:184]
    assert bands["plan_a"][covered].mean() > 10
    assert np.isnan(bands["change"][covered]).all()
    assert np.isnan(verdict[covered]).all()


def test_the_same_plan_twice_makes_no_difference(run):
    result, bands, _ = compare(run, street())
    assert np.nanmax(np.abs(bands["change"])) == result["AREA_BETTER"] == result["AREA_WORSE"] == 0
    assert "no difference" in result["SUMMARY"]


def test_the_direction_of_a_simulated_redesign_is_right(run):
    first, second = (str(SAMPLE / f"b_{plan}_225.tif") for plan in ("built", "redesign"))
    plans = {**sample_plan("b_built"), **sample_plan("b_redesign", "_B")}
    result = run("compareplans", **plans, WIND_DIRECTION=225, EXTENT=first, REPORT="TEMPORARY_OUTPUT")
    scored = plan_scores.scored_cells(band_of(first), 2) & plan_scores.scored_cells(band_of(second), 2)
    changes = band_of(second) - band_of(first), band_of(result["OUTPUT"])
    assert plan_scores.sign_agreement(*(plan_scores.block_means(np.where(scored, c, np.nan), 2) for c in changes)) > 0.8
    assert all(word in Path(result["REPORT"]).read_text("utf-8") for word in ("Floor area", "Frontal area", "traffic"))


def test_the_threshold_lies_where_signs_become_reliable():
    random = np.random.default_rng(0)
    predicted, level = random.normal(0, 3, 20_000), np.full(20_000, 40.0)
    threshold = ChangeThreshold.calibrate(predicted + random.normal(0, 2, 20_000), predicted, level)
    # With an error of standard deviation 2, 85% of the signs are right at a change of 1.04 of them.
    assert threshold(level[0]) == pytest.approx(2.07, rel=0.1)
    assert ChangeThreshold.calibrate(random.normal(size=20_000), predicted, level) is None


def test_with_no_threshold_the_intervals_must_part():
    def bands(level, dissimilarity=0.5):
        return np.array([level, 0.8 * level, 1.2 * level, 0, dissimilarity])[:, None, None] * np.ones((1, 1))

    cases = [bands(5), bands(9), bands(20), bands(20, 2)]
    judged = [verdicts(bands(10), second, np.zeros((1, 1), bool), False, None, 20).item() for second in cases]
    assert judged == [Verdict.BETTER, Verdict.CANNOT_TELL, Verdict.WORSE, Verdict.OUTSIDE]


def district(blocks=BLOCKS, heights=15, emissions=(0.5, 0.5)):
    halves = [shapely.LineString([(x, 0), (x + 750, 0)]) for x in (0, 750)]
    return api.Scene(api.clean_buildings(blocks, np.resize(heights, len(blocks))), api.clean_sources(halves, emissions))


def compared(before, after, changed_only=True, wind=200, model=None, cell_m=4):
    prediction = api.Prediction(model or api.built_in_model(), api.Situation(wind))
    comparison, grid = (
        api.Comparison(prediction, before, after, changed_only),
        api.Grid.over((0, -40, 1500, 80), cell_m),
    )
    grid = comparison.changed_part(grid) if changed_only else grid
    return api.mosaic(grid, comparison.on_grid(grid))


def test_no_comparison_depends_on_those_before_it():
    model, more = api.built_in_model(), [*BLOCKS, shapely.box(100, -35, 180, -8)]
    steps = [
        (district(), district(), {"changed_only": False}),
        (district(), district(more), {}),
        (district(), district([*more, shapely.box(1300, -35, 1380, -8)]), {}),
        (district(), district(more[:-2] + more[-1:], emissions=(0.5, 0.2)), {}),
        (district(), district(more, emissions=(0.5, 0.3)), {"changed_only": False}),
        (district(heights=[25] + [15] * 14), district(more), {}),
        (district(), district(more), {"wind": 210}),
        (district(), district(more), {"wind": 210, "cell_m": 2}),
        (
            district(),
            district(more),
            {"wind": 210, "cell_m": 2, "model": replace(model, ratio_to="dispersion_nearby_30")},
        ),
    ]
    in_a_row = [compared(before, after, **settings) for before, after, settings in steps]
    for (before, after, settings), bands in zip(steps, in_a_row, strict=True):
        recall._last._values.clear()
        assert np.allclose(bands, compared(before, after, **settings), rtol=1e-5, atol=1e-5, equal_nan=True)


def test_a_further_edit_computes_only_its_own_ground(monkeypatch):
    west, east = shapely.box(100, -35, 180, -8), shapely.box(1300, -35, 1380, -8)
    compared(district(), district(), changed_only=False)
    compared(district(), district([*BLOCKS, west]))
    places, read_at = [], dispersion.read_at
    monkeypatch.setattr(dispersion, "read_at", lambda *inputs: places.append(inputs[2]) or read_at(*inputs))
    change = compared(district(), district([*BLOCKS, west, east]))[0]
    assert len(places) == 1
    assert places[0][:, 0].min() > 750
    assert np.nanmax(np.abs(change[:, :100])) > 1

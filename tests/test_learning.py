from dataclasses import replace

import numpy as np
import pytest
from helpers import columns_of, layer
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression

from airform.algorithms.learning import cards
from airform.algorithms.learning.dataset import Dataset
from airform.algorithms.learning.selection import select_linear
from airform.algorithms.learning.settings import METHODS, Settings
from airform.algorithms.learning.training import train
from airform.algorithms.learning.validation import Split, choose_scheme


def dataset(features, target, signs=None, **ties):
    names = tuple(f"value:v{index}" for index in range(features.shape[1]))
    signs = np.zeros(len(names), int) if signs is None else np.array(signs)
    return Dataset(names, features.astype(np.float32), target, signs, **ties)


def smooth(count, seed=0):
    random = np.random.default_rng(seed)
    features = random.random((count, 4))
    return features, (10 + 30 * features[:, 0] + 15 * features[:, 1]) * random.lognormal(0, 0.08, count)


def as_table(features, **more):
    return layer("None", [None] * len(features), a=features[:, 0], b=features[:, 1], c=features[:, 2], **more)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_and_is_never_negative(run, method):
    (features, target), (new, truth) = smooth(150), smooth(80, seed=1)
    trained = run("trainpoints", INPUT=as_table(features, no2=target), TARGET_FIELD="no2", METHOD=method, FOLDS=3)
    rows = columns_of(
        run("predictpoints", MODEL=trained["OUTPUT"], INPUT=as_table(np.vstack([new, -9 * new])))["OUTPUT"]
    )
    predicted, lower, upper = (np.array(rows[name]) for name in ("predicted", "lower", "upper"))
    assert ((lower >= 0) & (lower <= predicted) & (predicted <= upper)).all()
    if method == "constant":
        assert predicted == pytest.approx(target.mean())
        assert "No skill" in trained["SUMMARY"]
    else:
        assert trained["CV_R2"] > 0.7
        assert np.corrcoef(predicted[:80], truth)[0, 1] > 0.85
        assert np.mean(rows["in_range"][:80]) > 0.7 > 0.1 > np.mean(rows["in_range"][80:])


def test_site_levels_of_pure_noise_show_no_skill(run):
    """Each site's rows are near copies, so the random split recognises the site and looks skilful."""
    random = np.random.default_rng(3)
    xy, site_features = random.random((24, 2)) * 3000, random.random((24, 3))
    site = np.repeat(np.arange(24), 15)
    target = random.normal(40, 8, 24)[site] + random.normal(0, 1, len(site))
    sites = layer(
        "Point",
        [f"POINT({500_000 + x} {6_670_000 + y})" for x, y in xy[site]],
        no2=target,
        **dict(zip("abc", site_features[site].T, strict=True)),
    )
    inputs = {"INPUT": sites, "TARGET_FIELD": "no2", "PREDICTOR_FIELDS": ["a", "b", "c"]}
    grouped = run("trainpoints", **inputs)
    assert grouped["CV_R2"] < 0.05
    assert grouped["SUMMARY"].startswith("No skill")
    assert run("trainpoints", **inputs, METHOD="forest", VALIDATION="random")["CV_R2"] > 0.9


def test_selection_among_noise_happens_inside_the_folds():
    random = np.random.default_rng(0)
    training = train(dataset(random.random((60, 300)), random.normal(40, 5, 60)), Settings("linear"))
    curve = training.final.selections["linear"].rmse
    assert curve[-1] < 0.7 * curve[0]
    assert training.grouped.r2 < 0
    assert not cards.has_skill(training)


def test_forward_selection_picks_what_scikit_learn_picks():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(200, 12)) @ (np.eye(12) + 0.3 * random.normal(size=(12, 12)))
    target = inputs @ random.normal(size=12) + random.normal(size=200)
    splits = [Split(np.flatnonzero(np.arange(200) % 4 != k), np.arange(k, 200, 4)) for k in range(4)]
    theirs = SequentialFeatureSelector(
        LinearRegression(), n_features_to_select=5, scoring="neg_mean_squared_error", cv=splits
    )
    assert sorted(select_linear(inputs, target, splits, 5).columns) == list(
        theirs.fit(inputs, target).get_support(True)
    )


def test_any_method_can_select_by_refitting():
    features, target = smooth(200)
    training = train(dataset(features, target), Settings("tree", selection="forward", folds=3))
    assert training.final.selections["tree"].columns[:2].tolist() == [0, 1]


@pytest.mark.parametrize("search", ["grid", "random"])
def test_a_search_finds_the_depth_that_the_data_needs(search):
    features = np.random.default_rng(0).random((600, 1))
    data = dataset(features, 10 + 5 * np.sin(25 * features[:, 0]))
    searched = train(data, Settings("tree", search=search, folds=3))
    assert searched.final.candidates[0].parameters["max_depth"] > 3
    assert searched.grouped.r2 > 0.85


def test_a_log_model_gives_the_mean_and_not_the_median():
    random = np.random.default_rng(0)
    features = random.random((4000, 1))
    target = np.exp(2 * features[:, 0] + random.normal(0, 1, 4000))
    assert train(dataset(features, target), Settings("loglinear")).held_out.mean() == pytest.approx(
        target.mean(), rel=0.03
    )


def test_zero_inflation_beats_poisson_where_zeros_are_structural():
    random = np.random.default_rng(0)
    features = random.random((1500, 2))
    data = dataset(features, (features[:, 0] > 0.5) * random.poisson(np.exp(2 + features[:, 1])).astype(float))
    inflated, plain = (train(data, Settings(method, folds=3)).grouped.r2 for method in ("zip", "poisson"))
    assert inflated > plain + 0.15


def test_escape_keeps_only_clear_effects_of_the_expected_sign():
    random = np.random.default_rng(0)
    features = random.random((200, 4))
    target = 50 + features @ [20, -15, 0.5, -10] + random.normal(size=200)
    assert train(dataset(features, target, [1, 1, 1, -1]), Settings("escape")).fitted.names == ("value:v0", "value:v3")


def test_the_result_does_not_depend_on_the_threads(monkeypatch):
    results = []
    for threads in "13":
        monkeypatch.setenv("AIRFORM_THREADS", threads)
        results.append(train(dataset(*smooth(100)), Settings(folds=3)).held_out)
    assert (results[0] == results[1]).all()


class TestValidation:
    rows = np.arange(400)
    data = dataset(*smooth(400))

    def splits(self, validation="auto", **ties):
        scheme = choose_scheme(replace(self.data, **ties), Settings(validation=validation))
        return scheme.name, scheme.splits(self.rows)

    def test_plan_and_wind_give_the_papers_eight_splits(self):
        plans, winds = self.rows % 4, self.rows // 200
        _, splits = self.splits("plan_wind", plans=plans, winds=winds, xy=self.data.features[:, :2])
        assert len(splits) == 8
        assert not any(set(own[s.train]) & set(own[s.test]) for s in splits for own in (plans, winds))

    def test_one_station_is_validated_forward_in_time(self):
        name, splits = self.splits(times=self.rows.astype("datetime64[h]"), sites=np.zeros(400, int))
        assert name == "time"
        assert all(split.train.max() < split.test.min() for split in splits)

    @pytest.mark.parametrize(("sites", "expected"), [(10, "site"), (100, "spatial")])
    def test_no_site_is_on_both_sides(self, sites, expected):
        site = self.rows % sites
        name, splits = self.splits(sites=site, xy=np.random.default_rng(0).random((sites, 2))[site])
        assert name == expected
        assert sorted(np.concatenate([split.test for split in splits])) == list(self.rows)
        assert not any(set(site[split.train]) & set(site[split.test]) for split in splits)


@pytest.mark.parametrize("method", ["linear", "lightgbm"])
def test_intervals_cover_nine_tenths_of_new_values(method):
    fitted, (features, truth) = train(dataset(*smooth(1500)), Settings(method)).fitted, smooth(3000, seed=1)
    lower, upper = fitted.interval(fitted.predictor(features[:, [int(name[-1]) for name in fitted.names]]))
    assert 0.87 < np.mean((lower <= truth) & (truth <= upper)) < 0.93

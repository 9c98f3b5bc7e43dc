"""The science of map series, on simulated archives and with no QGIS."""

import time
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import rasterio
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeCV
from threadpoolctl import threadpool_limits

from airform.algorithms.errors import CancelledError, InputError, LimitError
from airform.algorithms.grid import Grid
from airform.algorithms.model import Quantity
from airform.algorithms.series.components import principal_components
from airform.algorithms.series.fields import Fields
from airform.algorithms.series.forecast import Forecast
from airform.algorithms.series.layout import Layout
from airform.algorithms.series.methods.boosting import from_boosters, train_boosters
from airform.algorithms.series.methods.lesson import Lesson
from airform.algorithms.series.methods.regression import Examples, leave_one_out_error
from airform.algorithms.series.methods.ridge import fit_ridge
from airform.algorithms.series.percentiles import RunningPercentile
from airform.algorithms.series.settings import TERRAIN_CLASSES, Settings
from airform.algorithms.series.stamps import Stamps
from airform.algorithms.series.study import ArrayArchive, FieldChoice, Study
from airform.algorithms.series.summaries import Summaries, Wanted
from airform.algorithms.series.surrogate import Surrogate
from airform.algorithms.series.terrain import classify
from airform.algorithms.series.training import train_series
from airform.algorithms.series.twins import fit_filler
from airform.algorithms.series.validation import Scores, Split, try_surrogate
from airform.algorithms.tables.sheets import as_table, read_rows
from airform.algorithms.tables.table import Table
from tools import ROOT

HOURLY = ROOT / "tests" / "data" / "hourly"
STATIONS = {f"site_{index}": cell for index, cell in enumerate([(1, 2), (2, 9), (5, 5), (8, 1), (8, 10), (4, 7)])}
HOUR = np.timedelta64(1, "h")


def simulated(count=96, seed=0):
    """Two sources whose plumes turn with the wind, and the readings of six cells. One cell is nodata."""
    random = np.random.default_rng(seed)
    direction, speed = random.uniform(0, 360, count), random.uniform(1, 6, count)
    (row, column), angle = np.indices((10, 12)), np.radians(direction)[:, None, None]
    cube = np.zeros((count, 10, 12))
    for down, across in ((3, 3), (6, 8)):
        squares = (row - down - 2 * np.cos(angle)) ** 2 + (column - across + 2 * np.sin(angle)) ** 2
        cube += (random.lognormal(4, 0.5, count) / speed)[:, None, None] * np.exp(-squares / 18)
    cube[:, 0, 0] = np.nan
    times = np.datetime64("2024-03-01T00", "s") + np.arange(count) * HOUR
    columns = {"time": times.astype(str), "wind_direction": direction, "wind_speed": speed}
    return cube, times, columns | {name: cube[:, r, c].copy() for name, (r, c) in STATIONS.items()}


def table_of(columns, rows=slice(None)):
    return Table.of({name: np.asarray(values)[rows] for name, values in columns.items()}, "hours")


def study_of(cube, times, table, settings=None, **choice):
    archive = ArrayArchive(cube, times, Grid(0, 100, 10, *cube.shape[1:]))
    choice = FieldChoice("time", [name for name in table.columns if name != "time"], **choice)
    return Study.read(archive, table, choice, settings or Settings())


def lesson_of(study, terrain=None, **settings):
    return Lesson(study.maps, study.columns, study.fields, terrain, Settings(**settings))


def trained(cube, times, columns, **settings):
    return train_series(study_of(cube, times, table_of(columns)), Settings(**settings), Quantity())


def relative_error(model, cube, columns):
    truth = cube[:, model.has_value]
    return np.abs(Forecast.of(model, table_of(columns)).values(slice(None)) - truth).mean() / truth.mean()


@pytest.fixture(scope="module")
def training():
    return trained(*simulated())


def test_auto_recovers_plumes_that_ridge_cannot(training):
    cube, _, columns = simulated(40, seed=1)
    assert (training.method, training.warning) == ("kernel", "")
    assert relative_error(training.model, cube, columns) < 0.04
    assert training.validation.scores.mae < 0.6 * training.validations["ridge"].scores.mae


def test_auto_takes_ridge_where_maps_are_linear_and_keeps_negative_values():
    random, times = np.random.default_rng(0), simulated(40)[1]
    inputs = random.normal(size=(40, 2))
    cube = np.einsum("hk,krc->hrc", inputs, random.normal(size=(2, 4, 5)))
    columns = {"time": times.astype(str), "a": inputs[:, 0], "b": inputs[:, 1]}
    result = trained(cube, times, columns)
    assert result.method == "ridge"
    assert Forecast.of(result.model, table_of(columns)).values(slice(None)) == pytest.approx(
        cube.reshape(40, -1), abs=0.01
    )


def test_the_kernel_has_a_third_less_error_than_the_papers_network_on_a_simulated_city():
    with rasterio.open(HOURLY / "nox.tif") as raster:
        cube, names = raster.read(masked=True).astype(float).filled(np.nan) / 10, raster.descriptions
    table = as_table(HOURLY / "hours.csv", read_rows(HOURLY / "hours.csv"), (), [])
    lesson = lesson_of(study_of(cube, Stamps.of_names(names).times, table), components=30)
    with threadpool_limits(1):
        surrogates = [Surrogate.fit(method, lesson.first(336)) for method in ("kernel", "mlp", "ridge")]
    kernel, mlp, ridge = (Scores.of(try_surrogate(one, lesson, Split(336, 432)).by_map).mae for one in surrogates)
    assert kernel < 0.65 * mlp and mlp < ridge


def test_validation_never_sees_later_maps(training):
    cube, times, columns = simulated()
    cube[60:] *= 3
    changed = trained(cube, times, columns, method="kernel").validation
    assert changed.by_map[:, :12] == pytest.approx(training.validation.by_map[:, :12], rel=1e-4)
    assert changed.scores.mae > 10 * training.validation.scores.mae


def test_validation_scores_are_those_of_a_model_of_the_earlier_maps_and_skip_nodata():
    cube, times, columns = simulated(60)
    cube[45, 3:6] = np.nan
    result = trained(cube, times, columns, method="ridge", training_sizes=(40,))
    early = trained(cube[:40], times[:40], {name: cells[:40] for name, cells in columns.items()}, method="ridge").model
    truth = cube[40:, early.has_value]
    error = Forecast.of(early, table_of(columns, np.s_[40:])).values(slice(None)) - truth
    mae, mse, mean = np.nanmean(np.abs(error)), np.nanmean(error**2), np.nanmean(truth)
    expected = pytest.approx((mean, mae, mse**0.5, mae / mean, 1 - mse / np.nanvar(truth)), rel=1e-4)
    assert result.validation.scores == expected
    assert Scores.of(result.validation.by_cell) == expected


def test_predictors_that_tell_nothing_are_called_so():
    cube, times, columns = simulated(48)
    result = trained(cube, times, {"time": columns["time"], "noise": np.random.default_rng(5).normal(size=48)})
    assert "Do not rely on it" in result.verdict


def test_a_model_with_large_errors_is_called_rough():
    cube, times, columns = simulated(48)
    cube *= np.random.default_rng(0).lognormal(0, 0.6, cube.shape)
    assert "The maps are rough" in trained(cube, times, columns).verdict


def test_the_result_does_not_depend_on_the_threads(monkeypatch):
    monkeypatch.setattr("airform.algorithms.series.maps._VALUES_AT_ONCE", 500)
    bases = []
    for threads in ("1", "3"):
        monkeypatch.setenv("AIRFORM_THREADS", threads)
        bases.append(trained(*simulated(30), method="kernel").model.surrogate.method.basis)
    assert np.array_equal(*bases)


@pytest.mark.parametrize("method", ["auto", "mlp", "lightgbm"])
@pytest.mark.parametrize("level", [0.0, 7.0])
def test_the_shortest_archive_of_constant_maps_is_reproduced(method, level):
    cube, times, columns = simulated(8)
    model = trained(np.full_like(cube, level), times, columns, method=method, trees=3, components=2).model
    assert Forecast.of(model, table_of(columns)).values(slice(None)) == pytest.approx(level, abs=0.01)


def test_training_can_be_cancelled_late():
    def progress(share):
        if share > 0.5:
            raise CancelledError

    cube, times, columns = simulated(20)
    with pytest.raises(CancelledError):
        train_series(study_of(cube, times, table_of(columns)), Settings(), Quantity(), None, progress)


def test_cancelling_stops_a_fit_that_is_under_way(training, monkeypatch):
    started, stopped = Event(), Event()

    def endless(lesson):
        started.set()
        try:
            for _ in range(3000):
                time.sleep(0.01)
                lesson.maps.mixed(np.ones((1, 2)), False)
        except CancelledError:
            stopped.set()
            raise

    def progress(share):
        if started.is_set():
            raise CancelledError

    monkeypatch.setattr("airform.algorithms.series.surrogate.fit_filler", endless)
    with pytest.raises(CancelledError):
        train_series(training.study, Settings(), Quantity(), None, progress)
    assert stopped.wait(10)


def test_components_equal_scikit_learns():
    maps = simulated(30)[0].reshape(30, -1)[:, 1:]
    ours, theirs = principal_components(maps @ maps.T, 4, maps.shape[1]), PCA(4).fit(maps)
    basis = ours.recipes @ maps
    assert basis[0] + ours.scores @ basis[1:] == pytest.approx(theirs.inverse_transform(theirs.transform(maps)))


def test_ridge_equals_scikit_learns(training, monkeypatch):
    monkeypatch.setattr("airform.algorithms.series.methods.ridge._PENALTIES", [3.0])
    lesson = lesson_of(training.study)
    ours = fit_ridge(lesson)
    inputs = (lesson.readings - lesson.readings.mean(axis=0)) / lesson.readings.std(axis=0)
    expected = RidgeCV([3.0]).fit(inputs, lesson.maps.values).predict(inputs)
    assert ours.decode(ours.encode(lesson.columns), slice(None)) == pytest.approx(expected, abs=1e-3)


def test_the_kernels_gradient_is_that_of_its_error():
    random = np.random.default_rng(0)
    inputs, targets, settings = random.normal(size=(20, 3)), random.normal(size=(20, 2)), np.array([-1, 0.2, -2, 0.3])
    examples = Examples(inputs, np.array([0, 1, 1]), settings[:2], targets, random.uniform(0.5, 2, 20))
    numeric = approx_fprime(settings, lambda at: leave_one_out_error(at, examples)[0], 1e-6)
    assert leave_one_out_error(settings, examples)[1] == pytest.approx(numeric, abs=1e-4)


def test_rectangles_equal_lightgbms_own_predict(training):
    study = training.study
    coordinates = np.argwhere(study.maps.has_value)
    terrain = np.array([0, 2, 3])[coordinates.sum(axis=1) % 3]
    lesson = lesson_of(study, terrain, trees=25)
    boosters = train_boosters(lesson)
    model, expected = from_boosters(boosters, lesson), np.empty((10, len(terrain)))
    for booster, kind in zip(boosters, (0, 2, 3), strict=True):
        for hour, cells in enumerate(expected):
            own = coordinates[terrain == kind]
            inputs = np.hstack([own, np.tile(study.columns[hour], (len(own), 1))], dtype=np.float32)
            cells[terrain == kind] = booster.predict(inputs)
    assert model.decode(study.columns[:10], slice(None)) == pytest.approx(expected, abs=1e-4)
    assert model.decode(study.columns[:10], slice(50, 52)) == pytest.approx(expected[:, 50:52], abs=1e-4)


def test_terrain_classes_on_oblong_cells():
    covers = {
        "greenery": np.array([shapely.box(0, 0, 27, 40)]),
        "roads": np.array([shapely.LineString([(-50, 30), (15, 30)])]),
        "buildings": np.array([shapely.box(10, 10, 24, 40)]),
    }
    names = np.array(TERRAIN_CLASSES)[classify(Layout(0, 40, 10, 20, 2, 4), covers)]
    assert names.tolist() == [
        ["roads", "buildings", "greenery", "other"],
        ["greenery", "buildings", "greenery", "other"],
    ]


def test_outages_degrade_the_map_gently(training):
    cube, _, columns = simulated(40, seed=1)
    errors = []
    for out in (0, 1, 3, 6):
        gappy = columns | {name: np.full(40, np.nan) for name in list(STATIONS)[:out]}
        errors.append(relative_error(training.model, cube, gappy))
    assert errors == sorted(errors)
    assert errors[1] < 0.05 and errors[2] < 0.12 and errors[3] < 0.5
    assert list(training.outages) == [0, 1, 3, 6]
    assert training.outages[0].mae < training.outages[3].mae < training.outages[6].mae


def test_gaps_in_training_are_filled_from_the_maps():
    cube, times, columns = simulated()
    whole = study_of(cube, times, table_of(columns)).columns
    columns["site_2"][::2] = np.nan
    table = table_of(columns)
    assert fit_filler(lesson_of(study_of(cube, times, table))).hours == pytest.approx(whole, rel=1e-4)
    assert any("48 of 96 maps lack a reading" in note for note in table.notes)


def test_a_station_that_starts_late_or_hardly_reports_does_no_harm():
    cube, times, columns = simulated()
    columns["site_0"][:47] = columns["site_1"][2:] = np.nan
    table = table_of(columns)
    result = train_series(study_of(cube, times, table), Settings(), Quantity())
    assert "site_1" not in result.model.fields.names
    assert any("too few values" in note and "'site_1'" in note for note in table.notes)
    assert result.validation.scores.nmae < 0.03
    assert result.validations["ridge"].scores.nmae < 0.3


def test_missing_and_unfamiliar_rows_are_flagged(training):
    columns = {name: cells[:4] for name, cells in simulated()[2].items()}
    columns["site_0"][1], columns["wind_speed"][2] = np.nan, 25
    for name in set(columns) - {"time"}:
        columns[name][3] = np.nan
    table = table_of(columns)
    forecast = Forecast.of(training.model, table)
    flags = forecast.flags()
    assert flags["in_range"].tolist() == [1, 1, 0, 0]
    assert flags["missing"][:3] == ["", "site_0", ""]
    assert flags["outside"] == ["", "", "wind_speed", ""]
    assert np.isfinite(forecast.values(slice(None))).all()
    assert any("2024-03-01T03:00:00) have no reading at all" in note for note in table.notes)


def test_a_station_stuck_at_zero_is_flagged(training):
    columns = simulated()[2]
    high = columns["site_2"] > np.percentile(columns["site_2"], 80)
    columns["site_2"][high] = 0
    assert (Forecast.of(training.model, table_of(columns)).hours.in_range == ~high).all()


def test_wind_direction_is_a_circle(training):
    columns = {name: cells[[0, 0]] for name, cells in simulated()[2].items()} | {"wind_direction": [359.9, 0.1]}
    west, east = Forecast.of(training.model, table_of(columns)).values(slice(None))
    assert west == pytest.approx(east, rel=0.01)


def test_stations_are_told_from_weather_unless_they_are_named(training):
    assert training.model.fields.stations == tuple(STATIONS)
    cube, times, columns = simulated(20)
    assert study_of(cube, times, table_of(columns), stations=["site_3"]).fields.stations == ("site_3",)


def test_rows_are_matched_by_time_in_any_order_and_hour_ending():
    cube, times, columns = simulated(30)
    expected, order = study_of(cube, times, table_of(columns)), np.random.default_rng(0).permutation(30)
    table = table_of(columns | {"time": (times + HOUR).astype(str)}, order[order >= 5])
    study = study_of(cube[::-1], times[::-1], table, hour_ending=True)
    assert np.array_equal(study.maps.values, expected.maps.values[5:])
    assert study.columns == pytest.approx(expected.columns[5:])
    assert "5 of 30 maps have no row in 'hours', and are left out." in table.notes


def test_hourly_rows_are_averaged_for_daily_maps():
    cube, times, columns = simulated(240)
    study = study_of(cube[:10], times[::24], table_of(columns))
    assert study.stamps.averaging == "day"
    assert study.columns[:, 0] == pytest.approx(columns["wind_speed"].reshape(10, 24).mean(axis=1))


def test_a_long_archive_is_sampled_and_a_huge_one_refused():
    cube, times, columns = simulated(40)
    assert len(study_of(cube, times, table_of(columns), Settings(most_maps=12)).maps) == 12
    with pytest.raises(LimitError, match="Cells in a map"):
        study_of(np.broadcast_to(0.0, (40, 4000, 4000)), times, table_of(columns))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda cube, times: (cube, times + 999 * HOUR), "No map has a row in 'hours'. The maps run from 2024-04-11"),
        (lambda cube, times: (cube, times[[0, *range(19)]]), "Several maps have the time 2024-03-01T00:00:00"),
        (lambda cube, times: (cube[:7], times[:7]), "7 usable maps"),
        (lambda cube, times: (cube * np.nan, times), "only nodata"),
    ],
)
def test_archives_that_cannot_be_learnt_are_refused(change, message):
    cube, times, columns = simulated(20)
    with pytest.raises(InputError, match=message):
        study_of(*change(cube, times), table_of(columns))


@given(st.floats(0, 100), st.integers(1, 60), st.integers(1, 9))
def test_a_running_percentile_equals_numpys(percentile, count, parts):
    values = np.random.default_rng(count).integers(-9, 9, (count, 3)).astype(np.float32)
    running = RunningPercentile(percentile, count, 3)
    for part in np.array_split(values, min(parts, count)):
        running.add(part)
    assert running.result() == pytest.approx(np.percentile(values, percentile, axis=0), abs=1e-4)


@pytest.mark.parametrize("method", ["kernel", "lightgbm"])
def test_summaries_equal_those_of_the_whole_stack_and_never_hold_it(monkeypatch, method):
    training = trained(*simulated(24), method=method, trees=5, training_sizes=(20,))
    count, notes, sizes = 30 * 24 + 10, [], []
    columns = simulated(count, seed=2)[2]
    maps = Forecast.of(training.model, table_of(columns)).values(slice(None))
    forecast = Forecast.of(training.model, table_of(columns, np.random.default_rng(0).permutation(count)))

    def decode(self, codes, cells, plain=Surrogate.decode):
        sizes.append(len(codes) * (cells.stop - cells.start))
        return plain(self, codes, cells)

    monkeypatch.setattr(Surrogate, "decode", decode)
    monkeypatch.setattr("airform.algorithms.series.summaries._VALUES_IN_JOB", 5000)
    monkeypatch.setattr("airform.algorithms.series.summaries._VALUES_IN_LONE_JOB", 5000)
    summaries = Summaries(forecast, Wanted(98, 30, 15), notes)
    expected = {
        "mean": maps.mean(axis=0),
        "maximum": maps.max(axis=0),
        "percentile_98": np.percentile(maps, 98, axis=0),
        "hours_above_30": (maps > 30).sum(axis=0),
        "days_above_15": (maps[:720].reshape(30, 24, -1).mean(axis=1) > 15).sum(axis=0),
    }
    assert [name for name, _ in summaries.bands] == list(expected)
    assert summaries.rasters()[:, training.model.has_value] == pytest.approx(np.array([*expected.values()]), rel=1e-4)
    assert expected["days_above_15"].any() and max(sizes) <= 5000
    assert notes == ["1 of 31 days have rows for under 18 hours, and are not counted as above."]


@pytest.mark.parametrize(("rows", "averaging"), [(np.s_[:], "year"), (np.s_[:24], "day"), (np.s_[::3], "")])
def test_a_mean_is_annual_only_if_the_rows_cover_the_year(training, rows, averaging):
    forecast = Forecast.of(training.model, table_of(simulated(8760)[2], rows))
    assert Summaries(forecast, Wanted(), []).averaging == averaging


def test_a_daily_model_counts_days_but_not_hours():
    cube, times, columns = simulated(12)
    times = times[0] + np.arange(12) * 24 * HOUR
    columns["time"] = times.astype(str)
    forecast = Forecast.of(trained(cube, times, columns).model, table_of(columns))
    assert np.nanmax(Summaries(forecast, Wanted(day_limit=0.0), []).rasters()[2]) == 12
    with pytest.raises(InputError, match="cannot count hours"):
        Summaries(forecast, Wanted(hour_limit=50), [])


@pytest.mark.parametrize("trained_on", ["wind_speed", "wind_speed (km/h)", "wind_speed (knots)"])
def test_wind_speed_in_another_unit_is_read_as_metres_per_second(trained_on):
    speeds_m_s, directions = np.array([0.2, 2.0, 5.0]), [90, 180, 270]
    in_km_h = table_of({"wind_speed (km/h)": speeds_m_s * 3.6, "wind_direction": directions})
    table = table_of({trained_on: speeds_m_s, "wind_direction": directions})
    readings = Fields.choose(table, list(table.columns), "", "", False, False).readings(in_km_h)
    assert readings[:, 0] == pytest.approx(speeds_m_s)
    assert readings[0, 1:].tolist() == [0, 0], "a calm has no direction"


def with_temperature(header, unit_row=""):
    table = table_of({header: [10.0, 20.0], "no2 (north)": [1.0, 2.0], "no2 (south)": [3.0, 4.0]})
    return replace(table, units={header: unit_row})


def fields_of(table):
    return replace(Fields.choose(table, list(table.columns), "", "", False, False), stations=tuple(table.columns)[1:])


@pytest.mark.parametrize("trained_on", [("temperature (deg C)",), ("temperature", "deg C")])
@pytest.mark.parametrize("given", [("Temperature [deg F]",), ("temperature", "deg F")])
def test_a_predictor_in_another_unit_is_refused(trained_on, given):
    with pytest.raises(InputError, match="is in 'deg F', and the model learnt it in 'deg C'"):
        fields_of(with_temperature(*trained_on)).readings(with_temperature(*given))


def test_a_station_in_another_unit_does_not_pass_for_a_missing_one():
    fields = fields_of(table_of({"rain": [0], "north (ug/m3)": [1], "south (ug/m3)": [2]}))
    with pytest.raises(InputError, match="is in 'ppb'"):
        fields.readings(table_of({"rain": [0], "north (ppb)": [1], "south (ug/m3)": [2]}))


@pytest.mark.parametrize("given", [("temperature (°C)",), ("temperature", "degrees Celsius")])
def test_a_unit_may_be_spelled_in_another_way(given):
    table = with_temperature(*given)
    assert fields_of(with_temperature("temperature (deg C)")).readings(table)[:, 0].tolist() == [10, 20]
    assert table.notes == []


def test_a_unit_that_only_one_table_names_is_noted():
    table = with_temperature("temperature (deg F)")
    fields_of(with_temperature("temperature")).readings(table)
    assert "'deg F' only in 'hours'" in table.notes[0]


def test_a_station_named_in_brackets_is_neither_its_neighbour_nor_a_unit():
    fields = replace(fields_of(with_temperature("temperature")), units={"no2 (south)": "ug/m3"})
    readings = fields.readings(table_of({"temperature": [10.0], "no2 (south)": [3.0]}))
    assert np.array_equal(readings, [[10, np.nan, 3]], equal_nan=True)

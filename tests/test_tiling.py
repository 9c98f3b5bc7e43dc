from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from airform.algorithms.errors import CancelledError
from airform.algorithms.grid import Grid
from airform.algorithms.progress import checkpoint
from airform.algorithms.spatial import circles
from airform.algorithms.workers import run_in_order, thread_count


@given(st.integers(1, 300), st.integers(1, 300), st.integers(7, 120), st.integers(1, 10))
def test_tiles_cover_each_cell_once(rows, columns, side, step):
    grid, covered = Grid(-3.3, 7.1, 0.7, rows, columns), np.zeros((rows, columns), int)
    for tile in grid.tiles(side, step):
        covered[grid.slices_of(tile)] += 1
    assert (covered == 1).all()


def test_only_a_few_jobs_are_made_ahead():
    made = []
    results = run_in_order((made.append(index) or (lambda index=index: index) for index in range(100)), 100)
    assert [next(results) for _ in range(5)] == [0, 1, 2, 3, 4]
    assert len(made) <= 5 + thread_count()


def test_cancelling_stops_the_jobs_within_a_job():
    started, stopped = Event(), Event()

    def inner():
        started.set()
        try:
            while not Event().wait(0.01):
                checkpoint()
        finally:
            stopped.set()

    def cancel(share):
        if started.is_set():
            raise CancelledError

    with pytest.raises(CancelledError):
        list(run_in_order([lambda: list(run_in_order([inner], 1))], 1, cancel))
    assert stopped.wait(30)


def test_a_long_job_reports_its_share():
    seen = Event()

    def job():
        checkpoint(0.5)
        return seen.wait(30)

    assert list(run_in_order([job], 1, lambda share: share == 0.5 and seen.set())) == [True]


def test_blas_has_one_thread_only_while_jobs_run():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    before = threads()
    assert list(run_in_order([threads], 1)) == [{1}]
    assert threads() == before


def test_a_result_does_not_depend_on_whether_its_spectrum_was_cached(monkeypatch):
    grid = Grid(0, 0, 1, 400, 400)
    field = np.random.default_rng(0).random((1, 440, 440))
    cached = circles.disc_sums(lambda _: field, grid, [20])
    monkeypatch.setattr(circles, "_disc_spectrum", circles._disc_spectrum.__wrapped__)
    assert np.array_equal(circles.disc_sums(lambda _: field, grid, [20]), cached)

from functools import partial
from threading import Barrier, Event, get_ident

import pytest
from threadpoolctl import threadpool_info

from airform.algorithms.errors import CancelledError
from airform.algorithms.progress import checkpoint
from airform.algorithms.workers import run_all, run_brief, run_in_order, thread_count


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
    assert run_brief([threads]) == [{1}]
    assert threads() == before


def test_the_next_job_runs_while_a_result_is_consumed():
    second = Event()
    results = run_in_order([int, second.set], 2, ahead=1)
    next(results)
    assert second.wait(30)


@pytest.mark.parametrize("threads", [1, 3])
def test_jobs_within_jobs_start_no_more_threads(monkeypatch, threads):
    monkeypatch.setenv("AIRFORM_THREADS", str(threads))
    idents = run_all([partial(run_all, [get_ident] * 20)] * 6)
    assert [len(own) for own in idents] == [20] * 6
    assert len({ident for own in idents for ident in own}) <= threads


def test_idle_threads_join_in_with_the_jobs_of_a_job(monkeypatch):
    monkeypatch.setenv("AIRFORM_THREADS", "3")
    (arrivals,) = run_all([partial(run_all, [partial(Barrier(3).wait, 30)] * 3)])
    assert sorted(arrivals) == [0, 1, 2]


def test_the_first_fault_is_reported_though_a_later_one_comes_sooner(monkeypatch):
    monkeypatch.setenv("AIRFORM_THREADS", "2")
    begun, failed = Event(), Event()

    def first():
        begun.set()
        failed.wait(30)
        raise KeyError

    def second():
        failed.set()
        raise IndexError

    def jobs():
        yield first
        begun.wait(30)
        yield second

    with pytest.raises(KeyError):
        run_all([lambda: list(run_in_order(jobs(), 2))])

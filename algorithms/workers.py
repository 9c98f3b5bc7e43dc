"""Jobs run on threads, or on any executor, in order and with bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, TimeoutError
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from itertools import islice
from typing import Generic, TypeVar

import numpy as np

from .arrays import batches
from .blas import single_threaded_blas
from .progress import Progress, Watch, checkpoint, silent

Result = TypeVar("Result")

_CANCEL_POLL_S = 0.1
# Beyond this, more threads add memory but little speed: they wait for the interpreter.
_MOST_THREADS = 8
_JOBS_AHEAD_ON_EXECUTOR = 64

_own_pool = ContextVar[Executor | None]("pool", default=None)
"""Within a job on one of our threads, the pool that it runs on."""


def thread_count() -> int:
    """The number of worker threads. The environment variable AIRFORM_THREADS overrides it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(os.environ.get("AIRFORM_THREADS") or min(cores, _MOST_THREADS))


def run_in_order(
    jobs: Iterable[Callable[[], Result]],
    count: int,
    progress: Progress = silent,
    executor: Executor | None = None,
    ahead: int = 0,
) -> Iterator[Result]:
    """The results of `count` jobs, in their order. Only a few are made or held ahead of the consumer.

    A job that has jobs of its own starts no more threads. It works through them, and idle threads of its pool join in.
    """
    _keep_freed_memory()
    shared = None if executor else _own_pool.get()
    pool = executor or shared or ThreadPoolExecutor(thread_count(), thread_name_prefix="airform")
    ahead = ahead or (_JOBS_AHEAD_ON_EXECUTOR if executor else thread_count() + 1)
    waiting, started = iter(jobs), deque[_Task[Result]]()

    def start_more() -> None:
        started.extend(_Task(job, pool, pool is executor) for job in islice(waiting, ahead - len(started)))

    def next_result() -> Result:
        task = started.popleft()
        if not started:
            # So that the threads have work while the consumer does its own.
            start_more()
        return task.future.result()

    try:
        with single_threaded_blas():
            for done in range(count):
                start_more()
                while True:
                    checkpoint()
                    progress((done + sum(task.watch.share for task in started)) / count)
                    if started[0].future.done():
                        break
                    if not (shared and any(task.take_over() for task in started)):
                        started[0].wait()
                yield next_result()
        progress(1.0)
    finally:
        for task in started:
            task.watch.is_abandoned = True
            task.future.cancel()
        if not (executor or shared):
            pool.shutdown(wait=False)


def run_all(jobs: Sequence[Callable[[], Result]], progress: Progress = silent) -> list[Result]:
    """For results that are all kept anyway. No thread waits for a slow job before it takes the next."""
    return list(run_in_order(jobs, len(jobs), progress, ahead=len(jobs)))


def run_brief(jobs: Sequence[Callable[[], Result]], progress: Progress = silent) -> list[Result]:
    """For jobs that are over before anyone could cancel them. One alone is not worth starting a thread."""
    if len(jobs) != 1:
        return run_all(jobs, progress)
    checkpoint()
    with single_threaded_blas():
        results = [jobs[0]()]
    progress(1.0)
    return results


def over_slices(work: Callable[[slice], Result], length: int, step: int, progress: Progress = silent) -> list[Result]:
    """`work` on runs of `step` rows. shapely lets go of the interpreter, so they run side by side."""
    return run_brief([partial(work, rows) for rows in batches(length, step)], progress)


class _Task(Generic[Result]):
    def __init__(self, job: Callable[[], Result], pool: Executor, is_foreign: bool) -> None:
        self.watch = Watch()
        self._job = job if is_foreign else partial(_run_watched, job, pool, self.watch)
        try:
            self.future: Future[Result] = pool.submit(self._job)
        except RuntimeError:
            # Cancelling shuts the pool down under the jobs that still run on it.
            checkpoint()
            raise

    def wait(self) -> None:
        """For a moment."""
        with suppress(TimeoutError):
            self.future.exception(_CANCEL_POLL_S)

    def take_over(self) -> bool:
        """Runs the job on this thread, unless another has begun it."""
        if not self.future.cancel():
            return False
        self.future = Future()
        try:
            self.future.set_result(copy_context().run(self._job))
        except Exception as error:
            # In its turn, so that the first fault is reported whichever thread met it.
            self.future.set_exception(error)
        return True


def _run_watched(job: Callable[[], Result], pool: Executor, watch: Watch) -> Result:
    _own_pool.set(pool)
    return watch.run(job)


@cache
def _keep_freed_memory() -> None:
    """glibc hands memory back to the system until it has seen a block this large freed.

    Each job would then fault its pages in again, which takes up to half of its time. The block is never touched.
    """
    np.empty(31 << 20, np.uint8)

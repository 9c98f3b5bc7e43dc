"""Work split into jobs and run on threads, or on any executor, with bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, TimeoutError
from functools import cache, partial
from itertools import islice
from typing import TypeVar

import numpy as np

from .arrays import Floats, batches, bounds_of, compact_groups, widened
from .blas import single_threaded_blas
from .grid import Grid
from .progress import Progress, Watch, checkpoint, silent
from .scene import Scene

Result = TypeVar("Result")

_CANCEL_POLL_S = 0.1
# Beyond this, more threads add memory but little speed: they wait for the interpreter.
_MOST_THREADS = 8
_JOBS_AHEAD_ON_EXECUTOR = 64
_POINTS_IN_JOB = 1000
_POINT_MARGIN_M = 20.0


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
    """The results of `count` jobs, in their order. Only a few are made or held ahead of the consumer."""
    _keep_freed_memory()
    pool = executor or ThreadPoolExecutor(thread_count(), thread_name_prefix="airform")
    ahead = ahead or (_JOBS_AHEAD_ON_EXECUTOR if executor else thread_count() + 1)
    waiting = iter(jobs)
    running: deque[tuple[Future[Result], Watch]] = deque()

    def start(job: Callable[[], Result]) -> tuple[Future[Result], Watch]:
        watch = Watch()
        return pool.submit(job if executor else partial(watch.run, job)), watch

    def poll(done: int) -> None:
        checkpoint()
        progress((done + sum(watch.share for _, watch in running)) / count)

    try:
        with single_threaded_blas():
            for done in range(count):
                running.extend(map(start, islice(waiting, ahead - len(running))))
                result = _await(running[0][0], partial(poll, done))
                running.popleft()
                yield result
        progress(1.0)
    finally:
        for future, watch in running:
            watch.is_abandoned = True
            future.cancel()
        if executor is None:
            pool.shutdown(wait=False)


def run_all(jobs: Sequence[Callable[[], Result]], progress: Progress = silent) -> list[Result]:
    """For results that are all kept anyway. No thread waits for a slow job before it takes the next."""
    return list(run_in_order(jobs, len(jobs), progress, ahead=len(jobs)))


def over_slices(work: Callable[[slice], Result], length: int, step: int, progress: Progress = silent) -> list[Result]:
    """`work` on runs of `step` rows. shapely lets go of the interpreter, so they run side by side."""
    return run_all([partial(work, rows) for rows in batches(length, step)], progress)


def over_tiles(
    work: Callable[[Scene, Grid], Result],
    scene: Scene,
    tiles: list[Grid],
    reach_m: float,
    progress: Progress = silent,
    executor: Executor | None = None,
) -> Iterator[tuple[Grid, Result]]:
    """Each tile with its result. `work` gets only the part of the scene within reach of the tile."""
    jobs = (partial(work, scene.within(widened(tile.bounds, reach_m + 2 * tile.cell_m)), tile) for tile in tiles)
    return zip(tiles, run_in_order(jobs, len(tiles), progress, executor), strict=True)


def over_points(
    work: Callable[[Scene, Floats], Floats], scene: Scene, xy: Floats, reach_m: float, progress: Progress = silent
) -> Floats:
    """(band, point) from `work` on groups of neighbouring points, each with the part of the scene within its reach."""
    groups = compact_groups(xy, _POINTS_IN_JOB) or [np.zeros(0, int)]
    near = (
        scene.within(widened(bounds_of(xy[rows]), reach_m + _POINT_MARGIN_M)) if len(rows) else scene for rows in groups
    )
    jobs = (partial(work, part, xy[rows]) for part, rows in zip(near, groups, strict=True))
    return np.hstack(list(run_in_order(jobs, len(groups), progress)))[:, np.argsort(np.concatenate(groups))]


def mosaic(grid: Grid, tiles: Iterable[tuple[Grid, Floats]]) -> Floats:
    """Tiles of (band, row, column) as one array, for a grid small enough to hold."""
    whole = np.empty((0, *grid.shape), np.float32)
    for tile, bands in tiles:
        if not len(whole):
            whole = np.full((len(bands), *grid.shape), np.nan, bands.dtype)
        whole[(slice(None), *grid.slices_of(tile))] = bands
    return whole


@cache
def _keep_freed_memory() -> None:
    """glibc hands memory back to the system until it has seen a block this large freed.

    Each job would then fault its pages in again, which takes up to half of its time. The block is never touched.
    """
    np.empty(31 << 20, np.uint8)


def _await(future: Future[Result], poll: Callable[[], None]) -> Result:
    while True:
        poll()
        try:
            return future.result(_CANCEL_POLL_S)
        except TimeoutError:
            if future.done():
                return future.result()

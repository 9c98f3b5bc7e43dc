"""Timing and memory for the benchmarks. A job runs in a process of its own, so that its peak memory is its own."""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from tools import SHARED_DATA


class Measured(NamedTuple):
    seconds: float
    peak_mb: float
    result: Any


def timed(job, repeats=1):
    """The least time of some runs in this process, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def measured(job, warm_up=None, repeats=1):
    """For picklable jobs with no arguments. `warm_up` runs first and is not timed: starting QGIS, say."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, job, warm_up, repeats).result()


def memory_mb(entry):
    """Linux's own account of this process. getrusage would report the parent's peak if that is higher."""
    return int(Path("/proc/self/status").read_text().split(f"{entry}:")[1].split()[0]) / 1024


def shared(folder):
    if not (SHARED_DATA / folder).is_dir():
        sys.exit(f"Skipped: this benchmark needs {folder}/ of the data that is not shipped.")
    return SHARED_DATA / folder


def scratch():
    """A folder that is removed when the `with` block ends."""
    return _Scratch(prefix="airform-bench-")


def show(title, header, rows):
    """As a Markdown table, ready for the docs."""
    lines = [header, ["---"] * len(header), *([_cell(cell) for cell in row] for row in rows)]
    print(f"\n### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)


class _Scratch(tempfile.TemporaryDirectory):
    def __enter__(self):
        return Path(super().__enter__())


def _measure(job, warm_up, repeats):
    if warm_up:
        warm_up()
    seconds, result = timed(job, repeats)
    return Measured(seconds, memory_mb("VmHWM"), result)


def _cell(cell):
    return cell if isinstance(cell, str) else f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}"

"""Every algorithm through `processing.run`, `qgis_process` and the Python API, beside its baseline.

`python -m benchmarks.toolbox NAME ...` times only the algorithms named.
"""

import sys
from functools import partial

from airform.algorithms.recent import forget_all
from tools import headless
from tools.profiles import Profile

from .harness import measured, scratch, show, timed

_REPEATED_BELOW_S = 3.0


def least_seconds(job):
    """The first run loads the libraries. Only a short job is then repeated. No run finds a solve of an earlier one."""

    def cold():
        forget_all()
        return timed(job)[0]

    first = cold()
    return min(first, *(cold() for _ in range(3 if first < _REPEATED_BELOW_S else 1)))


def through_processing(algorithm, parameters):
    headless.start()
    return least_seconds(lambda: headless.run(algorithm, **parameters))


def through_library(algorithm, parameters):
    from . import library

    return least_seconds(getattr(library, algorithm)(parameters)) if hasattr(library, algorithm) else None


def through_peer(algorithm, parameters):
    from . import peers

    return min(getattr(peers, algorithm)(parameters) for _ in range(2)) if hasattr(peers, algorithm) else None


def main(names=()):
    from .cases import all_cases

    rows = []
    with scratch() as folder:
        profile = Profile(folder / "profile")
        for algorithm, label, parameters in all_cases(folder, names):
            ours, plain, peer = (
                measured(partial(way, algorithm, parameters))
                for way in (through_processing, through_library, through_peer)
            )
            command = timed(partial(profile.run, algorithm, **parameters))[0]
            against = (peer.result, f"{peer.result / ours.result:,.1f}x") if peer.result else ("-", "-")
            rows.append((f"`{algorithm}`", label, ours.result, command, plain.result or "-", *against, ours.peak_mb))
        start_up = timed(partial(profile.call, "qgis_process", "help", "airform:evaluate"), 2)[0]
    header = (
        "Algorithm",
        "Input",
        "`processing.run` (s)",
        "`qgis_process` (s)",
        "API (s)",
        "Baseline (s)",
        "Ratio",
        "Peak (MB)",
    )
    show("Every algorithm", header, rows)
    print(f"\nQGIS's own start takes {start_up:.1f} s of each `qgis_process` call.")


if __name__ == "__main__":
    main(sys.argv[1:])

"""Every algorithm through `processing.run`, `qgis_process` and the Python API, beside its baseline.

`python -m benchmarks.toolbox NAME ...` times only the algorithms named.
"""

import sys
from functools import partial

from qgis.core import QgsApplication, QgsProcessingContext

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
    return min(first, *(cold() for _ in range(_repeats(first))))


def _repeats(first_s):
    return 5 if first_s < _REPEATED_BELOW_S else 1


def through_processing(algorithm, parameters):
    """Also the part of it in which QGIS opens the inputs, before any of AirForm's code runs."""
    headless.start()
    check = QgsApplication.processingRegistry().algorithmById(f"airform:{algorithm}").checkParameterValues
    opening = timed(lambda: check(parameters, QgsProcessingContext()), 4)[0]
    return least_seconds(lambda: headless.run(algorithm, **parameters)), opening


def through_library(algorithm, parameters):
    from . import library

    return least_seconds(getattr(library, algorithm)(parameters))


def through_peer(algorithm, parameters):
    from . import peers

    if not hasattr(peers, algorithm):
        return None
    first = peers.seconds_of(algorithm, parameters)
    return min(first, *(peers.seconds_of(algorithm, parameters) for _ in range(_repeats(first[0]))))


def main(names=()):
    from .cases import all_cases

    rows, against = [], []
    with scratch() as folder:
        profile = Profile(folder / "profile")
        for algorithm, label, parameters in all_cases(folder, names):
            ours, plain, peer = (
                measured(partial(way, algorithm, parameters))
                for way in (through_processing, through_library, through_peer)
            )
            command = timed(partial(profile.run, algorithm, **parameters))[0]
            (seconds, opening), case = ours.result, (f"`{algorithm}`", label)
            rows.append((*case, seconds, command, plain.result, ours.peak_mb))
            if peer.result:
                whole, in_memory = peer.result
                ratios = f"{whole / seconds:,.1f}x", f"{in_memory / plain.result:,.1f}x"
                against.append((*case, whole, *ratios, opening, peer.peak_mb))
        start_up = timed(partial(profile.call, "qgis_process", "help", "airform:evaluate"), 2)[0]
    case = "Algorithm", "Input"
    show("Every algorithm", (*case, "`processing.run` (s)", "`qgis_process` (s)", "API (s)", "Peak (MB)"), rows)
    header = (*case, "Baseline (s)", "`processing.run`", "API", "QGIS opens the inputs (s)", "Baseline's peak (MB)")
    show("Against the baselines", header, against)
    print(f"\nQGIS's own start takes {start_up:.1f} s of each `qgis_process` call.")


if __name__ == "__main__":
    main(sys.argv[1:])

"""Every algorithm through `processing.run`, `qgis_process` and the Python API, beside its baseline.

`python -m benchmarks.toolbox NAME ...` times only the algorithms named.
"""

import sys
from functools import partial
from unittest import mock

from airform.algorithms.recent import forget_all
from airform.processing_provider.base import Algorithm
from tools import headless
from tools.profiles import Profile

from .harness import measured, scratch, show, timed

_BRIEF_S, _REPEATED_BELOW_S = 0.3, 3.0


def least_seconds(job):
    """The first run loads the libraries. Only a short job is then repeated. No run finds a solve of an earlier one."""

    def cold():
        forget_all()
        return timed(job)[0]

    first = cold()
    return min(first, *(cold() for _ in range(_repeats(first))))


def _repeats(first_s):
    return 20 if first_s < _BRIEF_S else 5 if first_s < _REPEATED_BELOW_S else 1


def through_processing(algorithm, parameters):
    """Also what QGIS alone takes, to open the same inputs for an algorithm that does nothing."""
    headless.start()
    run = partial(headless.run, algorithm, **parameters)
    with mock.patch.object(Algorithm, "processAlgorithm", lambda *_: {}):
        alone = least_seconds(run)
    return least_seconds(run), alone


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
            (seconds, alone), case = ours.result, (f"`{algorithm}`", label)
            rows.append((*case, seconds, command, plain.result, ours.peak_mb))
            if peer.result:
                whole, in_memory = peer.result
                ratios = whole / seconds, in_memory / plain.result, whole / alone
                against.append((*case, whole, *(f"{ratio:,.1f}x" for ratio in ratios), peer.peak_mb))
        start_up = timed(partial(profile.call, "qgis_process", "help", "airform:evaluate"), 2)[0]
    case = "Algorithm", "Input"
    show("Every algorithm", (*case, "`processing.run` (s)", "`qgis_process` (s)", "API (s)", "Peak (MB)"), rows)
    header = (*case, "Baseline (s)", "`processing.run`", "API", "An empty algorithm", "Baseline's peak (MB)")
    show("Against the baselines", header, against)
    print(f"\nQGIS's own start takes {start_up:.1f} s of each `qgis_process` call.")


if __name__ == "__main__":
    main(sys.argv[1:])

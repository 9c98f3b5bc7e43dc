"""Progress and cancelling, as one plain callback."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Takes the finished share, 0 to 1. It cancels the work by raising `CancelledError`."""


def silent(share: float) -> None:
    """The callback for work that nobody watches."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that fills `start` to `end` of the whole."""
    return lambda share: progress(start + share * (end - start))

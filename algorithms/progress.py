"""Progress and cancelling, as one plain callback."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from .errors import CancelledError

_Result = TypeVar("_Result")

Progress = Callable[[float], None]
"""Takes the finished share, 0 to 1. It cancels the work by raising `CancelledError`."""


def silent(share: float) -> None:
    """The callback for work that nobody watches."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that fills `start` to `end` of the whole."""
    return lambda share: progress(start + share * (end - start))


@dataclass
class Watch:
    """Ties a job on a worker thread to the caller that waits for it."""

    is_abandoned: bool = False
    share: float = 0.0
    caller: "Watch | None" = field(default_factory=lambda: _watch.get())
    """That of the job which started this one."""

    def run(self, job: Callable[[], _Result]) -> _Result:
        _watch.set(self)
        return job()


_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)


def checkpoint(share: float = 0.0) -> None:
    """Within a long job on a worker thread: says how far it is, and stops it if nobody waits for it any more."""
    if watch := _watch.get():
        watch.share = max(watch.share, share)
    while watch:
        if watch.is_abandoned:
            raise CancelledError
        watch = watch.caller

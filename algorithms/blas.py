"""Keeps the linear algebra library to one thread while ours run.

Its threads wait for each other by spinning, so on busy cores a small decomposition takes ten times as long.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from threading import Lock
from typing import Any

_lock, _limit = Lock(), ExitStack()
_users = 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The limit is the whole process's, so the last user to leave lifts it."""
    global _users
    with _lock:
        if not _users and (controller := _controller()):
            _limit.enter_context(controller.limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


@cache
def _controller() -> Any:
    """threadpoolctl comes with scikit-learn. scipy may bring a BLAS of its own, which must be loaded to be found."""
    import_module("scipy.linalg")
    return find_spec("threadpoolctl") and import_module("threadpoolctl").ThreadpoolController()

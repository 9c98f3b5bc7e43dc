"""Results that are kept for a while, since a designer's next run is mostly the last one again."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_lock = Lock()
_clearers: list[Callable[[], None]] = []


class Recent(Generic[Key, Value]):
    """The values that were put last, for any thread."""

    def __init__(self, most: int) -> None:
        self._most, self._values = most, OrderedDict[Key, Value]()
        _clearers.append(self._values.clear)

    def get(self, key: Key) -> Value | None:
        with _lock:
            return self._values.get(key)

    def put(self, key: Key, value: Value) -> None:
        with _lock:
            self._values[key] = value
            self._values.move_to_end(key)
            if len(self._values) > self._most:
                self._values.popitem(last=False)


def forget_all() -> None:
    """Frees their memory, and lets a benchmark start cold."""
    with _lock:
        for clear in _clearers:
            clear()

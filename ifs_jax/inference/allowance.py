"""Counts the work done on a picture, so that searches can stop in time and still give the same answer on any machine.

Work is counted in points, pixels and strokes, each at a fixed price: about its time on two laptop cores.
"""

import contextlib
import math
import threading
from collections.abc import Iterator
from contextvars import ContextVar

_NANOSECONDS = 1e9


class Allowance:
    def __init__(self) -> None:
        # A whole number, so that the order in which threads add to it does not matter.
        self._spent, self._lock, self._limit = 0, threading.Lock(), math.inf

    @property
    def spent(self) -> float:
        """In seconds."""
        return self._spent / _NANOSECONDS

    def allow(self, seconds: float) -> None:
        """So much more, from now."""
        self._limit = self.spent + seconds


_current: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


@contextlib.contextmanager
def counting() -> Iterator[Allowance]:
    token = _current.set(allowance := Allowance())
    try:
        yield allowance
    finally:
        _current.reset(token)


def charge(nanoseconds: float) -> None:
    if allowance := _current.get():
        with allowance._lock:
            allowance._spent += int(nanoseconds)


def is_spent() -> bool:
    """A search then seeks no new candidates. It never cuts a verdict short."""
    return (allowance := _current.get()) is not None and allowance.spent >= allowance._limit

"""Puts off Ctrl-C and SIGTERM until the run has been saved."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Lists the signals that come, and raises the first again on leaving. A second Ctrl-C acts at once."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    # Only the main thread can have handlers.
    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler or signal.SIG_DFL)
    if received:
        signal.raise_signal(received[0])
        # Even if that was ignored, the work was left unfinished.
        raise KeyboardInterrupt

"""Spreads work that releases the GIL (numba, Pillow, XLA) over the cores."""

import contextvars
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

import joblib

from ifs_jax.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_IN_FLIGHT = 256
_cores = functools.cache(joblib.cpu_count)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item], most: int | None = None) -> Iterator[Result]:
    """Results in order. Memory stays flat however many items there are. `most` limits the threads."""
    remaining, context = iter(items), contextvars.copy_context()
    with ThreadPoolExecutor(min(_cores(), most or _ITEMS_IN_FLIGHT)) as pool:
        while chunk := list(islice(remaining, _ITEMS_IN_FLIGHT)):
            yield from pool.map(lambda item: context.copy().run(function, item), chunk)


def watched_map(
    function: Callable[[Item], Result], items: Sequence[Item], progress: Progress, most: int | None = None
) -> list[Result]:
    """All the results of `thread_map`, with `progress` told of each."""
    results = []
    for result in thread_map(function, items, most):
        results.append(result)
        progress(len(results) / len(items))
    return results

"""How loops are compiled with numba, and kept on disk where that is possible."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: Any) -> Function:
    """The result releases the GIL."""
    dispatcher: Any = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)  # type: ignore[call-overload]
    # With neither the install folder nor the home folder writable, the only loss is time.
    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
    return dispatcher


def with_options(**options: Any) -> Callable[[Function], Function]:
    return functools.partial(compiled, **options)


# Where no value is infinite or NaN, and the order of sums does not matter.
fast = with_options(fastmath=True)


@numba.njit(inline="always")
def put(row: Any, values: tuple) -> None:
    """`row[:] = values`, which like any assignment of an array takes numba seconds to compile."""
    for index in range(len(values)):
        row[index] = values[index]

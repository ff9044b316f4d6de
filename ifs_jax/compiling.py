"""How loops are compiled with numba, and kept on disk where that is possible."""

import contextlib
import functools
import pickle
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

Function = TypeVar("Function", bound=Callable[..., Any])


class _CheckedCode(CompileResultCacheImpl):
    """Machine code is stored with zlib's checksum, since running damaged code would end the process."""

    def reduce(self, cres: Any) -> bytes:
        return zlib.compress(dumps(super().reduce(cres)), 0)

    def rebuild(self, target_context: Any, payload: bytes) -> Any:
        return super().rebuild(target_context, pickle.loads(zlib.decompress(payload)))


class _MendingCache(FunctionCache):
    """This is numba's cache, except that what is damaged is compiled again, and a full disk costs only time."""

    _impl_class = _CheckedCode

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            # Unpickling raises whatever the damage runs it into.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


def compiled(function: Function, **options: Any) -> Function:
    """The result releases the GIL."""
    dispatcher: Any = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)  # type: ignore[call-overload]
    # With neither the install folder nor the home folder writable, the only loss is time.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _MendingCache(function)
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

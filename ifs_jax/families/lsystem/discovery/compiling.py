"""How the search's many small functions are compiled, so that the first run does not wait long for it."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from typing import Any

import numba

from ifs_jax.compiling import compiled

_njit: Any = functools.partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True)
# For functions that only compiled code calls. Their wrappers for Python would take as long to compile as they do.
helper = _njit(no_cpython_wrapper=True, fastmath={"contract"})
# The same, where no value is infinite.
fast_helper = _njit(no_cpython_wrapper=True, fastmath=True)
inlined = _njit(inline="always")


def entry(*foreign: Any) -> Callable[[Any], Any]:
    """For functions that Python calls. `foreign` names a function from each other file that they compile in.

    Numba renews a cached function only when its own file changes, so the others' text goes into its cache's name.
    """

    def named_and_compiled(function: Any) -> Any:
        text = "".join(inspect.getsource(inspect.getmodule(each.py_func) or each.py_func) for each in foreign)
        function.__qualname__ += "_" + hashlib.sha256(text.encode()).hexdigest()[:8]
        return compiled(function, error_model="numpy")

    return named_and_compiled

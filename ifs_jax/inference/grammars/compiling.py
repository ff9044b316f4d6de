"""How the search's many small functions are compiled, so that the first run does not wait long for it."""

import hashlib
import inspect
from collections.abc import Callable
from typing import Any

import numba

# For functions that only compiled code calls. Their wrappers for Python would take as long to compile as they do.
helper: Any = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy", fastmath={"contract"})
# The same, where no value is infinite.
fast_helper: Any = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy", fastmath=True)


def entry(*foreign: Any) -> Callable[[Any], Any]:
    """For functions that Python calls. `foreign` names a function from each other file that they compile in.

    Numba renews a cached function only when its own file changes, so the others' text goes into its cache's name.
    """

    def compiled(function: Any) -> Any:
        text = "".join(inspect.getsource(inspect.getmodule(each.py_func) or each.py_func) for each in foreign)
        function.__qualname__ += "_" + hashlib.sha256(text.encode()).hexdigest()[:8]
        return numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True, error_model="numpy")(function)

    return compiled

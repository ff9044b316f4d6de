"""Give it a picture of a fractal and get back the system that draws it."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ifs_jax.api import animate, infer, load, render, save, vary
    from ifs_jax.errors import InputError
    from ifs_jax.families.affine.system import Affine
    from ifs_jax.families.escape_time.escape import julia_counts
    from ifs_jax.families.escape_time.system import Julia, Mandelbrot
    from ifs_jax.families.lsystem.system import LSystem
    from ifs_jax.families.newton.system import Newton
    from ifs_jax.inference.answer import Answer
    from ifs_jax.systems import System

__all__ = [
    "Affine", "Answer", "InputError", "Julia", "LSystem", "Mandelbrot", "Newton", "System",
    "animate", "infer", "julia_counts", "load", "render", "save", "vary",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    # JAX takes a second to import, which `ifs-jax --help` should not wait for.
    if name in __all__:
        return getattr(importlib.import_module("ifs_jax.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

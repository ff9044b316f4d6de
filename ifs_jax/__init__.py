"""Give it a picture of a fractal and get back the system that draws it."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ifs_jax.api import Affine, Answer, InputError, Julia, LSystem, Mandelbrot, infer, render

__all__ = ["Affine", "Answer", "InputError", "Julia", "LSystem", "Mandelbrot", "infer", "render"]


def __getattr__(name: str) -> Any:
    # JAX takes a second to import, which `ifs-jax --help` should not wait for.
    if name in __all__:
        return getattr(importlib.import_module("ifs_jax.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

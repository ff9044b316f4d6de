"""The Python interface."""

import dataclasses
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ifs_jax.errors import InputError
from ifs_jax.formats.json_files import blaming
from ifs_jax.formats.system_files import read_system, system_from_dict
from ifs_jax.inference.answer import Answer, Interrupted
from ifs_jax.pictures import from_array, read_picture, to_rgb
from ifs_jax.systems import Affine, Julia, LSystem, Mandelbrot, System

__all__ = ["Affine", "Answer", "InputError", "Julia", "LSystem", "Mandelbrot", "infer", "render"]

AnyPath = str | PathLike[str]


def infer(
    picture: AnyPath | Image.Image | np.ndarray,
    *,
    effort: str = "normal",
    family: str | None = None,
    library: AnyPath | None = None,
    catalogue: bool = True,
    maps: int | None = None,
    checkpoint: AnyPath | None = None,
    edges: bool = False,
    crop: tuple[int, int, int, int] | None = None,
) -> Answer:
    """The system that draws a picture, and whether it really does. The options are those of `ifs-jax infer`."""
    # Rendering alone should not wait for Flax to load.
    from ifs_jax.inference.edges import edge_picture, family_for_edges
    from ifs_jax.inference.solver import Solver

    if isinstance(picture, np.ndarray):
        picture = from_array(picture)
    pixels = to_rgb(picture) if isinstance(picture, Image.Image) else read_picture(Path(picture))
    if edges:
        pixels, family = edge_picture(pixels), family_for_edges(family)
    libraries = [Path(library)] if library else []
    solver = Solver.from_files(Path(checkpoint) if checkpoint else None, effort, family, libraries, catalogue, maps)
    try:
        return solver.solve(pixels, crop)
    except Interrupted as interruption:
        # A quick search is more likely to be one of many in a loop, which Ctrl-C is meant to end.
        if effort != "deep":
            raise
        return interruption.answer


def render(
    system: System | Answer | dict[str, Any] | AnyPath, size: int = 1024, *, iterations: int | None = None
) -> Image.Image:
    """Draws a system, an answer, or a system file or its contents. `size` is the longer side in pixels."""
    label = "system"
    if isinstance(system, str | PathLike):
        label, system = str(system), read_system(Path(system))
    with blaming(label):
        if not isinstance(system, System):
            system = system_from_dict(system.to_dict() if isinstance(system, Answer) else system)
        if iterations is not None:
            system = dataclasses.replace(system, iterations=iterations)
        return system.picture(size)

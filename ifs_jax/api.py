"""The Python interface."""

import numbers
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ifs_jax.errors import InputError
from ifs_jax.families.affine.system import Affine
from ifs_jax.families.escape_time.escape import julia_counts
from ifs_jax.families.escape_time.system import Julia, Mandelbrot
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.newton.system import Newton
from ifs_jax.formats.files import blaming
from ifs_jax.formats.overwriting import check_replaceable
from ifs_jax.formats.system_files import system_from_dict
from ifs_jax.formats.writing import write
from ifs_jax.inference.answer import Answer, Interrupted
from ifs_jax.options import chosen_family
from ifs_jax.pictures.files import from_array, read_picture, to_rgb
from ifs_jax.progress import progress_bar
from ifs_jax.reports.watching import search_bar
from ifs_jax.sources import chosen, entries_of
from ifs_jax.systems import System
from ifs_jax.systems.fields import USUAL_SIZE
from ifs_jax.variations.animation import film
from ifs_jax.variations.film_files import write_film
from ifs_jax.variations.nearby import nearby

__all__ = [
    "Affine", "Answer", "InputError", "Julia", "LSystem", "Mandelbrot", "Newton", "System",
    "animate", "infer", "julia_counts", "load", "render", "save", "vary",
]  # fmt: skip

AnyPath = str | PathLike[str]
Source = System | Answer | dict[str, Any] | complex | AnyPath


def infer(
    picture: AnyPath | Image.Image | np.ndarray,
    *,
    effort: str = "normal",
    family: str | None = None,
    library: AnyPath | None = None,
    catalogue: bool = True,
    maps: int | None = None,
    formula: str | None = None,
    checkpoint: AnyPath | None = None,
    edges: bool = False,
    crop: tuple[int, int, int, int] | None = None,
) -> Answer:
    """The system that draws a picture, and whether it really does. The options are those of `ifs-jax infer`."""
    # Rendering alone should not wait for Flax to load.
    from ifs_jax.inference.solver import Solver
    from ifs_jax.pictures.edges import edge_picture

    if isinstance(picture, np.ndarray):
        picture = from_array(picture)
    pixels = to_rgb(picture) if isinstance(picture, Image.Image) else read_picture(Path(picture))
    libraries, family = [Path(library)] if library else [], chosen_family(family, maps, edges)
    solver = Solver.from_files(
        Path(checkpoint) if checkpoint else None, effort, family, libraries, catalogue, maps, formula
    )
    try:
        with search_bar(effort) as watch:
            return solver.solve(edge_picture(pixels) if edges else pixels, crop, watch)
    except Interrupted as interruption:
        # A quick search is more likely to be one of many in a loop, which Ctrl-C is meant to end.
        if effort != "deep":
            raise
        return interruption.answer


def load(source: Source, entry: str | None = None, *, family: str | None = None) -> System:
    """The system in an answer, a file or a file's contents, or the one meant by a catalogue name or a value of c."""
    if isinstance(source, str | PathLike):
        return chosen(entries_of(source, family), entry, source).system()
    with blaming("system"):
        if isinstance(source, numbers.Complex):
            return Julia(complex(source))
        return (
            source
            if isinstance(source, System)
            else system_from_dict(source.to_dict() if isinstance(source, Answer) else source)
        )


def render(
    system: Source, size: int = USUAL_SIZE, *, iterations: int | None = None, samples: int | None = None
) -> Image.Image:
    """Draws whatever `load` takes. `size` is the longer side in pixels, and `samples=1` turns anti-aliasing off."""
    loaded = load(system)
    with blaming(str(system) if isinstance(system, str | PathLike) else "system"), progress_bar("render") as progress:
        if iterations is not None:
            loaded = loaded.with_fields(iterations=iterations)
        return loaded.picture(size, samples, progress)


def save(
    system: Source, path: AnyPath, size: int | None = None, *, samples: int | None = None, force: bool = False
) -> None:
    """Writes a picture, or a .json, .svg, .l, .ifs, .par or .flame file. A PNG carries the system.

    Only `force` replaces a file of several entries, or the one being read.
    """
    loaded = load(system)
    if not force:
        check_replaceable(Path(path), system)
    with progress_bar(path) as progress:
        write(loaded, Path(path), size, samples, progress)


def vary(system: Source, count: int = 15, *, amount: float = 1.0, seed: int = 0) -> list[System]:
    """Systems near this one that look different from it and from each other."""
    with progress_bar("variations") as progress:
        return [variation.system for variation in nearby(load(system), count, amount, seed, progress)]


def animate(
    system: Source,
    path: AnyPath,
    kind: str = "growth",
    *,
    size: int = 400,
    frames: int = 40,
    zoom: float | None = None,
    at: tuple[float, float] | None = None,
    sweep: str | None = None,
    force: bool = False,
) -> None:
    """Writes a .gif, .webp or .png of growth, a zoom or a sweep. The options are those of `ifs-jax vary`."""
    loaded = load(system)
    if not force:
        check_replaceable(Path(path), system)
    with blaming("system"):
        planned = film(loaded, kind, frames, zoom, at, sweep)
    with progress_bar(path) as progress:
        write_film(planned, Path(path), size, progress)

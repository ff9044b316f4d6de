"""The families of system, each with its renderer and sampler."""

from collections.abc import Iterable, Iterator

from PIL import Image

from ifs_jax.parallel import thread_map
from ifs_jax.systems.affine import Affine
from ifs_jax.systems.julia import Julia, Mandelbrot
from ifs_jax.systems.lsystem import LSystem

System = Julia | Mandelbrot | LSystem | Affine


def render_batch(systems: Iterable[System], size: int) -> Iterator[Image.Image]:
    """Draws systems on every core, in order; `size` is each picture's longer side."""
    return thread_map(lambda system: system.picture(size), systems)

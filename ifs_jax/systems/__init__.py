"""What the systems of all families share: drawing in bands, zooming, fields and palettes."""

from collections.abc import Iterable, Iterator

from PIL import Image

from ifs_jax.parallel import thread_map
from ifs_jax.systems.base import System

__all__ = ["System", "render_batch"]


def render_batch(systems: Iterable[System], size: int) -> Iterator[Image.Image]:
    """Draws systems on every core, in order; `size` is each picture's longer side."""
    return thread_map(lambda system: system.picture(size), systems)

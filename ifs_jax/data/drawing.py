"""How a system becomes a data-set picture."""

import dataclasses

import numpy as np
from PIL import Image

from ifs_jax.families.escape_time.system import Julia
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.systems import System
from ifs_jax.systems.fields import hex_colour

PAPER_SIZE = 256


def draw_example(system: System, size: int) -> Image.Image:
    """As in the paper, Julia sets are drawn at twice the size and reduced. L-systems are drawn at 256 px or more."""
    drawn_at = 2 * size if isinstance(system, Julia) else max(size, PAPER_SIZE)
    return to_size(system.picture(drawn_at), size)


def to_size(picture: Image.Image, size: int) -> Image.Image:
    return picture.resize((size, size), Image.Resampling.BICUBIC).convert("RGB")


def in_random_look(system: Julia | LSystem, rng: np.random.Generator) -> System:
    """The same labels in other colours, and for L-systems other line widths."""
    if not isinstance(system, LSystem):
        colours = rng.uniform(0, 255, (rng.integers(2, 8), 3 if rng.random() < 0.7 else 1)) * np.ones(3)
        return dataclasses.replace(system, palette=tuple(map(hex_colour, colours)))
    ink, background = map(hex_colour, rng.permutation([rng.uniform(0, 90, 3), rng.uniform(130, 255, 3)]))
    return dataclasses.replace(system, ink=ink, background=background, line_width=0.001 * 6 ** rng.random())

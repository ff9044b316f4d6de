"""`.par` files, in which Fractint keeps a Julia set or a view of the Mandelbrot set."""

import math
import textwrap

import numpy as np
from jaxtyping import Float

from ifs_jax.families.escape_time.plane import FRAME_EDGE, PAPER_SIZE, frame_grid
from ifs_jax.families.escape_time.system import Julia, Mandelbrot
from ifs_jax.formats.fractint_blocks import block_text
from ifs_jax.systems.fields import frame_shape

_SCREEN_ASPECT = 4 / 3
_MOST_BAILOUT = 2_100_000_000
# One character for each of a channel's 64 levels.
_LEVELS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_`abcdefghijklmnopqrstuvwxyz"
_COLOURS = 256


def to_text(system: Julia | Mandelbrot, name: str) -> str:
    """The view is widened to the shape of Fractint's screen."""
    up = FRAME_EDGE * max(system.aspect / _SCREEN_ASPECT, 1) / min(system.aspect, 1)
    right = up * _SCREEN_ASPECT
    top_left, bottom_right, third = system.place(-right, up), system.place(right, -up), system.place(-right, -up)
    corners = (top_left.real, bottom_right.real, bottom_right.imag, top_left.imag, third.real, third.imag)
    c = system.c if isinstance(system, Julia) else 0j
    # Fractint leaves a Julia set's first step uncounted.
    limit = max(system.iterations - isinstance(system, Julia), 2)
    colours = textwrap.wrap("colors=" + _palette(system, limit), 72)
    items = [
        f"reset=2004 type={'julia' if isinstance(system, Julia) else 'mandel'} passes=1 float=y periodicity=0",
        "corners="
        + "/\\\n  ".join(f"{one!r}/{other!r}" for one, other in zip(corners[::2], corners[1::2], strict=True)),
        f"params={c.real!r}/{c.imag!r}",
        f"maxiter={limit} bailout={min(math.ceil(system.escape_radius**2), _MOST_BAILOUT)}",
        "inside=0" + " logmap=yes" * (limit > _COLOURS),
        "\\\n  ".join(colours),
    ]
    return block_text(name, [], items)


def _palette(system: Julia | Mandelbrot, limit: int) -> str:
    """Fractint colours by the count alone, so each count gets the mean colour that it has in the picture."""
    orbits = system.orbits(frame_grid(*frame_shape(PAPER_SIZE, system.aspect)))
    counts = np.maximum(orbits.counts.ravel().astype(int) - isinstance(system, Julia), 1)
    slots = np.where(counts < limit, _logarithmic(counts, limit) if limit > _COLOURS else counts, 0).astype(int)
    sizes = np.bincount(slots, minlength=_COLOURS)
    sums = [np.bincount(slots, channel, _COLOURS) for channel in system.colours(orbits).reshape(-1, 3).T]
    table = np.divide(sums, np.maximum(sizes, 1))
    # Counts that this picture lacks take the colours of their neighbours. The first slot is the set's inside.
    if len(seen := np.flatnonzero(sizes[1:]) + 1):
        table[:, 1:] = [np.interp(range(1, _COLOURS), seen, channel[seen]) for channel in table]
    return "".join(_LEVELS[level] for level in np.rint(table.T * 63 / 255).astype(int).ravel())


def _logarithmic(counts: Float[np.ndarray, " pixel"], limit: int) -> Float[np.ndarray, " pixel"]:
    return np.minimum(counts, np.log(counts) * (_COLOURS - 1) / math.log(limit) + 1).clip(1, _COLOURS - 1)

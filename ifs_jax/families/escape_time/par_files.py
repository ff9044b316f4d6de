"""`.par` files, in which Fractint keeps an escape-time system."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from ifs_jax.errors import InputError
from ifs_jax.families.escape_time.formulas import POWERS, QUADRATIC
from ifs_jax.families.escape_time.plane import FRAME_EDGE, PAPER_SIZE, frame_grid
from ifs_jax.families.escape_time.plane_view import PlaneView
from ifs_jax.families.escape_time.system import USUAL_P, Julia, Mandelbrot
from ifs_jax.formats.fractint_blocks import block_text
from ifs_jax.systems.fields import frame_shape

_SCREEN_ASPECT = 4 / 3
_MOST_BAILOUT = 2_100_000_000
# One character for each of a channel's 64 levels.
_LEVELS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_`abcdefghijklmnopqrstuvwxyz"
_COLOURS = 256


def to_text(system: Julia | Mandelbrot, name: str) -> str:
    kind, parameters = _type_and_parameters(system)
    # Fractint leaves a Julia set's first step uncounted.
    limit = max(system.iterations - isinstance(system, Julia), 2)
    items = [
        f"maxiter={limit} bailout={min(math.ceil(system.escape_radius**2), _MOST_BAILOUT)}",
        "inside=0" + " logmap=yes" * (limit > _COLOURS),
        "\\\n  ".join(textwrap.wrap("colors=" + _palette(system, limit), 72)),
    ]
    return entry(system, name, kind, parameters, items)


def entry(system: PlaneView, name: str, kind: str, parameters: Sequence[float], items: Sequence[str]) -> str:
    """The view is widened to the shape of Fractint's screen."""
    up = FRAME_EDGE * max(system.aspect / _SCREEN_ASPECT, 1) / min(system.aspect, 1)
    right = up * _SCREEN_ASPECT
    top_left, bottom_right, third = system.place(-right, up), system.place(right, -up), system.place(-right, -up)
    corners = (top_left.real, bottom_right.real, bottom_right.imag, top_left.imag, third.real, third.imag)
    head = [
        f"reset=2004 type={kind} passes=1 float=y periodicity=0",
        "corners="
        + "/\\\n  ".join(f"{one!r}/{other!r}" for one, other in zip(corners[::2], corners[1::2], strict=True)),
        "params=" + "/".join(map(repr, parameters)),
    ]
    return block_text(name, [], [*head, *items])


def _type_and_parameters(system: Julia | Mandelbrot) -> tuple[str, list[float]]:
    is_julia, formula = isinstance(system, Julia), system.iteration
    c, p = system.c if isinstance(system, Julia) else 0j, USUAL_P if system.p is None else system.p
    if formula is QUADRATIC:
        return "julia" if is_julia else "mandel", [c.real, c.imag]
    if formula in POWERS.values():
        return "julzpower" if is_julia else "manzpower", [c.real, c.imag, formula.degree, 0]
    if formula.name == "phoenix":
        return "phoenixcplx" if is_julia else "mandphoenixclx", [c.real, c.imag, p.real, p.imag, 0]
    raise InputError(f"Fractint has no type for {formula.text}")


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

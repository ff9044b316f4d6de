"""Reads the palette off a picture, given c and the view."""

import dataclasses

import numpy as np
from jaxtyping import Float, Int

from ifs_jax.inference.julia.iteration_limit import Colours, colour_sums, iteration_limit
from ifs_jax.inference.julia.misfit import SHADES_PER_COUNT
from ifs_jax.inference.julia.target import Target
from ifs_jax.systems import Julia
from ifs_jax.systems.fields import hex_colour
from ifs_jax.systems.julia import paper_shades, shade

_DEPTHS = (64, 256, 1024)
_MOST_COLOURS = 1025


def coloured(system: Julia, target: Target) -> Julia:
    """The system with the picture's iteration limit and palette."""
    for depth in _DEPTHS:
        counts = dataclasses.replace(system, iterations=depth).counts_at(target.points)
        iterations, at_least = iteration_limit(counts.astype(int).reshape(target.colours.shape[:2]), target.colours)
        if iterations < 0.75 * depth:
            break
    counts, colours = np.minimum(counts, iterations), target.colours.reshape(-1, 3)
    stops = min(iterations * (SHADES_PER_COUNT if system.smooth else 1) + 1, _MOST_COLOURS)
    palette = _mean_colours(np.rint(counts * ((stops - 1) / iterations)).astype(int), colours, stops)
    redrawing, plain = shade(counts, palette, iterations), paper_shades(counts)
    is_paper_look = abs(plain - colours).mean() <= abs(redrawing - colours).mean() * 1.1 + 0.01
    return dataclasses.replace(
        system,
        iterations=iterations,
        iterations_at_least=at_least,
        palette=None if is_paper_look else tuple(map(hex_colour, palette)),
    )


def _mean_colours(groups: Int[np.ndarray, " pixel"], colours: Colours, length: int) -> Float[np.ndarray, "group 3"]:
    """Groups without pixels blend their neighbours."""
    members, sums = colour_sums(groups, colours)
    seen = np.flatnonzero(members)
    return np.stack([np.interp(np.arange(length), seen, channel / members[seen]) for channel in sums[seen].T], -1)

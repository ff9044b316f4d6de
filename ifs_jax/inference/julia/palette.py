"""Reads the iteration limit and the palette off a picture, given c and the view."""

import dataclasses

import numpy as np
from jaxtyping import Float, Int, UInt8

from ifs_jax.inference.julia.target import SHADES_PER_COUNT, Target
from ifs_jax.systems import Julia
from ifs_jax.systems.fields import hex_colour
from ifs_jax.systems.julia import cubehelix, paper_shades, shade

Colours = Float[np.ndarray, "pixel 3"]

_DEPTHS = (64, 256, 1024)
_MOST_COLOURS = 1025
# A pixel or two can land in the wrong band by rounding alone.
_FEWEST_WITNESSES = 3


def coloured(system: Julia, target: Target) -> tuple[Julia, UInt8[np.ndarray, "height width 3"]]:
    """The system with the picture's iteration limit and palette, and its redrawing on the target's pixels."""
    colours = target.colours.reshape(-1, 3)
    for depth in _DEPTHS:
        counts = dataclasses.replace(system, iterations=depth).counts_at(target.points)
        iterations, exact = _iteration_limit(counts.astype(int), colours)
        if iterations < 0.75 * depth:
            break
    counts = np.minimum(counts, iterations)
    stops = min(iterations * (SHADES_PER_COUNT if system.smooth else 1) + 1, _MOST_COLOURS)
    palette = _mean_colours(np.rint(counts * ((stops - 1) / iterations)).astype(int), colours, stops)
    redrawing, plain = shade(counts, palette, iterations), paper_shades(counts)
    is_paper_look = abs(plain - colours).mean() <= abs(redrawing - colours).mean() + 0.01
    system = dataclasses.replace(
        system,
        iterations=iterations,
        iterations_is_lower_bound=not exact,
        palette=None if is_paper_look else tuple(map(hex_colour, palette)),
    )
    return system, (plain if is_paper_look else redrawing).reshape(target.colours.shape)


def _sums(groups: Int[np.ndarray, " pixel"], colours: Colours, length: int = 0) -> tuple[np.ndarray, np.ndarray]:
    sums = np.stack([np.bincount(groups, channel, length) for channel in colours.T], -1)
    return np.bincount(groups, minlength=length), sums


def _mean_colours(groups: Int[np.ndarray, " pixel"], colours: Colours, length: int) -> Float[np.ndarray, "group 3"]:
    """Groups without pixels blend their neighbours."""
    members, sums = _sums(groups, colours, length)
    seen = np.flatnonzero(members)
    return np.stack([np.interp(np.arange(length), seen, channel / members[seen]) for channel in sums[seen].T], -1)


def _iteration_limit(counts: Int[np.ndarray, " pixel"], colours: Colours) -> tuple[int, bool]:
    """The count from which the colour stops changing, and whether the picture proves that to be the limit."""
    members, sums = _sums(counts, colours)
    means = sums / np.maximum(members, 1)[:, None]
    errors = np.square(colours - means[counts]).sum(1)

    # First a safe floor: below it, merging all deeper counts into one colour would visibly spoil the fit.
    tail_members, tail_sums = _from_here_on(members), _from_here_on(sums)
    spoilt = _from_here_on((sums * means).sum(1)) - np.square(tail_sums).sum(1) / tail_members
    floor = max(
        int(np.argmax(spoilt <= 0.03 * errors.sum() + 3 * errors.mean() * _from_here_on(members > 0) + 1e-3)), 1
    )
    if floor >= len(members) or np.mean(errors < 3) < 0.9:
        return floor, False

    # In a crisp picture, the limit is the count that best separates the deepest colour from all others.
    paper_limit = _paper_limit(members, means)
    deepest = cubehelix()[-1] if paper_limit else np.median(colours[counts >= floor], axis=0)
    length = max(len(members), paper_limit + 1)
    members, same = np.bincount(counts, None, length), np.bincount(counts, abs(colours - deepest).max(1) < 0.6, length)
    wrong = np.cumsum(same) - same + _from_here_on(members - same)
    limit = paper_limit or floor + int(wrong[floor:].argmin())
    differs_below = same[limit - 1] < 0.2 * members[limit - 1] and same[limit] > 0.8 * members[limit]
    holds_above = same[limit + 1 :].sum() >= max(_FEWEST_WITNESSES, 0.9 * members[limit + 1 :].sum())
    return limit, bool(holds_above and (paper_limit or differs_below))


def _paper_limit(members: Int[np.ndarray, " count"], means: Float[np.ndarray, "count 3"]) -> int:
    """The highest count in a picture coloured as the paper's are, or 0 for any other picture.

    The palette is stretched up to that count, so the wide outer bands give it away even if only one pixel reaches it.
    """
    seen = np.flatnonzero(members)
    limits = np.arange(seen[0] + 1, _DEPTHS[0])
    shades = [paper_shades(np.append(np.minimum(seen, limit), limit))[:-1] for limit in limits]
    errors = np.array([abs(row - means[seen]).max(1) @ members[seen] / members.sum() for row in shades])
    if len(seen) < 3 or not len(limits) or errors.min() > 0.3:
        return 0
    return int(limits[errors.argmin()])


def _from_here_on(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values[::-1], axis=0)[::-1]

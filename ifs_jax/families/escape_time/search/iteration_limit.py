"""Reads the iteration limit N off a picture: the escape count from which the colour stops changing."""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, Int

from ifs_jax.systems.palettes import cubehelix, paper_shades

Counts = Int[np.ndarray, " pixel"]
Colours = Float[np.ndarray, "pixel 3"]

# A pixel or two can land in the wrong band by rounding alone.
_FEWEST_WITNESSES = 3
_HIGHEST_PAPER_LIMIT = 64
# Out of 255. The ripples that resizing leaves beside an edge are fainter.
_CLEARLY_OTHER = 12


class Limit(NamedTuple):
    # The limit that redraws the picture best.
    iterations: int
    # What the picture proves, or None if it proves `iterations` exactly.
    at_least: int | None


def iteration_limit(grid: Int[np.ndarray, "height width"], picture: Float[np.ndarray, "height width 3"]) -> Limit:
    """`grid` holds each pixel's escape count, iterated well past the picture's own limit."""
    counts, colours = grid.ravel(), picture.reshape(-1, 3)
    limit, is_crisp = _merging_point(counts, colours)
    # Resizing and JPEG blend neighbouring bands, and then only pixels well inside a band show its colour.
    levels = np.minimum(grid, limit).astype(np.uint16)
    inside = (cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((5, 5))) == 0).ravel()
    if not inside.any():
        return Limit(limit, 1)
    if paper_limit := _paper_limit(int(counts.min()), counts[inside], colours[inside]):
        deeper = counts > paper_limit
        is_white = abs(colours[deeper] - cubehelix()[-1]).max(1, initial=0) < 4
        shown = is_white.sum() >= max(_FEWEST_WITNESSES, (0.9 if is_crisp else 0.1) * deeper.sum())
        return Limit(paper_limit, None if shown else paper_limit)
    if is_crisp:
        iterations, at_least = _crisp_limit(counts, colours, limit)
        return Limit(iterations, at_least and min(at_least, _proven(grid, colours)))
    return Limit(limit, _merging_point(np.minimum(counts[inside], limit), colours[inside])[0])


def colour_sums(groups: Counts, colours: Colours) -> tuple[Int[np.ndarray, " group"], Float[np.ndarray, "group 3"]]:
    return np.bincount(groups), np.stack([np.bincount(groups, channel) for channel in colours.T], -1)


def _merging_point(counts: Counts, colours: Colours) -> tuple[int, bool]:
    """The first count from which all can share one colour at little cost, and whether each count has one colour."""
    members, sums = colour_sums(counts, colours)
    means = sums / np.maximum(members, 1)[:, None]
    errors = np.square(colours - means[counts]).sum(1)
    cost = _from_here_on((sums * means).sum(1)) - np.square(_from_here_on(sums)).sum(1) / _from_here_on(members)
    by_chance = 3 * errors.mean() * _from_here_on(members > 0)
    point = int(np.argmax(cost <= 0.01 * errors.sum() + by_chance + 0.1))
    astray, near_the_end = errors > 3, abs(counts - point) <= 2
    return max(point, 1), bool(astray.mean() < 0.1 and astray[near_the_end].sum() <= 0.1 * near_the_end.sum())


def _crisp_limit(counts: Counts, colours: Colours, floor: int) -> Limit:
    """The count, from `floor` up, that best separates the deepest colour from all others."""
    members = np.bincount(counts)
    if floor >= len(members):
        return Limit(floor, floor)
    same = np.bincount(counts, abs(colours - np.median(colours[counts >= floor], axis=0)).max(1) < 0.6)
    misplaced = np.cumsum(same) - same + _from_here_on(members - same)
    limit = floor + int(misplaced[floor:].argmin())
    differs_below = same[limit - 1] < 0.2 * members[limit - 1] and same[limit] > 0.8 * members[limit]
    holds_above = same[limit + 1 :].sum() >= max(_FEWEST_WITNESSES, 0.9 * members[limit + 1 :].sum())
    # Where more pixels are misplaced than lie at the limit, it separates them only by chance.
    is_clean = misplaced[limit] < members[limit - 1] + members[limit]
    return Limit(limit, None if differs_below and holds_above and is_clean else floor)


def _proven(grid: Int[np.ndarray, "height width"], colours: Colours) -> int:
    """The count that pixels of another colour than the deepest reach, even if resizing has spread their colour."""
    surest = cv2.erode(grid.astype(np.uint16), np.ones((7, 7))).ravel()
    deepest = np.median(colours[surest == surest.max()], axis=0)
    witnesses = np.sort(surest[abs(colours - deepest).max(1) >= _CLEARLY_OTHER])[-_FEWEST_WITNESSES:]
    return max(int(witnesses[0]), 1) if len(witnesses) else 1


def _paper_limit(lowest: int, counts: Counts, colours: Colours) -> int:
    """The highest count in a picture coloured as the paper's are, or 0 for any other picture.

    The palette is stretched up to that count, so the wide outer bands give it away even if only one pixel reaches it.
    """
    members, sums = colour_sums(counts, colours)
    seen, limits = np.flatnonzero(members), range(lowest + 1, _HIGHEST_PAPER_LIMIT)
    if len(seen) < 2 or len(limits) < 2:
        return 0
    means, weights = sums[seen] / members[seen, None], np.sqrt(members[seen])
    shades = (paper_shades(np.append(np.minimum(seen, limit), [lowest, limit]))[:-2] for limit in limits)
    errors = np.array([np.average(abs(row - means).max(1), weights=weights) for row in shades])
    best, second = np.sort(errors)[:2]
    return limits[errors.argmin()] if best < 1.5 and second > 2 * best else 0


def _from_here_on(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values[::-1], axis=0)[::-1]

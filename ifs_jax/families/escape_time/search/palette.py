"""Reads the colouring off a picture, given c and the view."""

import dataclasses
from collections.abc import Sequence
from typing import Any, TypeVar

import cv2
import numpy as np
from jaxtyping import Bool, Float, Int

from ifs_jax.families.escape_time.orbits import Measure, Orbits
from ifs_jax.families.escape_time.search.iteration_limit import Colours, colour_sums, iteration_limit
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.system import EscapeTime, Shading
from ifs_jax.systems.fields import Plane, hex_colour
from ifs_jax.systems.palettes import blend, paper_shades

System = TypeVar("System", bound=EscapeTime)

INNER_MEASURES: tuple[Measure, ...] = ("modulus", "nearest")
_DEPTHS = (64, 256, 1024, 4096, 16_384)
_SHADES_PER_COUNT = 32
_SHADING_COLOURS = 48
# Out of 255: a palette entry is dropped if its neighbours blend to within this.
_INVISIBLE = 1.5
# A shading is kept only if it leaves less than this share of the error.
_WORTHWHILE = 0.85


def coloured(system: System, target: Target, measure: Measure | None) -> System:
    """The system with the picture's iteration limit and colours. `measure` is what the search found to colour it."""
    system = dataclasses.replace(system, iterations_at_least=1) if measure else _with_limit(system, target)
    choices = [_with_colours(system, target, [measure] if measure else [])]
    if target.outline is not None and (choices[0][1] > 0.03 * target.colours.var((0, 1)).sum()):
        limited = dataclasses.replace(
            system, iterations=_outlined_count(system, target, target.outline), iterations_at_least=1
        )
        choices.append(_with_colours(limited, target, ["distance", "edge"]))
    return min(choices, key=lambda choice: choice[1])[0]


def _with_limit(system: System, target: Target) -> System:
    for depth in (each for each in _DEPTHS if 2 * each >= system.iterations):
        counts = dataclasses.replace(system, iterations=depth).orbits(target.grid).counts
        iterations, at_least = iteration_limit(counts.astype(int), target.colours)
        # In a deep zoom, nothing escapes at first.
        if iterations < 0.75 * depth and counts.min() < 0.5 * depth:
            break
    return dataclasses.replace(system, iterations=iterations, iterations_at_least=at_least)


def _outlined_count(system: EscapeTime, target: Target, ink: Plane) -> int:
    """The iteration limit whose inside has the most ink along its edge, beyond half."""
    counts = dataclasses.replace(system, iterations=_DEPTHS[2]).orbits(target.grid).counts
    low, high = (spread(counts, np.ones((3, 3))).astype(int).ravel() + 1 for spread in (cv2.erode, cv2.dilate))
    gains = ink.ravel() - 0.5
    totals = np.cumsum(np.bincount(low, gains, _DEPTHS[2] + 2) - np.bincount(high, gains, _DEPTHS[2] + 2))
    return max(int(totals[:-1].argmax()), 1)


def _with_colours(system: System, target: Target, measures: Sequence[Measure]) -> tuple[System, float]:
    """And the mean squared error that is left."""
    orbits, colours = system.orbits(target.grid), target.colours.reshape(-1, 3)
    per_count = _SHADES_PER_COUNT if system.smooth else 1
    levels, palette = _simplest_palette(np.rint(orbits.counts.ravel() * per_count).astype(int), colours)
    stops = tuple(np.round(levels / (per_count * system.iterations), 7).tolist())
    system = dataclasses.replace(system, palette=tuple(map(hex_colour, palette)), stops=stops)
    errors = np.square(system.colours(orbits) - target.colours) @ np.ones(3, np.float32)
    if not measures and np.square(paper_shades(orbits.counts) - target.colours).mean() * 3 <= 1.2 * errors.mean() + 0.1:
        return dataclasses.replace(system, palette=None, stops=None), float(errors.mean())

    inner: list[Measure] = [name for name in measures if name in ("edge", "dust")]
    core = cv2.erode(orbits.inside.view(np.uint8), np.ones((7, 7))) > 0
    if core.any() and errors[core].mean() > 20:
        inner += INNER_MEASURES
    error = 0.0
    for field, where, names in (("inside", orbits.inside, inner), ("outside", ~orbits.inside, measures)):
        options: list[tuple[float, Any]] = [(_WORTHWHILE * errors[where].sum(), None)]
        options += [_shading(orbits, name, where, target.colours[where]) for name in names if where.any()]
        cost, shading = min(options, key=lambda option: option[0])
        system, error = dataclasses.replace(system, **{field: shading}), error + cost / (1 if shading else _WORTHWHILE)
    if system.outside:
        system = dataclasses.replace(system, palette=(hex_colour(palette[-1]),), stops=None)
    return system, error / errors.size


def _shading(
    orbits: Orbits, name: Measure, where: Bool[np.ndarray, "height width"], colours: Colours
) -> tuple[float, Shading | None]:
    values: Plane = orbits.measure(name)[where]
    low, high = (round(float(value), 4) for value in np.quantile(values[:: len(values) // 20_000 + 1], [0, 1]))
    if name in ("distance", "edge"):
        # All that shows is within a few pixels of the boundary.
        low = max(low, -9)
    high = max(high, low + 1e-3)
    groups = np.rint((values.clip(low, high) - low) * ((_SHADING_COLOURS - 1) / (high - low))).astype(int)
    members, sums = colour_sums(groups, colours)
    seen = np.flatnonzero(members)
    palette = blend(np.arange(_SHADING_COLOURS), seen, sums[seen] / members[seen, None])
    shading = Shading(name, low, high, tuple(map(hex_colour, palette)))
    return float(np.square(shading.colours(values) - colours).sum()), shading


def _simplest_palette(
    levels: Int[np.ndarray, " pixel"], colours: Colours
) -> tuple[Int[np.ndarray, " stop"], Float[np.ndarray, "stop 3"]]:
    """Each level's mean colour, less those that their neighbours blend to. Rare levels must differ more to count."""
    members, sums = colour_sums(levels, colours)
    seen = np.flatnonzero(members)
    means = sums[seen] / members[seen, None]
    scatter = np.square(colours - (sums / np.maximum(members, 1)[:, None])[levels]).mean(1)
    # Levels of one pixel show no scatter of their own, so each borrows its neighbours'.
    pooled = [
        cv2.blur(total[seen, None].astype(float), (1, 31))[:, 0]
        for total in (np.bincount(levels, scatter), members - 1)
    ]
    tolerance = _INVISIBLE + 3 * np.sqrt(np.maximum(pooled[0], 0) / (pooled[1] + 1e-3) / members[seen])
    kept = np.isin(seen, seen[[0, -1]])
    while (excess := abs(blend(seen, seen[kept], means[kept]) - means).max(1) - tolerance).max() > 0:
        worst = np.maximum.reduceat(excess, np.flatnonzero(kept))[np.cumsum(kept) - 1]
        kept |= (excess == worst) & (excess > 0)
    return seen[kept], means[kept]

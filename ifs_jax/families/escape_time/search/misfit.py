"""How badly a candidate explains sampled pixels.

If a candidate is right, pixels with the same escape count have the same colour, whatever the palette. So the misfit is
the share of colour variance that the best palette leaves unexplained.
"""

import dataclasses
import functools
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from ifs_jax.compiling import fast
from ifs_jax.families.escape_time.batches import CHUNK, Sites
from ifs_jax.families.escape_time.escape import wide_escape_counts, wide_orbit_ends
from ifs_jax.families.escape_time.formulas import QUADRATIC, Formula
from ifs_jax.families.escape_time.orbits import Measure, measure_ends
from ifs_jax.families.escape_time.search import view
from ifs_jax.families.escape_time.search.view import Vectors
from ifs_jax.inference.search import Tally
from ifs_jax.parallel import thread_map

POPULATION = 16
SHADES_PER_COUNT = 4
# Where a blended pixel is sampled, in pixels: a rotated square, so that level edges meet four different heights.
SUBPIXELS = np.array([[-3, -1, 1, 3], [-1, 3, -3, 1]], np.float32) / 8
# What the rest of the work costs, in steps of an orbit: for each point, and for a call.
_GROUPING, _BLENDING, CALL = 115, 285, 2.9e7
_MEASURE_LEVELS = 16
INNER_LEVELS = 12
# The middle and rim of a speck of dust, in pixels.
_DISC = np.append(0, 1.4 * np.exp(2j * np.pi * np.arange(6) / 6)).astype(np.complex64).view(np.float32).reshape(-1, 2).T


def step_cost(formula: Formula, rows: Float[np.ndarray, "candidate column"]) -> float:
    """The work of a step, beside one of z^2 + c in single precision."""
    return formula.cost * rows.itemsize / 4


@dataclasses.dataclass(frozen=True)
class Misfit:
    """Called with candidates, it gives each one's unexplained share: 0 is perfect, and 1 no better than chance."""

    points: Float[np.ndarray, "2 point"]
    # Red, green, blue, and brightness by rank.
    features: Float[np.ndarray, "point 4"]
    pixel: float
    depth: int
    tally: Tally
    smooth: bool = False
    # Whether each pixel is a mean over its area, as after anti-aliasing or resizing. Ignoring that biases c.
    blended: bool = False
    mandelbrot: bool = False
    formula: Formula = QUADRATIC
    # What colours the escaped points, if not their count.
    measure: Measure | None = None
    # What shades the inside, if anything.
    inner: Measure | None = None

    def but(self, **changes: Any) -> "Misfit":
        return dataclasses.replace(self, **changes)

    def __call__(self, vectors: Vectors) -> Float[np.ndarray, " candidate"]:
        rows, sites = view.to_rows(vectors, self.pixel, self.formula.least_radius), self._sites
        batches = [rows[first : first + sites.views_per_call] for first in range(0, len(rows), sites.views_per_call)]
        steps = 32 if self.measure == "dust" else self.depth * (4 if self.measure or self.inner else 1)
        work = steps * step_cost(self.formula, rows) + (_BLENDING if self.blended else _GROUPING)
        self.tally.add(len(batches) * max(CHUNK, sites.count) * work + CALL)
        return np.concatenate(list((thread_map if len(batches) > 1 else map)(self._of_rows, batches)))

    def _of_rows(self, rows: Float[np.ndarray, "candidate column"]) -> Float[np.ndarray, " candidate"]:
        unexplained = _unexplained_by_blends if self.blended else unexplained_shares
        return unexplained(self._levels(rows), self._shades, self._groups, self.values)

    def _levels(self, rows: Float[np.ndarray, "candidate column"]) -> Float[np.ndarray, "candidate place"]:
        """Below the depth for points that escape, and from the depth up for the inside."""
        if self.measure == "dust":
            return self._dust_levels(rows)
        kind = {"mandelbrot": self.mandelbrot, "formula": self.formula}
        if not self.measure:
            levels = self._sites.run(
                functools.partial(wide_escape_counts, smooth=self.smooth, **kind), rows, self.depth
            )
            if not self.inner:
                return levels
        ends = self._sites.run(functools.partial(wide_orbit_ends, **kind), rows, self.depth)
        if self.measure:
            levels = _MEASURE_LEVELS * self._shares(self.measure, measure_ends(self.measure, ends, rows), rows)
        inner: Any = 0
        if self.inner:
            values = measure_ends(self.inner, ends, rows)
            shares = np.exp(values) / 1.5 if self.inner == "modulus" else np.sqrt(values / 0.7)
            inner = np.minimum(shares * INNER_LEVELS, INNER_LEVELS - 1) / self._shades
        return np.where(ends[0] < self.depth, levels, self.depth + inner).astype(np.float32)

    def _shares(
        self,
        measure: Measure,
        values: Float[np.ndarray, "candidate place"],
        rows: Float[np.ndarray, "candidate column"],
    ) -> Float[np.ndarray, "candidate place"]:
        """The range in which a measure shows, mapped to 0 to 1."""
        if measure == "angle":
            shares = values / (2 * np.pi) + 0.5
        elif measure == "modulus":
            shares = (values / np.log(rows[:, -1:]) - 1) / (self.formula.degree - 0.7)
        else:
            shares = (values - np.float32(np.log(self.pixel / 6))) / 5
        return np.fmin(np.fmax(shares, 0), 0.999)

    def _dust_levels(self, rows: Float[np.ndarray, "candidate column"]) -> Float[np.ndarray, "candidate place"]:
        """Inverse iteration lands in a disc as often as the set's potential on its rim exceeds that at its middle."""
        rows = np.hstack([rows[:, :-1], np.full_like(rows[:, -1:], 1e3)])
        counts = self._sites.run(functools.partial(wide_escape_counts, smooth=True), rows, 32)
        potential = np.exp2(-counts).reshape(len(rows), len(_DISC.T), -1)
        share = np.maximum(potential[:, 1:].mean(1) - potential[:, 0], 1e-7)
        return np.minimum(1.5 * np.log2(share / np.float32(1e-7)), _MEASURE_LEVELS + 8)

    @property
    def _shades(self) -> int:
        return SHADES_PER_COUNT if self.smooth and not self.measure else 1

    @functools.cached_property
    def values(self) -> Float[np.ndarray, "point 4"]:
        """The features with zero mean and a total square of 1. Ranks do not blend linearly, so blends go without."""
        values = (self.features - self.features.mean(0)) * np.array([1, 1, 1, not self.blended], np.float32)
        return values / (np.linalg.norm(values) + 1e-9)

    @functools.cached_property
    def _sites(self) -> Sites:
        if self.measure == "dust":
            return Sites((self.points[:, None] + self.pixel * _DISC[..., None]).reshape(2, -1))
        if self.blended:
            return Sites((self.points[..., None] + self.pixel * SUBPIXELS[:, None]).reshape(2, -1))
        return Sites(self.points)

    @functools.cached_property
    def _groups(self) -> Int[np.ndarray, " level"]:
        """Deep counts are rare and erratic, so they share groups, the more so the fewer points there are."""
        own = min(len(self.features) // 32, 64 if self.blended else 256)
        level = np.arange(self.depth * self._shades)
        groups = np.minimum(level, own + own / 2 * np.log(np.maximum(level, own) / own)).astype(np.int32)
        return np.append(groups, groups[-1] + 1 + np.arange(INNER_LEVELS, dtype=np.int32))


@fast
def _group(
    counts: Float[np.ndarray, " place"], shades: int, groups: Int[np.ndarray, " level"], out: Int[np.ndarray, " place"]
) -> None:
    """Levels are numbered from the lowest in view, which in a close-up is far from 0."""
    inside = lowest = np.int32(len(groups) - INNER_LEVELS)
    for place in range(len(counts)):
        out[place] = np.int32(counts[place] * shades)
        lowest = min(lowest, out[place])
    for place in range(len(counts)):
        out[place] = groups[np.uint32(out[place] - (lowest if out[place] < inside else 0))]


@fast
def unexplained_shares(
    counts: Float[np.ndarray, "candidate point"],
    shades: int,
    groups: Int[np.ndarray, " level"],
    features: Float[np.ndarray, "point 4"],
) -> Float[np.ndarray, " candidate"]:
    points, misfits = len(features), np.empty(len(counts))
    sums, grouped = np.empty((groups[-1] + 1, 5)), np.empty(points, np.int32)
    for candidate in range(len(counts)):
        sums[:] = 0
        _group(counts[candidate], shades, groups, grouped)
        for point in range(points):
            group = np.uint32(grouped[point])
            for channel in range(4):
                sums[group, channel] += features[point, channel]
            sums[group, 4] += 1
        explained, used = 0.0, 0
        for red, green, blue, rank, members in sums:
            if members:
                explained += (red * red + green * green + blue * blue + rank * rank) / members
                used += 1
        # More groups explain more by chance alone.
        misfits[candidate] = max(1 - explained, 0.0) * points / (points - used)
    return misfits


def _unexplained_by_blends(
    counts: Float[np.ndarray, "candidate 4*point"],
    shades: int,
    groups: Int[np.ndarray, " level"],
    features: Float[np.ndarray, "point 4"],
) -> Float[np.ndarray, " candidate"]:
    """Each pixel is the mean of four palette entries, so the best palette is a least-squares solution."""
    size, points = groups[-1] + 1, len(features)
    normal, sums = np.tile(1e-6 * np.eye(size), (len(counts), 1, 1)), np.zeros((len(counts), size, 4))
    _add_blends(counts, shades, groups, features, normal, sums)
    explained, used = (np.linalg.solve(normal, sums) * sums).sum((1, 2)), (normal.diagonal(0, 1, 2) > 0.01).sum(1)
    return np.maximum(1 - explained, 0) * points / (points - used)


@fast
def _add_blends(
    counts: Float[np.ndarray, "candidate 4*point"],
    shades: int,
    groups: Int[np.ndarray, " level"],
    features: Float[np.ndarray, "point 4"],
    normal: Float[np.ndarray, "candidate group group"],
    sums: Float[np.ndarray, "candidate group 4"],
) -> None:
    grouped = np.empty(counts.shape[1], np.int32)
    for candidate in range(len(counts)):
        _group(counts[candidate], shades, groups, grouped)
        for point in range(len(features)):
            for first in range(4):
                group = np.uint32(grouped[4 * point + first])
                for other in range(4):
                    normal[candidate, group, np.uint32(grouped[4 * point + other])] += 1 / 16
                    sums[candidate, group, other] += features[point, other] / 4

"""Landmarks in a field of directions: places about which the level lines run in rings, or in rays.

They are found as SIFT finds keypoints, as the extremes over place and scale of a filter. The filter is Bigun's
symmetry derivative. So a picture and a drawing of the same place have the same landmarks, in any colours.
"""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Complex, Float

from ifs_jax.compiling import fast
from ifs_jax.families.escape_time.search import directions
from ifs_jax.families.escape_time.search.directions import Field

# One octave of sizes, in cells, and one more to compare with at each end.
_PER_OCTAVE = 3
_SIZES = 2 * 2 ** (np.arange(-1, _PER_OCTAVE + 1) / _PER_OCTAVE)
_WEAKEST = 0.12
# A landmark is described by the directions on rings of these radii, in units of its size.
_RADII, SPOKES = np.array([0.8, 1.6, 2.5, 3.6]), 16
_OUTWARDS = np.exp(2j * np.pi * np.arange(SPOKES) / SPOKES).astype(np.complex64)

Rings = Complex[np.ndarray, "landmark ring spoke"]


class Landmarks(NamedTuple):
    # From the field's middle.
    places: Complex[np.ndarray, " landmark"]
    sizes: Float[np.ndarray, " landmark"]
    # Each direction is measured from the outward one, so that turning a landmark only shifts its spokes.
    rings: Rings

    def scaled(self, factor: float, middle: complex = 0j) -> "Landmarks":
        return Landmarks(middle + factor * self.places, factor * self.sizes, self.rings)


def joined(parts: Iterable[Landmarks]) -> Landmarks:
    return Landmarks(*map(np.concatenate, zip(*parts, strict=True)))


def in_octave(field: Field, margin: int) -> Landmarks:
    """Those of two to four cells in size, and at least `margin` cells from the edge."""
    blurred = np.empty((len(_SIZES), *field.shape), np.float32)
    for size, layer in zip(_SIZES, blurred, strict=True):
        cv2.GaussianBlur(field, (2 * round(2.8 * size) + 1,) * 2, size, layer, borderType=cv2.BORDER_CONSTANT)
    columns, rows, levels = _extremes(blurred, _SIZES.astype(np.float32), margin).T
    places, sizes = columns + 1j * rows, _SIZES[0] * 2 ** (levels / _PER_OCTAVE)
    rings = np.zeros((len(places), len(_RADII), SPOKES), np.complex64)
    if len(places):
        points = (places[:, None] + sizes[:, None] * (_RADII[:, None] * _OUTWARDS).ravel()).astype(np.complex64)
        values = cv2.remap(blurred[0], points[..., None].view(np.float32), None, cv2.INTER_LINEAR)
        rings = values.view(np.complex64).reshape(rings.shape) * _OUTWARDS.conj() ** 2
    return Landmarks(places - complex(field.shape[1] - 1, field.shape[0] - 1) / 2, sizes, rings)


def across_octaves(field: Field, widths: Iterable[float]) -> Landmarks:
    """With the field reduced to about each of these numbers of cells across. The results are in its own cells."""
    parts = []
    for cells in widths:
        factor = cells / (field.shape[0] * field.shape[1]) ** 0.5
        if min(field.shape[:2]) * factor > 4:
            reduced = directions.reduced(field, factor)
            # Rounding the size leaves the two middles a little apart.
            middle = complex(*reduced.shape[1::-1]) / (2 * factor) - complex(*field.shape[1::-1]) / 2
            parts.append(in_octave(reduced, 2).scaled(1 / factor, middle))
    return joined(parts or [in_octave(np.zeros((4, 4, 2), np.float32), 2)])


def posed(rings: Rings, turn: float, is_mirrored: bool) -> Rings:
    """The rings as they were before the landmarks were mirrored, if they were, and then turned anticlockwise."""
    shifted = np.fft.ifft(np.fft.fft(rings) * np.exp(1j * turn * np.fft.fftfreq(SPOKES, 1 / SPOKES)))
    return (shifted[..., -np.arange(SPOKES)].conj() if is_mirrored else shifted).astype(np.complex64)


@fast
def _extremes(
    blurred: Float[np.ndarray, "level height width 2"], sizes: Float[np.ndarray, " level"], margin: int
) -> Float[np.ndarray, "landmark 3"]:
    """The column, row and level of each, to a fraction of a cell."""
    levels, height, width, _ = blurred.shape
    strengths = np.zeros((levels, height, width), np.float32)
    for level in range(levels):
        for y in range(margin - 1, height - margin + 1):
            above, here, below = blurred[level, y - 1], blurred[level, y], blurred[level, y + 1]
            for x in range(margin - 1, width - margin + 1):
                plus = here[x - 1, 0] + here[x + 1, 0] - above[x, 0] - below[x, 0]
                cross = above[x - 1, 1] + below[x + 1, 1] - above[x + 1, 1] - below[x - 1, 1]
                strengths[level, y, x] = abs(plus + cross / 2) * sizes[level] ** 2
    found, count = np.empty((height * width // 4 + 1, 3)), 0
    for level in range(1, levels - 1):
        for y in range(margin, height - margin):
            for x in range(margin, width - margin):
                own = strengths[level, y, x]
                if own < _WEAKEST or own <= strengths[level, y, x - 1] or own < strengths[level, y, x + 1]:
                    continue
                highest = own
                for other in range(27):
                    highest = max(highest, strengths[level + other // 9 - 1, y + other // 3 % 3 - 1, x + other % 3 - 1])
                if highest == own and count < len(found):
                    found[count, 0] = x + _vertex(strengths[level, y, x - 1], own, strengths[level, y, x + 1])
                    found[count, 1] = y + _vertex(strengths[level, y - 1, x], own, strengths[level, y + 1, x])
                    found[count, 2] = level + _vertex(strengths[level - 1, y, x], own, strengths[level + 1, y, x])
                    count += 1
    return found[:count]


@fast
def _vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three values is highest, from the middle one."""
    return (after - before) / (2 * (2 * peak - before - after) + 1e-9)

"""How far a drawing lies from the ink, in microseconds and with no pose given.

The drawing's two furthest points are laid on the ink's, which leaves few poses, and the best is adjusted.
"""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Complex, Float
from scipy import ndimage

from ifs_jax.families.lsystem.discovery.compiling import fast_helper, helper, inlined
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.pictures.imaging import blur

# These are shares of the ink's diameter.
_SAME_END, _TOLERANCE = 0.05, 0.002
# Nearly all of the least root distance, so that good fits differ by large ratios.
_FLOOR = 0.9 * _TOLERANCE**0.5
_PER_EXCESS = 0.015
_MOST_SPANS = 10
_CELLS = 400
_INK_POINTS, _MOST_POINTS = 256, 2048
_GOLDEN = 0.6180339887


class Silhouette(NamedTuple):
    """Places are in cells, of which a pixel of the line drawing has `factor`."""

    nearest_ink: Complex[np.ndarray, "row column"]
    # Spread evenly, and so is any first part of them.
    points: Float[np.ndarray, "2 point"]
    # The pairs of points that are about as far from each other as from anything.
    spans: Complex[np.ndarray, "span 2"]
    diameter: float
    line_length: float
    factor: float


def target_of(ink: LineDrawing) -> Silhouette:
    factor = _CELLS / max(ink.amounts.shape)
    amounts = blur(ink.amounts, 0.8)
    rows, columns = np.nonzero(ink.inked & (amounts >= 0.65 * cv2.dilate(amounts, np.ones((3, 3)))))
    places = (factor * (columns + 1j * rows + (0.5 + 0.5j))).astype(np.complex64)
    cells = np.full([int(side * factor) + 1 for side in amounts.shape], np.nan, np.complex64)
    cells[places.imag.astype(int), places.real.astype(int)] = places
    nearest = cells[tuple(ndimage.distance_transform_edt(np.isnan(cells), return_distances=False, return_indices=True))]

    pool = np.random.default_rng(0).permutation(places)[:4000]
    points, gaps = [], np.full(len(pool), np.inf)
    for _ in range(_INK_POINTS):
        points.append(pool[gaps.argmax()])
        gaps = np.minimum(gaps, abs(pool - points[-1]))

    hull = cv2.convexHull(places.view(np.float32).reshape(-1, 2)).view(np.complex64).ravel()
    lengths = abs(hull[:, None] - hull)
    is_span = np.triu(lengths >= 0.97 * np.maximum(lengths.max(0), lengths.max(1)[:, None]))
    spans: list[np.ndarray] = []
    for span in hull[np.argwhere(is_span)[np.argsort(-lengths[is_span])]]:
        if all(
            min(abs(span - other).max(), abs(span[::-1] - other).max()) > _SAME_END * lengths.max() for other in spans
        ):
            spans.append(span)
    coordinates = np.stack([np.real(points), np.imag(points)])
    diameter = max(float(lengths.max()), 1.0)
    return Silhouette(
        nearest, coordinates, np.array(spans[:_MOST_SPANS], complex), diameter, ink.line_length * factor, factor
    )


@helper
def distance(
    strokes: Complex[np.ndarray, "stroke 2"], target: Silhouette, limit: float, pose: Complex[np.ndarray, " 3"]
) -> float:
    """The mean root distance from the drawing to the ink, plus that back; or infinity, once it must pass `limit`.

    `pose` gets the scale, the origin, and 1 if the strokes are mirrored first.
    """
    first = _furthest(strokes, strokes[len(strokes) // 2, 0])
    second = _furthest(strokes, first)
    first = _furthest(strokes, second)
    if abs(first - second) < 2:
        return np.inf
    points = _points_along(strokes, 96)
    least, scale, origin, is_mirrored = np.inf, 0j, 0j, False
    for way in range(4 * len(target.spans)):
        start, end = target.spans[way >> 2, way & 1], target.spans[way >> 2, 1 - (way & 1)]
        trial = (end - start) / _seen(second - first, way & 2 > 0)
        total, shift = 0.0, start - trial * _seen(first, way & 2 > 0)
        for point in range(2, len(points), 4):
            place = trial * _seen(points[point * 37 % len(points)], way & 2 > 0) + shift
            total += _root(_nearest(target, place) - place, target)
            if total > least:
                break
        if total < least:
            least, scale, origin, is_mirrored = total, trial, shift, way & 2 > 0
    if least / 24 > 0.8 * limit + 0.025:
        return np.inf
    # A tangle that covers the figure lies near it both ways, but has far more line.
    excess = _PER_EXCESS * max(abs(np.log(len(strokes) * abs(scale) / target.line_length) - 0.2) - 0.35, 0.0)
    limit, ways_back = limit - excess, 48
    for count in (160, min(max(2 * len(strokes), 768), _MOST_POINTS)):
        points = _points_along(strokes, count)
        xs, ys = np.empty(count, np.float32), np.empty(count, np.float32)
        for point in range(count):
            points[point] = _seen(points[point], is_mirrored)
        for _ in range(2):
            scale, origin = _adjusted(points[:: 1 + count // 400], target, scale, origin)
        there = 0.0
        for point in range(count):
            place = scale * points[point] + origin
            xs[point], ys[point] = place.real, place.imag
            there += _root(_nearest(target, place) - place, target) / count
        if there > 0.7 * limit + 0.005:
            return np.inf
        # Between the points that stand for the drawing there is more of it.
        slack = min(len(strokes) * abs(scale) / count / 4, 0.25 * target.diameter / count**0.5)
        back = 0.0
        for point in range(ways_back):
            gap = _gap(xs, ys, target.points[0, point], target.points[1, point])
            back += _root(max(gap - slack, 0.0) + 0j, target) / ways_back
        if there + back > limit + 0.006 * (count == 160):
            return np.inf
        ways_back = _INK_POINTS
    pose[0], pose[1], pose[2] = scale, origin, is_mirrored
    return there + back + excess


@inlined
def _seen(point: complex, is_mirrored: bool) -> complex:
    return point.conjugate() if is_mirrored else point


@inlined
def _root(offset: complex, target: Silhouette) -> float:
    """The root rewards getting some of the figure exactly right, which leads on to the rest."""
    return np.sqrt(np.sqrt((offset.real**2 + offset.imag**2) / target.diameter**2 + _TOLERANCE**2)) - _FLOOR


@inlined
def _nearest(target: Silhouette, place: complex) -> complex:
    height, width = target.nearest_ink.shape
    return target.nearest_ink[int(min(max(place.imag, 0), height - 1)), int(min(max(place.real, 0), width - 1))]


@fast_helper
def _gap(xs: Float[np.ndarray, " point"], ys: Float[np.ndarray, " point"], x: float, y: float) -> float:
    # Squares keep their order as integers, whose minimum is vectorised.
    least = np.int32(2**31 - 1)
    for point in range(len(xs)):
        least = min(
            least, np.int32(np.float32(16) * ((xs[point] - x) * (xs[point] - x) + (ys[point] - y) * (ys[point] - y)))
        )
    return np.sqrt(least / 16)


@fast_helper
def _furthest(strokes: Complex[np.ndarray, "stroke 2"], place: complex) -> complex:
    best = strokes[0, 0]
    longest = (best - place).real ** 2 + (best - place).imag ** 2
    for stroke in range(len(strokes) - 1, -1, -1 - len(strokes) // 700):
        offset = strokes[stroke, 1] - place
        if offset.real**2 + offset.imag**2 > longest:
            best, longest = strokes[stroke, 1], offset.real**2 + offset.imag**2
    return best


@fast_helper
def _points_along(strokes: Complex[np.ndarray, "stroke 2"], count: int) -> Complex[np.ndarray, " point"]:
    """Uneven where strokes are skipped, or the points could keep time with the rule."""
    points, spacing = np.empty(count, np.complex128), len(strokes) / count
    for point in range(count):
        jitter = point * _GOLDEN - int(point * _GOLDEN) if spacing > 1 else 0.5
        along = (point + 0.999 * jitter) * spacing
        start = strokes[int(along), 0]
        points[point] = start + (strokes[int(along), 1] - start) * (along - int(along))
    return points


@fast_helper
def _adjusted(
    points: Complex[np.ndarray, " point"], target: Silhouette, scale: complex, origin: complex
) -> tuple[complex, complex]:
    """A step towards the nearest ink. It may turn and shift, but shrinking would hide in the ink, so it is resisted."""
    total, pull, twist, spread = 0j, 0j, 0j, 0.0
    for point in points:
        place = scale * point + origin
        offset = _nearest(target, place) - place
        total, pull, twist = total + place, pull + offset, twist + offset * place.conjugate()
        spread += place.real**2 + place.imag**2
    middle, pull = total / len(points), pull / len(points)
    change = (twist - pull * total.conjugate()) / (spread - (middle * total.conjugate()).real + 1e-9)
    spin = 1 + complex(0.5 * change.real, 1.3 * change.imag)
    return scale * spin, (origin - middle) * spin + middle + 1.3 * pull

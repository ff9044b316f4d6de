"""Reads a drawing as a graph of unit strokes, by laying them one at a time where they explain the most ink."""

import heapq
import itertools
import math
from typing import NamedTuple

import numba
import numpy as np
from jaxtyping import Complex, Float, Int

from ifs_jax.inference.grammars.lines import Lines, Pen, ink_at
from ifs_jax.inference.imaging import Plane

MOST_STROKES = 6000
_STEPS, _SEEDS = 5, 4
# Angles are mostly multiples of 5 degrees, even where too few runs are clear enough to show it.
_USUAL_DIRECTIONS = 36
# In pixels, between the ends of strokes in neighbouring directions. With less, short strokes can trace anything.
_LEAST_PARTING = 0.45
# A stroke is laid if it explains this share of what a lone stroke would.
_LEAST_GAIN = 0.25
# In pixels.
_SAME_CORNER = 0.35
# Shares of the ink's squared sum that a graph leaves unexplained.
_COMPLETE, _USABLE = 0.04, 0.1

# A stroke's pixels: row and column; then its ink there, the slope of that across the stroke, and the place along it.
Footprint = tuple[Int[np.ndarray, "pixel 2"], Float[np.ndarray, "pixel 3"]]


class Graph(NamedTuple):
    """Places are in steps: z lies at `origin + scale * z` in the plane. A whole turn has `full_turn` headings."""

    corners: Complex[np.ndarray, " corner"]
    # The corner at each end, and the heading from the first to the second.
    strokes: Int[np.ndarray, "stroke 3"]
    # Each stroke's ink, where the usual stroke's is 1. Most programs draw a retraced stroke a little heavier.
    weights: Float[np.ndarray, " stroke"]
    full_turn: int
    origin: complex
    scale: complex
    unexplained: float


def trace(lines: Lines) -> Graph | None:
    """None if the strokes are too short or too crowded to tell apart, or keep to no step."""
    best, counts = None, [count for count, _ in lines.direction_counts()[:1]]
    for step, count in itertools.product(lines.steps()[:_STEPS], dict.fromkeys([*counts, _USUAL_DIRECTIONS])):
        if step * math.pi / count < _LEAST_PARTING:
            continue
        for start, scale in _seeds(lines, step):
            graph = _grown(lines, 2 * count, start, scale)
            # A shorter step can draw the same and more, so it must be clearly better.
            lead = 0.7 if best and step < 0.9 * abs(best.scale) else 0.98
            if graph and graph.unexplained < (lead * best.unexplained if best else _USABLE):
                best = graph
        if best and best.unexplained < _COMPLETE and _leaves_no_stroke(lines, best):
            break
    return best and _with_fewest_headings(best)


def _with_fewest_headings(graph: Graph) -> Graph:
    first = graph.strokes[0, 2]
    unit = math.gcd(graph.full_turn // 2, *(graph.strokes[:, 2] - first).tolist())
    strokes = np.column_stack([graph.strokes[:, :2], (graph.strokes[:, 2] - first) % graph.full_turn // unit])
    spin = np.exp(2j * np.pi * first / graph.full_turn)
    return graph._replace(
        corners=graph.corners / spin, strokes=strokes, full_turn=graph.full_turn // unit, scale=graph.scale * spin
    )


def _leaves_no_stroke(lines: Lines, graph: Graph) -> bool:
    drawn = _painted(lines.plane, lines.pen, graph.origin + graph.scale * graph.corners[graph.strokes[:, :2]])
    return bool((lines.plane - 1.5 * drawn).max() < lines.pen.peak / 2)


def _seeds(lines: Lines, step: float) -> list[tuple[complex, complex]]:
    """The start and the first step of the runs that are nearest to a whole number of steps."""
    lengths = abs(lines.spans)
    multiples = np.maximum(np.round(lengths / step), 1)
    errors, scales = abs(multiples * step - lengths), step * lines.spans / lengths
    starts = lines.runs.mean(1) - multiples * scales / 2
    return [(starts[run], scales[run]) for run in np.argsort(errors)[:_SEEDS] if errors[run] < 2]


def _grown(lines: Lines, full_turn: int, origin: complex, first_step: complex) -> Graph | None:
    """Small errors of step add up over a distance, so the graph is grown anew after each refitting of its pose."""
    plane, pen, scale, limit, laid = lines.plane, lines.pen, first_step, 3, 0
    while limit < 2 * MOST_STROKES and abs(scale - first_step) < 1 + 0.1 * abs(first_step):
        corners, strokes = _grow(plane, pen, full_turn, origin, scale, limit)
        if len(strokes) < 3:
            break
        for _ in range(2):
            normal, pull, weights, unexplained = _pose_equations(plane, pen, corners[strokes[:, :2]], origin, scale)
            # Damping holds still what the strokes do not settle, such as the step along a straight line.
            change = np.linalg.solve(normal + 0.1 * normal[:2, :2].trace() / len(strokes) * np.eye(4), pull)
            origin, scale = origin + complex(*change[:2]), scale + complex(*change[2:])
        if len(strokes) <= laid:
            weights /= np.quantile(weights, 0.3)
            return Graph(corners, strokes, weights, full_turn, origin, scale, unexplained)
        laid, limit = len(strokes), 2 * len(strokes)
    return None


@numba.njit(cache=True, nogil=True, fastmath=True)
def _new_footprint(plane: Plane) -> Footprint:
    size = 12 * (max(plane.shape) + 1)
    return np.empty((size, 2), np.int64), np.empty((size, 3))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _find_footprint(plane: Plane, pen: Pen, start: complex, end: complex, footprint: Footprint) -> int:
    """Fills `footprint`, and returns its number of pixels."""
    pixels, values = footprint
    length, reach, count = abs(end - start), min(2.8 * pen.spread, 3.5), 0
    direction = (end - start) / length
    is_steep = abs(direction.imag) > abs(direction.real)
    if is_steep:
        start, direction = complex(start.imag, start.real), complex(direction.imag, direction.real)
    height, width = (plane.shape[1], plane.shape[0]) if is_steep else plane.shape
    far = start.real + length * direction.real
    for x in range(max(int(min(start.real, far) - reach), 0), min(int(max(start.real, far) + reach) + 1, width)):
        middle = start.imag + (x + 0.5 - start.real) * direction.imag / direction.real
        half = reach / abs(direction.real)
        for y in range(max(int(middle - half + 0.5), 0), min(int(middle + half + 0.5), height)):
            place = (complex(x + 0.5, y + 0.5) - start) * direction.conjugate()
            # Ends fade so that strokes in line add up to an even line.
            fading = min(0.5 + min(place.real, length - place.real) / (2.8 * pen.spread), 1.0)
            if fading > 0:
                amount = pen.peak * fading * math.exp(-0.5 * (place.imag / pen.spread) ** 2)
                pixels[count, 0], pixels[count, 1] = (x, y) if is_steep else (y, x)
                values[count, 0], values[count, 2] = amount, place.real / length
                values[count, 1] = amount * place.imag / pen.spread**2 * (-1 if is_steep else 1)
                count += 1
    return count


@numba.njit(cache=True, nogil=True, fastmath=True)
def _paint(drawn: Plane, pen: Pen, start: complex, end: complex, footprint: Footprint) -> None:
    pixels, values = footprint
    for pixel in range(_find_footprint(drawn, pen, start, end, footprint)):
        row, column = pixels[pixel, 0], pixels[pixel, 1]
        drawn[row, column] = min(drawn[row, column] + values[pixel, 0], pen.ceiling)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _painted(plane: Plane, pen: Pen, ends: Complex[np.ndarray, "stroke 2"]) -> Plane:
    drawn, footprint = np.zeros(plane.shape, np.float32), _new_footprint(plane)
    for stroke in range(len(ends)):
        _paint(drawn, pen, ends[stroke, 0], ends[stroke, 1], footprint)
    return drawn


@numba.njit(cache=True, nogil=True, fastmath=True)
def _gain(plane: Plane, drawn: Plane, pen: Pen, start: complex, end: complex, footprint: Footprint) -> float:
    """How much of the squared error one more stroke would remove: 1 for a lone stroke, and 0 if it leaves the ink."""
    for place in range(1, 12):
        if ink_at(plane, start + (end - start) * place / 12) < 0.35 * pen.peak:
            return 0.0
    pixels, values = footprint
    gain, whole = 0.0, 1e-9
    for pixel in range(_find_footprint(plane, pen, start, end, footprint)):
        wanted, before = plane[pixels[pixel, 0], pixels[pixel, 1]], drawn[pixels[pixel, 0], pixels[pixel, 1]]
        after = min(before + values[pixel, 0], pen.ceiling)
        # Ink beyond the stroke's own earns nothing, or a false stroke through a thicket would beat the true ones.
        wanted = min(wanted, after + 0.2 * values[pixel, 0])
        gain += (wanted - before) ** 2 - (wanted - after) ** 2
        whole += values[pixel, 0] ** 2
    return gain / whole


@numba.njit(cache=True, nogil=True, fastmath=True)
def _grow(
    plane: Plane, pen: Pen, full_turn: int, origin: complex, scale: complex, limit: int
) -> tuple[Complex[np.ndarray, " corner"], Int[np.ndarray, "stroke 3"]]:
    drawn, footprint = np.zeros(plane.shape, np.float32), _new_footprint(plane)
    headings = np.exp(2j * np.pi * np.arange(full_turn) / full_turn)
    corners, strokes = np.zeros(limit + 1, np.complex128), np.empty((limit, 3), np.int64)
    corner_count, stroke_count = 1, 0
    # Gains only fall as ink is explained, so a stale one is a bound, and is renewed when it comes to the top.
    queue = [(-9.0, 0, heading) for heading in range(full_turn)]
    while queue and stroke_count < limit:
        _, corner, heading = heapq.heappop(queue)
        far = corners[corner] + headings[heading]
        start, end = origin + scale * corners[corner], origin + scale * far
        gain = _gain(plane, drawn, pen, start, end, footprint)
        if gain < _LEAST_GAIN:
            continue
        if queue and gain < -queue[0][0]:
            heapq.heappush(queue, (-gain, corner, heading))
            continue
        _paint(drawn, pen, start, end, footprint)
        other, tolerance = 0, (_SAME_CORNER / abs(scale)) ** 2
        while other < corner_count and ((corners[other] - far) * (corners[other] - far).conjugate()).real > tolerance:
            other += 1
        if other == corner_count:
            corners[other], corner_count = far, corner_count + 1
            for onward in range(full_turn):
                heapq.heappush(queue, (-9.0, other, onward))
        strokes[stroke_count, 0], strokes[stroke_count, 1], strokes[stroke_count, 2] = corner, other, heading
        stroke_count += 1
    return corners[:corner_count], strokes[:stroke_count]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _pose_equations(
    plane: Plane, pen: Pen, ends: Complex[np.ndarray, "stroke 2"], origin: complex, scale: complex
) -> tuple[Float[np.ndarray, "4 4"], Float[np.ndarray, " 4"], Float[np.ndarray, " stroke"], float]:
    """Gauss-Newton equations for the origin and scale, each stroke's weight, and the share of ink unexplained."""
    placed = origin + scale * ends
    drawn, footprint = _painted(plane, pen, placed), _new_footprint(plane)
    pixels, values = footprint
    normal, pull, slopes, weights = np.zeros((4, 4)), np.zeros(4), np.empty(4), np.ones(len(ends))
    for stroke in range(len(ends)):
        start, end = placed[stroke, 0], placed[stroke, 1]
        side, found, own = 1j * (end - start) / abs(end - start), 0.0, 1e-9
        for pixel in range(_find_footprint(plane, pen, start, end, footprint)):
            wanted, shown = plane[pixels[pixel, 0], pixels[pixel, 1]], drawn[pixels[pixel, 0], pixels[pixel, 1]]
            amount, slope = values[pixel, 0], values[pixel, 1]
            lever = side * (ends[stroke, 0] + values[pixel, 2] * (ends[stroke, 1] - ends[stroke, 0])).conjugate()
            slopes[0], slopes[1], slopes[2], slopes[3] = side.real, side.imag, lever.real, lever.imag
            # Ink that no stroke explains yet must not pull.
            trust = 1 / (1 + (2 * max(wanted - shown, 0.0) / pen.peak) ** 4)
            for row in range(4):
                pull[row] += trust * slope * slopes[row] * (wanted - shown)
                for column in range(4):
                    normal[row, column] += trust * slope * slope * slopes[row] * slopes[column]
            share = (amount / max(shown, amount + 1e-9)) ** 4 * (0.15 < values[pixel, 2] < 0.85)
            found, own = found + share * (wanted - shown), own + share * amount
        weights[stroke] += found / own
    missed = whole = 1e-9
    for row in range(plane.shape[0]):
        for column in range(plane.shape[1]):
            missed += (plane[row, column] - drawn[row, column]) ** 2
            whole += plane[row, column] ** 2
    return normal, pull, weights, missed / whole

"""Grows a graph of unit strokes from one corner, at a given step and set of headings.

Every stroke that lies on ink is a candidate, and all compete for that ink by least squares. Taking the best one at a
time would lay a single false stroke between two true ones that part slowly.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Complex, Float, Int

from ifs_jax.families.lsystem.discovery.compiling import entry, fast_helper, helper, inlined
from ifs_jax.families.lsystem.discovery.lines import Pen, ink_at
from ifs_jax.systems.fields import Plane

# Weights, where a lone line's is 1: to grow on from a stroke, to keep it, and the most that one stroke can have.
_PROMISING, _KEPT, _HEAVIEST = 0.35, 0.5, 1.3
_SHARPENING = 0.2
# In pixels.
_SAME_CORNER = 0.1
_CANDIDATES_A_CORNER, _RECENT, _MOST_STALLS = 10, 48, 40


class Strokes(NamedTuple):
    """Stroke i inks the flat `pixels` from `firsts[i]` to `firsts[i + 1]`."""

    # The corner at each end, and the heading from the first to the second.
    links: Int[np.ndarray, "stroke 3"]
    weights: Float[np.ndarray, " stroke"]
    is_alive: Bool[np.ndarray, " stroke"]
    firsts: Int[np.ndarray, " stroke"]
    pixels: Int[np.ndarray, " pixel"]
    # The ink there, the slope of that across the stroke, and the share of the way along it.
    values: Float[np.ndarray, "3 pixel"]


@entry(ink_at)
def grow(
    plane: Plane, pen: Pen, full_turn: int, origin: complex, scale: complex, most_corners: int
) -> tuple[Complex[np.ndarray, " corner"], Strokes, Float[np.ndarray, " pixel"], bool, int]:
    """The corners in steps, the candidates, the ink that they leave, whether they are complete, and the work done."""
    room = _CANDIDATES_A_CORNER * most_corners + 2 * full_turn
    pixel_room = min(room * 10 * int(abs(scale) + 9), 40 * plane.size)
    strokes = Strokes(
        np.zeros((room, 3), np.int64),
        np.zeros(room),
        np.zeros(room, np.bool_),
        np.zeros(room + 1, np.int64),
        np.empty(pixel_room, np.int32),
        np.empty((3, pixel_room), np.float32),
    )
    corners, is_open = np.zeros(room + 1, np.complex128), np.zeros(room + 1, np.bool_)
    rest, tolerance = plane.ravel().copy(), (_SAME_CORNER / abs(scale)) ** 2
    count = corner = opened = stalls = np.int64(0)
    corner_count, is_finished = 1, False
    while opened < most_corners and not is_finished:
        is_open[corner], opened = True, opened + 1
        for heading in range(full_turn):
            far = corners[corner] + np.exp(2j * np.pi * heading / full_turn)
            start, end = origin + scale * corners[corner], origin + scale * far
            has_room = count < room and strokes.firsts[count] + 12 * (abs(scale) + 9) < pixel_room
            if not (has_room and _is_on_ink(plane, pen, start, end)):
                continue
            other = corner_count - 1
            while other >= 0 and (corners[other] - far).real ** 2 + (corners[other] - far).imag ** 2 > tolerance:
                other -= 1
            if other < 0:
                other, corners[corner_count], corner_count = corner_count, far, corner_count + 1
            if not is_open[other]:
                strokes.links[count, 0], strokes.links[count, 1], strokes.links[count, 2] = corner, other, heading
                _find_pixels(plane, pen, start, end, strokes, count)
                strokes.is_alive[count], count = True, count + 1
        _share_ink(strokes, max(count - _RECENT, 0), count, 4, 0.0, rest)
        corner = _next_corner(strokes.weights[:count], strokes, is_open)
        if corner < 0 and stalls < _MOST_STALLS:
            _share_ink(strokes, 0, count, 10, 0.0, rest)
            leads = _leads(strokes, count, origin + scale * corners[:corner_count], rest.reshape(plane.shape), pen)
            corner, stalls = _next_corner(leads, strokes, is_open), stalls + 1
        is_finished = corner < 0
    for stage in range(1, 7 if count else 0):
        _share_ink(strokes, 0, count, 8, _SHARPENING * stage / 6, rest)
        _prune(strokes, count, _KEPT * stage / 6)
    _share_ink(strokes, 0, count, 6, 0.0, rest)
    work = strokes.firsts[count] * (60 + 10 * stalls) + (opened + count) * count + 8 * plane.size
    return corners[:corner_count], strokes, rest, is_finished, work


@fast_helper
def _leads(
    strokes: Strokes, count: int, places: Complex[np.ndarray, " corner"], rest: Plane, pen: Pen
) -> Float[np.ndarray, " stroke"]:
    """Weights, raised where a stroke ends by unexplained ink. On a straight line, others may have taken its own."""
    leads = strokes.weights[:count].copy()
    for offset in 2 * np.exp(0.25j * np.pi * np.arange(8)):
        for stroke in range(count):
            leads[stroke] = max(leads[stroke], 0.6 * ink_at(rest, places[strokes.links[stroke, 1]] + offset) / pen.peak)
    return leads


@fast_helper
def _next_corner(merits: Float[np.ndarray, " stroke"], strokes: Strokes, is_open: Bool[np.ndarray, " corner"]) -> int:
    best, corner = _PROMISING, -1
    for stroke in range(len(merits)):
        if merits[stroke] > best and not is_open[strokes.links[stroke, 1]]:
            best, corner = merits[stroke], strokes.links[stroke, 1]
    return corner


@fast_helper
def _is_on_ink(plane: Plane, pen: Pen, start: complex, end: complex) -> bool:
    place = 1
    while place < 16 and ink_at(plane, start + (end - start) * place / 16) > 0.35 * pen.peak:
        place += 1
    return place == 16


@fast_helper
def _find_pixels(plane: Plane, pen: Pen, start: complex, end: complex, strokes: Strokes, stroke: int) -> None:
    length, reach, count = abs(end - start), min(2.8 * pen.spread, 3.5), strokes.firsts[stroke]
    direction = (end - start) / length
    is_steep = abs(direction.imag) > abs(direction.real)
    if is_steep:
        start, direction = complex(start.imag, start.real), complex(direction.imag, direction.real)
    height, width = (plane.shape[1], plane.shape[0]) if is_steep else plane.shape
    far, half = start.real + length * direction.real, reach / abs(direction.real)
    for x in range(max(int(min(start.real, far) - reach), 0), min(int(max(start.real, far) + reach) + 1, width)):
        middle = start.imag + (x + 0.5 - start.real) * direction.imag / direction.real
        for y in range(max(int(middle - half + 0.5), 0), min(int(middle + half + 0.5), height)):
            place = (complex(x + 0.5, y + 0.5) - start) * direction.conjugate()
            # Ends fade so that strokes in line add up to an even line.
            fading = min(0.5 + min(place.real, length - place.real) / (2.8 * pen.spread), 1.0)
            if fading > 0:
                amount = pen.peak * fading * math.exp(-0.5 * (place.imag / pen.spread) ** 2)
                strokes.pixels[count] = x * plane.shape[1] + y if is_steep else y * plane.shape[1] + x
                strokes.values[0, count], strokes.values[2, count] = amount, place.real / length
                strokes.values[1, count] = amount * place.imag / pen.spread**2 * (-1 if is_steep else 1)
                count += 1
    strokes.firsts[stroke + 1] = count


@inlined
def _share_ink(
    strokes: Strokes, first: int, end: int, sweeps: int, sharpening: float, rest: Float[np.ndarray, " pixel"]
) -> None:
    """Each constant argument would otherwise have `_descend` compiled for it."""
    _descend(strokes, np.int64(first), end, np.int64(sweeps), sharpening, rest)


@fast_helper
def _descend(
    strokes: Strokes, first: int, end: int, sweeps: int, sharpening: float, rest: Float[np.ndarray, " pixel"]
) -> None:
    """Coordinate descent on the weights. `sharpening` makes one of two strokes that share a line take all of it."""
    _, weights, is_alive, firsts, pixels, values = strokes
    for _ in range(sweeps):
        for stroke in range(first, end):
            found, own = 0.0, 1e-9
            for pixel in range(firsts[stroke], firsts[stroke + 1] if is_alive[stroke] else 0):
                found, own = found + values[0, pixel] * rest[pixels[pixel]], own + values[0, pixel] ** 2
            pull = found / own + sharpening * (min(weights[stroke], 1.0) - 0.5)
            change = min(max(weights[stroke] + 1.3 * pull, 0.0), _HEAVIEST * is_alive[stroke]) - weights[stroke]
            if abs(change) > 0.004:
                weights[stroke] += change
                for pixel in range(firsts[stroke], firsts[stroke + 1]):
                    rest[pixels[pixel]] -= change * values[0, pixel]


@helper
def _prune(strokes: Strokes, count: int, least_weight: float) -> None:
    """Keeps the most worthwhile part of the heaviest spanning tree, and the heavy strokes that close its loops.

    So a light stroke stays if it leads to heavy ones, and a false stroke beside a true one goes with its light way in.
    """
    links, weights, is_alive = strokes.links, strokes.weights, strokes.is_alive
    queue = [(0.0, -1, links[weights[:count].argmax(), 0])]
    around = [[0][:0] for _ in range(count + 1)]
    for stroke in range(count):
        if is_alive[stroke]:
            around[links[stroke, 0]].append(stroke)
            around[links[stroke, 1]].append(stroke)
    ways_in, order = np.full(count + 1, -2), [0][:0]
    while queue:
        _, way, corner = heapq.heappop(queue)
        if ways_in[corner] == -2:
            ways_in[corner] = way
            order.append(corner)
            for stroke in around[corner]:
                heapq.heappush(queue, (-weights[stroke], stroke, links[stroke, 0] + links[stroke, 1] - corner))
    worths, parents, is_kept = np.zeros(count + 1), np.zeros(count + 1, np.int64), np.zeros(count + 1, np.bool_)
    for corner in order[:0:-1]:
        way = ways_in[corner]
        parents[corner] = links[way, 0] + links[way, 1] - corner
        worths[parents[corner]] += max(worths[corner] + weights[way] - least_weight, 0.0)
    is_kept[worths.argmax()] = True
    for corner in order[1:]:
        is_kept[corner] |= is_kept[parents[corner]] and worths[corner] + weights[ways_in[corner]] > least_weight
    for stroke in range(count):
        first, second = links[stroke, 0], links[stroke, 1]
        is_needed = weights[stroke] > least_weight or stroke in (ways_in[first], ways_in[second])
        is_alive[stroke] &= is_kept[first] and is_kept[second] and is_needed


@entry()
def pose_equations(
    corners: Complex[np.ndarray, " corner"],
    strokes: Strokes,
    rest: Float[np.ndarray, " pixel"],
    pen: Pen,
    spin: complex,
) -> tuple[Float[np.ndarray, "4 4"], Float[np.ndarray, " 4"]]:
    """Gauss-Newton equations for changes to the origin and the scale, whose direction is `spin`."""
    normal, pull, slopes = np.zeros((4, 4)), np.zeros(4), np.empty(4)
    for stroke in np.flatnonzero(strokes.is_alive):
        start, end = corners[strokes.links[stroke, 0]], corners[strokes.links[stroke, 1]]
        side = 1j * spin * (end - start)
        for pixel in range(strokes.firsts[stroke], strokes.firsts[stroke + 1]):
            error, slope = rest[strokes.pixels[pixel]], strokes.weights[stroke] * strokes.values[1, pixel]
            lever = side * (start + strokes.values[2, pixel] * (end - start)).conjugate()
            slopes[0], slopes[1], slopes[2], slopes[3] = side.real, side.imag, lever.real, lever.imag
            # Ink that no stroke explains yet must not pull.
            trust = slope / (1 + (2 * max(error, 0.0) / pen.peak) ** 4)
            for row in range(4):
                pull[row] += trust * slopes[row] * error
                for column in range(4):
                    normal[row, column] += trust * slope * slopes[row] * slopes[column]
    return normal, pull
